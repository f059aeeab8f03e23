#include "collectives/plan/algorithm.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"

namespace weft::collectives {

Efficiency Pricing::efficiency() const {
  const double payload = payload_share[protocol];
  return {.nvlink = payload * profile.nvlink_efficiency,
          .pcie = payload,
          .network = payload * profile.network.efficiency};
}

Time Pricing::launch() const {
  return profile.launch + profile.channel_start.scaled(std::log2(call.channels));
}

Time Pricing::network_latency(const Chain& chain) const {
  const NetworkCosts& network = profile.network;
  return (simple() ? network.latency + network.flush : network.latency).scaled(chain.network_hops) +
         chain.wire;
}

Time Pricing::latency(const Chain& chain) const {
  return profile.hop[protocol].scaled(chain.hops()) + network_latency(chain);
}

Time Pricing::on_links(const PhasePattern& phase, const Efficiency& efficiency) const {
  return transfer_time(bytes(phase), phase.bottleneck(efficiency).rate);
}

Time Pricing::drift(Time links, Time chain) const {
  if (!simple()) return {};
  const Time last =
      links + Time::from_seconds(std::sqrt(profile.drift.seconds() * links.seconds()));
  return std::max(last, chain) - std::max(links, chain);
}

Time Pricing::through_proxy(double payload, double messages) const {
  return profile.network.post.scaled(messages) +
         transfer_time(payload / payload_share[protocol], profile.connection_rate);
}

Time Pricing::through_buffer(double payload, Time wire) const {
  // A slot is free again once its data have arrived and word of that has come back.
  const double fills = payload / profile.buffer[protocol].real();
  return fills > 1 ? (wire + profile.network.latency).scaled(2 * fills) : Time();
}

Time Algorithm::start(const Pricing& pricing) const {
  return pricing.launch() + (pricing.simple() ? pricing.profile.simple_setup : Time());
}

std::optional<std::string> why_not(const Algorithm& algorithm, const Team& team,
                                   Operation operation, std::optional<Protocol> protocol) {
  if (!algorithm.implements(operation)) {
    std::vector<std::string> implemented;
    for (std::size_t i = 0; i < operation_names.size(); ++i) {
      if (algorithm.implements(static_cast<Operation>(i)))
        implemented.emplace_back(operation_names.at(i));
    }
    return "it does not implement that operation, only " + join(implemented);
  }
  if (protocol && !algorithm.supports(*protocol)) {
    return "it has no " + std::string(to_string(*protocol)) + " protocol";
  }
  return algorithm.obstacle(team);
}

int search_paths(const Team& team, const Profile& profile) {
  const int most = std::max(profile.channels / 2, 16);
  const auto per_rail = static_cast<int>(std::ceil(team.rail_bandwidth() / 50_GBps));
  return std::min(team.rails() * per_rail, most);
}

int open_channels(const Team& team, const Profile& profile) {
  if (team.domain_count() == 1) return profile.channels;
  // Two channels for each path; from Hopper on, four if that makes at most 16.
  const int doubled = 2 * search_paths(team, profile);
  return doubled <= 8 && profile.generation != Generation::ampere ? 2 * doubled : doubled;
}

int channels_for(Bytes size, Bytes least, int most) {
  return static_cast<int>(std::clamp<std::int64_t>(size.count() / least.count(), 1, most));
}

}  // namespace weft::collectives
