#pragma once

#include <string>

#include "core/field.hpp"
#include "topology/cluster.hpp"
#include "workload/program/workload.hpp"
#include "workload/traces/recorded/recording.hpp"

namespace weft::workload::recorded {

/// The keys that every kind of recorded workload has.
struct ReplaySettings {
  Timing collectives = Timing::simulate;
  double compute_speed = 1;
  double host_speed = 1;
};

ReplaySettings read_replay_settings(const Field& section);

/// Joins the ranks' traces into a workload: mirrors the ranks that have none, matches transfers
/// and turns dependencies into events. `title` begins its description.
Workload assemble(Recording recording, const ReplaySettings& settings,
                  const topology::Cluster& cluster, const std::string& title);

}  // namespace weft::workload::recorded
