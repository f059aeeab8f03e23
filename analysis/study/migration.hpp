#pragma once

// Release 1.0.0 marked a folder as a study's without saying whose, and wrote other digests.

#include <string_view>
#include <utility>
#include <vector>

#include "analysis/study/folder.hpp"
#include "analysis/study/owner.hpp"
#include "analysis/study/runner.hpp"

namespace weft::analysis {

/// Within a folder: where keep_former_results puts them.
inline constexpr std::string_view former_results = "release-1.0.0";

struct FolderRecords {
  Owner owner;
  /// Records of cases that are to be saved anew, along with the owner.
  std::vector<std::pair<const Case*, CaseOutcome>> outdated;
  /// It is the candidate's, as release 1.0.0 left it.
  bool from_release1 = false;
};

/// Reads the owner of a folder that has one, in today's form. It writes nothing. An older folder is
/// `candidate`'s if that study has its name, every case that it lists, and for each the same
/// settings of the user's own. Throws InputError if the record is damaged.
FolderRecords migrate_folder(const StudyFolder& folder, const Study& study, const Owner& candidate,
                             CaseRunner& runner);

/// Copies the cases and summaries of an older folder aside, since today's Weft cannot make them
/// again. Throws RunError.
void keep_former_results(const StudyFolder& folder);

}  // namespace weft::analysis
