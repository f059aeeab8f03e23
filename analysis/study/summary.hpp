#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/compare/choices.hpp"
#include "analysis/compare/findings.hpp"
#include "analysis/study/outcome.hpp"
#include "analysis/study/study.hpp"

namespace weft::analysis {

/// Gathers outcomes, in any order, into the document that `weft sweep --json` prints.
class Summary {
 public:
  struct Options {
    /// Otherwise a result keeps only what the summaries show, as a large study would fill the
    /// memory.
    bool whole_results = false;
    /// Then expectations are not judged, and cases have no folders.
    bool dry_run = false;
  };

  Summary(const Study& study, Options options);

  void add(std::size_t index, CaseOutcome outcome);
  [[nodiscard]] std::size_t size() const { return cases_.size(); }
  [[nodiscard]] std::size_t count(CaseStatus status) const;
  [[nodiscard]] std::size_t missed() const { return missed_; }

  /// What its cases show to be wrong with a whole study: an expectation on a field that no result
  /// has, or that none of them is valid.
  [[nodiscard]] std::optional<std::string> fault_of_study() const;

  /// docs/sweeps.md lists its fields. The results move into it.
  Value take_document();

 private:
  struct Warning {
    std::size_t first_case = 0;
    std::size_t cases = 0;
  };

  Value judge(const Case& chosen, const CaseOutcome& outcome);
  void add_findings(Value& cases, Value& fields);
  void note_presence(const Expectation& expectation, const Value& result, bool present);
  void check_objectives(const Value& result);
  void note_warnings(std::size_t index, const Value& result);
  /// The cases' own warnings, with repeats merged.
  [[nodiscard]] std::vector<std::string> warnings() const;

  const Study& study_;
  Options options_;
  std::map<std::size_t, Value> cases_;
  std::map<CaseStatus, std::size_t> counts_;
  std::string error_of_first_case_;
  std::size_t missed_ = 0;
  std::size_t of_unknown_build_ = 0;
  /// By the place of an expectation or an objective. Empty once some result has had the field.
  std::map<std::string, std::string> absences_;
  std::map<std::string, Warning> warnings_;
  ChoiceChanges choices_;
  std::vector<std::string> settings_;
  Findings findings_;
};

}  // namespace weft::analysis
