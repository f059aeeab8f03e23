#include "collectives/algorithms/heads.hpp"
#include "collectives/algorithms/registry.hpp"

namespace weft::collectives::algorithms {
namespace {

/// NVLS inside each domain, and a double binary tree along each rail.
class NvlsTree final : public HeadAlgorithm {
 public:
  NvlsTree() : HeadAlgorithm({HeadPlan::Inside::nvswitch, HeadPlan::Across::tree}) {}

  [[nodiscard]] std::string_view name() const override { return "nvls_tree"; }

  [[nodiscard]] bool implements(Operation operation) const override {
    return operation == Operation::all_reduce;
  }

  [[nodiscard]] std::optional<std::string> obstacle(const Team& team) const override {
    if (auto why = nvswitch_obstacle(team)) return why;
    if (team.domain_count() == 1) return "it needs more than one NVLink domain";
    return std::nullopt;
  }

  [[nodiscard]] int channels(const Team& team, const Collective& collective, Protocol /*protocol*/,
                             const Profile& profile) const override {
    return nvls_channels(team, collective, profile);
  }
};

}  // namespace

const Algorithm& nvls_tree() {
  static const NvlsTree instance;
  return instance;
}

}  // namespace weft::collectives::algorithms
