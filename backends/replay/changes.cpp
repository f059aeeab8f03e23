#include "backends/replay/changes.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "backends/networks.hpp"
#include "backends/replay/cut_off.hpp"
#include "topology/islands.hpp"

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
    : subject_(subject), network_(network), over_(std::move(over)), engine_(engine) {
  for (const Time at : times_of_change(subject.planning.planner.fabric().cluster())) {
    engine.schedule(at, *this, {});
  }
}

void FabricChanges::start(TransferId transfer, int token, const Network::Portion& portion) {
  if (transfers_.empty()) return network_.start(transfer, token, portion);
  if (transfers_[transfer].stale) plan_again(transfers_[transfer]);
  network_.start(transfers_[transfer].latest, token, portion);
}

// What ends at this very moment has got through.
void FabricChanges::on_event(Ticket /*ticket*/) {
  engine_.at_end_of_instant(*this);
}

void FabricChanges::on_end_of_instant() {
  if (over_()) return;
  const topology::Fabric& before = fabric_ ? *fabric_ : subject_.planning.planner.fabric();
  auto after = std::make_unique<topology::Fabric>(
      before.cluster(), fabric_options(subject_.planning.settings, engine_.now()));
  const std::vector<LinkCapacity> changes = differences(before.graph(), after->graph());
  if (changes.empty()) return;
  if (!fabric_) list_transfers();
  fabric_ = std::move(after);

  std::vector<bool> changed(fabric_->graph().links.size());
  for (const LinkCapacity& change : changes) changed[change.link] = true;
  for (Transfer& each : transfers_) each.stale = each.stale || crosses(each.latest, 0, changed);
  const auto unfinished =
      network_.withdraw([&](TransferId id, int phase) { return crosses(id, phase, changed); });
  network_.set_capacities(changes);
  for (const auto& [id, token, left] : unfinished) start(original(id), token, left);
}

void FabricChanges::list_transfers() {
  const Wiring& wiring = subject_.wiring;
  transfers_.resize(wiring.traffic.transfers.size());
  for (int rank = 0; rank < std::ssize(wiring.ranks); ++rank) {
    for (int site = 0; const Code::Site& each : subject_.codes[wiring.ranks[rank].program].sites) {
      const Wiring::Binding& bound = wiring.binding(rank, site++);
      if (bound.transfer < 0) continue;
      transfers_[bound.transfer] = {rank, each.op, bound.meeting, bound.transfer};
    }
  }
  for (TransferId id = 0; id < std::ssize(transfers_); ++id)
    plans_.push_back({id, &wiring.traffic, id});
}

bool FabricChanges::crosses(TransferId id, int from_phase, const std::vector<bool>& links) const {
  const Traffic& traffic = *plans_[id].traffic;
  for (const Traffic::Phase& phase : traffic.phases_of(plans_[id].in_traffic).subspan(from_phase)) {
    for (const LinkUse& use : traffic.uses_of(phase)) {
      if (links[use.link]) return true;
    }
  }
  return false;
}

/// Whether its ranks can still reach each other.
bool FabricChanges::can_run(const Transfer& transfer, const std::vector<int>& islands) const {
  const topology::GpuId own = subject_.step.gpu_of(transfer.rank);
  const auto is_reached = [&](int rank) {
    const topology::GpuId other = subject_.step.gpu_of(rank);
    return fabric_->domain_of(other) == fabric_->domain_of(own) ||
           (islands[other] == islands[own] && !fabric_->cut_off(own) && !fabric_->cut_off(other));
  };
  if (transfer.meeting < 0) return is_reached(std::get<op::Flow>(transfer.op->action).destination);
  const Wiring& wiring = subject_.wiring;
  return std::ranges::all_of(wiring.members_of(wiring.meetings[transfer.meeting]), is_reached);
}

/// Plans the rest of the job's stale transfers with it, except those that are cut off: they may
/// never be needed.
void FabricChanges::plan_again(const Transfer& needed) {
  const auto job_of = [this](const Transfer& each) { return subject_.wiring.ranks[each.rank].job; };
  const std::vector<int> islands = topology::islands_of_gpus(*fabric_);
  if (!can_run(needed, islands)) {
    refuse_cut_off_ranks(*fabric_, subject_.wiring, subject_.codes, job_of(needed));
  }
  collectives::Planner planner(*fabric_, subject_.planning.planner.settings());
  OperationPlanner operations(subject_.step, {planner, subject_.planning.settings});
  Traffic& traffic = traffics_.emplace_back();
  for (TransferId id = 0; id < std::ssize(transfers_); ++id) {
    Transfer& each = transfers_[id];
    if (!each.stale || job_of(each) != job_of(needed)) continue;
    if (&each != &needed && !can_run(each, islands)) continue;
    each.latest = static_cast<TransferId>(plans_.size());  // as the network will number it
    each.stale = false;
    plans_.push_back({id, &traffic, operations.add(each.rank, each.op->action)});
  }
  traffic = operations.finish();
  network_.add(traffic);
}

}  // namespace weft::backends
