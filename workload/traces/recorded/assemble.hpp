#pragma once

#include <string>

#include "topology/cluster.hpp"
#include "workload/program/kinds.hpp"
#include "workload/program/workload.hpp"
#include "workload/traces/recorded/recording.hpp"

namespace weft::workload::recorded {

struct ReplaySettings {
  Timing collectives = Timing::simulate;
  double compute_speed = 1;
  double host_speed = 1;
};

/// The keys that every kind of recorded workload has.
struct ReplayKeys : WorkloadKeys<KeysOf<ReplaySettings>> {
  Key<Timing> collectives =
      add("collectives", type::choice<Timing>(timing_names).or_else("simulate"),
          "Whether transfers are timed on the cluster (simulate) or keep their recorded time "
          "(measured)",
          &ReplaySettings::collectives);
  Key<double> compute_speed =
      add("compute_speed", type::number(1e-3, 1e6).or_else(1),
          "2 halves every kernel's time, after any change of GPU", &ReplaySettings::compute_speed);
  Key<double> host_speed =
      add("host_speed", type::number(1e-3, 1e6).or_else(1),
          "2 halves the host's work and launch gaps", &ReplaySettings::host_speed);
};

/// Joins the ranks' traces into a workload: mirrors the ranks that have none, matches transfers
/// and turns dependencies into events. `title` begins its description.
Workload assemble(Recording recording, const ReplaySettings& settings,
                  const topology::Cluster& cluster, const std::string& title);

}  // namespace weft::workload::recorded
