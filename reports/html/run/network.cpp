#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "core/text.hpp"
#include "reports/diagram/diagram.hpp"
#include "reports/html/parts.hpp"
#include "reports/html/run/sections.hpp"
#include "reports/html/table.hpp"
#include "reports/text/run_text.hpp"

namespace weft::reports::html {
namespace {

/// By the square root, since in training most links are idle for most of the step.
double heat_of(double utilisation) {
  return std::sqrt(std::clamp(utilisation, 0.0, 1.0));
}

std::string heat_style(double heat) {
  return "--heat:" + percent_of(heat);
}

Html heat_entry(const char* classes, double heat, double utilisation) {
  return tag("li", element("i", {{"class", classes}, {"style", heat_style(heat)}}) +
                       show(utilisation, Unit::share));
}

Html heat_legend() {
  Html entries = tag("li", "Mean use:");
  for (const double level : {0.0, 0.01, 0.1, 0.25, 0.5, 1.0})
    entries += heat_entry("swatch hot", heat_of(level), level);
  return tag("ul", "legend", entries);
}

Html heat_cells(Data heat) {
  Html cells;
  for (const Data& cell : heat["cells"].items()) {
    const double mean = cell["mean_utilisation"].number_or_zero();
    std::string tip =
        fmt::format("{}\n{} mean, {} peak, of {}", cell["hottest"].text(), show(mean, Unit::share),
                    show(cell["peak_utilisation"].number_or_zero(), Unit::share),
                    to_string(cell["capacity_bytes_per_s"].rate()));
    if (const std::int64_t links = cell["links"].integer(); links > 1)
      tip += "\nthe busiest of " + counted(links, "link");
    cells += element("span",
                     {{"class", "mark"}, {"style", heat_style(heat_of(mean))}, {"data-tip", tip}});
  }
  return tag("div", "cells", cells);
}

/// What passed between the places that two boxes hold.
struct Bundle {
  double bytes = 0;
  Data busiest;

