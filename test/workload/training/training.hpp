#pragma once

#include <initializer_list>
#include <string>

#include "core/yaml.hpp"
#include "test/support/testing.hpp"
#include "topology/cluster.hpp"
#include "workload/program/kinds.hpp"

namespace weft::test {

using Settings = std::initializer_list<std::string>;

/// A model small enough to work out by hand, on `ideal` GPUs. Each setting is KEY=VALUE, where a
/// key that names no section is one of `workload`.
inline Value small_training(int gpus, Settings settings = {}) {
  Value document = yaml(R"(cluster: {preset: ideal}
workload:
  kind: training
  model: {layers: 8, hidden: 1024, ffn: 4096, heads: 16, kv_heads: 8, vocab: 8192}
  seq_length: 2048
  global_batch: 16
)");
  document.set_path("cluster.gpus", gpus);
  for (const std::string& setting : settings) {
    const std::string key = setting.substr(0, setting.find('='));
    const bool has_section = key.starts_with("cluster.") || key.starts_with("compute.") ||
                             key.starts_with("simulation.");
    document.set_path(has_section ? key : "workload." + key,
                      parse_yaml_option(setting.substr(key.size() + 1), "setting"));
  }
  return document;
}

inline const std::string with_experts =
    "model={layers: 8, hidden: 1024, heads: 16, kv_heads: 8, vocab: 8192, experts: 16, top_k: 2, "
    "expert_ffn: 512}";

/// Resolves the document in place.
inline workload::Workload generate_in_place(Value& document) {
  const Field root(document);
  const topology::Cluster cluster = topology::read_cluster(root["cluster"]);
  return workload::read_workload({root["workload"], root["compute"], cluster});
}

inline workload::Workload generate(int gpus, Settings settings = {}) {
  Value document = small_training(gpus, settings);
  return generate_in_place(document);
}

/// The bytes of all collectives of one kind in a family, as one program runs them.
inline double collective_bytes(const workload::Workload& workload, const std::string& family,
                               collectives::Operation operation, int program = 0) {
  double total = 0;
  workload::for_each_op(workload.programs.at(program), [&](const workload::Op& op, double runs) {
    const auto* call = std::get_if<workload::op::Communicate>(&op.action);
    if (call != nullptr && workload.groups[call->group].name == family &&
        call->collective.operation == operation) {
      total += runs * call->collective.size.real();
    }
  });
  return total;
}

/// The net bytes that a program allocates for one use.
inline double bytes_held(const workload::Workload& workload, const std::string& use,
                         int program = 0) {
  const workload::Program& code = workload.programs.at(program);
  double total = 0;
  workload::for_each_op(code, [&](const workload::Op& op, double runs) {
    const auto* allocation = std::get_if<workload::op::Allocate>(&op.action);
    if (allocation != nullptr && code.names[op.name] == use)
      total += runs * allocation->size.real();
  });
  return total;
}

/// The seconds of a program's kernels of one category.
inline double kernel_seconds(const workload::Workload& workload, const std::string& category,
                             int program = 0) {
  const workload::Program& code = workload.programs.at(program);
  double total = 0;
  workload::for_each_op(code, [&](const workload::Op& op, double runs) {
    const auto* kernel = std::get_if<workload::op::Compute>(&op.action);
    if (kernel != nullptr && code.names[kernel->category] == category) {
      total += runs * kernel->duration.seconds();
    }
  });
  return total;
}

}  // namespace weft::test
