#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/field.hpp"
#include "workload/program/file/groups.hpp"
#include "workload/program/program.hpp"

namespace weft::workload::program_file {

/// What the programs of one file share.
struct Context {
  int ranks = 0;
  Groups groups;
  std::map<std::string, Field> blocks;
  std::set<std::string> used_blocks;
  /// The entry of each flow, and its id.
  std::vector<std::pair<Field, int>> flows;
  std::vector<std::string> warnings;
};

/// Reads one entry of `programs`, whose keys are known to be valid, and checks that each of `ranks`
/// can run it.
Program read_program(const Field& entry, std::span<const int> ranks, Context& context);

}  // namespace weft::workload::program_file
