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

  [[nodiscard]] int channels(const Team& /*team*/, const Collective& collective,
                             Protocol /*protocol*/, const Profile& profile) const override {
    return channels_for(collective.size, 32_KiB, profile.nvls_channels);
  }
};

}  // namespace

const Algorithm& nvls() {
  static const Nvls instance;
  return instance;
}

}  // namespace weft::collectives::algorithms
