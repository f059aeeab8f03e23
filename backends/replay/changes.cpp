#include "backends/replay/changes.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "backends/networks.hpp"
#include "backends/replay/cut_off.hpp"

namespace weft::backends {
namespace {

namespace op = workload::op;

std::vector<LinkCapacity> differences(const topology::Graph& before, const topology::Graph& after) {
  std::vector<LinkCapacity> changes;
  for (LinkId link = 0; link < std::ssize(after.links); ++link) {
    const Rate capacity = after.links[link].capacity;
    if (capacity != before.links[link].capacity) changes.push_back({link, capacity});
  }
  return changes;
}

/// Plans single operations, in any order. It is quickest if those of one group come together.
class OperationPlanner {
 public:
  OperationPlanner(const Step& step, const Planning& planning)
      : workload_(step.workload), transfers_(step, planning) {}

  TransferId add(int rank, const workload::Op::Action& action) {
    if (const auto* copy = std::get_if<op::HostCopy>(&action)) return transfers_.add(rank, *copy);
    if (const auto* flow = std::get_if<op::Flow>(&action)) return transfers_.add(rank, *flow);
    if (const auto* call = std::get_if<op::Communicate>(&action)) {
      open(call->group, rank);
      return transfers_.add(call->collective);
    }
    const auto& message = std::get<op::Message>(action);
    const int self = open(message.group, rank);
    const int peer = peer_of(message, self, static_cast<int>(open_->size()));
    return transfers_.add({collectives::Operation::sendrecv, message.size, self, peer});
  }

  Traffic finish() { return transfers_.finish(); }

 private:
  struct Seat {
    const std::vector<int>* group = nullptr;
    int position = 0;
  };

  /// Returns the rank's position in its group.
  int open(int family, int rank) {
    std::vector<Seat>& seats = seats_[family];
    if (seats.empty()) {
      seats.resize(workload_.ranks());
      for (const std::vector<int>& group : workload_.groups[family].members) {
        for (int position = 0; const int member : group) seats[member] = {&group, position++};
      }
    }
    if (std::exchange(open_, seats[rank].group) != seats[rank].group) {
      transfers_.keep_apart();
      transfers_.open(family, *open_);
    }
    return seats[rank].position;
  }

  const workload::Workload& workload_;
  TransferPlanner transfers_;
  std::map<int, std::vector<Seat>> seats_;  // by family, then rank
  const std::vector<int>* open_ = nullptr;
};

}  // namespace

std::vector<Time> times_of_change(const topology::Cluster& cluster) {
  std::set<Time> times;
  for (const topology::Fault& fault : cluster.faults) {
    if (fault.at > Time() && fault.target != topology::Fault::Target::gpu) times.insert(fault.at);
  }
  return {times.begin(), times.end()};
}

FabricChanges::FabricChanges(const Subject& subject, Engine& engine, Network& network,
                             std::function<bool()> over)
    : subject_(subject),
      network_(network),
      over_(std::move(over)),
      times_(times_of_change(subject.planning.planner.fabric().cluster())),
      originals_(subject.wiring.traffic.transfers.size()) {
  std::iota(originals_.begin(), originals_.end(), 0);
  for (int index = 0; index < std::ssize(times_); ++index) {
    engine.schedule(times_[index], *this, {.subject = index});
  }
}

void FabricChanges::start(TransferId transfer, int token, const Network::Portion& portion) {
  if (plans_.empty()) return network_.start(transfer, token, portion);
  const Plan& plan = plans_[transfer];
  if (plan.stale) plan_again(subject_.wiring.ranks[plan.rank].job);
  network_.start(plan.in_network, token, portion);
}

void FabricChanges::on_event(Ticket ticket) {
  if (over_()) return;
  if (plans_.empty()) list_plans();
  const topology::Fabric& before = fabric_ ? *fabric_ : subject_.planning.planner.fabric();
  auto after = std::make_unique<topology::Fabric>(
      before.cluster(), fabric_options(subject_.planning.settings, times_[ticket.subject]));
  const std::vector<LinkCapacity> changes = differences(before.graph(), after->graph());
  if (changes.empty()) return;
  fabric_ = std::move(after);

  mark_stale(changes);
  const auto unfinished =
      network_.withdraw([this](TransferId id) { return plans_[original(id)].stale; });
  network_.set_capacities(changes);
  for (const auto& [id, token, left] : unfinished) start(original(id), token, left);
}

void FabricChanges::list_plans() {
  const Wiring& wiring = subject_.wiring;
  plans_.resize(wiring.traffic.transfers.size());
  for (int rank = 0; rank < std::ssize(wiring.ranks); ++rank) {
    for (int site = 0; const Code::Site& each : subject_.codes[wiring.ranks[rank].program].sites) {
      const TransferId id = wiring.binding(rank, site++).transfer;
      if (id >= 0) plans_[id] = {rank, each.op, &wiring.traffic, id, id};
    }
  }
}

void FabricChanges::mark_stale(std::span<const LinkCapacity> changes) {
  std::vector<bool> changed(subject_.wiring.traffic.capacities.size());
  for (const LinkCapacity& change : changes) changed[change.link] = true;
  const auto is_changed = [&changed](const LinkUse& use) -> bool { return changed[use.link]; };
  for (Plan& plan : plans_) {
    for (const Traffic::Phase& phase : plan.traffic->phases_of(plan.in_traffic)) {
      plan.stale = plan.stale || std::ranges::any_of(plan.traffic->uses_of(phase), is_changed);
    }
  }
}

/// A job at a time, since one that has ended may well be cut off.
void FabricChanges::plan_again(int job) {
  refuse_cut_off_ranks(*fabric_, subject_.wiring, subject_.codes, job);
  collectives::Planner planner(*fabric_, subject_.planning.planner.settings());
  OperationPlanner operations(subject_.step, {planner, subject_.planning.settings});
  const std::size_t first = originals_.size();
  for (TransferId id = 0; id < std::ssize(plans_); ++id) {
    Plan& plan = plans_[id];
    if (!plan.stale || subject_.wiring.ranks[plan.rank].job != job) continue;
    plan.in_traffic = operations.add(plan.rank, plan.op->action);
    originals_.push_back(id);
  }
  const Traffic& traffic = traffics_.emplace_back(operations.finish());
  const TransferId offset = network_.add(traffic);
  for (const TransferId id : std::span(originals_).subspan(first)) {
    Plan& plan = plans_[id];
    plan.traffic = &traffic;
    plan.in_network = offset + plan.in_traffic;
    plan.stale = false;
  }
}

}  // namespace weft::backends
