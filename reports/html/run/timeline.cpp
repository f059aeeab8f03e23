#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "reports/html/parts.hpp"
#include "reports/html/run/sections.hpp"

namespace weft::reports::html {
namespace {

/// Paths run from 0 to this across the step.
constexpr double strip_width = 4000;
/// Of the width. A narrower span can be neither pointed at nor labelled.
constexpr double pointable = 0.004;
constexpr double per_character = 0.0075;

/// What a lane can spend its time on, in the order of the legend.
struct Activity {
  std::string_view name;
  std::string_view colour;
};
constexpr auto activities = std::to_array<Activity>({
    {"forward", "forward"},
    {"backward", "backward"},
    {"weight gradient", "weight-gradient"},
    {"forward with backward", "paired"},
    {"optimizer", "optimizer"},
    {"compute", "compute"},
    {"host", "host"},
});

/// A slice of a lane, or several that are too short to be told apart.
struct Span {
  explicit Span(Data fields)
      : from(fields["from_s"].time()),
        length(fields["to_s"].time() - from),
        name(fields["name"].text()),
        busy(fields["busy_s"].items()) {}

  Time from;
  Time length;
  /// Empty if it is several.
  std::string name;
  /// The seconds spent on each activity, under its name.
  std::vector<Data> busy;
};

class TimelineDrawing {
 public:
  explicit TimelineDrawing(const Run& run)
      : run_(run), crowded_(run.recorded("traced_ranks").items().size() > 6) {
    for (const Data& rank : run.recorded("traced_ranks").items()) draw_rank(rank);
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
                      run_.step_time().seconds());
    const Html drawing = element(
        "svg",
        {{"role", "img"}, {"aria-label", "Timeline"}, {"style", fmt::format("height:{}px", y_)}},
        scale.along_bottom() + stretched(strip_width, y_, paths) + marks_);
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
  [[nodiscard]] std::vector<Data> lanes_of(Data rank) const {
    std::vector<Data> lanes = rank["lanes"].items();
    // A sender of flows does nothing else but wait for the next to be due.
    if (run_.flows() > 0 && !run_.has_jobs())
      std::erase_if(lanes, [](Data lane) { return lane["transfers"].is_false(); });
    std::ranges::stable_sort(lanes, {}, [this](Data lane) -> std::size_t {
      if (lane["transfers"].is_false()) return 0;
      return 1 + place_of_part(run_.part_of(lane["name"].text()).name);
    });
    return lanes;
  }

  void draw_rank(Data rank) {
    const std::string name = run_.name_of(rank["rank"]);
    const int top = y_;
    for (const Data& lane : lanes_of(rank)) {
      const std::vector<Data> spans = lane["spans"].items();
      if (spans.empty()) continue;
      const std::string lane_name = lane["name"].text();
      const bool transfers = lane["transfers"].is_true();
      const bool first = y_ == top;
      const int tall = crowded_ ? 16 : 26;
      const int thin = crowded_ ? 4 : 11;
      Row row{.title = name + ", " + lane_name, .height = first || !transfers ? tall : thin};
      if (transfers) row.transfer_colour = colour_of_group(lane_name);
      if (first) {
        label(name, "left name", rank["title"].text(), row.height);
      } else if (row.height >= 10) {
        label(lane_name.substr(lane_name.rfind('/') + 1), "left lane", row.title, row.height);
      }
      for (const Data& span : spans) draw_span(Span(span), row);
      y_ += row.height + (crowded_ ? 1 : 2);
    }
    if (y_ == top) return;
    y_ += crowded_ ? 5 : 12;
    ++ranks_;
  }

  std::string colour_of(const std::string& activity) {
    const auto* found = std::ranges::find(activities, activity, &Activity::name);
    ensure(found != activities.end(), "pages know every activity");
    auto& [name, colour] = legend_[found - activities.begin()];
    // Backward passes have the colour that compute has elsewhere.
    const bool outside_passes = activity == "compute" && run_.recorded("has_passes").is_true();
    name = outside_passes ? "other kernels" : activity;
    return colour = outside_passes ? "kernels" : found->colour;
  }

  std::string colour_of_group(const std::string& group) {
    const Part& part = run_.part_of(group);
    legend_[activities.size() + place_of_part(part.name)] = {
        part.name == "other" ? "communication" : part.label() + " transfers", part.colour()};
    return part.colour();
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
    const double width = run_.share_of_step(span.length);
    double total = 0;
    for (const Data& activity : span.busy) total += activity.number_or_zero();
    const double density = std::min(1.0, total / span.length.seconds());
    double bottom = y_ + row.height;
    for (const Data& activity : span.busy) {
      const std::string colour =
          row.transfer_colour.empty() ? colour_of(activity.key()) : row.transfer_colour;
      if (!span.name.empty() && width >= pointable) return draw_slice(span, row, colour);
      const double height = row.height * density * activity.number_or_zero() / total;
      // Never so narrow that it vanishes.
      const double across =
          std::max(1.0, std::round(strip_width * (x + width)) - std::round(strip_width * x));
      outlines_[colour] += fmt::format("M{:.0f} {:.5g}h{:.0f}v-{:.2g}h-{:.0f}z", strip_width * x,
                                       bottom, across, height, across);
      bottom -= height;
    }
  }

  void draw_slice(const Span& span, const Row& row, const std::string& colour) {
    const double x = run_.share_of_step(span.from);
    const double width = run_.share_of_step(span.length);
    const std::string tip = fmt::format("{}\n{}\n{} from {}", span.name, row.title,
                                        show(span.length.seconds(), Unit::seconds),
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
  const Data trace = run["details"]["trace"];
  if (!trace.present()) {
    return gain + ("run again with " + tag("code", "--trace step.pftrace")) + ", open " + perfetto +
           " and drop that file on it.";
  }
  return gain + ("open " + perfetto) + " and drop " + tag("code", trace.text()) + " on it.";
}

}  // namespace

void add_timeline(const Run& run, Page& page) {
  if (run.step_time() == Time()) return;
  const TimelineDrawing drawing(run);
  if (drawing.ranks() == 0) return;
  const std::string shown = fmt::format("This is {} of {}. ", drawing.ranks(),
                                        counted(run["details"]["ranks"].integer(), "rank"));
  page.section("Timeline",
               "Each rank's work, with its transfers beneath. Gaps are waits. Where slices are too "
               "short to draw, a bar's height is the share of the time that they fill.",
               drawing.html() + note(shown + how_to_zoom(run)));
}

}  // namespace weft::reports::html
