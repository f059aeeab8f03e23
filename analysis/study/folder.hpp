#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analysis/study/outcome.hpp"
#include "analysis/study/study.hpp"

namespace weft::analysis {

/// "cases/4_100Gb-s-1f0c9a7e55d2b863". It depends only on what the case sets, so it stays the same
/// when others are added. Cases that set the same share it.
std::string case_folder(const Case& chosen);

/// A study's output folder, as a store of outcomes. Any number of processes may share one.
class StudyFolder {
 public:
  /// Touches nothing.
  StudyFolder(const Study& study, std::string path);

  [[nodiscard]] std::string path(std::string_view name) const;
  [[nodiscard]] bool has_cases() const;
  /// Makes the folder if need be. Throws InputError if it holds someone else's files under names
  /// that a study uses.
  void claim() const;

  /// What became of a case, unless it never ended or its inputs have changed since.
  [[nodiscard]] std::optional<CaseOutcome> load(const Case& chosen) const;
  void save(const Case& chosen, const CaseOutcome& outcome) const;
  /// Whether load() is worth trying.
  [[nodiscard]] bool holds(const Case& chosen) const;
  /// Call before load() for a case that another machine has just ended.
  void refresh(const Case& chosen) const;
  void forget(const Case& chosen) const;

 private:
  [[nodiscard]] std::string file_of(const Case& chosen, std::string_view name) const;
  [[nodiscard]] std::string digest_of_inputs(const Case& chosen, const CaseOutcome& outcome) const;
  [[nodiscard]] std::optional<CaseOutcome> read_record(const Case& chosen) const;

  const Study& study_;
  std::string path_;
  std::string program_digest_;
};

/// Writes a whole file, or nothing. Throws RunError.
void write_file(const std::string& path, std::string_view content);

}  // namespace weft::analysis
