#pragma once

#include <map>
#include <set>
#include <span>
#include <utility>

#include "backends/replay/code.hpp"
#include "backends/replay/step.hpp"

namespace weft::backends {

/// Counts the transfers of one kind that pass through each leaf switch, so that adaptive routing
/// can divide them among planes that differ. Routes are fixed beforehand, so it takes the groups of
/// a family to run at once, and likewise its messages, and all raw flows.
class Rivals {
 public:
  /// In place of a family.
  static constexpr int flows = -1;

  Rivals(const Step& step, const topology::Fabric& fabric, std::span<const Code> codes);

  /// These are at least 1, since they include the transfer itself.
  [[nodiscard]] int of_group(int family, std::span<const topology::GpuId> gpus) const;
  [[nodiscard]] int of_pair(int family, topology::GpuId from, topology::GpuId to) const;

 private:
  struct Leaf {
    int groups = 0;
    std::set<topology::GpuId> senders;
    std::set<topology::GpuId> receivers;
  };

  /// On the first plane; -1 if it has no NIC.
  [[nodiscard]] topology::VertexId leaf_of(topology::GpuId gpu) const;
  [[nodiscard]] bool are_apart(topology::GpuId a, topology::GpuId b) const;
  void add_group(const Step& step, int family, std::span<const int> ranks,
                 std::span<const Code> codes);
  void add_pair(int family, topology::GpuId from, topology::GpuId to);

  const topology::Fabric& fabric_;
  std::map<std::pair<int, topology::VertexId>, Leaf> leaves_;  // by family and switch
};

}  // namespace weft::backends
