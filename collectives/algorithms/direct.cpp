#include <algorithm>

#include <fmt/core.h>

#include "collectives/algorithms/pacing.hpp"
#include "collectives/algorithms/point_to_point.hpp"
#include "collectives/algorithms/registry.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace weft::collectives::algorithms {
namespace {

std::vector<Hop> sendrecv_hops(const Team& team, const Collective& collective) {
  if (collective.peer >= 0)
    return {team.hop_by_rail(collective.root, collective.peer).in(topology::Crowd::none)};
  std::vector<Hop> hops;
  for (int rank = 0; rank < team.size() && team.size() > 1; ++rank) {
    hops.push_back(team.hop_by_rail(rank, (rank + 1) % team.size()).in(topology::Crowd::none));
  }
  return hops;
}

void note_hop(Chain& chain, bool network, Time wire) {
  if (network) chain = {.network_hops = 1, .wire = std::max(chain.wire, wire)};
}

std::optional<std::string> too_many_pairs(int ranks) {
  // Routing takes time quadratic in the ranks or leaves: ten seconds or more at the limit.
  constexpr int most_ranks = 32'768;
  if (ranks <= most_ranks) return std::nullopt;
  return fmt::format("an all-to-all over {} ranks is beyond the limit of {}", with_commas(ranks),
                     with_commas(most_ranks));
}

/// Whether its pairs can be routed leaf by leaf. That has a cost for each link of the fabric, which
/// few pairs would not repay.
bool goes_in_bulk(const Team& team) {
  constexpr int least_ranks = 32;
  const double pairs = static_cast<double>(team.size()) * team.domain_count();
  return team.size() >= least_ranks && team.domain_count() > 1 &&
         pairs * 64 > static_cast<double>(team.fabric().graph().links.size()) &&
         topology::routes_in_bulk(team.fabric());
}

/// All pairs of an all-to-all as one fluid: NCCL's rounds tie every sender to every receiver.
class AllPairs {
 public:
  AllPairs(const Call& call, PatternBuilder& pattern, int pass)
      : call_(call),
        team_(call.team),
        pattern_(pattern),
        phase_(pattern.start_phase((call.ranks() - 1.0) / call.ranks() / call.channels,
                                   pass * (call.ranks() - 1))) {}

  void lay_out() {
    const auto why = too_many_pairs(call_.ranks());
    if (why && !(in_bulk_ && team_.fabric().is_pooled_tree())) {
      throw InputError(
          *why +
          ", except with even sizes on one site's Clos network, under adaptive routing and "
          "with no fault on a link or switch");
    }
    for (int rank = 0; rank < call_.ranks() && in_bulk_; ++rank)
      by_rail_[rail_of(rank)].receivers.push_back(team_.gpu(rank));
    phase_.chain.local_hops = 1;
    phase_.largest_message = largest_message();
    for (const Team::Domain& domain : team_.domains()) {
      const std::span ranks(domain.ranks);
      for (std::size_t first = 0, end = 0; first < ranks.size(); first = end) {
        while (end < ranks.size() && node_of(ranks[end]) == node_of(ranks[first])) ++end;
        send_from_node(ranks.subspan(first, end - first));
      }
    }
    if (!in_bulk_) return;
    std::vector<topology::Exchange> exchanges;
    for (auto& [rail, exchange] : by_rail_) exchanges.push_back(std::move(exchange));
    note_hop(phase_.chain, true, pattern_.add(team_, exchanges, even_));
  }

 private:
  [[nodiscard]] int node_of(int rank) const { return team_.fabric().node_of(team_.gpu(rank)); }

  [[nodiscard]] int rail_of(int rank) const { return team_.fabric().rail_of(team_.gpu(rank)); }

  [[nodiscard]] double largest_message() const {
    const Collective& collective = call_.collective;
    if (!uneven_) return 1.0 / call_.ranks();
    Bytes largest;
    for (const auto& row : *collective.pair_sizes)
      largest = std::max(largest, std::ranges::max(row));
    return largest / collective.size;
  }

