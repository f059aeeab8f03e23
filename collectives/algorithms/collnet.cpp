#include "collectives/algorithms/heads.hpp"
#include "collectives/algorithms/registry.hpp"

namespace weft::collectives::algorithms {
namespace {

/// CollNet Direct: ranks send their parts straight to the heads, and the network's switches reduce.
class CollNet final : public HeadAlgorithm {
 public:
  CollNet() : HeadAlgorithm({HeadPlan::Inside::direct, HeadPlan::Across::switches}) {}

  [[nodiscard]] std::string_view name() const override { return "collnet"; }

  [[nodiscard]] bool implements(Operation operation) const override {
    return is_sharded(operation);
  }

  [[nodiscard]] std::optional<std::string> obstacle(const Team& team) const override {
    if (team.domain_count() == 1) return "it needs more than one NVLink domain";
    if (team.largest_domain() > 8) return "it needs at most 8 ranks in each NVLink domain";
    if (team.largest_domain() > 1 && !has_nvswitches(team)) return "not every node has an NVSwitch";
    return sharp_obstacle(team);
  }

  [[nodiscard]] int channels(const Team& team, const Collective& collective, Protocol /*protocol*/,
                             const Profile& profile) const override {
    int count = open_channels(team, profile) * (team.largest_domain() > 1 ? 3 : 2) / 2;
    // Each head wants 320 KiB on each channel, and half as much on passing 24, 12, 6 and 3 of them.
    Bytes wanted = 320_KiB * team.rails();
    for (; count > 1 && collective.size < wanted * count; --count) {
      if (count % 3 == 0 && 24 % count == 0) wanted = wanted / 2;
    }
    return count;
  }
};

}  // namespace

const Algorithm& collnet() {
  static const CollNet instance;
  return instance;
}

}  // namespace weft::collectives::algorithms
