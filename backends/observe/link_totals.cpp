#include "backends/observe/link_totals.hpp"

#include <algorithm>
#include <map>

#include "topology/tiers.hpp"
#include "topology/unreached.hpp"

namespace weft::backends {
namespace {

constexpr std::size_t hottest_per_tier = 3;

}  // namespace

template <class Visit>
void LinkTotals::for_each_use(Visit visit) const {
  const Wiring& wiring = subject_.folding.replayed();
  constexpr int raw_flow = -2;
  std::vector<int> family(wiring.traffic.transfers.size(), raw_flow);
  for (const Wiring::Meeting& meeting : wiring.meetings) {
    std::fill_n(family.begin() + meeting.transfers.first, meeting.transfers.count, meeting.family);
  }
  subject_.replay.for_each_carried([&](const Network::Carried& carried) {
    const Traffic& traffic = carried.traffic;
    const Traffic::Phase& phase = traffic.phases[carried.phase];
    for (const LinkUse& use : traffic.uses_of(phase)) {
      const double taken = use.weight * phase.bytes * carried.times;
      visit(family[carried.transfer], use.link, taken * phase.efficiency[traffic.kinds[use.link]],
            taken / wiring.traffic.capacities[use.link]);
    }
  });
}

LinkTotals::LinkTotals(const Subject& subject)
    : subject_(subject),
      bytes_(subject.folding.replayed().traffic.capacities.size()),
      busy_(bytes_.size()),
      crossed_(bytes_.size()) {
  for_each_use([this](int /*family*/, LinkId link, double bytes, double seconds) {
    bytes_[link] += bytes;
    busy_[link] += seconds;
    crossed_[link] = true;
  });
  if (subject.sent) follow_packets();
}

/// Shares each tier's payload among its links as the packets did. Such a run is never folded.
void LinkTotals::follow_packets() {
  struct Sum {
    double payload = 0;
    double on_wire = 0;
    double sent = 0;
  };
  const std::vector<double>& capacities = subject_.folding.replayed().traffic.capacities;
  std::map<int, Sum> tiers;
  std::vector<std::pair<LinkId, const Sum*>> links;
  for (LinkId link = 0; link < std::ssize(capacities); ++link) {
    const int tier = topology::tier_of(subject_.fabric, link);
    if (tier < topology::first_switch_tier) continue;
    Sum& sum = tiers[tier];
    sum.payload += bytes_[link];
    sum.on_wire += busy_[link] * capacities[link];
    sum.sent += subject_.sent(link).real();
    links.emplace_back(link, &sum);
  }
  for (const auto& [link, sum] : links) {
    if (sum->sent == 0 || capacities[link] == 0) continue;
    const double share = subject_.sent(link).real() / sum->sent;
    bytes_[link] = share * sum->payload;
    busy_[link] = share * sum->on_wire / capacities[link];
    crossed_[link] = crossed_[link] || share > 0;
  }
}

double LinkTotals::mean_utilisation(LinkId link) const {
  const double busy = busy_[subject_.folding.replayed_link(link)];
  return busy > 0 ? busy / subject_.step_time.seconds() : 0;
}

LinkResult LinkTotals::describe(LinkId link) const {
  const LinkId replayed = subject_.folding.replayed_link(link);
  const topology::Link& physical = subject_.fabric.link(link);
  LinkResult result;
  result.from = subject_.fabric.vertex_name(physical.from);
  result.to = subject_.fabric.vertex_name(physical.to);
  result.tier = topology::tier_name(subject_.fabric, topology::tier_of(subject_.fabric, link));
  result.cables = physical.cables;
  result.capacity = physical.capacity;
  result.bytes = bytes_[replayed];
  result.mean_utilisation = mean_utilisation(link);
  if (subject_.peaks != nullptr) {
    // The packet backend does not follow a PCIe link that keeps up with its NIC.
    result.peak_utilisation = std::max(subject_.peaks->peak(replayed), result.mean_utilisation);
  }
  return result;
}

std::vector<TierResult> LinkTotals::tiers() const {
  struct Sum {
    TierResult tier;
    double capacity = 0;
    double used = 0;
    std::vector<std::pair<float, LinkId>> hottest;  // rounded, so that equals keep their order
  };
  const topology::Fabric& fabric = subject_.fabric;
  std::vector<Sum> sums;
  for (LinkId link = 0; link < std::ssize(fabric.graph().links); ++link) {
    const std::size_t index = topology::tier_of(fabric, link);
    if (index >= sums.size()) sums.resize(index + 1);
    Sum& sum = sums[index];
    const LinkId replayed = subject_.folding.replayed_link(link);
    const double capacity = fabric.link(link).capacity.bytes_per_second();
    sum.capacity += capacity;
    sum.used += busy_[replayed] * capacity;
    sum.tier.bytes += bytes_[replayed];
    if (subject_.peaks != nullptr) {
      sum.tier.peak_utilisation =
          std::max(sum.tier.peak_utilisation.value_or(0), subject_.peaks->peak(replayed));
    }
    const std::pair entry(-static_cast<float>(busy_[replayed]), link);
    if (entry.first < 0 && (sum.hottest.size() < hottest_per_tier || entry < sum.hottest.back())) {
      sum.hottest.insert(std::ranges::upper_bound(sum.hottest, entry), entry);
      sum.hottest.resize(std::min(sum.hottest.size(), hottest_per_tier));
    }
  }

  std::vector<TierResult> tiers;
  std::vector<LinkId> hottest;
  for (int index = 0; index < std::ssize(sums); ++index) {
    Sum& sum = sums[index];
    if (sum.capacity == 0) continue;
    sum.tier.name = topology::tier_name(fabric, index);
    sum.tier.between_switches = index >= topology::first_switch_tier;
    if (sum.used > 0)
      sum.tier.mean_utilisation = sum.used / sum.capacity / subject_.step_time.seconds();
    for (const auto& [heat, link] : sum.hottest) {
      const LinkResult& described = sum.tier.hottest.emplace_back(describe(link));
      sum.tier.peak_utilisation = std::max(sum.tier.peak_utilisation, described.peak_utilisation);
      hottest.push_back(subject_.folding.replayed_link(link));
    }
    tiers.push_back(std::move(sum.tier));
  }
  name_senders(tiers, hottest);
  return tiers;
}

/// `hottest` lists the replayed links of all the tiers' hottest, in order.
void LinkTotals::name_senders(std::vector<TierResult>& tiers,
                              const std::vector<LinkId>& hottest) const {
  std::vector<bool> wanted(bytes_.size());
  for (const LinkId link : hottest) wanted[link] = true;
  std::map<LinkId, std::map<int, double>> by_family;
  for_each_use([&](int family, LinkId link, double bytes, double /*seconds*/) {
    if (wanted[link] && bytes > 0) by_family[link][family] += bytes;
  });
  auto replayed = hottest.begin();
  for (TierResult& tier : tiers) {
    for (LinkResult& link : tier.hottest) {
      const std::map<int, double>& planned = by_family[*replayed++];
      double all = 0;
      for (const auto& [family, bytes] : planned) all += bytes;
      const double as_sent = subject_.sent ? link.bytes / all : 1;
      for (const auto& [family, bytes] : planned) {
        const std::string other = family == -1 ? "host" : "flows";
        link.traffic.push_back(
            {family < 0 ? other : subject_.workload.groups[family].title(), bytes * as_sent});
      }
      std::ranges::stable_sort(link.traffic, std::greater(), &Share<double>::amount);
    }
  }
}

void warn_of_unreached(const topology::Fabric& fabric, const Wiring& wiring,
                       const LinkTotals& totals, bool by_time, Measures& result) {
  topology::Reach reach{.carried = [&totals](LinkId link) { return totals.carried_traffic(link); },
                        .end = result.step_time,
                        .packets = static_cast<bool>(wiring.traffic.packets),
                        .by_time = by_time};
  for (LinkId link = 0; link < std::ssize(fabric.graph().links); ++link) {
    if (totals.carried_traffic(link))
      reach.tier = std::max(reach.tier, topology::tier_of(fabric, link));
  }
  for (const Wiring::Rank& rank : wiring.ranks) {
    if (result.stages[rank.program].compute > Time()) reach.computing.push_back(rank.gpu);
  }
  std::ranges::move(warn_of_unreached(fabric, reach), std::back_inserter(result.warnings));
}

}  // namespace weft::backends
