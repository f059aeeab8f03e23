#include "collectives/algorithms/rounds.hpp"

#include <algorithm>

#include "collectives/algorithms/pacing.hpp"

namespace weft::collectives::algorithms {

std::vector<RoundsAlgorithm::Round> RoundsAlgorithm::rounds(const Call& call) const {
  std::vector<Round> scatter = reduce_scatter(call.ranks());
  if (call.operation() == Operation::reduce_scatter) return scatter;

  std::vector<Round> all;
  if (call.operation() == Operation::all_reduce) {
    // Complete chunks need not visit their owners only to come back.
    std::erase_if(scatter, [](const Round& round) { return !round.reduce; });
    all = scatter;
  }
  std::ranges::reverse(scatter);
  for (Round& round : scatter) {
    round.reduce = false;
    for (Transfer& transfer : round.transfers) std::swap(transfer.from, transfer.to);
    all.push_back(std::move(round));
  }
  return all;
}

int RoundsAlgorithm::channels(const Team& team, const Collective& collective, Protocol /*protocol*/,
                              const Profile& profile) const {
  return channels_for(collective.size, 32_KiB, open_channels(team, profile));
}

Schedule RoundsAlgorithm::schedule(const Call& call, int /*channel*/) const {
  std::vector<Round> all = rounds(call);
  const auto steps = static_cast<int>(all.size());
  // An all-gather may begin by handing chunks to helpers, which later send back everything.
  const bool hands_over = call.operation() == Operation::all_gather && steps > 0 &&
                          !reduce_scatter(call.ranks()).back().reduce;
  const auto generate = [all = std::move(all), hands_over, &team = call.team](int step, auto& out) {
    for (const Transfer& transfer : all[step].transfers) {
      for (int i = 0; i < transfer.count; ++i) {
        out.push_back({.hop = team.hop_by_rail(transfer.from, transfer.to),
                       .chunk = (transfer.first + i * transfer.stride) % team.size(),
                       .reduce = all[step].reduce,
                       .moves = hands_over && step == 0});
      }
    }
  };
  return {.chunks = call.ranks(), .steps = steps, .generate = generate};
}

void RoundsAlgorithm::lay_out(const Call& call, PatternBuilder& pattern) const {
  const Team& team = call.team;
  for (int first_step = 0; const Round& round : rounds(call)) {
    const double most = std::ranges::max(round.transfers, {}, &Transfer::count).count;
    PhasePattern& phase = pattern.start_phase(most / call.ranks() / call.channels, first_step++);
    if (round.separate) phase.messages = most;
    pattern.for_each_fluid(call.channels, team.pair_period(), [&](int channel, int copies) {
      for (const Transfer& transfer : round.transfers) {
        const Hop hop = team.hop_by_rail(transfer.from, transfer.to);
        Chain step;
        step.extend(team.crosses_network(hop),
                    pattern.add(team, hop, channel, copies, transfer.count / most));
        phase.chain.keep_longer(step);
      }
    });
  }
}

Pace RoundsAlgorithm::pace(const PhasePattern& phase, const Pricing& pricing) const {
  return pipeline_pace(
      phase, pricing,
      {pricing.efficiency(), pricing.profile.channel_rate[pricing.protocol], pricing.slot()});
}

}  // namespace weft::collectives::algorithms
