#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "core/field.hpp"
#include "core/text.hpp"
#include "reports/html/parts.hpp"
#include "reports/html/run/sections.hpp"

namespace weft::reports::html {
namespace {

/// Paths run from 0 to this across the step.
constexpr double resolution = 4000;
/// Of the width. A narrower span can be neither pointed at nor labelled.
constexpr double pointable = 0.004;
constexpr double per_character = 0.0075;

constexpr std::array<std::string_view, activity_names.size()> activity_colours{
    "forward", "backward", "weight-gradient", "paired", "optimizer", "compute", "host", ""};

class TimelineDrawing {
 public:
  explicit TimelineDrawing(const Run& run)
      : run_(run), crowded_(run.recording.overview().ranks().size() > 6) {
    for (const Overview::Rank& rank : run.recording.overview().ranks()) draw_rank(rank);
  }

  [[nodiscard]] int ranks() const { return ranks_; }

  [[nodiscard]] Html html() const {
    Legend legend;
    for (const auto& [order, entry] : legend_) legend.add(entry.first, entry.second);
    Html paths;
    for (const auto& [colour, outline] : outlines_) {
      paths += element("path", {{"class", "fill " + colour}, {"d", outline}});
    }
    const Scale scale({.unit = Unit::seconds, .spacing = Axis::Spacing::exact}, 0,
                      run_.result.step_time.seconds());
    const Html drawing = element(
        "svg",
        {{"role", "img"}, {"aria-label", "Timeline"}, {"style", fmt::format("height:{}px", y_)}},
        scale.along_bottom() + stretched(resolution, y_, paths) + marks_);
    return tag("div", "chart", legend.html() + tag("div", "lanes", drawing));
  }

 private:
  /// Where a lane is drawn, and what its spans are called.
  struct Row {
    std::string title;
    std::string transfer_colour;
    int height = 0;
  };

  /// Kernels first, and then transfers in the order of the breakdown.
  [[nodiscard]] std::vector<const Overview::Lane*> lanes_of(const Overview::Rank& rank) const {
    std::vector<const Overview::Lane*> lanes;
    for (const Overview::Lane& lane : rank.lanes) {
      // A sender of flows does nothing else but wait for the next to be due.
      if (lane.transfers || run_.scenario.workload.flow_count == 0 || !run_.result.jobs.empty())
        lanes.push_back(&lane);
    }
    std::ranges::stable_sort(lanes, {}, [this](const Overview::Lane* lane) {
      return lane->transfers ? 1 + static_cast<int>(run_.part_of(lane->name)) : 0;
    });
    return lanes;
  }

  void draw_rank(const Overview::Rank& rank) {
    const std::string name = run_.name_of(rank.number);
    const int top = y_;
    for (const Overview::Lane* lane : lanes_of(rank)) {
      const std::vector<Span> spans = lane->strip.spans();
      if (spans.empty()) continue;
      const bool first = y_ == top;
      const int tall = crowded_ ? 16 : 26;
      const int thin = crowded_ ? 4 : 11;
      Row row{.title = name + ", " + lane->name, .height = first || !lane->transfers ? tall : thin};
      if (lane->transfers) row.transfer_colour = colour_of_group(lane->name);
      if (first) {
        label(name, "left name", rank.title, row.height);
      } else if (row.height >= 10) {
        label(lane->name.substr(lane->name.rfind('/') + 1), "left lane", row.title, row.height);
      }
      for (const Span& span : spans) draw_span(span, row);
      y_ += row.height + (crowded_ ? 1 : 2);
    }
    if (y_ == top) return;
    y_ += crowded_ ? 5 : 12;
    ++ranks_;
  }

  std::string colour_of(Activity activity) {
    auto& [name, colour] = legend_[static_cast<std::size_t>(activity)];
    // Backward passes have the colour that compute has elsewhere.
    const bool outside_passes =
        activity == Activity::compute && run_.recording.overview().has_passes();
    name = outside_passes ? "other kernels" : name_in(activity_names, activity);
    return colour = outside_passes ? "kernels" : name_in(activity_colours, activity);
  }

