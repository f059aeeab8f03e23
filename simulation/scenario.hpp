#pragma once

#include <string>
#include <vector>

#include "backends/network/settings.hpp"
#include "collectives/settings.hpp"
#include "core/value.hpp"
#include "simulation/campaign_spec.hpp"
#include "topology/cluster.hpp"
#include "workload/program/workload.hpp"

namespace weft::simulation {

/// One of several workloads that share a cluster.
struct Job {
  std::string name;
  workload::Workload workload;
  /// By rank.
  std::vector<int> gpus;
  /// It starts no earlier than this, and only when the earlier jobs in `after` have ended.
  Time start;
  std::vector<int> after;
};

/// A workload joined to a cluster: all that a run needs.
struct Scenario {
  topology::Cluster cluster;
  collectives::CollectiveSettings collectives;
  bool names_library = false;
  /// The algorithms of the user's own that it was read with.
  collectives::AddedAlgorithms added;
  /// With several jobs, all their ranks, one job after another.
  workload::Workload workload;
  /// The GPU of each rank. If empty, rank r is on GPU r.
  std::vector<int> placement;
  /// Empty unless the scenario lists `jobs`.
  std::vector<Job> jobs;
  std::optional<CampaignSpec> campaign;
  backends::Settings simulation;
  /// The document with presets and defaults filled in. It reruns to the same result.
  Value resolved;
  /// What every result must say about how the scenario was read.
  std::vector<std::string> warnings;
};

/// The document of a published training configuration. Throws InputError for an unknown name.
Value recipe_scenario(const std::string& name);

/// Checks a scenario document and generates its workload. Throws InputError.
Scenario read_scenario(Value document, collectives::AddedAlgorithms added = {});
/// Reads all but the workload, for commands that bring their own.
Scenario read_setting(Value document, collectives::AddedAlgorithms added = {});

/// Fills a document from the cluster file that it names, and from any that one names in turn. It
/// then stands without them. Reading a scenario does this too. Returns warnings about a file in
/// a foreign format.
std::vector<std::string> include_cluster_files(Value& scenario);

/// A scenario that is given as a cluster lends its hardware and library, but not what it runs or
/// how.
void keep_setting(Value& document);

}  // namespace weft::simulation
