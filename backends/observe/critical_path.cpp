#include "backends/observe/critical_path.hpp"

#include <algorithm>
#include <numeric>

#include "backends/observe/slices.hpp"

namespace weft::backends {

struct CriticalPath::Step {
  Step(Chain before, int on_rank, const Instruction* what, Time start, Time end)
      : previous(std::move(before)), rank(on_rank), instruction(what), from(start), to(end) {}
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  // A chain is far too long to free by recursion.
  ~Step() {
    while (previous.use_count() == 1) previous = std::move(previous->previous);
  }

  Chain previous;
  int rank;
  const Instruction* instruction;
  Time from;
  Time to;
};

CriticalPath::CriticalPath(const ReplayState& state, const workload::Workload& workload,
                           Timeline& timeline)
    : state_(state),
      workload_(workload),
      timeline_(timeline),
      track_(timeline.add_track(timeline.add_process("critical path"), "critical path")),
      by_stream_(state.streams.size()) {}

ReplayObserver::Interest CriticalPath::interest() const {
  Interest interest{.ranks = std::vector<int>(state_.ranks.size()), .transfers = true};
  std::iota(interest.ranks.begin(), interest.ranks.end(), 0);
  return interest;
}

void CriticalPath::on_work_done(StreamId stream, Time now) {
  const StreamState& at = state_.streams[stream];
  if (at.began == now) return;
  Chain& chain = by_stream_[stream];
  latest_ = chain = std::make_shared<Step>(chain, at.rank, at.current, at.began, now);
}

void CriticalPath::on_woken(StreamId stream, StreamId by, Time /*now*/) {
  by_stream_[stream] = by_stream_[by];
}

void CriticalPath::on_transfer_started(int rendezvous) {
  const Rendezvous& started = state_.rendezvous[rendezvous];
  const Party& last = state_.parties[started.first_party];
  by_rendezvous_[rendezvous] =
      std::make_shared<Step>(by_stream_[last.stream], state_.streams[last.stream].rank,
                             last.instruction, started.start, Time());
}

void CriticalPath::on_transfer_delivered(int rendezvous, Time now) {
  latest_ = std::move(by_rendezvous_[rendezvous]);
  latest_->to = now;
  state_.for_each_party(rendezvous, [this](const Party& party) {
    if (!party.instruction->buffered) by_stream_[party.stream] = latest_;
  });
}

std::int64_t CriticalPath::write() {
  std::vector<const Step*> steps;
  for (const Step* step = latest_.get(); step != nullptr; step = step->previous.get()) {
    steps.push_back(step);
  }
  std::ranges::reverse(steps);

  std::int64_t slices = 0;
  for (const Step* step : steps) {
    const Code& code = *state_.ranks[step->rank].code;
    const Instruction& what = *step->instruction;
    const Wiring& wiring = state_.wiring;
    const int family = what.kind == Instruction::Kind::transfer
                           ? wiring.meetings[wiring.binding(step->rank, what.index).meeting].family
                           : -1;
    const auto add = [&](const workload::Op& op, Time from, Time to) {
      if (from == to) return;
      Slice slice = slice_for(*code.program, op);
      slice.args.push_back({"rank", state_.wiring.ranks[step->rank].original});
      slice.args.push_back({"stream", code.program->streams[op.stream]});
      if (family >= 0) slice.args.push_back({"group", workload_.groups[family].title()});
      timeline_.begin(track_, from, slice);
      timeline_.end(track_, to);
      ++slices;
    };
    if (what.kind == Instruction::Kind::kernels) {
      for_each_merged(code, what, step->from, step->to, add);
    } else {
      add(*what.op, step->from, step->to);
    }
  }
  return slices;
}

}  // namespace weft::backends
