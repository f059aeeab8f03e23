#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>

#include "core/value.hpp"

namespace weft::analysis {

/// Finds transfers for which the library chose differently in some runs than in others, which may
/// explain more of the difference between them than the hardware does.
class ChoiceChanges {
 public:
  /// Runs may come in any order. `by_design` says that the user chose their libraries.
  void add(std::size_t place, const std::string& label, const Value& result, bool by_design);
  /// About the transfer that takes the largest share of a step.
  [[nodiscard]] std::optional<std::string> warning() const;

 private:
  struct Transfer {
    /// By choice: the place and label of the first run that made it.
    std::map<std::string, std::pair<std::size_t, std::string>> runs;
    double share = 0;
    std::set<std::string> libraries;
  };
  /// Any library that was asked for, the rules, and "all_gather of 1 GiB in the group 'dp'". Runs
  /// that differ in the first two were meant to choose differently.
  using Key = std::tuple<std::string, std::string, std::string>;

  std::map<Key, Transfer> transfers_;
};

}  // namespace weft::analysis
