#include <algorithm>
#include <functional>

#include <fmt/core.h>

#include "core/text.hpp"
#include "reports/delays.hpp"
#include "reports/html/pages/services.hpp"
#include "reports/html/pages/sweep_cases.hpp"
#include "reports/text/bottleneck_text.hpp"

namespace weft::reports::html {
namespace {

constexpr std::size_t most_rows_of_findings = 60;

Html rows_left_out(std::size_t all) {
  if (all <= most_rows_of_findings) return {};
  return note(fmt::format("The first {} of {}. The JSON has them all, under findings.",
                          most_rows_of_findings, with_commas(static_cast<std::int64_t>(all))));
}

/// Its name and its time. For a tie, the first.
void add_end_cells(Sweep& sweep, Data places, std::vector<Cell>& cells) {
  const std::vector<Data> tied = places.items();
  if (tied.empty()) return cells.resize(cells.size() + 2);
  const SweptCase& first = sweep.at(tied[0]);
  const std::string others =
      tied.size() > 1 ? ", tied with " + counted(std::ssize(tied) - 1, "other") : "";
  cells.push_back({.content = sweep.linked_name(first) + others, .classes = "prose"});
  cells.push_back(quantity(first.time, Unit::seconds));
}

Html works_table(Sweep& sweep) {
  SortableTable table({"Work", "Cases", "Fastest", "Least time", "Slowest", "Most time", "Spread"});
  table.answer_in("Least time");
  for (const Data& work :
       std::span(sweep.works).first(std::min(sweep.works.size(), most_rows_of_findings))) {
    std::vector<Cell> cells{
        {describe_work(work["work"])},
        quantity(static_cast<double>(work["cases"].items().size()), Unit::plain)};
    add_end_cells(sweep, work["fastest"], cells);
    add_end_cells(sweep, work["slowest"], cells);
    const Data slowest = work["slowest"].first();
    cells.push_back(slowest.present() ? quantity(sweep.at(slowest).behind, Unit::factor) : Cell{});
    table.add(std::move(cells));
  }
  return table.html() + rows_left_out(sweep.works.size());
}

/// The values of an effect's settings in one of its two cases, as a link to that case.
Html linked_values(Sweep& sweep, Data effect, const char* end) {
  const SweptCase& each = sweep.at(effect[end]);
  return element("a", {{"href", sweep.link(each)}, {"data-tip", each.name()}},
                 shortened(values_text(each.fields["settings"], effect["settings"].texts()), 60));
}

Html effects_table(Sweep& sweep) {
  SortableTable table(
      {"Setting", "Work", "Change", "Pairs of cases", "Costs at least", "Costs at most"});
  table.answer_in("Costs at most");
  std::size_t rows = 0;
  for (const Data& work : sweep.works) {
    const Cell label{describe_work(work["work"])};
    for (const Data& effect : work["effects"].items()) {
      if (++rows > most_rows_of_findings) continue;
      table.add({{name_settings(effect["settings"].texts(), sweep.keys)},
                 label,
                 {linked_values(sweep, effect, "faster") + " → " +
                  linked_values(sweep, effect, "slower")},
                 quantity(effect["pairs"].number(), Unit::plain),
                 quantity(effect["least"].number_or_zero() - 1, Unit::change),
                 quantity(effect["most"].number_or_zero() - 1, Unit::change)});
    }
    if (!work["inseparable"].first().present() || ++rows > most_rows_of_findings) continue;
    table.add({{name_settings(work["inseparable"].texts(), sweep.keys)},
               label,
               {"never alone"},
               {},
               {},
               {}});
  }
  return rows < 2 ? Html() : table.html() + rows_left_out(rows);
}

/// Headings, each with what it shows of a case.
class CaseColumns {
 public:
  using Column = std::function<Cell(const SweptCase&)>;

  void add(std::string heading, Column column) {
    headings_.push_back(capitalised(std::move(heading)));
    columns_.push_back(std::move(column));
  }
  void add_setting(const std::string& key, std::span<const std::string> all) {
    headings_.push_back(short_key(key, all));
    columns_.emplace_back([key](const SweptCase& each) {
      // Without a result, nothing says what it would have had for a key that it leaves alone.
      const Data value = each.fields["settings"][key];
      return value.present() || each.ran() ? setting(setting_text(value)) : Cell{};
    });
  }
  void add(const Metric& metric) {
    add(std::string(metric.title), [metric](const SweptCase& each) {
      return quantity(metric.of(each.result()), metric.unit());
    });
  }

