#include <fmt/core.h>

#include "collectives/algorithms/registry.hpp"

namespace weft::algorithms {
namespace {

/// Each rank reads its n-th of the buffer summed by the NVSwitch, and multicasts the sum.
class Nvls final : public Algorithm {
 public:
  [[nodiscard]] std::string_view name() const override { return "nvls"; }

  [[nodiscard]] bool implements(Operation operation) const override {
    return operation == Operation::all_reduce;
  }
  [[nodiscard]] bool supports(Protocol protocol) const override {
    return protocol == Protocol::simple;
  }

  [[nodiscard]] std::optional<std::string> obstacle(const Team& team) const override {
    const Cluster& cluster = team.fabric().cluster();
    if (!cluster.nvls) return fmt::format("{} has no NVSwitch that can reduce", cluster.preset);
    if (team.domain_count() > 1) return "its ranks must share one NVLink domain";
    if (team.size() <= 2) return "it needs more than two ranks";
    return std::nullopt;
  }

  [[nodiscard]] int channels(const Team& /*team*/, const Collective& collective,
                             Protocol /*protocol*/, const Profile& profile) const override {
    return channels_for(collective.size, 32_KiB, profile.nvls_channels);
  }

  [[nodiscard]] Schedule schedule(const Call& call, int /*channel*/) const override {
    const int n = call.ranks();
    const auto generate = [n](int step, std::vector<Message>& out) {
      for (int chunk = 0; chunk < n; ++chunk) {
        if (step == 1)
          out.push_back({.hop = {Hop::nvswitch, chunk}, .chunk = chunk, .moves = true});
        if (step == 2)
          out.push_back({.hop = {chunk, Hop::nvswitch}, .chunk = chunk, .moves = true});
        for (int rank = 0; rank < n; ++rank) {
          if (step == 0)
            out.push_back({.hop = {rank, Hop::nvswitch}, .chunk = chunk, .reduce = true});
          if (step == 3) out.push_back({.hop = {Hop::nvswitch, rank}, .chunk = chunk});
        }
      }
    };
    return {.chunks = n, .steps = 4, .generate = generate};
  }

  void lay_out(const Call& call, PatternBuilder& pattern) const override {
    pattern.start_phase((1 + 1.0 / call.ranks()) / call.channels);
    for (int rank = 0; rank < call.ranks(); ++rank) {
      pattern.add(call.team, {rank, Hop::nvswitch}, 0, call.channels);
      pattern.add(call.team, {Hop::nvswitch, rank}, 0, call.channels);
    }
  }

  [[nodiscard]] Pace pace(const PhasePattern& /*phase*/, const Pricing& pricing) const override {
    return {.efficiency = {.nvlink = pricing.profile.nvls_efficiency},
            .delay = pricing.profile.nvls_latency * 2};
  }
};

}  // namespace

const Algorithm& nvls() {
  static const Nvls instance;
  return instance;
}

}  // namespace weft::algorithms
