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
    return sharp_obstacle(team);
  }

  [[nodiscard]] int channels(const Team& team, const Collective& collective, Protocol /*protocol*/,
                             const Profile& profile) const override {
    return channels_for(collective.size, 32_KiB, open_channels(team, profile) * 3 / 2);
  }
};

}  // namespace

const Algorithm& collnet() {
  static const CollNet instance;
  return instance;
}

}  // namespace weft::collectives::algorithms
