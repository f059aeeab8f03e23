#include <fmt/core.h>

#include "reports/html/bars.hpp"
#include "reports/html/chart.hpp"
#include "reports/html/run/sections.hpp"
#include "reports/html/table.hpp"

namespace weft::reports::html {
namespace {

std::string count_of(Data count) {
  return show(count.number_or_zero(), Unit::plain);
}

/// What queues add to the step, against the same step as fluids.
void conclude(const Run& run, Data packets, Page& page) {
  const double fluid = packets["fluid_step_time_s"].number_or_zero();
  if (fluid <= 0) return;
  const std::string change = show(run.step_time().seconds() / fluid - 1, Unit::change);
  page.figure("Against the flow backend", change, "which gives " + show(fluid, Unit::seconds));
  const Data worst = packets["worst_links"];
  if (worst.items().empty() || packets["peak_queue_bytes"].number_or_zero() == 0) return;
  page.conclude("The deepest queue reaches " +
                tag("b", show(packets["peak_queue_bytes"].number_or_zero(), Unit::bytes)) +
                ", on " + tag("code", worst.items().front()["name"].text()) + ".");
  for (const Data& limit : run["details"]["packets"]["limits"].items()) {
    page.conclude("The port " + limit.text() + ".");
  }
  if (packets["drops"].number_or_zero() > 0) {
    page.conclude(tag("b", "bad", "Packets dropped: " + count_of(packets["drops"]) + "."));
  }
}

Html flow_times(Data times) {
  Bars chart{.unit = Unit::seconds};
  for (const auto& [key, label] : {std::pair{"p50", "median"},
                                   {"p90", "90th percentile"},
                                   {"p99", "99th percentile"},
                                   {"max", "longest"}}) {
    chart.bars.push_back({label, {{"", "c0", times[key].number_or_zero()}}});
  }
  return chart.html();
}

Html deepest_queues(Data links) {
  constexpr std::size_t most_bars = 5;
  Bars chart{.unit = Unit::bytes};
  for (const Data& link : links.items()) {
    const double depth = link["peak_queue_bytes"].number_or_zero();
    if (depth > 0 && chart.bars.size() < most_bars)
      chart.bars.push_back({link["name"].text(), {{"", "worse", depth}}});
  }
  return chart.html();
}

/// Each value is drawn at the middle of its interval.
Html over_time(Data history, const char* key, const std::string& title, Unit unit) {
  const double interval = history["interval_s"].number_or_zero();
  Chart chart{.x = {"time", Unit::seconds, Axis::Spacing::exact}, .y = {title, unit}};
  for (const Data& curve : history[key].items()) {
    Series series{.name = curve["name"].text(), .colour = nth_colour(chart.series.size())};
    for (double at = 0.5; const Data& value : curve["values"].items())
      series.points.push_back({interval * at++, value.number()});
    chart.series.push_back(std::move(series));
  }
  return chart.html();
}

Html histories(Data history) {
  return panel("The deepest queues over time", over_time(history, "queues", "queue", Unit::bytes)) +
         panel("Windows of the first connections to be slowed",
               over_time(history, "windows", "window", Unit::bytes)) +
         panel("Rates of the first connections to be slowed",
               over_time(history, "rates", "rate", Unit::rate)) +
         panel("Paths: the uplinks of the switch whose queue there was longest",
               over_time(history, "paths", "carried", Unit::rate));
}

Html queues_table(Data packets) {
  SortableTable table(
      {"Link", "Deepest queue", "Pauses", "Paused for", "ECN marks", "Drops", "Trims", "Losses"});
  table.answer_in("Deepest queue");
  const auto add = [&table](const Html& name, Data counts) {
    std::vector<Cell> cells{{name}};
    for (const char* field :
         {"peak_queue_bytes", "pauses", "paused_s", "marks", "drops", "trims", "losses"}) {
      cells.push_back(quantity(counts[field].number(), unit_of_field(field)));
    }
    table.add(std::move(cells));
  };
  add(tag("b", "all links"), packets);
  for (const Data& link : packets["worst_links"].items()) add(link["name"].text(), link);
  return table.html();
}

}  // namespace

void add_packets(const Run& run, Page& page) {
  const Data packets = run["packets"];
  if (packets["sent"].number_or_zero() == 0) return;
  conclude(run, packets, page);
  page.section(
      "Packets",
      fmt::format("Packets sent: {}. Flows: {}. Retransmissions: {}. Timeouts: {}. A flow is "
                  "what one queue pair carries in one phase of a transfer.",
                  count_of(packets["sent"]), count_of(packets["flows"]),
                  count_of(packets["retransmissions"]), count_of(packets["timeouts"])),
      side_by_side(panel("Time of a flow", flow_times(packets["flow_time_s"])) +
                   panel("Deepest queues", deepest_queues(packets["worst_links"]))) +
          histories(run.recorded("packets")) + queues_table(packets));
}

}  // namespace weft::reports::html
