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

/// Idle links are counted if the busiest need so many times the bound.
constexpr double notable = 1.25;
/// A smaller share of the time would be lost in the rounding of the rest.
constexpr double least_shown = 0.0005;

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
    texts.push_back(fmt::format("{} of {} nearby {} links stand idle, such as {}",
                                with_commas(count.idle), with_commas(count.cables),
                                topology::tier_name(fabric, tier),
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
      "because latency binds on the hop {}, whose wires take {} there and back while a connection "
      "may "
      "have only its {} buffer in flight ({})",
      describe_hop(fabric, hop), to_string(2 * hop.wire), to_string(load.buffer), remedy);
}

/// The hop that keeps its buffer longest.
RemoteHop most_in_flight(const Load& load) {
  RemoteHop most;
  for (const PhasePattern& phase : *load.pattern) {
    for (const RemoteHop& hop : phase.remote_hops) {
      if (hop.wire.scaled(hop.share) >= most.wire.scaled(most.share)) most = hop;
    }
  }
  return most;
}

/// The longest hop, if wires make up most of the `latency`.
std::optional<RemoteHop> find_long_hop(const Load& load, Time latency) {
  Time wires;
  RemoteHop longest;
  for (const PhasePattern& phase : *load.pattern) {
    wires += phase.chain.wire;
    for (const RemoteHop& hop : phase.remote_hops) {
      if (hop.wire > longest.wire) longest = hop;
    }
  }
  if (2 * wires < latency || longest.wire == Time()) return std::nullopt;
  return longest;
}

std::string describe_latency(const topology::Fabric& fabric, const Load& load, Time latency) {
  if (const RemoteHop* starved = load.starved()) return describe_starved(fabric, load, *starved);
  const std::optional<RemoteHop> hop = find_long_hop(load, latency);
  if (!hop) return "for latency and the GPUs' copy rate";
  return fmt::format("for latency, as its longest hop, {}, takes {}", describe_hop(fabric, *hop),
                     to_string(hop->wire));
}

std::string describe_busiest(const Team& team, const Load& load, const Cut& cut,
                             const LinkTime& links) {
  std::string text =
      fmt::format("on {} busiest links, such as {}", load.phases.size() > 1 ? "its phases'" : "its",
                  team.fabric().link_name(links.busiest));
  if (links.nominal / cut.time(load.collective.size) < notable) return text;
  const std::vector<std::string> idle = describe_idle_links(team, load, cut, links.busiest);
  return idle.empty() ? text : text + ", while " + join(idle, ", and ");
}

}  // namespace

std::optional<Shortfall> explain_shortfall(const Team& team, const Load& load, const Cut& cut,
                                           const Taken& taken) {
  const Time bound = cut.time(load.collective.size);
  const bool starved = load.starved() != nullptr;
  const LinkTime links = link_time(load);
  if (bound == Time() || links.busiest == no_link) return std::nullopt;
  if (taken.time / bound < (starved ? 1 : far_above)) return std::nullopt;

  // Each cause takes the time on from where the last left it, so that they add up.
  std::multimap<Time, std::string, std::greater<>> causes;
  Time reached = bound;
  const auto add_cause = [&](Time to, const std::string& what, bool always = false) {
    const Time more = std::clamp(to, reached, taken.time) - reached;
    reached += more;
    if (always || more / taken.time >= least_shown)
      causes.emplace(more, to_string(more) + " " + what);
  };
  const Time alone = load.time_alone();
  const Time latency = alone - links.with_overheads;
  add_cause(links.nominal, describe_busiest(team, load, cut, links));
  add_cause(links.with_overheads,
            fmt::format("for overheads, which leave it {:.0f}% of the links' rate",
                        100 * (links.nominal / links.with_overheads)));
  add_cause(alone, describe_latency(team.fabric(), load, latency), starved);
  const Time moving = taken.time - taken.queued;
  add_cause(moving, fmt::format("for {}", taken.slowed_by));
  std::string waits = "behind earlier transfers on its connections";
  if (!starved && taken.queued > Time())
    waits += ", as " + describe_starved(team.fabric(), load, most_in_flight(load));
  add_cause(taken.time, waits);

  std::vector<std::string> texts;
  for (auto& [more, text] : causes) texts.push_back(std::move(text));
  const bool badly_suited = links.nominal / bound >= far_above && 2 * latency <= alone;
  const bool far_apart = 2 * latency > taken.time && find_long_hop(load, latency);
  const Concern otherwise = far_apart ? Concern::remark : Concern::everyday;
  return Shortfall{
      .bound = bound,
      .text = fmt::format("takes {}, {:.1f} times the {} that its links allow. The rest is {}",
                          to_string(taken.time), taken.time / bound, to_string(bound),
                          join(texts, "; ")),
      .concern = badly_suited || starved || taken.queued > moving ? Concern::warning : otherwise};
}

}  // namespace weft::collectives
