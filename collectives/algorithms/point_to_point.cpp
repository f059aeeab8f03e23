#include "collectives/algorithms/point_to_point.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace weft::collectives::algorithms {
namespace {

int power_of_two_above(double count) {
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::ceil(std::min(count, 64.0)))));
}

}  // namespace

Bytes message_size(const Team& team, const Collective& collective) {
  return collective.size / (collective.operation == Operation::sendrecv ? 1 : team.size());
}

PeerChannels peer_channels(const Team& team, const Collective& collective, Bytes message,
                           const Profile& profile) {
  const bool single = collective.peer >= 0;
  const int ranks = single ? 2 : team.size();
  const bool remote =
      single ? team.crosses_network({collective.root, collective.peer}) : team.domain_count() > 1;

  PeerChannels channels;
  channels.total = power_of_two_above(remote ? open_channels(team, profile) : profile.channels);
  int most = channels.total;
  if (remote) {
    // Enough to fill the NIC at 14 GB/s each, while all peers fit at eight to a channel.
    most = std::min(most, power_of_two_above(0.96 * (team.rail_bandwidth() / 14_GBps)));
    while (most > 1 && most * ((ranks + 7) / 8) > channels.total) most /= 2;
  }

  // Start with what every peer could have at once, and add more while the parts are large.
  int usual = most;
  while (usual > 1 && usual * ranks > channels.total) usual /= 2;
  channels.pair = static_cast<int>(std::clamp<double>(std::ceil(message / 64_KiB), 1, usual));
  const Bytes largest_part = remote ? 128_KiB : 16_MiB;
  while (message / channels.pair > largest_part && 2 * channels.pair <= most) channels.pair *= 2;

  const bool small = profile.generation != Generation::ideal && message <= 16_KiB * channels.pair;
  channels.protocol = small ? Protocol::ll : Protocol::simple;
  return channels;
}

}  // namespace weft::collectives::algorithms
