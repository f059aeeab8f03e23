#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "reports/html/bars.hpp"
#include "reports/html/run/sections.hpp"

namespace weft::reports::html {
namespace {

constexpr std::size_t most_memory_curves = 5;
constexpr std::size_t most_stages = 32;

std::optional<Limit> room_for_tensors(const Run& run) {
  const Data memory = run.recorded("gpu_memory");
  if (!memory.present()) return std::nullopt;
  const double room = memory["for_tensors_bytes"].number_or_zero();
  return Limit{room, "room for tensors: " + show(room, Unit::bytes)};
}

std::string guide_to_memory(const Run& run) {
  const std::optional<Limit> room = room_for_tensors(run);
  if (!room) return "What each program allocates on one GPU.";
  return fmt::format(
      "Tensors on one GPU. Of its {}, the CUDA context, communication buffers and the allocator's "
      "slack leave room for {} of tensors.",
      to_string(run.recorded("gpu_memory")["capacity_bytes"].bytes()),
      show(room->value, Unit::bytes));
}

double peak_of(Data rank) {
  double peak = 0;
  for (const Data& step : rank["memory"].items())
    peak = std::max(peak, step["highest_bytes"].number_or_zero());
  return peak;
}

/// Evenly spaced, except that the fullest takes the place of its nearest.
std::vector<Data> ranks_to_draw(const Run& run) {
  std::vector<Data> all = run.recorded("traced_ranks").items();
  std::erase_if(all, [](Data rank) { return !rank["memory"].first().present(); });
  if (all.size() <= most_memory_curves) return all;
  const std::size_t last = all.size() - 1;
  const std::size_t fullest = std::ranges::max_element(all, {}, peak_of) - all.begin();
  const std::size_t nearest = (fullest * (most_memory_curves - 1) + last / 2) / last;
  std::vector<Data> chosen(most_memory_curves);
  for (std::size_t i = 0; i < most_memory_curves; ++i)
    chosen[i] = all[i * last / (most_memory_curves - 1)];
  const auto is_fullest = [&](Data rank) { return &rank.value() == &all[fullest].value(); };
  if (std::ranges::none_of(chosen, is_fullest)) chosen[nearest] = all[fullest];
  return chosen;
}

Html over_time(const Run& run) {
  Chart chart{.x = {"time", Unit::seconds, Axis::Spacing::exact}, .y = {"allocated", Unit::bytes}};
  for (const Data& rank : ranks_to_draw(run)) {
    Series series{run.name_of(rank["rank"]), nth_colour(chart.series.size())};
    double level = 0;
    for (const Data& step : rank["memory"].items()) {
      const double at = step["at_s"].number_or_zero();
      const double highest = step["highest_bytes"].number_or_zero();
      if (at > 0) series.points.push_back({at, level});
      level = step["last_bytes"].number_or_zero();
      if (highest != level) series.points.push_back({at, highest});
      series.points.push_back({at, level});
    }
    series.points.push_back({run.step_time().seconds(), level});
    chart.series.push_back(std::move(series));
  }
  if (const auto room = room_for_tensors(run)) chart.limits.push_back(*room);
  return chart.html();
}

/// The first that allocate anything, with the fullest among them.
std::vector<Data> stages_to_draw(const Run& run) {
  const auto peak = [](Data stage) { return stage["peak_memory_bytes"].bytes(); };
  std::vector<Data> stages = run["stages"].items();
  std::erase_if(stages, [&](Data stage) { return peak(stage) == Bytes(); });
  if (stages.size() <= most_stages) return stages;
  const std::size_t fullest = std::ranges::max_element(stages, {}, peak) - stages.begin();
  if (fullest >= most_stages) stages[most_stages - 1] = stages[fullest];
  stages.resize(most_stages);
  return stages;
}

Html at_the_peak(const Run& run) {
  // In the order of their colours, with what stays all step first.
  std::vector<std::string> kinds;
  if (run.recorded("gpu_memory").present())
    kinds = {"weights", "gradients", "optimizer", "activations"};
  Bars chart{.unit = Unit::bytes, .limit = room_for_tensors(run)};
  for (const Data& stage : stages_to_draw(run)) {
    const Bytes peak = stage["peak_memory_bytes"].bytes();
    std::map<std::size_t, Segment> segments;
    for (const Data& size : stage["memory_bytes"].items()) {
      const std::size_t kind = std::ranges::find(kinds, size.key()) - kinds.begin();
      if (kind == kinds.size()) kinds.push_back(size.key());
      if (size.bytes() > Bytes())
        segments[kind] = {size.key(), nth_colour(kind), size.number_or_zero()};
    }
    Bar& bar = chart.bars.emplace_back(Bar{run.name_of(stage["first_rank"]), {}, to_string(peak)});
    if (chart.limit && peak.real() > chart.limit->value) bar.remark = "more than the room";
    for (const auto& [kind, segment] : segments) bar.segments.push_back(segment);
  }
  return chart.html();
}

}  // namespace

void add_memory(const Run& run, Page& page) {
  page.section("Memory", guide_to_memory(run),
               side_by_side(panel("Over the step", over_time(run)) +
                            panel("At the peak", at_the_peak(run))));
}

}  // namespace weft::reports::html
