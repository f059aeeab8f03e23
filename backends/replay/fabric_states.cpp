#include "backends/replay/fabric_states.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "backends/networks.hpp"
#include "backends/replay/cut_off.hpp"

namespace weft::backends {
namespace {

namespace op = workload::op;

/// Plans single operations, in any order. It is quickest if those of one group come together.
class OperationPlanner {
 public:
  OperationPlanner(const Step& step, const Planning& planning, std::span<const Code> codes)
      : workload_(step.workload), transfers_(step, planning, codes) {}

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

FabricStates::FabricStates(const Subject& subject, Network& network)
    : subject_(subject),
      network_(network),
      faults_(topology::faults_on_links(subject.planning.planner.fabric().cluster().faults)) {
  State& wired = states_[topology::at_best(faults_, Time())];
  wired.options = fabric_options(subject.planning.settings);
  wired.options.at_best = true;
}

FabricStates::State& FabricStates::find(const topology::FaultSet& set, Time time, bool best) {
  const auto [known, added] = states_.try_emplace(set);
  State& state = known->second;
  if (!added) return state;
  state.options = fabric_options(subject_.planning.settings, time);
  state.options.at_best = best;
  const topology::Fabric& wired = subject_.planning.planner.fabric();
  for (LinkId id = 0; const topology::Link& link : fabric_of(state).graph().links) {
    if (link.capacity != wired.link(id).capacity) {
      state.worse.emplace(id, link.capacity);
      if (link.kind == topology::LinkKind::pcie) state.worse_pcie.push_back(id);
    }
    ++id;
  }
  return state;
}

const topology::Fabric& FabricStates::fabric_of(const State& state) {
  if (built_ != &state) {
    fabric_.reset();
    fabric_ = std::make_unique<topology::Fabric>(subject_.planning.planner.fabric().cluster(),
                                                 state.options);
    built_ = &state;
  }
  return *fabric_;
}

Rate FabricStates::capacity(const State& state, LinkId link) const {
  const auto found = state.worse.find(link);
  return found != state.worse.end() ? found->second
                                    : subject_.planning.planner.fabric().link(link).capacity;
}

FabricStates::Plan FabricStates::plan_of(TransferId id) const {
  const Traffic& wired = subject_.wiring.traffic;
  return id < std::ssize(wired.transfers) ? Plan{id, &wired, id}
                                          : plans_[id - wired.transfers.size()];
}

bool FabricStates::crosses(TransferId id, int from_phase, const std::vector<bool>& links) const {
  const Plan plan = plan_of(id);
  for (const Traffic::Phase& phase : plan.traffic->phases_of(plan.in_traffic).subspan(from_phase)) {
    for (const LinkUse& use : plan.traffic->uses_of(phase)) {
      if (links[use.link]) return true;
    }
  }
  return false;
}

Time FabricStates::time_alone(TransferId id) const {
  const Plan plan = plan_of(id);
  return plan.traffic->transfers[plan.in_traffic].alone;
}

Network::Portion FabricStates::left_for_another_plan(const Network::Unfinished& withdrawn) const {
  const Plan plan = plan_of(withdrawn.transfer);
  const Traffic::Transfer& transfer = plan.traffic->transfers[plan.in_traffic];
  const collectives::Algorithm* algorithm = transfer.choice.algorithm;
  if (algorithm == nullptr || transfer.alone == Time() ||
      !subject_.planning.planner.chooses_by_time(algorithm)) {
    return withdrawn.left;
  }
  Time delay;
  for (const Traffic::Phase& phase : plan.traffic->phases_of(plan.in_traffic)) delay += phase.delay;
  const Network::Shares& left = withdrawn.left.of_all;
  const double share = std::lerp(left.bytes, left.delay, std::min(1.0, delay / transfer.alone));
  return {.of_all = {share, share}};
}

bool FabricStates::runs_like(TransferId running, TransferId fresh) const {
  const Plan one = plan_of(running);
  const Plan other = plan_of(fresh);
  const auto same_use = [](const LinkUse& x, const LinkUse& y) {
    return x.link == y.link && x.weight == y.weight;
  };
  const auto same_phase = [&](const Traffic::Phase& x, const Traffic::Phase& y) {
    return x.bytes == y.bytes && x.delay == y.delay && x.cap <= y.cap &&
           std::ranges::equal(one.traffic->uses_of(x), other.traffic->uses_of(y), same_use);
  };
  return running == fresh ||
         std::ranges::equal(one.traffic->phases_of(one.in_traffic),
                            other.traffic->phases_of(other.in_traffic), same_phase);
}

void FabricStates::list_origins() {
  const Wiring& wiring = subject_.wiring;
  origins_.resize(wiring.traffic.transfers.size());
  for (int rank = 0; rank < std::ssize(wiring.ranks); ++rank) {
    for (int site = 0; const Code::Site& each : subject_.codes[wiring.ranks[rank].program].sites) {
      const Wiring::Binding& bound = wiring.binding(rank, site++);
      if (bound.transfer >= 0) origins_[bound.transfer] = {rank, each.op, bound.meeting};
    }
  }
}

std::vector<int> FabricStates::ranks_of(TransferId transfer) const {
  const Origin& origin = origins_[transfer];
  if (origin.meeting < 0) return {origin.rank, std::get<op::Flow>(origin.op->action).destination};
  const auto members = subject_.wiring.members_of(subject_.wiring.meetings[origin.meeting]);
  return {members.begin(), members.end()};
}

TransferId FabricStates::plan(State& state, TransferId transfer) {
  if (state.worse.empty()) return transfer;
  if (origins_.empty()) list_origins();
  const int job = subject_.wiring.ranks[origins_[transfer].rank].job;
  const auto [replaced, added] = state.replaced.try_emplace(job);
  if (added) replaced->second = plan_job(state, job);
  const auto found = replaced->second.find(transfer);
  return found != replaced->second.end() ? found->second : transfer;
}

/// All of a job's at once, since each Traffic costs as much as the fabric has links.
std::map<TransferId, TransferId> FabricStates::plan_job(const State& state, int job) {
  const Wiring& wiring = subject_.wiring;
  std::vector<bool> worse(links());
  for (const auto& [link, capacity] : state.worse) worse[link] = true;
  std::map<TransferId, TransferId> replaced;
  for (TransferId id = 0; id < std::ssize(origins_); ++id) {
    if (wiring.ranks[origins_[id].rank].job == job && crosses(id, 0, worse))
      replaced[id] = no_route;
  }
  if (replaced.empty()) return replaced;

  const topology::Fabric& fabric = fabric_of(state);
  const topology::Reachability reach(fabric);
  const collectives::CollectiveSettings& library = subject_.planning.planner.settings();
  collectives::Planner planner(fabric, library);
  OperationPlanner operations(subject_.step, {planner, subject_.planning.settings}, subject_.codes);
  Traffic& traffic = traffics_.emplace_back();
  for (auto& [id, replacement] : replaced) {
    const Origin& origin = origins_[id];
    const auto is_joined = [&](int rank) {
      return reach.joins(wiring.ranks[origin.rank].gpu, wiring.ranks[rank].gpu);
    };
    if (!reach.whole() && !std::ranges::all_of(ranks_of(id), is_joined)) continue;
    try {
      plans_.push_back({id, &traffic, operations.add(origin.rank, origin.op->action)});
      // As the network will number it.
      replacement = static_cast<TransferId>(origins_.size() + plans_.size() - 1);
    } catch (const RunError&) {  // routing has found no way
      continue;
    }
  }
  traffic = operations.finish();
  network_.add(traffic);
  return replaced;
}

void FabricStates::refuse(const State& state, TransferId transfer) {
  refuse_stuck_ranks(topology::Reachability(fabric_of(state)), subject_.wiring, subject_.codes,
                     ranks_of(transfer));
}

}  // namespace weft::backends
