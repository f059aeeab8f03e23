#include <algorithm>

#include "collectives/algorithms/registry.hpp"

namespace weft::collectives::algorithms {
namespace {

/// The all-reduce kernels of inference engines, which read and write their peers' memory directly.
/// In one shot, every rank sums all the others' buffers. In two, each sums one n-th and shares it.
class Shots final : public Algorithm {
 public:
  explicit Shots(int shots) : shots_(shots) {}

  [[nodiscard]] std::string_view name() const override {
    return shots_ == 1 ? "one_shot" : "two_shot";
  }
  [[nodiscard]] bool implements(Operation operation) const override {
    return operation == Operation::all_reduce;
  }
  [[nodiscard]] bool supports(Protocol protocol) const override {
    return protocol == Protocol::simple;
  }

  [[nodiscard]] std::optional<std::string> obstacle(const Team& team) const override {
    if (team.domain_count() > 1) return "its ranks must share one NVLink domain";
    return std::nullopt;
  }

  /// These kernels have no channels; their thread blocks share the work as one.
  [[nodiscard]] int channels(const Team& /*team*/, const Collective& /*collective*/,
                             Protocol /*protocol*/, const Profile& /*profile*/) const override {
    return 1;
  }

  [[nodiscard]] Schedule schedule(const Call& call, int /*channel*/) const override {
    const int n = call.ranks();
    const int chunks = shots_ == 1 ? 1 : n;
    const auto generate = [n, chunks](int step, auto& out) {
      for (int from = 0; from < n; ++from) {
        for (int to = 0; to < n; ++to) {
          if (from != to) out.push_back({{from, to}, (step == 0 ? to : from) % chunks, step == 0});
        }
      }
    };
    return {.chunks = chunks, .steps = shots_, .generate = generate};
  }

  void lay_out(const Call& call, PatternBuilder& pattern) const override {
    const int n = call.ranks();
    pattern.start_phase((shots_ == 1 ? 1 : 2.0 / n) / call.channels);
    for (int from = 0; from < n; ++from) {
      for (int to = 0; to < n; ++to) {
        if (from != to) pattern.add(call.team, {from, to}, 0, call.channels);
      }
    }
  }

  [[nodiscard]] Time start(const Pricing& pricing) const override {
    return pricing.profile.inference.launch;
  }

  [[nodiscard]] Pace pace(const PhasePattern& /*phase*/, const Pricing& pricing) const override {
    const InferenceCosts& costs = pricing.profile.inference;
    // More data gets more thread blocks, so only one block's share of the summing shows.
    const Bytes block = std::min(pricing.call.collective.size, 4_KiB);
    const Time delay =
        costs.peer * (pricing.call.ranks() - 1) + transfer_time(block, costs.block_rate);
    const bool once = shots_ == 1;
    return {.efficiency = {.nvlink = once ? costs.one_shot_efficiency : costs.two_shot_efficiency},
            .delay = once ? delay : delay + 2 * costs.barrier,
            .by_channels = false};
  }

 private:
  int shots_;
};

}  // namespace

const Algorithm& one_shot() {
  static const Shots instance(1);
  return instance;
}

const Algorithm& two_shot() {
  static const Shots instance(2);
  return instance;
}

}  // namespace weft::collectives::algorithms
