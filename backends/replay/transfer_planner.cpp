#include "backends/replay/transfer_planner.hpp"

namespace weft::backends {

TransferPlanner::TransferPlanner(const Step& step, const Planning& planning,
                                 std::span<const Code> codes)
    : step_(step),
      planning_(planning),
      traffic_(planning.planner.fabric(), planning.settings, planning.planner.settings().profile),
      rivals_(step, planning.planner.fabric(), codes) {}

void TransferPlanner::open(int family, const std::vector<int>& ranks) {
  const std::string& name = step_.workload.groups[family].name;
  std::vector<topology::GpuId> gpus = ranks;
  for (int& member : gpus) member = step_.gpu_of(member);
  family_ = family;
  const int rivals = rivals_.of_group(family, gpus);
  if (planning_.known == nullptr) {
    group_ = &own_group_.emplace(planning_.planner.open(name, std::move(gpus)));
    group_->team.set_rivals(rivals);
    return;
  }
  std::pair key(name, gpus);
  auto found = planning_.known->find(key);
  if (found == planning_.known->end()) {
    found = planning_.known->emplace(std::move(key), planning_.planner.open(name, gpus)).first;
  }
  group_ = &found->second;
  if (group_->team.rivals() != rivals) group_->patterns.clear();
  group_->team.set_rivals(rivals);
  // An uneven all-to-all's sizes belong to one step, so its patterns would only pile up.
  std::erase_if(group_->patterns,
                [](const auto& cached) { return cached.collective.pair_sizes != nullptr; });
}

TransferId TransferPlanner::add(const collectives::Collective& collective) {
  collectives::Team& team = group_->team;
  const int of_group = team.rivals();
  if (collective.peer >= 0)
    team.set_rivals(rivals_.of_pair(family_, team.gpu(collective.root), team.gpu(collective.peer)));
  const TransferId id = traffic_.add(planning_.planner.plan(*group_, collective), team);
  team.set_rivals(of_group);
  return id;
}

TransferId TransferPlanner::add(int rank, const workload::op::HostCopy& copy) {
  using Way = topology::Fabric::Way;
  route_.clear();
  planning_.planner.fabric().route_host(step_.gpu_of(rank),
                                        copy.to_host ? Way::from_gpu : Way::to_gpu, route_);
  return traffic_.add(route_, copy.size);
}

TransferId TransferPlanner::add(int rank, const workload::op::Flow& flow) {
  const topology::GpuId from = step_.gpu_of(rank);
  const topology::GpuId to = step_.gpu_of(flow.destination);
  route_.clear();
  route_.rivals = rivals_.of_pair(Rivals::flows, from, to);
  planning_.planner.fabric().route(from, to, flow.id, route_);
  return traffic_.add(route_, flow.size);
}

}  // namespace weft::backends
