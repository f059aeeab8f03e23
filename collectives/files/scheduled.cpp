#include "collectives/files/scheduled.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "collectives/algorithms/pacing.hpp"
#include "collectives/algorithms/registry.hpp"

namespace weft::collectives {
namespace {

/// What one channel's connections carry in a step, over the collective's size. The key is a Hop.
using Shares = std::map<std::tuple<int, int, int>, double>;

Shares shares_of(const Call& call, const Schedule& schedule, const std::vector<Message>& messages) {
  // Even chunks are the same share of any size, zero included.
  Collective sized = call.collective;
  if (!sized.pair_sizes || sized.size == Bytes())
    sized = {.operation = sized.operation, .size = 1_B};
  const Call unit{call.team, sized, call.channels};
  Shares shares;
  for (const Message& message : messages) {
    const double share = chunk_bytes(unit, schedule, message.chunk) / sized.size.real();
    if (share > 0) shares[{message.hop.from, message.hop.to, message.hop.gateway}] += share;
  }
  return shares;
}

/// The most that any rank sends or receives. One thread block copies all of that.
double busiest_share(const Shares& shares, int ranks) {
  std::vector<double> sent(ranks);
  std::vector<double> received(ranks);
  for (const auto& [hop, share] : shares) {
    const auto [from, to, gateway] = hop;
    if (from >= 0) sent[from] += share;
    if (to >= 0) received[to] += share;
  }
  return std::max(std::ranges::max(sent), std::ranges::max(received));
}

/// Neighbouring steps with the same shares.
class Run {
 public:
  Run(const Call& call, Shares shares, int first_step)
      : call_(&call), shares_(std::move(shares)), first_step_(first_step) {}

  [[nodiscard]] const Shares& shares() const { return shares_; }

  /// Follows each chunk, as only the hops that it makes in turn add up their network latency.
  void add_step(const std::vector<Message>& messages) {
    std::vector<Chain> arriving;
    for (const Message& message : messages) {
      route_.clear();
      call_->team.route(message.hop, 0, route_);
      arriving.push_back(journeys_[{message.hop.from, message.chunk}]);
      arriving.back().extend(call_->team.crosses_network(message.hop), route_.latency);
    }
    for (std::size_t i = 0; i < messages.size(); ++i) {
      journeys_[{messages[i].hop.to, messages[i].chunk}].keep_longer(arriving[i]);
      longest_.keep_longer(arriving[i]);
    }
    ++steps_;
  }

  void lay_out(PatternBuilder& pattern) const {
    const double busiest = busiest_share(shares_, call_->ranks());
    PhasePattern& phase = pattern.start_phase(busiest * steps_, first_step_);
    phase.chain = longest_;
    phase.chain.local_hops = steps_ - longest_.network_hops;
    pattern.for_each_fluid(call_->channels, call_->team.pair_period(),
                           [&](int channel, int copies) {
                             for (const auto& [hop, share] : shares_) {
                               pattern.add(call_->team, std::make_from_tuple<Hop>(hop), channel,
                                           copies, share / busiest);
                             }
                           });
  }

 private:
  const Call* call_;
  Shares shares_;
  int first_step_;
  int steps_ = 0;
  std::map<std::pair<int, int>, Chain> journeys_;  // by holder and chunk
  Chain longest_;
  topology::Route route_;
};

}  // namespace

int ScheduledAlgorithm::channels(const Team& team, const Collective& collective, Protocol protocol,
                                 const Profile& profile) const {
  return algorithms::ring().channels(team, collective, protocol, profile);
}

void ScheduledAlgorithm::lay_out(const Call& call, PatternBuilder& pattern) const {
  const Schedule schedule = messages(call);
  std::optional<Run> run;
  std::vector<Message> sent;
  for (int step = 0; step < schedule.steps; ++step) {
    sent.clear();
    schedule.generate(step, sent);
    Shares shares = shares_of(call, schedule, sent);
    if (shares.empty()) continue;
    if (!run || run->shares() != shares) {
      if (run) run->lay_out(pattern);
      run.emplace(call, std::move(shares), step);
    }
    run->add_step(sent);
  }
  if (run) {
    run->lay_out(pattern);
  } else {
    pattern.start_phase(0).chain.local_hops = 1;  // an uneven all-to-all that stays local
  }
}

Pace ScheduledAlgorithm::pace(const PhasePattern& phase, const Pricing& pricing) const {
  if (phase.chain.hops() > 1) return algorithms::ring_pace(phase, pricing);
  return algorithms::pipeline_pace(
      phase, pricing,
      {pricing.efficiency(), pricing.profile.channel_rate[pricing.protocol], pricing.slot()});
}

}  // namespace weft::collectives