  void add(Data load) {
    bytes += load["bytes"].number_or_zero();
    if (!busiest.present() || load["mean"].number_or_zero() > mean()) busiest = load;
  }
  [[nodiscard]] double mean() const { return busiest["mean"].number_or_zero(); }
  [[nodiscard]] std::string describe_busiest() const {
    return fmt::format("{}: {} mean use, {} peak", busiest["busiest"].text(),
                       show(mean(), Unit::share),
                       show(busiest["peak"].number_or_zero(), Unit::share));
  }
};

/// Where the scale of wires ends: the first round figure that none exceeds. Thin lines need the
/// whole range of colours.
double top_of_scale(const std::vector<WireNote>& notes) {
  double most = 0;
  for (const WireNote& note : notes) most = std::max(most, note.heat);
  for (const double top : {0.01, 0.02, 0.05, 0.1, 0.2, 0.5}) {
    if (most <= top) return top;
  }
  return std::ceil(most - 1e-3);  // links that are not shared may be asked for more than they have
}

Html scale_of_wires(double top, const Bundle& undrawn) {
  Html entries = tag("li", "Mean use of a wire's busiest link:");
  for (const double heat : {0.0, 0.2, 0.4, 0.6, 0.8, 1.0})
    entries += heat_entry("swatch", heat, heat * top);
  const Html legend = tag("ul", "legend", entries);
  return !undrawn.busiest.present()
             ? legend
             : legend + note("Of the links that no wire stands for, PCIe aside, the busiest is " +
                             undrawn.describe_busiest() + ".");
}

/// A note for each wire, with its mean use as its heat. Whatever no wire stands for goes to
/// `undrawn`.
std::vector<WireNote> notes_on_wires(const Diagram& diagram, Data loads, Bundle& undrawn) {
  std::map<std::pair<int, int>, Bundle> bundles;
  for (const Trunk& wire : diagram.wires) bundles[std::minmax(wire.from, wire.to)];
  for (const Data& load : loads.items()) {
    const int from = diagram.box_of_place(load["from"].integer());
    const int to = diagram.box_of_place(load["to"].integer());
    const auto bundle = bundles.find(std::minmax(from, to));
    (bundle != bundles.end() ? bundle->second : undrawn).add(load);
  }
  std::vector<WireNote> notes;
  for (const Trunk& wire : diagram.wires) {
    const Bundle& bundle = bundles.at(std::minmax(wire.from, wire.to));
    WireNote& note = notes.emplace_back(WireNote{.heat = bundle.mean()});
    if (bundle.busiest.present()) {
      note.text = fmt::format("\nbusiest link {}\nits links carried {}, both ways together",
                              bundle.describe_busiest(), show(bundle.bytes, Unit::bytes));
    } else if (loads.present()) {
      note.text = "\ncarried nothing";
    }
  }
  return notes;
}

Html checkbox(const char* classes, const char* label) {
  return tag("label", element("input", {{"type", "checkbox"}, {"class", classes}}) + label);
}

}  // namespace

void add_links(const Run& run, Page& page) {
  Html rows;
  SortableTable table(
      {"Tier", "Mean use", "Peak use", "Carried", "Busiest link", "Its mean use", "Its traffic"});
  table.answer_in("Its mean use");
  for (const Data& tier : run["tiers"].items()) {
    const Data link = tier["hottest"].first();
    if (!link.present()) continue;
    const std::string name = tier["name"].text();
    const Data heat = run.recorded("heat")[name];
    rows += tag("div", name + tag("small", counted(heat["links"].integer(), "link"))) +
            heat_cells(heat);
    table.add({{name},
               quantity(tier["mean_utilisation"].number(), Unit::share),
               quantity(tier["peak_utilisation"].number(), Unit::share),
               quantity(tier["bytes"].number(), Unit::bytes),
               {link["name"].text()},
               quantity(link["mean_utilisation"].number(), Unit::share),
               prose(describe_shares(link["bytes_by_group"]))});
  }
  if (rows.empty()) return;
  page.section("Links",
               "Each tier that carried traffic, with its links in order and each direction apart. "
               "Where a cell holds several links, it shows the busiest.",
               tag("div", "chart", heat_legend() + tag("div", "heat", rows)) + table.html());
}

void add_fabric(const Run& run, Page& page) {
  const Data blueprint = run.recorded("blueprint");
  if (!blueprint.present()) return;
  Diagram diagram = draw_blueprint(blueprint.value());
  diagram.title.clear();  // the page has it already
  const Data loads = run.recorded("loads");
  Bundle undrawn;
  std::vector<WireNote> notes = notes_on_wires(diagram, loads, undrawn);
  const double top = top_of_scale(notes);
  for (WireNote& each : notes) each.heat = std::min(1.0, each.heat / top);
  const Html picture = svg_element(diagram, notes);
  Html controls = checkbox("actual", " Actual size");
  if (loads.present()) {
    controls = checkbox("by-load", " Colour by load") + controls +
               tag("div", "of-load", scale_of_wires(top, undrawn));
  }
  page.use("fabric");
  page.section("Cluster",
               "As built, without its faults. A wire is all the cables between two boxes. Point at "
               "one for its details.",
               tag("div", "chart cluster", controls + tag("div", "picture", picture)));
}

void add_transfers(const Run& run, Page& page) {
  SortableTable table({"Group", "From rank", "Operation", "Ranks", "Size", "Count", "Each", "Total",
                       "Slowed by", "Algorithm", "Limited by"});
  table.answer_in("Total");
  Html shortfalls;
  for (const Data& each : run["transfers"].items()) {
    const std::string group = each["group"].text();
    const Time time = each["time_s"].time();
    const Time alone = each["time_alone_s"].time();
    const double slowed = alone > Time() ? time / alone - 1 : 0;
    const Data algorithm = each["algorithm"];
    const Data link = each["binding_link"];
    if (const Data why = each["far_above_bound"]; why.present())
      shortfalls += tag("p", why.text() + ".");
    table.add({{swatch(run.part_of(group).colour()) + group},
               {each["first_rank"].text(), each["first_rank"].number()},
               {each["op"].text()},
               quantity(each["ranks"].number(), Unit::plain),
               quantity(each["bytes"].number(), Unit::bytes),
               quantity(each["count"].number(), Unit::plain),
               quantity(time.seconds(), Unit::seconds),
               quantity(time.seconds() * each["count"].number_or_zero(), Unit::seconds),
               slowed >= 0.0005 ? quantity(slowed, Unit::change) : Cell{},
               {algorithm.present() ? algorithm.text() + "/" + each["protocol"].text() : ""},
               {link.present() ? link.text() : "latency or copy rate"}});
  }
  if (run["library_best"].present())
    shortfalls += tag("p", "Setting " + describe_saving(run) + ".");
  page.section("Transfers",
               "Counts and times are for one group, hidden under compute or not, and leave out "
               "waiting for its members. Click a heading to sort.",
               table.html() + shortfalls);
}

}  // namespace weft::reports::html