  [[nodiscard]] double connections(int from, int to) const {
    const Collective& collective = call_.collective;
    if (!uneven_) return even_;
    return even_ * call_.ranks() * ((*collective.pair_sizes)[from][to] / collective.size);
  }

  /// A node's senders, by their places in it, as they reach one rail.
  struct Ways {
    std::vector<std::size_t> by_gateway;
    std::vector<std::size_t> straight;
  };

  /// For each sender as the gateway, and last for no gateway.
  [[nodiscard]] std::vector<Ways> find_ways(std::span<const int> senders,
                                            std::span<const int> rails) const {
    const std::size_t count = senders.size();
    std::vector<Ways> all(count + 1);
    for (std::size_t gateway = 0; gateway <= count; ++gateway) {
      for (std::size_t i = 0; i < count; ++i) {
        const bool merges =
            gateway < count && (i == gateway || (rails[i] != rails[gateway] &&
                                                 team_.may_relay(senders[i], senders[gateway])));
        (merges ? all[gateway].by_gateway : all[gateway].straight).push_back(i);
      }
    }
    return all;
  }

  /// The ranks of one node.
  struct Senders {
    std::span<const int> ranks;
    std::vector<int> rails;
    std::vector<Ways> ways;
    std::vector<double> relayed;  // by gateway, then sender
  };

  /// Under PXN a node's traffic for one destination leaves by one NIC, and is routed once.
  void send_from_node(std::span<const int> ranks) {
    const std::size_t count = ranks.size();
    Senders senders{.ranks = ranks, .relayed = std::vector<double>(count * count)};
    for (const int rank : ranks) senders.rails.push_back(rail_of(rank));
    senders.ways = find_ways(ranks, senders.rails);
    if (in_bulk_) {
      send_in_bulk(senders);
    } else {
      for (int to = 0; to < call_.ranks(); ++to) send_to(to, senders);
    }
    for (std::size_t i = 0; i < senders.relayed.size(); ++i) {
      if (i % count == i / count || senders.relayed[i] == 0) continue;
      pattern_.add(team_, {ranks[i % count], ranks[i / count]}, 0, senders.relayed[i]);
    }
  }

  [[nodiscard]] std::size_t gateway_to(int rail, const Senders& senders) const {
    if (!team_.pxn()) return senders.ranks.size();
    return std::ranges::find(senders.rails, rail) - senders.rails.begin();
  }

  void send_to(int to, Senders& senders) {
    const std::span<const int> ranks = senders.ranks;
    const bool remote = team_.domain_of(to) != team_.domain_of(ranks[0]);
    const std::size_t gateway = remote ? gateway_to(rail_of(to), senders) : ranks.size();
    for (const std::size_t i : senders.ways[gateway].straight) {
      if (ranks[i] == to) continue;
      const Hop hop = Hop{ranks[i], to}.in(topology::Crowd::all);
      note_hop(phase_.chain, remote, pattern_.add(team_, hop, 0, 1, connections(ranks[i], to)));
    }
    double merged = 0;
    double fullest = 0;
    for (const std::size_t i : senders.ways[gateway].by_gateway) {
      const double weight = connections(ranks[i], to);
      merged += weight;
      fullest = std::max(fullest, weight);
      senders.relayed[gateway * ranks.size() + i] += weight;
    }
    if (merged == 0) return;
    const Hop hop = Hop{ranks[gateway], to}.in(topology::Crowd::all);
    note_hop(phase_.chain, remote, pattern_.add(team_, hop, 0, merged / fullest, fullest));
  }

  /// Routes what stays in the domain, and lists the rest by the receivers' rail.
  void send_in_bulk(Senders& senders) {
    const std::span<const int> ranks = senders.ranks;
    std::map<int, int> at_home;
    for (const int to : team_.domains()[team_.domain_of(ranks[0])].ranks) {
      send_to(to, senders);
      ++at_home[rail_of(to)];
    }
    for (auto& [rail, exchange] : by_rail_) {
      const auto abroad = static_cast<double>(std::ssize(exchange.receivers) - at_home[rail]);
      const std::size_t gateway = gateway_to(rail, senders);
      const Ways& ways = senders.ways[gateway];
      const auto send = [&](int rank, double weight) {
        exchange.senders.push_back({team_.gpu(rank), weight});
        pattern_.count_for_proxy(rank, weight * abroad);
      };
      for (const std::size_t i : ways.straight) send(ranks[i], 1);
      for (const std::size_t i : ways.by_gateway)
        senders.relayed[gateway * ranks.size() + i] += even_ * abroad;
      if (!ways.by_gateway.empty())
        send(ranks[gateway], static_cast<double>(ways.by_gateway.size()));
    }
  }