  [[nodiscard]] Html html(const SweptCases& cases, const std::string& answer) const {
    SortableTable table(headings_);
    table.answer_in(capitalised(answer));
    for (const SweptCase* each : cases) {
      std::vector<Cell> cells;
      cells.reserve(columns_.size());
      for (const Column& column : columns_) cells.push_back(column(*each));
      table.add(std::move(cells));
    }
    return table.html();
  }

 private:
  std::vector<std::string> headings_;
  std::vector<Column> columns_;
};

Cell time_cell(const SweptCase& each, const Metric& measure) {
  Cell cell = quantity(measure.of(each.result()), Unit::seconds);
  // Beside the time, since on a phone that may be all that shows.
  if (!each.ran()) cell.classes = each.status();
  if (each.ran() && !each.is_sound() && measure == each.measure)
    cell.content += tag("small", "misfit bad", each.remark());
  return cell;
}

Cell standing_cell(const SweptCase& each) {
  if (!each.behind) return {};
  Cell cell = quantity(*each.behind - 1, Unit::change);
  if (each.is_fastest)
    cell = {*each.behind < 1.0005 ? "fastest" : "ties, " + cell.content, cell.order, "good"};
  if (each.is_slowest) cell.content = "slowest, " + cell.content;
  return cell;
}

Cell slowdown_cell(const SweptCase& each, const std::string& job) {
  for (const Data& result : each.result()["jobs"].items()) {
    if (result["name"].text() == job) return quantity(result["slowdown"].number(), Unit::factor);
  }
  return {};
}

void add_outcome_columns(CaseColumns& columns) {
  columns.add("against the fastest", standing_cell);
  columns.add("lost to contention", [](const SweptCase& each) {
    const auto lost = contention_of(each.result());
    return lost ? quantity(lost->is_notable() ? lost->seconds : 0, Unit::seconds) : Cell{};
  });
  columns.add("bottleneck",
              [](const SweptCase& each) { return Cell{describe_bottleneck(each.result())}; });
  columns.add("status", [](const SweptCase& each) {
    const std::string status = each.status();
    return Cell{status, {}, status == "ok" ? "good" : (status == "invalid" ? "" : "bad")};
  });
  columns.add("limits", [](const SweptCase& each) { return verdict_cell(each.result()); });
  columns.add("frontier", [](const SweptCase& each) {
    return Cell{each.fields["on_frontier"].is_true() ? "on it" : ""};
  });
}

}  // namespace

void add_findings_tables(Sweep& sweep, Page& page) {
  if (sweep.works.size() > 1 && !sweep.charted_works().empty()) {
    page.section(
        "Kinds of work",
        "Times are ranked only among cases with the same model, batch, message or requests.",
        works_table(sweep));
  }
  page.section("What each setting does",
               "Each row takes the costliest change of one setting, and the time that it adds in "
               "each pair of cases that differ in nothing else. Where the least and the most are "
               "far apart, the setting interacts with others.",
               effects_table(sweep));
}

Html cases_table(Sweep& sweep) {
  SweptCases listed;
  std::vector<Metric> measures;
  std::vector<std::string> jobs;
  for (const SweptCase& each : sweep.cases) {
    if (!each.is_listed) continue;
    listed.push_back(&each);
    if (each.ran() && std::ranges::count(measures, each.measure) == 0)
      measures.push_back(each.measure);
    for (const Data& job : each.result()["jobs"].items()) {
      if (std::ranges::count(jobs, job["name"].text()) == 0) jobs.push_back(job["name"].text());
    }
  }

  CaseColumns columns;
  columns.add("case", [&](const SweptCase& each) { return Cell{sweep.linked_name(each)}; });
  for (const Metric& measure : measures)
    columns.add(std::string(measure.title),
                [measure](const SweptCase& each) { return time_cell(each, measure); });
  add_outcome_columns(columns);
  for (const std::string& key : sweep.keys) columns.add_setting(key, sweep.keys);
  for (const Metric& metric : metrics) {
    if (std::ranges::count(measures, metric) == 0) columns.add(metric);
  }
  for (const std::string& job : jobs)
    columns.add("slowdown of " + job,
                [job](const SweptCase& each) { return slowdown_cell(each, job); });
  columns.add("best layout",
              [](const SweptCase& each) { return prose(layout_name(each.fields["layout"])); });
  columns.add("reason", [](const SweptCase& each) {
    return prose(shortened(each.fields["reason"].text(), 200));
  });

  return columns.html(listed, measures.empty() ? "status" : std::string(measures[0].title));
}

}  // namespace weft::reports::html
