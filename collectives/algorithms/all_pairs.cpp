#include <algorithm>

#include "collectives/algorithms/registry.hpp"

namespace weft::collectives::algorithms {
namespace {

/// RCCL's all-reduce for a full mesh. Every rank sends each peer that peer's n-th of the buffer,
/// over the link between them; the owners sum, and send the sums back. Each peer has thread blocks
/// of its own, so a pass takes one hop, where a ring takes n - 1. A channel is a block for each
/// peer.
class MeshPairs final : public Algorithm {
 public:
  [[nodiscard]] std::string_view name() const override { return "all_pairs"; }
  [[nodiscard]] bool implements(Operation operation) const override {
    return operation == Operation::all_reduce;
  }
  [[nodiscard]] bool supports(Protocol protocol) const override {
    return protocol != Protocol::ll128;
  }

  [[nodiscard]] std::optional<std::string> obstacle(const Team& team) const override {
    const bool is_mesh = team.remember(this, 0, [&team] {
      if (team.domain_count() > 1 || team.wired_bandwidth() == Rate::unlimited()) return false;
      for (int from = 0; from < team.size(); ++from) {
        for (int to = 0; to < from; ++to) {
          if (!team.fabric().nvlink_joins(team.gpu(from), team.gpu(to))) return false;
        }
      }
      return true;
    });
    if (is_mesh) return std::nullopt;
    return "every two of its ranks need a link of their own, as in a mesh";
  }

  [[nodiscard]] int channels(const Team& /*team*/, const Collective& collective,
                             Protocol /*protocol*/, const Profile& /*profile*/) const override {
    return collective.size <= 64_KiB ? 4 : 8;
  }

  [[nodiscard]] Schedule schedule(const Call& call, int /*channel*/) const override {
    const int n = call.ranks();
    const auto generate = [n](int step, auto& out) {
      for (int from = 0; from < n; ++from) {
        for (int to = 0; to < n; ++to) {
          if (from != to) out.push_back({{from, to}, step == 0 ? to : from, step == 0});
        }
      }
    };
    return {.chunks = n, .steps = 2, .generate = generate};
  }

  void lay_out(const Call& call, PatternBuilder& pattern) const override {
    const int n = call.ranks();
    for (int pass = 0; pass < 2; ++pass) {
      pattern.start_phase(1.0 / n / call.channels, pass).chain.local_hops = 1;
      for (int from = 0; from < n; ++from) {
        for (int to = 0; to < n; ++to) {
          if (from != to) pattern.add(call.team, {from, to}, 0, call.channels);
        }
      }
    }
  }

  [[nodiscard]] Pace pace(const PhasePattern& phase, const Pricing& pricing) const override {
    const Profile& profile = pricing.profile;
    const Rate block = profile.channel_rate[pricing.protocol];
    Pace pace{.efficiency = pricing.efficiency(), .delay = pricing.latency(phase.chain)};
    pace.efficiency.nvlink = payload_share[pricing.protocol] * profile.p2p_efficiency;
    pace.chain = transfer_time(pricing.bytes(phase), block);
    // What has arrived is summed or copied out only once it is all there.
    pace.delay += pace.chain;
    return pace;
  }
};

}  // namespace

const Algorithm& all_pairs() {
  static const MeshPairs instance;
  return instance;
}

}  // namespace weft::collectives::algorithms
