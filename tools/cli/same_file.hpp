#pragma once

#include <string>
#include <vector>

#include "tools/cli/command.hpp"

namespace weft {

/// Whether writing to one would replace the other. A device or a pipe is never replaced.
bool same_file(const std::string& a, const std::string& b);

/// Throws InputError if one of the arguments in `written` names the same file as another, or as one
/// of those in `kept`.
void refuse_overwriting(const Arguments& arguments, std::vector<const char*> kept,
                        const std::vector<const char*>& written);

}  // namespace weft
