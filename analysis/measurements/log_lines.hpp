#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

namespace weft::analysis::measurements {

/// A line of a benchmark's output, without the tag that mpirun, srun or a CI system put before it.
struct LogLine {
  int number = 0;
  /// Whether it starts with `#`, which is then no part of `text` and `words`.
  bool comment = false;
  std::string_view text;
  std::vector<std::string_view> words;

  [[nodiscard]] bool starts_with(std::initializer_list<std::string_view> first_words) const;
  [[nodiscard]] bool contains(std::string_view part) const;
  /// What follows `marker`, trimmed; empty if the line lacks it.
  [[nodiscard]] std::string_view after(std::string_view marker) const;
};

/// The lines that hold anything. They refer to `text`.
std::vector<LogLine> split_log(std::string_view text);

}  // namespace weft::analysis::measurements
