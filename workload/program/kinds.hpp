#pragma once

// A kind of workload is a table of keys and a reader. Its file defines a function that returns a
// WorkloadKind, and workload/kinds.cpp lists those.

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/key_types.hpp"
#include "topology/cluster.hpp"
#include "workload/program/workload.hpp"

namespace weft::workload {

/// What the reader of one kind of workload is given.
struct WorkloadInput {
  /// The `workload` section.
  Field section;
  /// The `compute` section, which may be absent.
  Field compute;
  /// The workload has one rank for each of its GPUs.
  const topology::Cluster& cluster;
  std::uint64_t seed = 1;
};

struct WorkloadKind {
  std::string_view name;
  /// It extends WorkloadKeys.
  const KeyTable& keys;
  /// Its section has been checked against `keys`, and holds neither `gpus` nor `placement`.
  Workload (*read)(const WorkloadInput& input);
};

WorkloadKind training_kind();
WorkloadKind program_kind();
WorkloadKind collective_kind();
WorkloadKind flows_kind();
WorkloadKind aicb_kind();
WorkloadKind chakra_kind();
WorkloadKind kineto_kind();
WorkloadKind inference_kind();
WorkloadKind serving_kind();
WorkloadKind moe_kind();

const std::vector<WorkloadKind>& workload_kinds();
Type<const WorkloadKind*> workload_kind_type();
Type<Field> placement_type();

/// The keys of every workload. A kind's table derives from `WorkloadKeys<>`, or from
/// `WorkloadKeys<KeysOf<Target>>` to bind its own keys to members.
template <class Table = KeyTable>
struct WorkloadKeys : Table {
  Key<const WorkloadKind*> kind =
      this->add("kind", workload_kind_type(), "What runs. It decides the other keys");
  Key<Field> gpus = this->add("gpus", type::field(type::integer(1).traits.form),
                              "The GPUs that it uses, if not all. A job gives its own instead");
  Key<Field> placement =
      this->add("placement", placement_type(), "Which nodes it takes, by a policy or as a list");
};

/// By the section's `kind`. Its `gpus` and `placement` are for the caller to apply.
Workload read_workload(const WorkloadInput& input);

/// Checks a `compute` section that the workload does not use, such as a cluster file's.
void check_compute_section(const Field& compute, const topology::Cluster& cluster);

}  // namespace weft::workload
