#include "backends/replay/transfer_planner.hpp"

#include "core/errors.hpp"

namespace weft::backends {

TransferPlanner::TransferPlanner(const Step& step, const Planning& planning)
    : step_(step),
      planning_(planning),
      traffic_(planning.planner.fabric(), planning.settings, planning.planner.settings().profile) {}

void TransferPlanner::open(int family, const std::vector<int>& ranks) {
  const std::string& name = step_.workload.groups[family].name;
  std::vector<topology::GpuId> gpus = ranks;
  for (int& member : gpus) member = step_.gpu_of(member);
  if (planning_.known == nullptr) {
    group_ = &own_group_.emplace(planning_.planner.open(name, std::move(gpus)));
    return;
  }
  std::pair key(name, gpus);
  auto found = planning_.known->find(key);
  if (found == planning_.known->end()) {
    found = planning_.known->emplace(std::move(key), planning_.planner.open(name, gpus)).first;
  }
  group_ = &found->second;
  // An uneven all-to-all's sizes belong to one step, so its patterns would only pile up.
  std::erase_if(group_->patterns,
                [](const auto& cached) { return cached.collective.pair_sizes != nullptr; });
}

TransferId TransferPlanner::add(const collectives::Collective& collective) {
  return traffic_.add(planning_.planner.plan(*group_, collective), group_->team);
}

TransferId TransferPlanner::add(int rank, const workload::op::HostCopy& copy) {
  using Way = topology::Fabric::Way;
  route_.clear();
  planning_.planner.fabric().route_host(step_.gpu_of(rank),
                                        copy.to_host ? Way::from_gpu : Way::to_gpu, route_);
  return traffic_.add(route_, copy.size);
}

TransferId TransferPlanner::add(int rank, const workload::op::Flow& flow) {
  route_.clear();
  planning_.planner.fabric().route(step_.gpu_of(rank), step_.gpu_of(flow.destination), flow.id,
                                   route_);
  return traffic_.add(route_, flow.size);
}

int peer_of(const workload::op::Message& message, int self, int size) {
  const int position = message.peer.position;
  const int peer = message.peer.relative ? (self + position % size + size) % size : position;
  ensure(peer >= 0 && peer < size && peer != self, "a message's peer is another member");
  return peer;
}

}  // namespace weft::backends
