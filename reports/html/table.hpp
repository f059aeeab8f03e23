#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/html/format.hpp"
#include "reports/html/markup.hpp"

namespace weft::reports::html {

struct Cell {
  Html content;
  /// What it is sorted by. Without this it is sorted as text.
  std::optional<double> order;
  std::string classes;
};

/// Empty if there is no value.
Cell quantity(std::optional<double> value, Unit unit);
/// A setting as the user wrote it, sorted by its size if it has one.
Cell setting(const std::string& text);
/// Text that may run to several lines.
Cell prose(const std::string& text);

/// A table that sorts when a heading is clicked. Columns that are wholly empty are left out, and
/// those that hold only numbers are aligned right.
class SortableTable {
 public:
  explicit SortableTable(std::vector<std::string> headings) : headings_(std::move(headings)) {}

  /// With an `id`, a link to "#id" leads to the row.
  void add(std::vector<Cell> cells, std::string id = "");
  /// Names the column that answers the table's question. Where the table is wider than the screen,
  /// it and the first column stay in view.
  void answer_in(const std::string& heading);
  /// Nothing if it has no rows.
  [[nodiscard]] Html html() const;

 private:
  std::vector<std::string> headings_;
  std::vector<std::vector<Cell>> rows_;
  std::vector<std::string> ids_;
  std::optional<std::size_t> answer_;
  std::int64_t left_out_ = 0;
};

}  // namespace weft::reports::html