  const Call& call_;
  const Team& team_;
  PatternBuilder& pattern_;
  PhasePattern& phase_;
  /// A rank's channels are shared among its peers.
  double even_ = call_.channels / (call_.ranks() - 1.0);
  bool uneven_ = call_.collective.pair_sizes && call_.collective.size != Bytes();
  bool in_bulk_ = !uneven_ && goes_in_bulk(team_);
  std::map<int, topology::Exchange> by_rail_;  // of the receivers
};

int passes(Operation operation) {
  return operation == Operation::all_reduce ? 2 : 1;
}

/// An all-to-all's batches take turns on the channels, and each waits for the last one's messages
/// to arrive. This is what that takes beyond one crossing. Packets find it for themselves.
Time waves_time(const Pricing& pricing, const PeerChannels& channels, double part, Time wire) {
  const Call& call = pricing.call;
  if (call.operation() != Operation::alltoall || call.team.fabric().has_queues()) return {};
  const Batches batches = batches_of(call.team, channels);
  const int waves = (call.ranks() / batches.rounds - 1) / batches.at_once + 1;
  if (waves == 1) return {};
  const bool overflows = part > pricing.profile.buffer[pricing.protocol].real();
  return overflows ? pricing.through_buffer(part, wire) * waves : wire * (waves - 1);
}

/// Every piece goes straight to the rank that needs it, as sends and receives.
class Direct final : public Algorithm {
 public:
  [[nodiscard]] std::string_view name() const override { return "direct"; }

  [[nodiscard]] bool implements(Operation operation) const override { return !has_root(operation); }
  [[nodiscard]] bool supports(Protocol protocol) const override {
    return protocol != Protocol::ll128;
  }
  /// An all-to-all has no other algorithm to turn to, and is refused when it is laid out.
  [[nodiscard]] std::optional<std::string> operation_obstacle(const Team& team,
                                                              Operation operation) const override {
    return is_point_to_point(operation) ? std::nullopt : too_many_pairs(team.size());
  }

  [[nodiscard]] int channels(const Team& team, const Collective& collective, Protocol /*protocol*/,
                             const Profile& profile) const override {
    const PeerChannels peer =
        peer_channels(team, collective, message_size(team, collective), profile);
    if (collective.operation == Operation::sendrecv) return peer.pair;
    return std::min(peer.total, peer.pair * team.size());
  }

  [[nodiscard]] Schedule schedule(const Call& call, int /*channel*/) const override {
    const int n = call.ranks();
    if (call.operation() == Operation::sendrecv) {
      const auto generate = [hops = sendrecv_hops(call.team, call.collective)](int, auto& out) {
        for (const Hop& hop : hops) out.push_back({.hop = hop, .chunk = hop.from});
      };
      return {.chunks = n, .steps = 1, .generate = generate};
    }
    const Operation operation = call.operation();
    const auto generate = [n, operation, &team = call.team, order = PeerOrder(call.team)](
                              int step, auto& out) {
      const bool reduce =
          operation != Operation::alltoall && operation != Operation::all_gather && step < n - 1;
      for (int from = 0; from < n; ++from) {
        const int to = order.receiver(from, step % (n - 1) + 1);
        const int shard = reduce ? to : from;
        const int chunk = operation == Operation::alltoall ? from * n + to : shard;
        out.push_back({team.hop_by_rail(from, to).in(topology::Crowd::all), chunk, reduce});
      }
    };
    return {.chunks = operation == Operation::alltoall ? n * n : n,
            .steps = passes(operation) * (n - 1),
            .generate = generate,
            .channels_as_one = true};
  }

