#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "core/text.hpp"
#include "reports/html/pages/sweep_cases.hpp"

namespace weft::reports::html {
namespace {

constexpr std::size_t most_frontier_charts = 4;
constexpr std::size_t most_frontier_rows = 100;

bool is_on_frontier(const SweptCase* each) {
  return each->fields["on_frontier"].is_true();
}

/// The cases that have both figures, by the group within which they are compared.
std::map<std::int64_t, SweptCases> frontier_groups(const Sweep& sweep, const Metric& x,
                                                   const Metric& y) {
  std::map<std::int64_t, SweptCases> groups;
  for (const SweptCase& each : sweep.cases) {
    if (x.of(each.result()) && y.of(each.result()))
      groups[each.fields["frontier_group"].integer()].push_back(&each);
  }
  for (auto& [number, group] : groups)
    std::ranges::stable_sort(group, {},
                             [&](const SweptCase* each) { return x.of(each->result()); });
  return groups;
}

Html frontier_chart(Sweep& sweep, const SweptCases& group, const Metric& x, const Metric& y) {
  Series beaten{"beaten", "faint", Marker::circle, Series::Line::none};
  Series barred{"ruled out", "muted", Marker::ring, Series::Line::none};
  Series best{"the frontier", "c0", Marker::circle};
  for (const SweptCase* each : group) {
    const bool has_room = is_on_frontier(each) && best.points.size() < most_frontier_rows;
    if (!each->is_listed && !has_room) continue;
    Series& others = each->fields["reason"].text().empty() ? beaten : barred;
    (is_on_frontier(each) ? best : others)
        .points.push_back(
            sweep.point(*each, x.of(each->result()).value_or(0), y.of(each->result())));
  }
  return Chart{.x = {std::string(x.title), x.unit(), Axis::Spacing::fitted},
               .y = {std::string(y.title), y.unit()},
               .series = {beaten, barred, best}}
      .html();
}

/// What its cases' work has in common, where that tells it from others.
std::string caption_of_group(const Sweep& sweep, const SweptCases& group) {
  Value shared = sweep.works.at(group[0]->work.value_or(0))["work"].value();
  for (const SweptCase* each : group) {
    const Data work = sweep.works.at(each->work.value_or(0))["work"];
    shared.children().remove_if(
        [&](const Value& term) { return work[term.key()].text() != term.text(); });
  }
  return describe_work(Data(shared));
}

}  // namespace

void add_sweep_frontier(Sweep& sweep, Page& page) {
  const Data frontier = sweep.document["frontier"];
  if (!frontier["cases"].first().present()) return;
  const std::vector<Data> fields = frontier["fields"].items();
  const Metric x = metric_for(fields.at(0).key());
  const Metric y = metric_for(fields.at(1).key());
  const auto groups = frontier_groups(sweep, x, y);
  SortableTable table(
      {"Case", capitalised(std::string(x.title)), capitalised(std::string(y.title))});
  table.answer_in(capitalised(std::string(y.title)));
  Html charts;
  std::size_t drawn = 0;
  std::size_t rows = 0;
  for (const auto& [number, group] : groups) {
    if (group.size() > 1 && drawn++ < most_frontier_charts)
      charts += panel(caption_of_group(sweep, group), frontier_chart(sweep, group, x, y));
    for (const SweptCase* each : group) {
      if (!is_on_frontier(each) || ++rows > most_frontier_rows) continue;
      table.add({{sweep.linked_name(*each)},
                 quantity(x.of(each->result()), x.unit()),
                 quantity(y.of(each->result()), y.unit())});
    }
  }
  if (drawn == 0) return;  // no case has a rival to beat
  const bool is_split = groups.size() > 1;
  page.conclude(fmt::format("The frontier of {} against {} has {}{}.", x.title, y.title,
                            counted(static_cast<std::int64_t>(rows), "case"),
                            is_split ? ", each compared only with its own kind of work" : ""));
  page.section("Frontier",
               fmt::format("No case {}beats one on the line in both. {} and further {} is better.",
                           is_split ? "of the same work " : "",
                           fields[1].text() == "min" ? "Lower" : "Higher",
                           fields[0].text() == "min" ? "left" : "right"),
               side_by_side(charts) + table.html() +
                   (rows > most_frontier_rows ? note("results.csv marks the rest.") : Html()));
}

}  // namespace weft::reports::html
