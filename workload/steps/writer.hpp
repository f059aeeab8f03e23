#pragma once

#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "models/steps/steps.hpp"
#include "workload/program/workload.hpp"
#include "workload/steps/groups.hpp"

namespace weft::workload {

/// Lays steps out on streams and events, and folds repeated calls into loops.
class ProgramWriter {
 public:
  /// Stands for a block with its title in a trace. Equal calls have equal numbers.
  using Call = int;
  using Calls = std::vector<Call>;

  struct Options {
    /// Whether kernels wait for a host stream that launches them. It costs events, and changes
    /// nothing where the host stays well ahead.
    bool launches_matter = false;
    float sensitivity = 1;
  };

  ProgramWriter(std::string name, GroupFamilies& families, Options options);

  Call write(const models::Steps& steps);
  /// Adds a call of `steps` unless there are none.
  void append(Calls& calls, const models::Steps& steps);
  Call sequence(std::span<const Call> calls);
  /// The same work as a named slice in a trace, numbered by `counter` unless that is -1.
  Call titled(Call call, std::string_view title, int counter = -1);
  int add_counter(PassCounter counter);

  Program finish(std::span<const Call> body);

 private:
  class BlockWriter;
  struct Target {
    int block = 0;
    NameId title = 0;
    int counter = -1;
    bool operator==(const Target&) const = default;
  };

  Call call_of(const Target& target);
  int add_block(Block block);
  Block fold(std::span<const Call> calls);

  Program program_;
  GroupFamilies* families_;
  Options options_;
  std::vector<Target> targets_;
  std::vector<std::pair<models::Steps, Call>> written_;
  std::map<Calls, Call> sequences_;
};

}  // namespace weft::workload