  std::string colour_of_group(const std::string& group) {
    const workload::Part part = run_.part_of(group);
    legend_[activity_names.size() + static_cast<std::size_t>(part)] = {
        part == workload::Part::other ? "communication" : part_label(part) + " transfers",
        part_colour(part)};
    return part_colour(part);
  }

  void label(const std::string& text, const char* classes, const std::string& tip, int height) {
    marks_ += element("text",
                      {{"class", classes},
                       {"x", "-8"},
                       {"y", std::to_string(y_ + height / 2 + 4)},
                       {"data-tip", tip}},
                      shortened(text, 15));
  }

  /// Each activity takes the share of the row's height that it took of the span's time.
  void draw_span(const Span& span, const Row& row) {
    const double x = run_.share_of_step(span.from);
    const double width = run_.share_of_step(span.to - span.from);
    double bottom = y_ + row.height;
    for (std::size_t i = 0; i < span.busy.size(); ++i) {
      if (span.busy.at(i) == 0) continue;
      std::string colour = row.transfer_colour;
      if (colour.empty()) {
        colour = colour_of(static_cast<Activity>(i));
      }
      if (!span.name.empty() && width >= pointable) return draw_slice(span, row, colour);
      const double height = row.height * span.density() * span.busy.at(i) / span.total();
      // Never so narrow that it vanishes.
      const double across =
          std::max(1.0, std::round(resolution * (x + width)) - std::round(resolution * x));
      outlines_[colour] += fmt::format("M{:.0f} {:.5g}h{:.0f}v-{:.2g}h-{:.0f}z", resolution * x,
                                       bottom, across, height, across);
      bottom -= height;
    }
  }

  void draw_slice(const Span& span, const Row& row, const std::string& colour) {
    const double x = run_.share_of_step(span.from);
    const double width = run_.share_of_step(span.to - span.from);
    const std::string tip = fmt::format("{}\n{}\n{} from {}", span.name, row.title,
                                        show((span.to - span.from).seconds(), Unit::seconds),
                                        show(span.from.seconds(), Unit::seconds));
    // The sliver taken off the end parts it from a neighbour of the same colour.
    marks_ += element("rect", {{"class", colour},
                               {"x", percent_of(x)},
                               {"y", std::to_string(y_)},
                               {"width", percent_of(width - 0.0006)},
                               {"height", std::to_string(row.height)},
                               {"data-tip", tip}});
    if (row.height < 16) return;
    const std::string number = span.name.substr(span.name.rfind(' ') + 1);
    for (const std::string& text : {span.name, to_integer(number) ? number : span.name}) {
      if (width < per_character * (static_cast<double>(text.size()) + 0.3)) continue;
      marks_ += element("text",
                        {{"class", "inside " + colour},
                         {"x", percent_of(x + width / 2)},
                         {"y", std::to_string(y_ + row.height / 2 + 4)}},
                        text);
      return;
    }
  }

  const Run& run_;
  bool crowded_;
  int ranks_ = 0;
  int y_ = 0;
  Html marks_;
  std::map<std::string, std::string> outlines_;                        // by colour
  std::map<std::size_t, std::pair<std::string, std::string>> legend_;  // names and colours
};

Html how_to_zoom(const Run& run) {
  const Html perfetto =
      element("a", {{"href", "https://ui.perfetto.dev"}, {"rel", "noreferrer"}}, "ui.perfetto.dev");
  const char* gain = "To zoom in on every kernel and follow the critical path, ";
  if (run.trace_path.empty()) {
    return gain + ("run again with " + tag("code", "--trace step.pftrace")) + ", open " + perfetto +
           " and drop that file on it.";
  }
  return gain + ("open " + perfetto) + " and drop " + tag("code", run.trace_path) + " on it.";
}

}  // namespace

void add_timeline(const Run& run, Page& page) {
  if (run.result.step_time == Time()) return;
  const TimelineDrawing drawing(run);
  if (drawing.ranks() == 0) return;
  const std::string shown = fmt::format("This is {} of {}. ", drawing.ranks(),
                                        counted(run.scenario.workload.ranks(), "rank"));
  page.section("Timeline",
               "Each rank's work, with its transfers beneath. Gaps are waits. Where slices are too "
               "short to draw, a bar's height is the share of the time that they fill.",
               drawing.html() + note(shown + how_to_zoom(run)));
}

}  // namespace weft::reports::html
