#include "simulation/fault_trials.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "topology/fault_times.hpp"

namespace weft::simulation {

using topology::Fault;

FaultTrials::FaultTrials(const topology::Cluster& cluster, Time end, Follows follows)
    : cluster_(cluster), end_(end) {
  for (const bool is_loss : {false, true}) {
    for (const Fault& fault : is_loss ? cluster.losses : cluster.faults) {
      if (topology::is_failure(fault) && fault.speed < 1 && fault.at < end &&
          (follows.losses || !is_loss))
        effects_.push_back({&fault, is_loss});
    }
  }
  std::ranges::stable_sort(effects_, {}, [](const Effect& effect) { return effect.fault->speed; });
  if (follows.jitter && cluster.jitter > 0) effects_.emplace_back();
}

topology::Cluster FaultTrials::cluster_with(std::span<const Effect> kept) const {
  const auto is_kept = [kept](const Fault* fault) {
    return std::ranges::count(kept, fault, &Effect::fault) > 0;
  };
  const auto only_kept = [&](const std::vector<Fault>& all) {
    std::vector<Fault> some;
    for (const Fault& fault : all) {
      const auto is_beside = [&](const Effect& effect) {
        return effect.fault != nullptr && topology::same_part(*effect.fault, fault);
      };
      if (!topology::is_failure(fault) || is_kept(&fault)) {
        some.push_back(fault);
      } else if (std::ranges::any_of(kept, is_beside)) {
        // It still ends an earlier fault on its part.
        some.emplace_back(fault).speed = 1;
        some.back().notice = Time();
      }
    }
    return some;
  };
  topology::Cluster cluster = cluster_;
  cluster.faults = only_kept(cluster_.faults);
  cluster.losses = only_kept(cluster_.losses);
  if (!is_kept(nullptr)) cluster.jitter = 0;
  return cluster;
}

FaultTrials::Effect FaultTrials::costliest(const Run& run, Time healthy, Time with_all) const {
  std::span<const Effect> left = effects_;
  std::vector<Effect> in_force;
  Time without = healthy;  // with those in force, and without or with those left
  Time with = with_all;
  const auto time_with = [&](std::span<const Effect> half) {
    std::vector<Effect> kept = in_force;
    kept.insert(kept.end(), half.begin(), half.end());
    return run(cluster_with(kept));
  };
  while (left.size() > 1) {
    auto worse = left.first(left.size() / 2);
    auto better = left.subspan(worse.size());
    Time longer = time_with(worse);
    // If the first half accounts for nearly all, the second need not be run.
    Time shorter = longer - without >= (with - without).scaled(0.95) ? without : time_with(better);
    if (shorter > longer) {
      std::swap(worse, better);
      std::swap(longer, shorter);
    }
    if (4 * (longer - without) >= with - without) {
      with = longer;
    } else {
      in_force.insert(in_force.end(), better.begin(), better.end());
      without = shorter;
    }
    left = worse;
  }
  return left.front();
}

backends::Bottleneck FaultTrials::locate(Effect effect, workload::Part part,
                                         const topology::Fabric& fabric,
                                         const std::string& binding) const {
  backends::Bottleneck named{.part = part};
  describe(effect, named);
  if (effect.fault == nullptr) return named;
  const Fault& fault = *effect.fault;
  const bool is_node = fault.target == Fault::Target::node;
  if (fault.target == Fault::Target::gpu || (is_node && part == workload::Part::compute)) {
    named.gpu = is_node ? fabric.first_gpu_of(fault.index) : fault.index;
    named.gpu_name = fabric.gpu_name(*named.gpu);
    return named;
  }
  for (const LinkId link : fabric.links_of(fault)) {
    named.link = fabric.link_name(link);
    if (fabric.link_name(topology::reverse(link)) == binding) named.link = binding;
    if (named.link == binding) break;
  }
  return named;
}

void FaultTrials::describe(Effect effect, backends::Bottleneck& culprit) const {
  culprit.faults = static_cast<int>(effects_.size());
  if (effect.fault == nullptr) {
    culprit.faulty_part = "jitter";
    culprit.cause = fmt::format("at {:.3g}% of each kernel's time", 100 * cluster_.jitter);
    return;
  }
  Fault fault = *effect.fault;
  for (const Fault& later : cluster_.faults) {
    if (topology::same_part(later, fault) && later.at > fault.at && later.at < end_ &&
        !topology::ends(later) && fault.every == Time())
      fault.until = std::min(fault.until, later.at);
  }
  culprit.faulty_part = topology::part_name(fault);
  culprit.cause = effect.is_loss
                      ? fmt::format("losing {:.3g}% of its packets", 100 * (1 - fault.speed))
                      : topology::describe_effect(fault);
}

}  // namespace weft::simulation
