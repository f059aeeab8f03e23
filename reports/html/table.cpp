#include "reports/html/table.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/setting_size.hpp"
#include "core/text.hpp"
#include "reports/html/page.hpp"

namespace weft::reports::html {
namespace {

/// A browser takes seconds to lay out more.
constexpr std::size_t most_table_rows = 2000;
constexpr std::size_t most_unscrolled_rows = 35;

Html cell_html(const Cell& cell, std::vector<std::string> classes) {
  if (!cell.classes.empty()) classes.push_back(cell.classes);
  return element("td",
                 {{"class", join(classes, " ")},
                  {"data-value", cell.order ? fmt::format("{:.12g}", *cell.order) : ""}},
                 cell.content);
}

}  // namespace

Cell quantity(std::optional<double> value, Unit unit) {
  return value ? Cell{show(*value, unit), value} : Cell{};
}

Cell setting(const std::string& text) {
  return text.size() > 40 ? prose(text) : Cell{text, setting_size(text)};
}

Cell prose(const std::string& text) {
  return {.content = text, .classes = text.empty() ? "" : "prose"};
}

void SortableTable::add(std::vector<Cell> cells, std::string id) {
  ensure(cells.size() == headings_.size(), "a row has a cell for each heading");
  if (rows_.size() < most_table_rows) {
    rows_.push_back(std::move(cells));
    ids_.push_back(std::move(id));
  } else {
    ++left_out_;
  }
}

void SortableTable::answer_in(const std::string& heading) {
  answer_ = std::ranges::find(headings_, heading) - headings_.begin();
  ensure(*answer_ < headings_.size(), "a table's answer is one of its columns");
}

Html SortableTable::html() const {
  if (rows_.empty()) return {};
  Html head;
  std::vector<Html> lines(rows_.size());
  for (std::size_t column = 0; column < headings_.size(); ++column) {
    const auto blank = [column](const auto& row) { return row[column].content.empty(); };
    if (std::ranges::all_of(rows_, blank)) continue;
    const bool numeric = std::ranges::all_of(
        rows_, [&](const auto& row) { return blank(row) || row[column].order.has_value(); });
    std::vector<std::string> classes;
    if (numeric) classes.emplace_back("n");
    if (column == answer_) classes.emplace_back("pinned");
    head += tag("th", join(classes, " "), tag("button", headings_[column]));
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      lines[row] += cell_html(rows_[row][column], classes);
    }
  }
  Html body;
  for (std::size_t row = 0; row < lines.size(); ++row)
    body += element("tr", {{"id", ids_[row]}}, lines[row]) + "\n";
  const bool scrolls = rows_.size() > most_unscrolled_rows;
  Html table = tag("div", scrolls ? "table long" : "table",
                   tag("table", tag("thead", tag("tr", head)) + tag("tbody", body)));
  if (!scrolls) return table;
  const std::string rest =
      left_out_ > 0 ? fmt::format("; --json also gives the other {}", with_commas(left_out_)) : "";
  return table + note(fmt::format("This table has {}{}.", counted(std::ssize(rows_), "row"), rest));
}

}  // namespace weft::reports::html
