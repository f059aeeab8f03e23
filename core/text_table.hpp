#pragma once

#include <string>
#include <vector>

namespace weft::inline core {

/// Columns of text, lined up for a terminal.
class TextTable {
 public:
  /// A heading that starts with '>' marks a column that is aligned right. If all are otherwise
  /// empty, there is no heading row.
  explicit TextTable(std::vector<std::string> headings);

  void add(std::vector<std::string> cells);
  [[nodiscard]] std::string str(const std::string& indent = "") const;

 private:
  std::vector<bool> right_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace weft::inline core
