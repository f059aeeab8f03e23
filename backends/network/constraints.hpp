#pragma once

#include <span>
#include <vector>

#include "backends/network/traffic.hpp"

namespace weft::backends {

/// The links of a Traffic that can ever limit a rate, renumbered from zero. Of links that carry
/// exactly the same fluids, such as a NIC and the PCIe links behind it, only the tightest can.
class Constraints {
 public:
  explicit Constraints(const Traffic& traffic);

  [[nodiscard]] std::span<const double> capacities() const { return capacities_; }
  [[nodiscard]] std::span<const LinkUse> uses_of(int fluid) const {
    return std::span(uses_).subspan(starts_[fluid], starts_[fluid + 1] - starts_[fluid]);
  }
  /// Back to the Traffic's numbering.
  [[nodiscard]] LinkId link_of(LinkId constraint) const {
    return constraint == no_link ? no_link : links_[constraint];
  }

 private:
  std::vector<double> capacities_;
  std::vector<LinkId> links_;
  std::vector<LinkUse> uses_;
  std::vector<int> starts_{0};
};

}  // namespace weft::backends
