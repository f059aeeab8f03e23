#pragma once

// Release 1.0.0 marked a folder as a study's without saying whose, and wrote other digests.

#include <utility>
#include <vector>

#include "analysis/study/folder.hpp"
#include "analysis/study/owner.hpp"
#include "analysis/study/runner.hpp"

namespace weft::analysis {

struct FolderRecords {
  Owner owner;
  /// Records of cases that are to be saved anew, along with the owner.
  std::vector<std::pair<const Case*, CaseOutcome>> outdated;
};

/// Reads the owner of a folder that has one, in today's form. It writes nothing. An older folder is
/// `candidate`'s if that study has its name, every case that it lists, and the same scenario for
/// each. Throws InputError if the record is damaged.
FolderRecords migrate_folder(const StudyFolder& folder, const Study& study, const Owner& candidate,
                             CaseRunner& runner);

}  // namespace weft::analysis
