#pragma once

#include <string>

namespace weft::analysis {

/// As lines of a YAML comment, wrapped at spaces. A file's name may hold anything, and must not end
/// the comment.
std::string as_comment(std::string note);

}  // namespace weft::analysis
