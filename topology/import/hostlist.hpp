#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft::topology {

/// Expands Slurm's "gpu[08-10,12],rack[1-2]n[1-2]" in the order written. Throws InputError, without
/// a location.
std::vector<std::string> expand_hostlist(std::string_view text);

}  // namespace weft::topology
