#include "collectives/bounds/shortfall.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include <fmt/core.h>

#include "collectives/bounds/team_graph.hpp"
#include "core/text.hpp"
#include "topology/tiers.hpp"

namespace weft::collectives {
namespace {

/// A cause is named if it makes the transfer so many times longer.
constexpr double notable = 1.25;

/// The time that the phases need of their busiest links.
struct LinkTime {
  Time nominal;
  Time with_overheads;
  /// Of the phase that needs most.
  LinkId busiest = no_link;
};

LinkTime link_time(const Load& load) {
  LinkTime total;
  Time longest;
  for (std::size_t i = 0; const LoadPhase& phase : load.phases) {
    const PhasePattern& pattern = (*load.pattern)[i++];
    const Time nominal = transfer_time(phase.bytes, pattern.bottleneck({}).rate);
    total.nominal += nominal;
    total.with_overheads += transfer_time(phase.bytes, pattern.bottleneck(phase.efficiency).rate);
    if (nominal <= longest) continue;
    longest = nominal;
    total.busiest = pattern.bottleneck({}).link;
  }
  return total;
}

/// Of the usable links that leave a part which the transfer crosses, in the tiers of the busiest
/// link and of the cut.
std::vector<std::string> describe_idle_links(const Team& team, const Load& load, const Cut& cut,
                                             LinkId busiest) {
  const topology::Fabric& fabric = team.fabric();
  std::vector<bool> used(fabric.graph().links.size());
  std::vector<bool> crossed(fabric.graph().vertices.size());
  for (const PhasePattern& phase : *load.pattern) {
    for (const LinkUse& use : std::views::join(phase.fluids)) {
      used[use.link] = true;
      crossed[fabric.link(use.link).from] = crossed[fabric.link(use.link).to] = true;
    }
  }
  struct Count {
    std::int64_t cables = 0;
    std::int64_t idle = 0;
    LinkId example = no_link;
  };
  std::map<int, Count> tiers{{topology::tier_of(fabric, busiest), {}}};
  for (const LinkId link : cut.links) tiers[topology::tier_of(fabric, link)];
  const std::set<LinkId> on_cut(cut.links.begin(), cut.links.end());
  for (const LinkId pair : TeamGraph(team).links) {
    const auto tier = tiers.find(topology::tier_of(fabric, pair));
    for (const LinkId link : {pair, topology::reverse(pair)}) {
      if (tier == tiers.end() || !(crossed[fabric.link(link).from] || on_cut.contains(link)))
        continue;
      Count& count = tier->second;
      count.cables += fabric.link(link).cables;
      if (used[link]) continue;
      count.idle += fabric.link(link).cables;
      if (count.example == no_link) count.example = link;
    }
  }
  std::vector<std::string> texts;
  for (const auto& [tier, count] : tiers) {
    if (count.idle == 0) continue;
    texts.push_back(fmt::format("{} of {} {} links stand idle, such as {}", with_commas(count.idle),
                                with_commas(count.cables), topology::tier_name(fabric, tier),
                                fabric.link_name(count.example)));
  }
  return texts;
}

std::string describe_hop(const topology::Fabric& fabric, const RemoteHop& hop) {
  const auto end = [&fabric](topology::GpuId gpu) {
    return gpu < 0 ? "the switches that reduce" : fabric.gpu_name(gpu);
  };
  return fmt::format("from {} to {}", end(hop.from), end(hop.to));
}

std::string describe_starved(const topology::Fabric& fabric, const Load& load,
                             const RemoteHop& hop) {
  const std::string_view remedy = load.choice.protocol == Protocol::simple
                                      ? "raise collectives.buffer_size"
                                      : "that protocol's is fixed, so choose simple in a rule and "
                                        "raise collectives.buffer_size";
  return fmt::format(
      "latency binds on the hop {}, whose wires take {} there and back while a connection may "
      "have only its {} buffer in flight ({})",
      describe_hop(fabric, hop), to_string(2 * hop.wire), to_string(load.buffer), remedy);
}

std::string describe_latency(const topology::Fabric& fabric, const Load& load, Time links) {
  const Time rest = load.time_alone() - links;
  Time wires;
  RemoteHop longest;
  for (const PhasePattern& phase : *load.pattern) {
    wires += phase.chain.wire;
    for (const RemoteHop& hop : phase.remote_hops) {
      if (hop.wire > longest.wire) longest = hop;
    }
  }
  if (2 * wires < rest || longest.wire == Time())
    return fmt::format("latency and the GPUs' copy rate add {}", to_string(rest));
  return fmt::format("latency adds {}, and its longest hop, {}, takes {}", to_string(rest),
                     describe_hop(fabric, longest), to_string(longest.wire));
}

}  // namespace

std::optional<Shortfall> explain_shortfall(const Team& team, const Load& load, const Cut& cut,
                                           const Taken& taken) {
  const Time bound = cut.time(load.collective.size);
  const RemoteHop* starved = load.starved();
  const LinkTime links = link_time(load);
  if (bound == Time() || links.busiest == no_link) return std::nullopt;
  if (taken.time / bound < (starved != nullptr ? 1 : far_above)) return std::nullopt;

  // The time is the bound multiplied by each of these in turn.
  const topology::Fabric& fabric = team.fabric();
  const Time alone = load.time_alone();
  std::multimap<double, std::string, std::greater<>> causes;
  if (const double factor = links.nominal / bound; factor >= notable) {
    const std::vector<std::string> idle = describe_idle_links(team, load, cut, links.busiest);
    causes.emplace(factor, fmt::format("{} such as {} need {}{}{}",
                                       load.phases.size() > 1 ? "its phases' busiest links"
                                                              : "its busiest links",
                                       fabric.link_name(links.busiest), to_string(links.nominal),
                                       idle.empty() ? "" : ", while ", join(idle, ", and ")));
  }
  if (const double factor = links.with_overheads / links.nominal; factor >= notable) {
    causes.emplace(factor,
                   fmt::format("overheads leave it {:.0f}% of the links' rate", 100 / factor));
  }
  if (const double factor = alone / links.with_overheads; starved != nullptr) {
    causes.emplace(factor, describe_starved(fabric, load, *starved));
  } else if (factor >= notable) {
    causes.emplace(factor, describe_latency(fabric, load, links.with_overheads));
  }
  if (const double factor = taken.time / alone; factor >= notable) {
    causes.emplace(factor,
                   fmt::format("{} adds {}", taken.slowed_by, to_string(taken.time - alone)));
  }
  if (causes.empty()) causes.emplace(1, "several small causes add up");

  std::vector<std::string> texts;
  for (auto& [factor, text] : causes) texts.push_back(std::move(text));
  const bool badly_suited =
      links.nominal / bound >= far_above && links.with_overheads / alone >= 0.5;
  return Shortfall{.bound = bound,
                   .text = fmt::format("takes {}, {:.1f} times the {} that its links allow: {}",
                                       to_string(taken.time), taken.time / bound, to_string(bound),
                                       join(texts, "; ")),
                   .deserves_warning = badly_suited || starved != nullptr};
}

}  // namespace weft::collectives
