#pragma once

#include <random>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "core/text.hpp"

namespace weft::test {

/// Up to `most_gpus` ideal GPUs in nodes of any shape, on a random graph with random faults. Those
/// may cut ranks off.
inline std::string random_graph_cluster(std::mt19937& random, int most_gpus) {
  const auto draw = [&random](int count) { return static_cast<int>(random() % count); };
  const auto rate = [&] { return 10 + 10 * draw(8); };
  const int switches = 1 + draw(4);
  const bool reduces = draw(4) == 0;
  std::vector<std::string> nodes;
  std::vector<std::string> names;
  std::vector<std::string> links;
  std::vector<std::string> faults;
  const auto join_parts = [&](const std::string& from, int to) {
    links.push_back(fmt::format("{{from: {}, to: s{}, bandwidth: {}GB/s}}", from, to, rate()));
    if (draw(10) > 0) return;
    faults.push_back(fmt::format("{{link: [{}, s{}], speed: {}}}", from, to, 0.3 * draw(2)));
  };
  for (int gpus = 0; nodes.size() < 2 || (gpus < most_gpus && draw(5) > 0);) {
    const int own = std::min(1 + draw(3), most_gpus - gpus - (nodes.empty() ? 1 : 0));
    const int nics = 1 + draw(own + 1);
    for (int nic = 0; nic < nics; ++nic) {
      const int first = draw(switches);
      const std::string name = fmt::format("node{}/nic{}", nodes.size(), nic);
      join_parts(name, first);
      if (switches > 1 && draw(5) == 0) join_parts(name, (first + 1) % switches);
    }
    const char* wiring = reduces ? "switch" : std::array{"switch", "mesh", "none"}.at(draw(3));
    nodes.push_back(fmt::format(
        "{{gpus_per_node: {}, nics_per_node: {}, nvlink: {}, nvlink_bandwidth: {}GB/s}}", own, nics,
        wiring, 2 * rate()));
    gpus += own;
  }
  for (int i = 0; i < switches; ++i) {
    names.push_back(fmt::format("s{}", i));
    const int parent = i > 0 ? draw(i) : 0;
    for (int other = 0; other < i; ++other) {
      if (other == parent || draw(3) == 0) join_parts(names.back(), other);
    }
  }
  return fmt::format(
      "{{preset: ideal, nvls: {}, pcie_bandwidth: 64GB/s, host_bandwidth: 30GB/s, nodes: [{}], "
      "faults: [{}], fabric: {{kind: graph, routing: {}, switches: [{}], links: [{}]}}}}",
      reduces, join(nodes), join(faults), std::array{"adaptive", "ecmp", "dmodk"}.at(draw(3)),
      join(names), join(links));
}

}  // namespace weft::test
