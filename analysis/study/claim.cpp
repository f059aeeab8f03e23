#include "analysis/study/claim.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/printable.hpp"
#include "core/whole_file.hpp"

namespace weft::analysis {
namespace {

constexpr std::array<std::string_view, 4> names_in_use{"cases", "slurm", results_file, report_file};

}  // namespace

Claim::Claim(const StudyFolder& folder, const Study& study, Owner claimant, bool replace,
             CaseRunner& runner)
    : folder_(folder),
      study_(study),
      claimant_(std::move(claimant)),
      replace_(replace),
      runner_(runner) {
  judge();
}

std::optional<std::string> Claim::owner_text() const {
  folder_.refresh();
  if (!folder_.has(owner_file)) return std::nullopt;
  return folder_.read(owner_file);
}

void Claim::judge() {
  const auto* const taken = std::ranges::find_if(
      names_in_use, [this](std::string_view name) { return folder_.has(name); });
  // Asked second, since another shard may be taking the folder right now.
  judged_text_ = owner_text();
  if (!judged_text_ && taken != names_in_use.end()) {
    throw InputError(
        fmt::format("--out: {} was not written by a study; move it, or choose another folder",
                    folder_.path(*taken)));
  }
  try {
    found_ = judged_text_ ? migrate_folder(folder_, study_, claimant_, runner_) : FolderRecords();
  } catch (const InputError& error) {
    found_ = {{.description = fmt::format("a study that cannot be told ({})", error.what())}};
  }
  standing_ = judged_text_ ? compare() : Standing::vacant;
  if (standing_ != Standing::other || replace_ || folder_.has_only_errors()) return;
  throw InputError(fmt::format(
      "--out: {} holds the results of another study. They are from {}, and this is {}. Choose "
      "another folder; or repeat their --set and --backend; or add --replace to write over them",
      printable(folder_.path()), found_.owner.description, claimant_.description));
}

Claim::Standing Claim::compare() const {
  const bool same_content = found_.owner.content == claimant_.content;
  const auto place = std::ranges::find_first_of(claimant_.places, found_.owner.places);
  if (place != claimant_.places.end()) {
    if (same_content) return Standing::same;
    // Any project may have a study at the same path from its results, so that alone is too little.
    const auto is_stored = [this](const Case& each) { return folder_.holds(each); };
    if (place == claimant_.places.begin() || std::ranges::any_of(study_.cases, is_stored)) {
      return Standing::edited;
    }
  }
  if (!same_content) return Standing::other;
  if (found_.owner.places == claimant_.places) return Standing::same;  // inline, so it has none
  // A copy may still bring other traces, which are too large to count as its content.
  const bool same_files = std::ranges::all_of(study_.cases, [this](const Case& each) {
    const std::optional<CaseOutcome> outcome = folder_.peek(each);
    return !outcome || outcome->status != CaseStatus::ok || folder_.has_same_files(*outcome);
  });
  return same_files ? Standing::same : Standing::other;
}

void Claim::take(bool sums_up) {
  using Byte = FolderLock::Byte;
  const FolderLock& lock = lock_.emplace(folder_.path(lock_file));
  if (owner_text() != judged_text_) judge();
  if ((standing_ != Standing::same && !lock.try_alone(Byte::use)) ||
      (sums_up && !lock.try_alone(Byte::summary))) {
    throw InputError(fmt::format(
        "--out: {} is in use by a sweep that is still running. Wait for it or stop it, or choose "
        "another folder",
        printable(folder_.path())));
  }
  lock.share(Byte::use);
  try {
    record();
  } catch (const RunError&) {
    std::error_code ignored;  // a full disk should be left with nothing, if that can be done
    if (standing_ == Standing::vacant) std::filesystem::remove(folder_.path(lock_file), ignored);
    throw;
  }
  lock.release(Byte::gate);
}

void Claim::record() {
  if (standing_ == Standing::other) {
    // Or they would pass for this study's, should it be stopped or be only a shard.
    folder_.forget_summaries();
  } else {
    if (found_.from_release1) keep_former_results(folder_);
    for (const auto& [chosen, outcome] : found_.outdated) folder_.save_record(*chosen, outcome);
  }
  // Once one copy of a study is edited and run, the others are no longer the same study.
  Owner owner = standing_ == Standing::same ? found_.owner : claimant_;
  for (const std::string& place : claimant_.places) {
    if (std::ranges::count(owner.places, place) > 0) continue;
    owner.places.push_back(place);
    owner.description = claimant_.description;
  }
  const std::string text = owner_to_yaml(owner);
  if (text != judged_text_) write_file(folder_.path(owner_file), text);
}

void Claim::confirm() {
  folder_.refresh();
  if (!folder_.has(owner_file)) return;
  const Owner owner = migrate_folder(folder_, study_, claimant_, runner_).owner;
  if (owner.content == claimant_.content) return;
  throw RunError(fmt::format("{} was taken by {} while this study ran, so it is not summed up",
                             printable(folder_.path()), owner.description));
}

}  // namespace weft::analysis