  [[nodiscard]] std::optional<Batches> batches(const Pricing& pricing) const override {
    const Call& call = pricing.call;
    if (call.operation() != Operation::alltoall) return std::nullopt;
    return batches_of(call.team,
                      peer_channels(call.team, call.collective,
                                    message_size(call.team, call.collective), pricing.profile));
  }

  void lay_out(const Call& call, PatternBuilder& pattern) const override {
    if (call.operation() != Operation::sendrecv) {
      for (int pass = 0; pass < passes(call.operation()); ++pass) {
        AllPairs(call, pattern, pass).lay_out();
      }
      return;
    }
    PhasePattern& phase = pattern.start_phase(1.0 / call.channels);
    phase.chain.local_hops = 1;
    phase.largest_message = 1;
    for (const Hop& hop : sendrecv_hops(call.team, call.collective)) {
      const bool remote = call.team.crosses_network(hop);
      const int period = remote && call.team.fabric().hashes_routes() ? 0 : 1;
      pattern.for_each_fluid(call.channels, period, [&](int channel, int copies) {
        note_hop(phase.chain, remote, pattern.add(call.team, hop, channel, copies));
      });
    }
  }

  [[nodiscard]] Time start(const Pricing& pricing) const override {
    return pricing.launch() + (pricing.simple() ? pricing.profile.p2p_setup : Time());
  }

  [[nodiscard]] Pace pace(const PhasePattern& phase, const Pricing& pricing) const override {
    const Profile& profile = pricing.profile;
    const Call& call = pricing.call;
    const bool one_peer = call.operation() == Operation::sendrecv;
    const Bytes message = call.collective.size.scaled(phase.largest_message);
    const PeerChannels peer = peer_channels(call.team, call.collective, message, profile);
    const int channels = one_peer ? call.channels : std::min(peer.pair, call.channels);
    const double part = message.real() / channels;

    const double payload = payload_share[pricing.protocol];
    Pace pace{.efficiency = pricing.efficiency()};
    if (!one_peer) pace.buffers = channels;
    pace.efficiency.network = payload * profile.network.p2p_efficiency;
    if (!one_peer) pace.efficiency.nvlink = payload * profile.p2p_efficiency;
    pace.delay = profile.hop.ll + profile.p2p_peer * (one_peer ? 1 : call.ranks() - 1);

    // What a rank keeps for itself goes through its channels too.
    const double per_channel = std::max(part, call.collective.size.real() / call.channels);
    const Rate channel_rate = pricing.simple() ? profile.p2p_rate : profile.p2p_ll_rate;
    pace.chain = transfer_time(per_channel, channel_rate);

    const bool remote = phase.chain.network_hops > 0;
    const double chunk = peer.chunk.real();
    // The receiver copies out the last chunk; on average it is half done by then.
    if (pricing.simple()) pace.delay += transfer_time(std::min(part, chunk) / 2, profile.copy_rate);
    if (remote) {
      // The receiver's proxy must first tell the sender's where to write.
      const int remote_peers = one_peer ? 1 : call.ranks() - call.team.smallest_domain();
      pace.delay += 2 * profile.network.latency + phase.chain.wire +
                    profile.network.peer * remote_peers + pricing.rendezvous(phase.chain, part);
      const double chunks = remote_peers * message_size(call.team, call.collective).real() / chunk;
      // The proxy posts for one channel while the others' chunks are on their way.
      const Time posting = pricing.message().scaled(chunks);
      const Time sending = posting.scaled(one_peer ? 1.0 / channels : 1) +
                           std::max(pricing.to_nic(part), transfer_time(part, channel_rate));
      pace.chain = std::max({pace.chain, posting, sending, through_host(phase, pricing),
                             waves_time(pricing, peer, part, phase.chain.wire)});
    }
    pace.delay += pricing.drift(pricing.on_links(phase, pace.efficiency), pace.chain);
    return pace;
  }
};

}  // namespace

const Algorithm& direct() {
  static const Direct instance;
  return instance;
}

}  // namespace weft::collectives::algorithms
