#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/study/outcome.hpp"
#include "analysis/study/study.hpp"

namespace weft::analysis {

/// Not hidden, so that it comes along when shards' folders are copied together.
inline constexpr std::string_view owner_file = "weft-sweep.yaml";
inline constexpr std::string_view lock_file = ".weft-sweep.lock";
inline constexpr std::string_view results_file = "results.csv";
inline constexpr std::string_view report_file = "report.html";
/// Written last: a case has ended if and only if it has one.
inline constexpr std::string_view case_record = "status.json";
inline constexpr std::string_view case_result = "result.json";
inline constexpr std::string_view case_scenario = "scenario.yaml";
inline constexpr std::array case_files{case_record, case_result, case_scenario};

/// A study's output folder, as a store of outcomes. Any number of processes may share one. What it
/// reads there is hidden from FileListeners, and what it writes or removes is not.
class StudyFolder {
 public:
  /// Touches nothing. `build` is the digest of the code that runs cases.
  StudyFolder(const Study& study, std::string path, std::string build)
      : study_(study), path_(std::move(path)), build_(std::move(build)) {}

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string path(std::string_view name) const;
  [[nodiscard]] bool has(std::string_view name) const;
  /// Throws InputError.
  [[nodiscard]] std::string read(std::string_view name) const;

  /// What became of a case, unless it never ended or its inputs or the build have changed since.
  [[nodiscard]] std::optional<CaseOutcome> load(const Case& chosen) const;
  /// How a case ended and what it read, whatever has changed since. Nothing if it never ended.
  [[nodiscard]] std::optional<CaseOutcome> peek(const Case& chosen) const;
  /// The resolved scenario that a case was last run with, or null.
  [[nodiscard]] Value stored_scenario(const Case& chosen) const;
  /// Whether the files that a case read are still as they were.
  [[nodiscard]] bool has_same_files(const CaseOutcome& outcome) const;
  /// Whether load() is worth trying.
  [[nodiscard]] bool holds(const Case& chosen) const;
  /// Whether it has cases and none has a result, as a mistyped option leaves it.
  [[nodiscard]] bool has_only_errors() const;
  /// Call before reading what another machine has just written in this subfolder.
  void refresh(std::string_view subfolder = "") const;

  void save(const Case& chosen, const CaseOutcome& outcome) const;
  /// Writes only the record of how it ended, beside the case's other files.
  void save_record(const Case& chosen, const CaseOutcome& outcome) const;
  void forget(const Case& chosen) const;
  void forget_summaries() const;
  /// Lets FileListeners refuse now what save() would replace later.
  void announce_rewrite(const Case& chosen) const;

 private:
  [[nodiscard]] std::string digest_of_inputs(const Case& chosen, const CaseOutcome& outcome) const;
  [[nodiscard]] std::optional<CaseOutcome> read_current(const Case& chosen) const;

  const Study& study_;
  std::string path_;
  std::string build_;
};

}  // namespace weft::analysis
