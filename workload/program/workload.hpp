#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/units.hpp"
#include "workload/program/program.hpp"
#include "workload/program/uncertainty.hpp"

namespace weft::workload {

/// Disjoint groups of ranks that play one role, such as all the tensor-parallel groups. An
/// operation names the family, and runs in the group to which its rank belongs.
struct GroupFamily {
  std::string name;
  std::vector<std::vector<int>> members;
  /// Where the breakdown puts time spent on these groups' transfers,
  Part part = Part::other;
  /// and time spent waiting for another member to be ready.
  Part waiting_part = Part::other;
  /// Set if the scenario has several.
  std::string job;

  [[nodiscard]] std::string title() const { return job.empty() ? name : job + "/" + name; }
};

/// What turns a step time into training throughput, and a memory peak into "it fits".
struct TrainingFacts {
  double tokens = 0;       ///< In one step, over all GPUs.
  double model_flops = 0;  ///< Likewise, without recomputation.
  double peak_flops = 0;   ///< Per second, of one GPU.
  Bytes memory_capacity;
  /// The allocator reserves its peak allocation x (1 + allocator_slack). A stage needs that x (1 +
  /// allocator_margin) + memory_reserved.
  Bytes memory_reserved;
  double allocator_slack = 0;
  double allocator_margin = 0;
  std::int64_t parameters = 0;
  std::int64_t active_parameters = 0;
  /// By program, if the model is divided among them.
  std::vector<int> layers;
  Uncertainty uncertainty;

  /// The largest peak allocation that fits.
  [[nodiscard]] Bytes room_for_tensors() const {
    return (memory_capacity - memory_reserved)
        .scaled(1 / ((1 + allocator_slack) * (1 + allocator_margin)));
  }
};

struct ServingJob;

/// The one form in which every generator and importer hands its work to the replay.
struct Workload {
  /// For the summary: what this is, then the settings that matter.
  std::vector<std::string> description;
  std::vector<Program> programs;
  /// Ranks that do the same work share a program. Its size is the number of ranks.
  std::vector<int> program_of_rank;
  std::vector<GroupFamily> groups;
  /// Where the breakdown puts the time from a rank's last operation to the end of the step.
  Part idle_part = Part::other;
  int flow_count = 0;
  /// A rank's parallel coordinates, such as "pp 1, dp 0, tp 3". May be empty.
  std::function<std::string(int rank)> coordinates;
  std::optional<TrainingFacts> training;
  /// Set for requests to be served. Its ranks then have no work until those come.
  std::shared_ptr<const ServingJob> serving;
  std::vector<std::string> warnings;
  /// The `collectives.library` that it is known to have used, which then replaces the default.
  std::string library;

  [[nodiscard]] int ranks() const { return static_cast<int>(program_of_rank.size()); }
};

}  // namespace weft::workload
