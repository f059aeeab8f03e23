// Describes the timeline's lanes for assets/timeline.js, which draws them.

#include <algorithm>
#include <array>
#include <map>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "reports/html/parts.hpp"
#include "reports/html/perfetto.hpp"
#include "reports/html/run/sections.hpp"

namespace weft::reports::html {
namespace {

/// What a lane can spend its time on, in the order of the legend.
struct Activity {
  std::string_view name;
  std::string_view colour;
  bool is_pass = true;
};
constexpr auto activities = std::to_array<Activity>({
    {"forward", "forward"},
    {"backward", "backward"},
    {"weight gradient", "weight-gradient"},
    {"forward with backward", "paired"},
    {"optimizer", "optimizer"},
    {"compute", "compute", false},
    {"host", "host", false},
});

std::size_t place_of_activity(std::string_view name) {
  const auto* found = std::ranges::find(activities, name, &Activity::name);
  ensure(found != activities.end(), "pages know every activity");
  return found - activities.begin();
}

bool holds_passes(Data lane) {
  const auto is_pass = [](Data busy) {
    return activities.at(place_of_activity(busy.key())).is_pass;
  };
  return lane["transfers"].is_false() && std::ranges::any_of(lane["spans"].items(), [&](Data span) {
           return std::ranges::any_of(span["busy_s"].items(), is_pass);
         });
}

class TimelineDescription {
 public:
  explicit TimelineDescription(const Run& run) : run_(run) {
    const Data until = run.recorded("trace")["until_s"];
    until_ = until.present() ? until.time() : Time::never();
    for (const Data& rank : run.recorded("traced_ranks").items()) add_rank(rank);
  }

  [[nodiscard]] std::size_t ranks() const { return ranks_.children().size(); }

  /// The step is in picoseconds. A key is an entry of the legend, under its number.
  [[nodiscard]] Value document() {
    Value document = Value::map();
    document.set("step", run_.step_time().picoseconds());
    document.set("ranks", ranks_);
    document.set("compute", key_of("compute"));
    document.set("host", key_of("host"));
    document.set("transfer", key_of(all_parts.at(place_of_part("other"))));
    Value& keys = document.set("keys", Value::map());
    for (const auto& [number, key] : keys_) keys.set(std::to_string(number), key);
    return document;
  }

 private:
  /// Kernels first, and then transfers in the order of the breakdown.
  [[nodiscard]] std::vector<Data> lanes_of(Data rank) const {
    std::vector<Data> lanes = rank["lanes"].items();
    // A sender of flows does nothing else but wait for the next to be due.
    const bool only_transfers = run_.flows() > 0 && !run_.has_jobs();
    std::erase_if(lanes, [&](Data lane) {
      return !lane["spans"].first().present() || (only_transfers && lane["transfers"].is_false());
    });
    std::ranges::stable_sort(lanes, {}, [this](Data lane) -> std::size_t {
      if (lane["transfers"].is_false()) return 0;
      return 1 + place_of_part(run_.part_of(lane["name"].text()).name);
    });
    return lanes;
  }

  void add_rank(Data rank) {
    Value lanes = Value::list();
    for (const Data& lane : lanes_of(rank)) lanes.push(describe_lane(lane));
    if (lanes.children().empty()) return;
    Value& entry = ranks_.push(Value::map());
    entry.set("name", run_.name_of(rank["rank"]));
    entry.set("title", rank["title"].text());
    entry.set("lanes", std::move(lanes));
  }

  /// A span is `[gap, length, name, key]`, or if it is several `[gap, length, "", key, busy...]`,
  /// in nanoseconds. The trace has single kernels and transfers, so spans are needed only for
  /// passes and for what lies beyond its end.
  Value describe_lane(Data lane) {
    const std::string name = lane["name"].text();
    const bool transfers = lane["transfers"].is_true();
    const bool passes = holds_passes(lane);
    Value entry = Value::map();
    entry.set("name", name);
    entry.set("transfers", transfers);
    entry.set("passes", passes);
    entry.set("key", transfers ? key_of(run_.part_of(name)) : key_of("compute"));
    Value& spans = entry.set("spans", Value::list());
    const auto nanoseconds = [](Data seconds) { return seconds.time().picoseconds() / 1000; };
    std::int64_t reached = 0;
    for (const Data& span : lane["spans"].items()) {
      const std::int64_t from = nanoseconds(span["from_s"]);
      const std::int64_t to = nanoseconds(span["to_s"]);
      Value fields = Value::list();
      fields.push(from - reached);
      fields.push(to - from);
      fields.push(span["name"].text());
      for (const Data& busy : span["busy_s"].items()) {
        fields.push(transfers ? key_of(run_.part_of(name)) : key_of(busy.key()));
        if (!span["name"].present()) fields.push(nanoseconds(busy));
      }
      if (to == from || (!passes && span["to_s"].time() < until_)) continue;
      spans.push(std::move(fields));
      reached = to;
    }
    return entry;
  }

  int add_key(std::size_t place, const std::string& name, std::string_view colour) {
    const auto [entry, is_new] = keys_.try_emplace(static_cast<int>(place), Value::map());
    if (is_new) {
      entry->second.set("name", name);
      entry->second.set("colour", colour);
    }
    return entry->first;
  }

  int key_of(const std::string& activity) {
    const std::size_t place = place_of_activity(activity);
    // Backward passes have the colour that compute has elsewhere.
    if (activity == "compute" && run_.recorded("has_passes").is_true())
      return add_key(place, "kernels", "kernels");
    return add_key(place, activity, activities.at(place).colour);
  }

  int key_of(const Part& part) {
    return add_key(activities.size() + place_of_part(part.name),
                   part.name == "other" ? "communication" : part.label() + " transfers",
                   part.colour());
  }

  const Run& run_;
  Time until_;
  Value ranks_ = Value::list();
  std::map<int, Value> keys_;
};

Html button(const char* action, const char* label, const char* text) {
  return element(
      "button",
      {{"type", "button"}, {"data-does", action}, {"aria-label", label}, {"title", label}}, text);
}

Html zoom_controls() {
  return button("in", "Zoom in", "+") + button("out", "Zoom out", "−") +
         button("earlier", "Earlier", "←") + button("later", "Later", "→") +
         button("reset", "", "Whole step") + tag("output", "");
}

Html what_is_left_out(const Run& run, std::size_t ranks) {
  const std::string shown =
      fmt::format("This is {} of {}. ", ranks, counted(run["details"]["ranks"].integer(), "rank"));
  const Html cut = trace_left_out(run, run.step_time().seconds());
  if (cut.empty()) return shown;
  return shown + cut + "Single slices and the critical path end where the page's trace does.";
}

}  // namespace

void add_timeline(const Run& run, Page& page) {
  if (run.step_time() == Time()) return;
  TimelineDescription description(run);
  if (description.ranks() == 0) return;
  const Html controls = perfetto_controls(run, zoom_controls(), page);
  page.use("lanes");
  page.use("zoom");
  page.use("timeline");
  const Html chart =
      Html::json(description.document()) + element("div", {{"class", "frame"}, {"tabindex", "0"}});
  page.section(
      "Timeline",
      "Each rank's work, with its transfers beneath. Gaps are waits. Where slices are too short to "
      "draw, a bar's height is the share of the time that they fill. Zoom in for single kernels: "
      "pinch, or hold Ctrl and scroll, or press + and −. Drag to move.",
      controls + tag("div", "chart timeline", chart) +
          note(what_is_left_out(run, description.ranks())));
}

}  // namespace weft::reports::html
