#include "collectives/algorithm.hpp"

#include <algorithm>

namespace weft {

Efficiency Pricing::efficiency() const {
  const double payload = payload_share[protocol];
  return {.nvlink = payload * profile.nvlink_efficiency,
          .pcie = payload,
          .network = payload * profile.network_efficiency};
}

Time Pricing::latency(const Chain& chain) const {
  return profile.nvlink_hop[protocol].scaled(chain.local_hops) +
         profile.network_hop[protocol].scaled(chain.network_hops) + chain.wire;
}

int open_channels(const Team& team, const Profile& profile) {
  if (team.domain_count() == 1) return profile.channels;
  // One path per rail, doubled, and doubled again while that leaves at most 16.
  const int rails = team.rails();
  return std::min(rails * (rails <= 4 ? 4 : 2), std::max(profile.channels, 16));
}

int channels_for(Bytes size, Bytes least, int most) {
  return static_cast<int>(std::clamp<std::int64_t>(size.count() / least.count(), 1, most));
}

}  // namespace weft
