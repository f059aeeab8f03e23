#include "backends/observe/tracer.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "backends/observe/slices.hpp"
#include "backends/replay/transfer_text.hpp"
#include "collectives/plan/algorithm.hpp"
#include "core/errors.hpp"
#include "core/hash.hpp"
#include "topology/fault_times.hpp"

namespace weft::backends {
namespace {

constexpr std::size_t most_by_default = 64;

bool is_receive(const Party& party) {
  return transfer_kind(*party.instruction->op) == "receive";
}

}  // namespace

std::vector<int> default_trace_ranks(const Wiring& wiring, const topology::Fabric& fabric) {
  std::set<topology::NicId> slow_nics;
  for (const topology::Fault& fault : fabric.cluster().faults) {
    if (fault.target == topology::Fault::Target::nic) slow_nics.insert(fault.index);
  }
  const auto faulted = [&](topology::GpuId gpu) {
    const auto slow = [&slow_nics](topology::NicId nic) { return slow_nics.contains(nic); };
    return fabric.borrows_nics(gpu) ||
           (!slow_nics.empty() && std::ranges::any_of(fabric.nics_of(gpu), slow));
  };
  std::vector<int> ranks;
  std::set<int> programs;
  std::size_t faulted_ranks = 0;
  for (const Wiring::Rank& rank : wiring.ranks) {
    const bool first = programs.size() < most_by_default && programs.insert(rank.program).second;
    if (first || ((rank.faults >= 0 || faulted(rank.gpu)) && ++faulted_ranks <= most_by_default))
      ranks.push_back(rank.original);
  }
  return ranks;
}

Tracer::Tracer(const Subject& subject, Timeline& timeline, LinkMeter& meter,
               std::span<const int> ranks)
    : subject_(subject),
      is_shown_(subject.workload.ranks()),
      stands_for_(subject.state.ranks.size()) {
  for (const int rank : ranks) show(rank, timeline, meter);
}

void Tracer::show(int rank, Timeline& timeline, LinkMeter& meter) {
  const workload::Workload& workload = subject_.workload;
  const topology::Fabric& fabric = subject_.fabric;
  const topology::GpuId gpu = subject_.folding.whole().ranks[rank].gpu;
  std::string title = fmt::format("rank {} on {}", rank, fabric.gpu_name(gpu));
  if (workload.coordinates) title += fmt::format(" ({})", workload.coordinates(rank));
  for (const topology::Fault& fault : subject_.folding.whole().faults_of(rank))
    title += " " + topology::describe_effect(fault);

  const workload::Program& program = workload.programs[workload.program_of_rank[rank]];
  Shown& shown = shown_.emplace_back(Shown{rank, RankTracks(timeline, rank, title, program)});
  is_shown_[rank] = true;
  stands_for_[subject_.folding.replayed_rank(rank)].push_back(&shown);

  const auto watch = [&](LinkId out, const std::string& name) {
    for (const auto& [link, way] :
         {std::pair(out, " out (%)"), std::pair(topology::reverse(out), " in (%)")}) {
      meter.trace(subject_.folding.replayed_link(link),
                  timeline.add_counter(shown.tracks.process(), name + way));
    }
  };
  topology::Route nvlink;
  fabric.route_nvswitch(gpu, topology::Fabric::Way::from_gpu, nvlink);
  if (!nvlink.uses.empty()) watch(nvlink.uses.front().link, "NVLink");
  if (!fabric.cut_off(gpu)) watch(fabric.uplink(fabric.nics_of(gpu).front()), "NIC");
}

std::int64_t Tracer::slices() const {
  std::int64_t total = 0;
  for (const Shown& shown : shown_) total += shown.tracks.slices();
  return total;
}

ReplayObserver::Interest Tracer::interest() const {
  Interest interest{.transfers = true};
  for (const Shown& shown : shown_)
    interest.ranks.push_back(subject_.folding.replayed_rank(shown.rank));
  return interest;
}

std::span<Tracer::Shown* const> Tracer::shown_for(StreamId stream) const {
  return stands_for_[subject_.state.streams[stream].rank];
}

void Tracer::on_pass_begun(StreamId stream, const workload::Op& repeat, Time now) {
  if (shown_for(stream).empty()) return;
  const RankState& rank = subject_.state.rank_of(stream);
  const workload::Program& program = *rank.code->program;
  Passes& passes = passes_[stream];
  std::string name = program.names[repeat.name];
  if (const int index = std::get<workload::op::Repeat>(repeat.action).counter; index >= 0) {
    const workload::PassCounter& counter = program.counters[index];
    passes.begun.resize(program.counters.size());
    const std::int64_t pass = passes.begun[index]++;
    const std::int64_t value =
        counter.first + counter.step * (counter.period > 0 ? pass % counter.period : pass);
    passes.open.push_back({counter.name, value});
    name += fmt::format(" {}", value);
  }
  if (stream != rank.main_stream || repeat.name == 0) return;
  const Slice slice{.name = name, .category = "pass", .args = passes.open};
  for (Shown* shown : shown_for(stream)) shown->tracks.begin(0, 0, now, slice);
}

void Tracer::on_pass_ended(StreamId stream, const workload::Op& repeat, Time now) {
  if (shown_for(stream).empty()) return;
  if (std::get<workload::op::Repeat>(repeat.action).counter >= 0) passes_[stream].open.pop_back();
  if (stream != subject_.state.rank_of(stream).main_stream || repeat.name == 0) return;
  for (Shown* shown : shown_for(stream)) shown->tracks.end(0, 0, now);
}

void Tracer::on_work_done(StreamId stream, Time now) {
  if (shown_for(stream).empty()) return;
  const StreamState& at = subject_.state.streams[stream];
  const Code& code = *subject_.state.rank_of(stream).code;
  for_each_merged(code, *at.current, at.began, now,
                  [&](const workload::Op& op, Time from, Time to) {
                    if (const auto* allocation = std::get_if<workload::op::Allocate>(&op.action)) {
                      for (Shown* shown : shown_for(stream))
                        shown->tracks.allocate(from, allocation->size);
                      return;
                    }
                    Slice slice = slice_for(*code.program, op);
                    slice.args = passes_[stream].open;
                    for (Shown* shown : shown_for(stream))
                      shown->tracks.add(op.stream, 0, from, to, slice);
                  });
}

void Tracer::on_late_receive(const Party& party, int rendezvous) {
  for (Shown* shown : shown_for(party.stream)) {
    write_transfer(*shown, party, subject_.state.rendezvous[rendezvous], party.arrived);
  }
}

void Tracer::on_transfer_delivered(int rendezvous, Time now) {
  const ReplayState& state = subject_.state;
  for (const bool receivers : {false, true}) {  // an arrow's tail is written before its head
    state.for_each_party(rendezvous, [&](const Party& party) {
      for (Shown* shown : shown_for(party.stream)) {
        if (is_receive(party) == receivers)
          write_transfer(*shown, party, state.rendezvous[rendezvous], now);
      }
    });
  }
}

void Tracer::write_transfer(Shown& shown, const Party& party, const Rendezvous& rendezvous,
                            Time now) {
  const Wiring& whole = subject_.folding.whole();
  const Instruction& instruction = *party.instruction;
  const workload::Op& op = *instruction.op;
  const Wiring::Binding& binding = whole.binding(shown.rank, instruction.index);
  const Wiring::Meeting* meeting =
      binding.meeting >= 0 ? &whole.meetings[binding.meeting] : nullptr;

  Slice slice = slice_for(*subject_.state.rank_of(party.stream).code->program, op);
  if (!instruction.buffered) {  // or the stream has moved on
    std::ranges::copy(passes_[party.stream].open, std::back_inserter(slice.args));
  }
  if (meeting == nullptr) {
    slice.args.push_back({"to_rank", std::get<workload::op::Flow>(op.action).destination});
  } else if (meeting->family >= 0) {
    slice.args.push_back({"group", subject_.workload.groups[meeting->family].title()});
    slice.args.push_back({"ranks", meeting->ranks});
  }

  const int lane = shown.tracks.free_lane(op.stream, party.arrived, instruction.buffered);
  if (party.arrived < rendezvous.start) {
    const int last = last_to_arrive(shown.rank, *meeting, rendezvous);
    Slice wait{
        .name = fmt::format("wait for rank {}", last), .category = "wait", .args = slice.args};
    wait.args.push_back({"last_rank", last});
    shown.tracks.add(op.stream, lane, party.arrived, rendezvous.start, wait);
  }

  if (meeting != nullptr && meeting->messages) {
    const bool receives = is_receive(party);
    const int peer = whole.members_of(*meeting)[receives ? 0 : 1];
    slice.args.push_back({receives ? "from_rank" : "to_rank", peer});
    if (is_shown_[peer]) {
      (receives ? slice.arrow_in : slice.arrow_out) = hash_of(binding.meeting, rendezvous.turn) | 1;
    }
  }
  if (rendezvous.transfer >= 0) describe_plan(binding, rendezvous, slice);
  shown.tracks.add(op.stream, lane, std::max(party.arrived, rendezvous.start), now, slice);
}

int Tracer::last_to_arrive(int rank, const Wiring::Meeting& meeting,
                           const Rendezvous& rendezvous) const {
  const ReplayState& state = subject_.state;
  const int last = state.streams[state.parties[rendezvous.first_party].stream].rank;
  const auto members = subject_.folding.whole().members_of(meeting);
  if (meeting.messages) return members[0] == rank ? members[1] : members[0];
  return *std::ranges::find(members, last,
                            [this](int member) { return subject_.folding.replayed_rank(member); });
}

void Tracer::describe_plan(const Wiring::Binding& binding, const Rendezvous& rendezvous,
                           Slice& slice) const {
  const Wiring& replayed = subject_.state.wiring;
  const Traffic::Transfer& transfer = replayed.traffic.transfers[rendezvous.transfer];
  if (transfer.choice.algorithm != nullptr) {
    slice.args.push_back({"algorithm", std::string(transfer.choice.algorithm->name())});
    slice.args.push_back({"protocol", std::string(to_string(transfer.choice.protocol))});
    slice.args.push_back({"channels", transfer.choice.channels});
  }
  slice.args.push_back({"time_alone_us", transfer.alone / 1_us});

  const auto name_own_link = [&]() -> std::string {
    if (rendezvous.binding == no_link) return "none: latency or copy rate";
    if (!subject_.folding.folded()) return subject_.fabric.link_name(rendezvous.binding);
    const TransferId own = subject_.folding.own_transfer(binding.meeting, rendezvous.transfer);
    return subject_.fabric.link_name(subject_.folding.link_crossed(own, rendezvous.binding));
  };
  slice.args.push_back({"binding_link", name_own_link()});
}

}  // namespace weft::backends
