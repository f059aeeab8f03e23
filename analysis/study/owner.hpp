#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/study/study.hpp"

namespace weft::analysis {

/// The study that an output folder belongs to, as weft-sweep.yaml records it.
struct Owner {
  /// For people: "/home/me/study.yaml --set cluster.gpus=8".
  std::string description;
  /// A digest of the file's name, all that it says, its scenario and the small files that it names.
  /// Copies of a study have the same.
  std::string content;
  /// Digests of the paths at which that content has been, each with the study's overrides. A path
  /// is there whole and then as seen from the folder, which survives moving the two together.
  std::vector<std::string> places;

  bool operator==(const Owner&) const = default;
};

Owner owner_for(const Study& study, const std::string& folder,
                std::span<const std::string> named_files);

std::string owner_to_yaml(const Owner& owner);
/// Throws InputError.
Owner read_owner(Value record);

}  // namespace weft::analysis
