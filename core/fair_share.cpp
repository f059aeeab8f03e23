#include "core/fair_share.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/errors.hpp"
#include "core/prefetch.hpp"

namespace weft {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Greater by more than rounding can explain.
bool exceeds(double a, double b) {
  return a > b * (1 + 1e-10);
}

template <class Items, class Key, class Projection>
void erase_unordered(Items& items, Key key, Projection projection) {
  *std::ranges::find(items, key, projection) = items.back();
  items.pop_back();
}

}  // namespace

FairShare::FairShare(std::span<const double> capacities) : links_(capacities.size()) {
  for (std::size_t i = 0; i < capacities.size(); ++i) links_[i].capacity = capacities[i];
}

FairShare::FlowId FairShare::add(std::span<const LinkUse> uses, double cap) {
  const FlowId id = flows_.acquire();
  Flow& flow = flows_[id];
  flow.alive = true;
  flow.rate = flow.previous_rate = 0;
  flow.uses = uses;
  flow.limit = cap;
  flow.bottleneck = flow.limiting_link = no_link;
  for (const LinkUse& use : uses) {
    const double alone = links_[use.link].capacity / use.weight;
    if (alone < flow.limit) {
      flow.limit = alone;
      flow.limiting_link = use.link;
    }
  }
  ensure(std::isfinite(flow.limit) && flow.limit > 0, "a flow has a finite, positive limit");

  for (const LinkUse& use : uses) {
    Link& link = links_[use.link];
    link.members.push_back({id, use.weight});
    link.demand += use.weight * flow.limit;
    if (link.contested) {
      flow.contested.push_back(use);
    } else if (link.members.size() > 1) {
      update_contested(use.link);
    }
  }
  activate(id);
  return id;
}

void FairShare::remove(FlowId id) {
  Flow& flow = flows_[id];
  for (const LinkUse& use : flow.uses) prefetch(links_[use.link]);
  for (const LinkUse& use : flow.uses) {
    Link& link = links_[use.link];
    erase_unordered(link.members, id, &Member::flow);
    link.demand = link.members.empty() ? 0 : link.demand - use.weight * flow.limit;
    if (!link.contested) continue;
    for (const Member& member : link.members) {
      if (flows_[member.flow].bottleneck == use.link) activate(member.flow);
    }
    update_contested(use.link);
  }
  flow.contested.clear();
  flow.alive = false;
  flows_.release(id);
}

LinkId FairShare::bottleneck(FlowId id) const {
  const Flow& flow = flows_[id];
  return flow.bottleneck != no_link ? flow.bottleneck : flow.limiting_link;
}

void FairShare::activate(FlowId id) {
  Flow& flow = flows_[id];
  if (flow.active) return;
  flow.active = true;
  flow.previous_rate = flow.rate;
  active_.push_back(id);
}

void FairShare::update_contested(LinkId id) {
  Link& link = links_[id];
  const bool contested = link.members.size() > 1 && exceeds(link.demand, link.capacity);
  if (contested == link.contested) return;
  link.contested = contested;
  for (const Member& member : link.members) {
    std::vector<LinkUse>& list = flows_[member.flow].contested;
    if (contested) {
      list.push_back({id, member.weight});
    } else {
      erase_unordered(list, id, &LinkUse::link);
    }
  }
}

std::span<const FairShare::FlowId> FairShare::solve() {
  std::erase_if(active_, [this](FlowId id) {
    Flow& flow = flows_[id];
    flow.active = flow.alive;
    return !flow.alive;
  });
  for (std::size_t solved = 0; solved < active_.size();) {
    solved = active_.size();
    gather_links();
    fill();
    for (const Filling& filled : filling_) activate_unsettled(filled);
    for (const Filling& filled : filling_) links_[filled.link].slot = -1;
  }

  changed_.clear();
  for (const FlowId id : active_) {
    Flow& flow = flows_[id];
    flow.active = false;
    if (flow.rate != flow.previous_rate) changed_.push_back(id);
  }
  active_.clear();
  return changed_;
}

void FairShare::gather_links() {
  filling_.clear();
  stops_.clear();
  for (const FlowId id : active_) {
    Flow& flow = flows_[id];
    flow.frozen = false;
    if (flow.contested.empty()) {
      freeze(id, flow.limit, no_link);
      continue;
    }
    stops_.push_back({flow.limit, ~id});
    for (const LinkUse& use : flow.contested) {
      Link& link = links_[use.link];
      if (link.slot >= 0) continue;
      link.slot = static_cast<int>(filling_.size());
      Filling filling{.link = use.link, .spare = link.capacity, .level = infinity};
      for (const Member& member : link.members) {
        const Flow& other = flows_[member.flow];
        if (other.active) {
          filling.weight += member.weight;
          ++filling.rising;
        } else {
          filling.spare -= member.weight * other.rate;
        }
      }
      filling_.push_back(filling);
      stops_.push_back({std::max(0.0, filling.spare / filling.weight), link.slot});
    }
  }
}

// Progressive filling: the active flows rise together, and each stops at its limit or when one of
// its links fills. A link's level only rises as others stop, so a stale entry is just put back.
void FairShare::fill() {
  const auto later = [](const Stop& a, const Stop& b) {
    return a.level != b.level ? a.level > b.level : a.subject > b.subject;
  };
  auto rising = std::ranges::count_if(stops_, [](const Stop& stop) { return stop.subject < 0; });
  std::ranges::make_heap(stops_, later);
  while (rising > 0) {
    std::ranges::pop_heap(stops_, later);
    const Stop stop = stops_.back();
    stops_.pop_back();
    if (stop.subject < 0) {
      if (flows_[~stop.subject].frozen) continue;
      freeze(~stop.subject, stop.level, no_link);
      --rising;
      continue;
    }
    Filling& filling = filling_[stop.subject];
    if (filling.rising == 0) continue;
    const double level = filling.spare / filling.weight;
    if (level > stop.level) {
      stops_.push_back({level, stop.subject});
      std::ranges::push_heap(stops_, later);
      continue;
    }
    filling.level = stop.level;
    for (const Member& member : links_[filling.link].members) {
      const Flow& flow = flows_[member.flow];
      if (!flow.active || flow.frozen) continue;
      freeze(member.flow, stop.level, filling.link);
      --rising;
    }
  }
}

void FairShare::freeze(FlowId id, double rate, LinkId bottleneck) {
  Flow& flow = flows_[id];
  flow.frozen = true;
  flow.rate = rate;
  flow.bottleneck = bottleneck;
  for (const LinkUse& use : flow.contested) {
    Filling& filling = filling_[links_[use.link].slot];
    filling.spare -= use.weight * rate;
    filling.weight -= use.weight;
    --filling.rising;
  }
}

void FairShare::activate_unsettled(const Filling& filled) {
  const Link& link = links_[filled.link];
  const bool full = !exceeds(link.capacity, link.capacity - filled.spare);
  double fastest = 0;
  for (const Member& member : link.members) fastest = std::max(fastest, flows_[member.flow].rate);
  for (const Member& member : link.members) {
    const Flow& flow = flows_[member.flow];
    const bool crowds_others = exceeds(flow.rate, filled.level);
    const bool lost_bottleneck =
        flow.bottleneck == filled.link && (!full || exceeds(fastest, flow.rate));
    if (crowds_others || lost_bottleneck) activate(member.flow);
  }
}

}  // namespace weft
