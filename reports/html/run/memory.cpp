#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "reports/html/bars.hpp"
#include "reports/html/run/sections.hpp"

namespace weft::reports::html {
namespace {

constexpr std::size_t most_curves = 5;

/// What is left for tensors once the context, buffers and allocator slack have their share.
std::optional<Limit> room_for_tensors(const Run& run) {
  const workload::TrainingFacts* facts = run.memory_facts();
  if (facts == nullptr) return std::nullopt;
  const double room =
      (facts->memory_capacity - facts->memory_reserved).real() / (1 + facts->allocator_slack);
  return Limit{room, fmt::format("room for tensors: {} of the GPU's {}", show(room, Unit::bytes),
                                 to_string(facts->memory_capacity))};
}

double peak_of(const Overview::Rank* rank) {
  return std::ranges::max(rank->memory.steps(), {}, &Envelope::Step::highest).highest;
}

/// Evenly spaced, except that the fullest takes the place of its nearest.
std::vector<const Overview::Rank*> ranks_to_draw(const Overview& overview) {
  std::vector<const Overview::Rank*> all;
  for (const Overview::Rank& rank : overview.ranks()) {
    if (!rank.memory.steps().empty()) all.push_back(&rank);
  }
  if (all.size() <= most_curves) return all;
  std::vector<const Overview::Rank*> chosen(most_curves);
  const std::size_t last = all.size() - 1;
  for (std::size_t i = 0; i < most_curves; ++i) chosen[i] = all[i * last / (most_curves - 1)];
  const auto fullest = std::ranges::max_element(all, {}, peak_of);
  if (std::ranges::count(chosen, *fullest) == 0) {
    chosen[((fullest - all.begin()) * (most_curves - 1) + last / 2) / last] = *fullest;
  }
  return chosen;
}

Html over_time(const Run& run) {
  Chart chart{.x = {"time", Unit::seconds, Axis::Spacing::exact}, .y = {"allocated", Unit::bytes}};
  for (const Overview::Rank* rank : ranks_to_draw(run.recording.overview())) {
    Series series{run.name_of(rank->number), nth_colour(chart.series.size())};
    double level = 0;
    const auto move_to = [&](Time at, double gibibytes) {
      series.points.push_back({at.seconds(), gibibytes * (1_GiB).real()});
      level = gibibytes;
    };
    for (const Envelope::Step& step : rank->memory.steps()) {
      if (step.at > Time()) move_to(step.at, level);
      if (step.highest != step.last) move_to(step.at, step.highest);
      move_to(step.at, step.last);
    }
    move_to(run.result.step_time, level);
    chart.series.push_back(std::move(series));
  }
  if (const auto room = room_for_tensors(run)) chart.limits.push_back(*room);
  return chart.html();
}

Html at_the_peak(const Run& run) {
  // In the order of their colours, with what stays all step first.
  std::vector<std::string> kinds;
  if (run.memory_facts() != nullptr) kinds = {"weights", "gradients", "optimizer", "activations"};
  Bars chart{.unit = Unit::bytes, .limit = room_for_tensors(run)};
  for (const backends::StageResult& stage : run.result.stages) {
    if (stage.peak_memory == Bytes() || chart.bars.size() == Overview::most_ranks) continue;
    std::map<std::size_t, Segment> segments;
    for (const auto& [name, size] : stage.memory) {
      const std::size_t kind = std::ranges::find(kinds, name) - kinds.begin();
      if (kind == kinds.size()) kinds.push_back(name);
      if (size > Bytes()) segments[kind] = {name, nth_colour(kind), size.real()};
    }
    Bar& bar = chart.bars.emplace_back(
        Bar{run.name_of(stage.first_rank), {}, to_string(stage.peak_memory)});
    for (const auto& [kind, segment] : segments) bar.segments.push_back(segment);
  }
  return chart.html();
}

}  // namespace

void add_memory(const Run& run, Page& page) {
  page.section("Memory",
               run.memory_facts() != nullptr
                   ? "Tensors on one GPU. The rest of its capacity goes to the CUDA context, "
                     "communication buffers and allocator slack."
                   : "What each program allocates on one GPU.",
               side_by_side(panel("Over the step", over_time(run)) +
                            panel("At the peak", at_the_peak(run))));
}

}  // namespace weft::reports::html
