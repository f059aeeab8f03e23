#pragma once

// The profiles that are compiled in. A figure stands once, in the file of all that share it.

#include <string>
#include <string_view>

#include "core/presets.hpp"
#include "core/value.hpp"

namespace weft::collectives {

/// The section `collectives.profile` of a cluster preset. What its file leaves out comes from the
/// preset that it is `like`, and then from the shared files. A subsection may be `like` another.
Value built_in_profile(std::string_view preset);

/// The same as the text of a `collectives` section, with the comments of those files.
std::string built_in_profile_text(std::string_view preset);

/// Where a figure is written.
struct PresetLine {
  const Preset* file = nullptr;
  bool shared = false;
  int number = 0;  ///< From 1.
  /// From its `#` on; empty if it has none.
  std::string_view comment;
};

/// Of a figure of built_in_profile().
PresetLine line_of(const Value& figure);

}  // namespace weft::collectives
