#pragma once

// The keys at the top of a scenario and of a cluster file. Each section's own are in its layer.

#include <cstdint>
#include <string>
#include <vector>

#include "core/key_types.hpp"
#include "simulation/scenario.hpp"
#include "topology/cluster_keys.hpp"

namespace weft::simulation {

// The schemas of the sections, each made from the tables beside its reader.
Form packets_form();
Form collectives_form();
Form compute_form();
Form workload_form();

/// The packet backend's settings stand in the cluster's section.
struct ScenarioClusterKeys : topology::ClusterKeys {
  Key<Field> packets = add("packets", type::field(packets_form()),
                           "Queues and flow control, for the packet backend");
};

struct SimulationKeys : KeysOf<backends::Settings> {
  Key<backends::Backend> backend =
      add("backend", type::choice<backends::Backend>(backends::backend_names).or_else("flow"),
          "Whether links are never shared, shared as fluids, or queue packets",
          &backends::Settings::backend);
  Key<bool> fold =
      add("fold", type::flag().or_else(true),
          "Whether to replay only one of each class of symmetric ranks", &backends::Settings::fold);
  Key<bool> exact =
      add("exact", type::flag().or_else(false),
          "Whether to do without the short cuts of large runs", &backends::Settings::exact);
  Key<std::int64_t> seed =
      add("seed", type::long_integer(0).or_else(1),
          "For hashed routes, random placement, skew and jitter", &backends::Settings::seed);
};

struct JobKeys : KeysOf<Job> {
  Key<std::string> name = add("name", type::text().required(), "A name of its own", &Job::name);
  Key<int> gpus = add("gpus", type::integer(1).required(), "Its GPUs. A job takes whole nodes");
  Key<Field> workload = add("workload", type::field(workload_form()).required(), "What it runs");
  Key<Time> start = add("start", type::time(), "It starts no earlier than this");
  Key<std::vector<std::string>> after =
      add("after", type::one_or_more(type::text()), "Earlier jobs that must end before it starts");
};

struct ClusterFileKeys : KeyTable {
  Key<int> version = add("version", type::integer(1, 1), "The version of the file's format");
  Key<Field> cluster = add("cluster", type::field(form::section<ScenarioClusterKeys>()),
                           "The hardware: nodes, fabric and faults");
  Key<Field> collectives = add("collectives", type::field(collectives_form()).or_else(Value::map()),
                               "The communication library");
  Key<Field> compute = add("compute", type::field(compute_form()), "The GPU's profile");
};

struct ScenarioKeys : ClusterFileKeys {
  Key<Field> workload = add("workload", type::field(workload_form()), "What runs");
  Key<std::vector<Field>> jobs =
      add("jobs", type::list_of(type::section<JobKeys>()),
          "Several workloads that share the cluster, in place of workload");
  Key<CampaignSpec> campaign =
      add("campaign", campaign_type(), "A whole training run, with its failures and checkpoints");
  Key<Field> simulation = add("simulation", type::section<SimulationKeys>().or_else(Value::map()),
                              "How the scenario is simulated");
};

}  // namespace weft::simulation
