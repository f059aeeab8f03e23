#include <algorithm>

#include <fmt/format.h>

#include "collectives/algorithms/registry.hpp"
#include "core/text.hpp"

namespace weft::collectives::algorithms {
namespace {

/// DeepEP's low-latency kernels (Zhao et al., 2025). A GPU writes each token straight into its
/// peer's memory, over NVLink or through its own NIC, with no proxy thread and no relay.
class LowLatency final : public Algorithm {
 public:
  [[nodiscard]] std::string_view name() const override { return "low_latency"; }
  [[nodiscard]] bool implements(Operation operation) const override {
    return operation == Operation::alltoall;
  }
  [[nodiscard]] bool supports(Protocol protocol) const override {
    return protocol == Protocol::simple;
  }
  [[nodiscard]] std::optional<std::string> obstacle(const Team& team) const override {
    constexpr int most_ranks = 4096;
    if (team.size() <= most_ranks) return std::nullopt;
    return fmt::format("its limit is {} ranks", with_commas(most_ranks));
  }
  [[nodiscard]] std::optional<int> fixed_channels() const override { return 1; }
  [[nodiscard]] int channels(const Team& /*team*/, const Collective& /*collective*/,
                             Protocol /*protocol*/, const Profile& /*profile*/) const override {
    return 1;
  }

  [[nodiscard]] Schedule schedule(const Call& call, int /*channel*/) const override {
    const int n = call.ranks();
    const auto generate = [n](int step, auto& out) {
      for (int from = 0; from < n; ++from) {
        const int to = (from + step + 1) % n;
        out.push_back({Hop{from, to}.in(topology::Crowd::all), from * n + to});
      }
    };
    return {.chunks = n * n, .steps = n - 1, .generate = generate, .channels_as_one = true};
  }

  void lay_out(const Call& call, PatternBuilder& pattern) const override {
    const int n = call.ranks();
    const Collective& collective = call.collective;
    const bool uneven = collective.pair_sizes && collective.size != Bytes();
    Chain& chain = pattern.start_phase(1.0 / n).chain;
    chain.local_hops = 1;
    for (int from = 0; from < n; ++from) {
      for (int to = 0; to < n; ++to) {
        if (from == to) continue;
        const double share =
            uneven ? n * ((*collective.pair_sizes)[from][to] / collective.size) : 1;
        const Hop hop = Hop{from, to}.in(topology::Crowd::all);
        const Time wire = pattern.add(call.team, hop, 0, 1, share);
        if (call.team.crosses_network(hop))
          chain = {.network_hops = 1, .wire = std::max(chain.wire, wire)};
      }
    }
  }

  [[nodiscard]] Time start(const Pricing& pricing) const override {
    return pricing.ideal() ? Time() : sending_and_receiving;
  }

  [[nodiscard]] Pace pace(const PhasePattern& phase, const Pricing& pricing) const override {
    const NetworkCosts& network = pricing.profile.network;
    // A flag follows the tokens, and every write has a place of its own to land in.
    return {
        .efficiency = {.nvlink = pricing.ideal() ? 1 : nvlink_share, .network = network.efficiency},
        .delay = phase.chain.network_hops > 0 ? 2 * (network.latency + phase.chain.wire) : Time(),
        .buffers = std::numeric_limits<int>::max(),
        .by_channels = false};
  }

 private:
  // Read off the one-node rows of H200s in ai-dynamo/aiconfigurator.
  static constexpr Time sending_and_receiving = 12_us;
  static constexpr double nvlink_share = 0.48;
};

}  // namespace

const Algorithm& low_latency() {
  static const LowLatency instance;
  return instance;
}

}  // namespace weft::collectives::algorithms
