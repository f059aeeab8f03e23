#pragma once

// Release 1.0.0 stored each case's resolved scenario, in which the user's settings stand among the
// defaults and presets of that day. Only the settings say whose case it is.

#include <string>

#include "core/value.hpp"

namespace weft::analysis {

struct FormerScenario {
  /// As release 1.0.0 resolved it.
  Value stored;
  /// The case as its study gives it now, and as that is resolved now.
  Value written;
  Value today;
  /// What the study's recipe brings to `written`, or null.
  Value recipe;
  /// The files that it names hold what they did, so they may have moved.
  bool same_files = false;
  /// Another program's file describes its cluster, and may be read better now.
  bool cluster_is_imported = false;
};

/// Whether all that the user writes now was so then, and nothing shows that they wrote more.
bool is_from_same_words(const FormerScenario& scenario);

/// Whether a resolved scenario holds a path with the same last part.
bool names_file(const Value& resolved, const std::string& path);

}  // namespace weft::analysis
