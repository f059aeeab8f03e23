#pragma once

#include <string>
#include <vector>

#include "analysis/study/study.hpp"

namespace weft::analysis {

/// The existing files that a value of the study names, or a value of a YAML file among those, in
/// the order written. That foretells nearly all that the cases will read, without reading any case.
std::vector<std::string> files_named_by(const Study& study);

/// Whether a file can be read at the start of every run without anyone noticing the wait.
bool is_small_file(const std::string& path);

}  // namespace weft::analysis
