#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/text.hpp"
#include "reports/html/parts.hpp"
#include "reports/html/run/sections.hpp"
#include "reports/html/table.hpp"
#include "reports/text/run_report.hpp"

namespace weft::reports::html {
namespace {

/// By the square root, since in training most links are idle for most of the step.
std::string heat_style(double utilisation) {
  return "--heat:" + percent_of(std::sqrt(std::clamp(utilisation, 0.0, 1.0)));
}

Html heat_legend() {
  Html entries = tag("li", "Mean use:");
  for (const double level : {0.0, 0.01, 0.1, 0.25, 0.5, 1.0}) {
    entries += tag("li", element("i", {{"class", "swatch hot"}, {"style", heat_style(level)}}) +
                             show(level, Unit::share));
  }
  return tag("ul", "legend", entries);
}

Html heat_cells(const TierHeat& heat) {
  Html cells;
  for (const auto& [links, link] : heat.cells) {
    std::string tip = fmt::format(
        "{}\n{} mean, {} peak, of {}", link.name(), show(link.mean_utilisation, Unit::share),
        show(link.peak_utilisation.value_or(0), Unit::share), to_string(link.capacity));
    if (links > 1) tip += "\nthe busiest of " + counted(links, "link");
    cells += element(
        "span",
        {{"class", "mark"}, {"style", heat_style(link.mean_utilisation)}, {"data-tip", tip}});
  }
  return tag("div", "cells", cells);
}

}  // namespace

void add_links(const Run& run, Page& page) {
  Html rows;
  SortableTable table(
      {"Tier", "Mean use", "Peak use", "Carried", "Busiest link", "Its mean use", "Its traffic"});
  for (const backends::TierResult& tier : run.result.tiers) {
    if (tier.hottest.empty()) continue;
    const TierHeat& heat = run.recording.heat().at(tier.name);
    rows += tag("div", tier.name + tag("small", counted(heat.links, "link"))) + heat_cells(heat);
    const backends::LinkResult& link = tier.hottest.front();
    table.add({{tier.name},
               quantity(tier.mean_utilisation, Unit::share),
               quantity(tier.peak_utilisation, Unit::share),
               quantity(tier.bytes, Unit::bytes),
               {link.name()},
               quantity(link.mean_utilisation, Unit::share),
               prose(describe_shares(link.traffic))});
  }
  if (rows.empty()) return;
  page.section("Links",
               "Each tier that carried traffic, with its links in order and each direction apart. "
               "Where a cell holds several links, it shows the busiest.",
               tag("div", "chart", heat_legend() + tag("div", "heat", rows)) + table.html());
}

void add_transfers(const Run& run, Page& page) {
  SortableTable table({"Group", "From rank", "Operation", "Ranks", "Size", "Count", "Each", "Total",
                       "Slowed by", "Algorithm", "Limited by"});
  for (const backends::TransferSummary& each : run.result.transfers) {
    const double slowed = each.time_alone > Time() ? each.time / each.time_alone - 1 : 0;
    table.add({{swatch(part_colour(run.part_of(each.group))) + each.group},
               {std::to_string(each.first_rank), each.first_rank},
               {each.operation},
               quantity(each.ranks, Unit::plain),
               quantity(each.size.real(), Unit::bytes),
               quantity(each.count, Unit::plain),
               quantity(each.time.seconds(), Unit::seconds),
               quantity(each.time.seconds() * static_cast<double>(each.count), Unit::seconds),
               slowed >= 0.0005 ? quantity(slowed, Unit::change) : Cell{},
               {each.algorithm.empty() ? "" : each.algorithm + "/" + each.protocol},
               {each.binding_link.empty() ? "latency or copy rate" : each.binding_link}});
  }
  page.section("Transfers",
               "Counts and times are for one group, hidden under compute or not, and leave out "
               "waiting for its members. Click a heading to sort.",
               table.html());
}

}  // namespace weft::reports::html
