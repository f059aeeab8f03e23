#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "backends/observe/measures.hpp"
#include "core/value.hpp"
#include "topology/survey/switch_map.hpp"

namespace weft::simulation {

/// What the links of a run carried, for the picture of its cluster.
class WireLoads {
 public:
  /// In the order of the fabric's links.
  void add(const backends::LinkResult& link);

  /// An entry for each pair of the blueprint's places between which anything passed: `from` and
  /// `to`, the `bytes` of both directions, and the name, `mean` and `peak` utilisation of the
  /// `busiest` link. A place that the blueprint lacks is -1. PCIe counts only in a single node.
  [[nodiscard]] Value between_places(const topology::Fabric& cabled,
                                     const topology::SwitchMap& map) const;

 private:
  struct Link {
    /// Numbers of names.
    int from = 0;
    int to = 0;
    double bytes = 0;
    float mean = 0;
    float peak = 0;
    bool is_nvlink = false;
    bool is_pcie = false;
  };

  int number_of(const std::string& name);
  /// By the number of a name.
  [[nodiscard]] std::vector<int> places(const topology::Fabric& cabled,
                                        const topology::SwitchMap& map) const;

  std::unordered_map<std::string, int> numbers_;
  std::vector<const std::string*> names_;
  std::vector<Link> links_;
};

}  // namespace weft::simulation
