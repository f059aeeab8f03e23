#include "collectives/plan/algorithm.hpp"

#include <algorithm>
#include <cmath>

#include "collectives/plan/over_pcie.hpp"
#include "core/divide.hpp"
#include "core/text.hpp"

namespace weft::collectives {

Efficiency Pricing::efficiency() const {
  const double payload = payload_share[protocol];
  if (call.operation() == Operation::alltoall) {  // as measured, whatever sends it
    return {payload * profile.p2p_efficiency, payload, payload * profile.network.p2p_efficiency};
  }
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

Time Pricing::posting(const PhasePattern& phase, double messages) const {
  return message().scaled(messages * std::max(1.0, phase.proxy_connections));
}

Time Pricing::to_nic(double payload) const {
  return transfer_time(payload / payload_share[protocol], profile.connection_rate);
}

Time Pricing::through_proxy(const PhasePattern& phase, double payload, double messages) const {
  return posting(phase, messages) + to_nic(payload);
}

Time Pricing::held_in_hosts(const Chain& chain, double payload) const {
  if (protocol != Protocol::ll) return {};
  // The proxy reads the flag of every line before it lets the NIC have any.
  return transfer_time(std::min(payload, slot().real()) * chain.network_hops,
                       profile.network.ll_rate);
}

Time Pricing::rendezvous(const Chain& chain, double payload) const {
  const NetworkCosts& network = profile.network;
  const bool eager = payload / payload_share[protocol] <= network.eager_limit.real();
  return eager ? Time() : network.rendezvous.scaled(chain.network_hops);
}

Time Pricing::through_buffer(double payload, Time wire) const {
  // A slot is free again once its data have arrived and word of that has come back.
  return (wire + profile.network.latency).scaled(2 * payload / profile.buffer[protocol].real());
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
  if (auto why = algorithm.obstacle(team)) return why;
  return algorithm.operation_obstacle(team, operation);
}

int search_paths(const Team& team, const Profile& profile) {
  const Team::Domain& domain = team.weakest_domain();
  const int paths = domain.paths();
  const int most = std::max(profile.channels / 2, 16);
  const Rate each = team.rail_bandwidth() * team.rails() / paths;
  if (paths <= most) {
    return paths * std::clamp(static_cast<int>(std::ceil(each / 50_GBps)), 1, most / paths);
  }
  if (domain.rings != nullptr && domain.rings->inside < Rate::unlimited()) return paths;
  // The search ends when its paths fill NVLink.
  const Rate nvlink = team.fabric().cluster().nvlink_bandwidth * profile.nvlink_efficiency;
  return paths <= most_channels / 2 && each * most < nvlink ? paths : most;
}

int inner_channels(const topology::DomainRings* rings, const Profile& profile) {
  if (rings == nullptr) return profile.channels;
  const auto count = static_cast<int>(rings->orders.size());
  const int copies = std::max(2, divide_up(profile.channels, count));
  return count * std::clamp(most_channels / count, 1, copies);
}

int open_channels(const Team& team, const Profile& profile) {
  if (opens_few_channels(team, profile)) return pcie_channels(team);
  if (team.domain_count() == 1) return inner_channels(team.domains().front().rings, profile);
  const int paths = search_paths(team, profile);
  // RCCL copies its paths until it has all the channels that it may.
  if (is_amds(profile.generation) && 2 * paths <= most_channels)
    return most_channels / (2 * paths) * 2 * paths;
  if (2 * paths > most_channels) return paths;
  // Two channels for each path. From Hopper on, four if there are at most four paths, or at most
  // seven that NCCL rates above 45 GB/s. It takes the lowest rating of any domain, and one that
  // shares its NVLink among eight paths rates them lower.
  const bool fast = team.rail_bandwidth() * team.rails() * 0.96 / paths > 45_GBps;
  const auto is_narrow = [](const Team::Domain& domain) { return domain.heads.size() < 8; };
  const bool few =
      paths <= 4 || (paths < 8 && fast && std::ranges::all_of(team.domains(), is_narrow));
  return (few && profile.generation != Generation::ampere ? 4 : 2) * paths;
}

int whole_multiple(int channels, int unit) {
  const int above = unit * divide_up(channels, unit);
  return above > std::max({most_channels, channels, unit}) ? above - unit : above;
}

int channels_for(Bytes size, Bytes least, int most) {
  return static_cast<int>(std::clamp<std::int64_t>(size.count() / least.count(), 1, most));
}

}  // namespace weft::collectives
