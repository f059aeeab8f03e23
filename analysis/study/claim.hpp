#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/study/folder_lock.hpp"
#include "analysis/study/migration.hpp"

namespace weft::analysis {

/// A study's right to write in an output folder. docs/sweeps.md says which studies have it.
class Claim {
 public:
  /// Touches nothing. Throws InputError if the folder holds someone's files under names that a
  /// study uses, or holds another study's results and `replace` is false.
  Claim(const StudyFolder& folder, const Study& study, Owner claimant, bool replace,
        CaseRunner& runner);

  /// Makes the folder if need be, and keeps other studies out for as long as this lives. Only one
  /// run at a time `sums_up`. Throws InputError if someone else got there first.
  void take(bool sums_up);
  [[nodiscard]] bool is_locked() const { return lock_ && lock_->works(); }
  /// Whether taking it set the results of release 1.0.0 aside.
  [[nodiscard]] bool kept_former_results() const { return found_.from_release1; }
  /// For file systems whose locks do not reach every machine. Throws RunError if another study has
  /// taken the folder since.
  void confirm();

 private:
  enum class Standing : std::uint8_t { vacant, same, edited, other };

  [[nodiscard]] std::optional<std::string> owner_text() const;
  void judge();
  [[nodiscard]] Standing compare() const;
  void record();

  const StudyFolder& folder_;
  const Study& study_;
  Owner claimant_;
  bool replace_;
  CaseRunner& runner_;

  /// What the last judgement rests on.
  std::optional<std::string> judged_text_;
  FolderRecords found_;
  Standing standing_ = Standing::vacant;
  std::optional<FolderLock> lock_;
};

}  // namespace weft::analysis
