#pragma once

#include <string>
#include <vector>

#include "tools/cli/command.hpp"

namespace weft {

Option set_option();
Option backend_option();

/// Applies --backend and every --set to a scenario that has not been read yet.
void apply_overrides(const Arguments& arguments, Value& document);

/// A scenario document that holds only the cluster named by --cluster: a preset or a file.
Value document_for_cluster(const Value& cluster);

/// The same with --set and --backend applied, for commands in which --cluster is optional.
Value document_for_arguments(const Arguments& arguments);

/// Ends a command: logs its warnings, and prints `fields` as a JSON document under --json, or else
/// `text`.
void print_outcome(const Arguments& arguments, Console& console, const Value& fields,
                   const std::string& text, const std::vector<std::string>& warnings);

}  // namespace weft
