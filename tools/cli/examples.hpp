#pragma once

#include <string>
#include <string_view>

namespace weft::tools {

/// A command's example as its help shows it: each line indented on a line of its own and, if the
/// program is installed, with paths under examples/ leading to the installed copies.
std::string show_example(std::string_view example);

}  // namespace weft::tools
