#include "simulation/fault_trials.hpp"

#include <algorithm>
#include <iterator>

#include <fmt/core.h>

#include "topology/fault_times.hpp"

namespace weft::simulation {

using topology::Fault;

FaultTrials::FaultTrials(const topology::Cluster& cluster, Time end, bool has_packets)
    : cluster_(cluster) {
  const auto held = [end](const Fault& fault) {
    return topology::is_failure(fault) && fault.speed < 1 && fault.at < end;
  };
  std::ranges::copy_if(cluster.faults, std::back_inserter(faults_), held);
  if (has_packets) std::ranges::copy_if(cluster.losses, std::back_inserter(faults_), held);
  std::ranges::stable_sort(faults_, {}, &Fault::speed);
}

topology::Cluster FaultTrials::cluster_with(const Fault* kept) const {
  topology::Cluster cluster = cluster_;
  for (auto* list : {&cluster.faults, &cluster.losses}) {
    std::erase_if(*list, [&](const Fault& fault) {
      return topology::is_failure(fault) && (kept == nullptr || !topology::same_part(fault, *kept));
    });
  }
  return cluster;
}

Fault FaultTrials::costliest(std::vector<Fault> likely, const Run& run, Time enough) const {
  constexpr std::size_t most_parts_tried = 16;
  likely.insert(likely.end(), faults_.begin(), faults_.end());
  std::vector<Fault> parts;
  for (const Fault& fault : likely) {
    const auto is_same = [&](const Fault& known) { return topology::same_part(known, fault); };
    if (parts.size() < most_parts_tried && std::ranges::none_of(parts, is_same))
      parts.push_back(fault);
  }
  if (parts.size() == 1) return parts.front();

  std::vector<Time> times;
  for (const Fault& part : parts) {
    if (times.emplace_back(run(cluster_with(&part))) > enough) break;
  }
  return parts[std::ranges::max_element(times) - times.begin()];
}

backends::Bottleneck FaultTrials::name(const Fault& fault, workload::Part part,
                                       const topology::Fabric& fabric,
                                       const std::string& binding) const {
  backends::Bottleneck named{
      .part = part, .fault = fault, .cause = topology::describe_effect(fault)};
  const auto is_this = [&](const Fault& loss) {
    return topology::same_part(loss, fault) && loss.speed == fault.speed;
  };
  if (std::ranges::any_of(cluster_.losses, is_this))
    named.cause = fmt::format("losing {:.3g}% of its packets", 100 * (1 - fault.speed));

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

}  // namespace weft::simulation
