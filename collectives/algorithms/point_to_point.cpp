#include "collectives/algorithms/point_to_point.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "collectives/plan/over_pcie.hpp"

// After NCCL's addP2pToPlan (src/enqueue.cc), ncclTopoComputeP2pChannels (src/graph/paths.cc),
// computeBuffSizes and ncclP2pSchedule (src/init.cc).

namespace weft::collectives::algorithms {
namespace {

/// A thread block works on so many pairs of a send and a receive at once.
constexpr int peers_in_batch = 8;

int power_of_two_above(double count) {
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::ceil(std::min(count, 64.0)))));
}

/// What the way to a peer allows.
struct PeerPath {
  int channels = 0;
  Bytes chunk;
};

/// Two channels for each NVLink between the pair, or two in all over PCIe.
PeerPath local_path(const Team& team, const Hop& hop, const Profile& profile) {
  if (team.fabric().cluster().nvlink == topology::NvlinkWiring::switched || hop.from == hop.to) {
    return {power_of_two_above(profile.channels), 512_KiB};
  }
  topology::Route route;
  team.route(hop, 0, route);
  Rate rate = Rate::unlimited();
  for (const LinkUse& use : route.uses) {
    const topology::Link& link = team.fabric().link(use.link);
    if (link.kind != topology::LinkKind::nvlink) return {2, 128_KiB};
    rate = std::min(rate, link.capacity / use.weight);
  }
  const Rate one_link = profile.generation == Generation::blackwell ? 50_GBps : 25_GBps;
  return {power_of_two_above(2 * std::max(1.0, std::floor(rate / one_link))), 512_KiB};
}

/// A channel for each NIC, or for each 14 GB/s if that is more.
PeerPath remote_path(const Team& team, const Profile& profile) {
  const double nics = team.rail_bandwidth() / team.fabric().nic_bandwidth(team.gpu(0));
  // Grace Blackwell, whose NVLink spans nodes, has half the GPUs in a host and twice the chunk.
  const bool grace =
      profile.generation == Generation::blackwell && team.fabric().cluster().nodes_per_domain > 1;
  const Bytes own_chunk = grace ? 256_KiB : 128_KiB;
  // AWS's plugin sets NCCL_P2P_NET_CHUNKSIZE.
  const bool efa = team.fabric().cluster().transport == topology::Transport::efa;
  return {power_of_two_above(std::max(nics, std::floor(team.rail_bandwidth() / 1_GBps) / 14)),
          efa ? 512_KiB : own_chunk};
}

int group_size_in(const Team& team) {
  int size = team.domain_count() > 1 ? peers_in_batch : team.size();
  for (const Team::Domain& domain : team.domains()) size = std::gcd(size, domain.size());
  return size;
}

}  // namespace

Bytes message_size(const Team& team, const Collective& collective) {
  return collective.size / (collective.operation == Operation::sendrecv ? 1 : team.size());
}

PeerChannels peer_channels(const Team& team, const Collective& collective, Bytes message,
                           const Profile& profile) {
  const bool single = collective.peer >= 0;
  const bool in_pairs =
      single || (collective.operation == Operation::sendrecv && !team.batches_sends());
  const int ranks = in_pairs ? 2 : team.size();
  const Hop hop = single ? Hop{collective.root, collective.peer} : Hop{0, 1 % team.size()};
  const bool remote = single ? team.crosses_network(hop) : team.domain_count() > 1;
  const PeerPath path = remote ? remote_path(team, profile) : local_path(team, hop, profile);

  PeerChannels channels;
  channels.total =
      power_of_two_above(remote || opens_few_channels(team, profile) ? open_channels(team, profile)
                                                                     : profile.channels);
  channels.chunk = std::min(path.chunk, profile.buffer.simple / buffer_slots);
  int most = std::min(channels.total, path.channels);
  // Across nodes, all peers must fit at eight to a channel.
  while (remote && most > 1 && most * ((ranks - 1) / peers_in_batch + 1) > channels.total)
    most /= 2;

  // Start with what every peer could have at once, and add more while the parts are large.
  int usual = most;
  while (usual > 1 && usual * ranks > channels.total) usual /= 2;
  const Bytes least_part = channels.chunk / (remote ? 2 : 8);
  const Bytes largest_part = channels.chunk * (remote ? 1 : 32);
  channels.pair = static_cast<int>(std::clamp<double>(std::ceil(message / least_part), 1, usual));
  while (message / channels.pair > largest_part && 2 * channels.pair <= most) channels.pair *= 2;

  // Connections over the network have no buffer for LL.
  const bool small = profile.generation != Generation::ideal && message <= 16_KiB * channels.pair;
  channels.protocol = small && !remote ? Protocol::ll : Protocol::simple;
  return channels;
}

PeerOrder::PeerOrder(const Team& team) : group_size_(group_size_in(team)), places_(team.size()) {
  for (const Team::Domain& domain : team.domains()) {
    for (const int rank : domain.ranks) {
      places_[rank] = static_cast<int>(ranks_.size());
      ranks_.push_back(rank);
    }
  }
  // The triangular numbers visit each residue of a power of two once.
  const auto groups = static_cast<unsigned>(team.size() / group_size_);
  const unsigned period = std::bit_ceil(groups);
  for (unsigned step = 0, offset = 0; step < period; offset = (offset + ++step) % period) {
    if (offset < groups) group_offsets_.push_back(static_cast<int>(offset));
  }
}

int PeerOrder::receiver(int rank, int round) const {
  const auto groups = static_cast<int>(group_offsets_.size());
  const int group = (places_[rank] / group_size_ + group_offsets_[round / group_size_]) % groups;
  return ranks_[group * group_size_ + (places_[rank] + round) % group_size_];
}

Batches batches_of(const Team& team, const PeerChannels& channels) {
  const int size = group_size_in(team);
  return {.rounds = size,
          .at_once = std::max(channels.total / channels.pair, peers_in_batch / size),
          .channels = channels.pair};
}

}  // namespace weft::collectives::algorithms
