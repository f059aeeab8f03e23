#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/compare/effects.hpp"
#include "analysis/compare/work.hpp"

namespace weft::analysis {

/// The value that a run has for a setting. It is null if its scenario has no such key.
struct ResolvedSetting {
  Value value;
  bool stated = true;
};

/// Whether every job of a result fits in memory.
bool fits_in_memory(const Value& result);

/// Gathers runs in any order, and finds what can fairly be said of them: which is the fastest and
/// the slowest at each kind of work, and what each setting does. It keeps little of each.
class Findings {
 public:
  /// The settings in which the runs may differ.
  explicit Findings(std::vector<std::string> keys) : keys_(std::move(keys)) {}

  /// `settings` has one for each key. `result` is null for a run that has none.
  void add(std::size_t place, const std::vector<ResolvedSetting>& settings, const Value* result,
           Work work);
  /// Call once, after the last add(). Runs are then known by their position in order of place.
  /// docs/sweeps.md lists the fields.
  Value conclude();

  // These are for after conclude().
  /// Key to value, with one spelling for each value.
  [[nodiscard]] Value settings_of(std::size_t position) const;
  /// Its place in `works`. Nothing for a run without a result.
  [[nodiscard]] std::optional<std::size_t> work_of(std::size_t position) const;
  /// Likewise among works that differ in more than their amount.
  [[nodiscard]] std::optional<std::size_t> family_of(std::size_t position) const;

 private:
  struct Run {
    std::vector<Level> levels;
    std::optional<std::size_t> work;
    std::string_view measure;
    double time = 0;
    std::string_view rate_measure;
    double rate = 0;
    double gpus = 0;
    bool fits = true;
    bool within_limits = true;
  };
  using Positions = std::vector<std::size_t>;

  void unify_spellings();
  void number_works();
  [[nodiscard]] Value rank(const Positions& members) const;
  void add_effects(const Positions& ranked, Value& fields) const;
  [[nodiscard]] Value rank_per_gpu() const;

  std::vector<std::string> keys_;
  std::map<std::size_t, Run> by_place_;
  std::vector<Run> runs_;
  /// What the runs' levels and works point into, with each one's place by its spelling.
  std::vector<Value> values_;
  std::map<std::string, std::size_t> known_values_;
  std::vector<Work> works_;
  std::map<std::string, std::size_t> known_works_;
  /// By work.
  std::vector<std::size_t> families_;
  std::vector<Work> family_works_;
};

}  // namespace weft::analysis
