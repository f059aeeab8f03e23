#include <algorithm>

#include "collectives/algorithms/heads.hpp"
#include "collectives/algorithms/registry.hpp"

namespace weft::collectives::algorithms {
namespace {

/// Each rank reads its part of the buffer summed by the NVSwitch, and multicasts the sum. Between
/// domains, the network's switches reduce.
class Nvls final : public HeadAlgorithm {
 public:
  Nvls() : HeadAlgorithm({HeadPlan::Inside::nvswitch, HeadPlan::Across::switches}) {}

  [[nodiscard]] std::string_view name() const override { return "nvls"; }

  [[nodiscard]] bool implements(Operation operation) const override {
    return is_sharded(operation);
  }

  [[nodiscard]] std::optional<std::string> obstacle(const Team& team) const override {
    if (auto why = nvswitch_obstacle(team)) return why;
    return sharp_obstacle(team);
  }

  [[nodiscard]] int channels(const Team& team, const Collective& collective, Protocol /*protocol*/,
                             const Profile& profile) const override {
    const int own = nvls_channels(team, collective, profile);
    // Across domains it shares CollNet's connections.
    return team.domain_count() == 1 ? own : std::min(own, open_channels(team, profile) * 3 / 2);
  }
};

}  // namespace

const Algorithm& nvls() {
  static const Nvls instance;
  return instance;
}

}  // namespace weft::collectives::algorithms
