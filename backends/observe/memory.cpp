#include "backends/observe/memory.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "core/errors.hpp"

namespace weft::backends {

MemoryPeaks::MemoryPeaks(const ReplayState& state) : state_(state) {
  std::set<const Code*> seen;
  for (int rank = 0; rank < std::ssize(state.ranks); ++rank) {
    const Code* code = state.ranks[rank].code;
    const auto allocates = [](const workload::Op* op) {
      return std::holds_alternative<workload::op::Allocate>(op->action);
    };
    if (seen.insert(code).second && std::ranges::any_of(code->merged, allocates)) {
      ledgers_[rank].held.resize(code->program->names.size());
    }
  }
}

ReplayObserver::Interest MemoryPeaks::interest() const {
  Interest interest;
  for (const auto& [rank, ledger] : ledgers_) interest.ranks.push_back(rank);
  return interest;
}

void MemoryPeaks::on_work_done(StreamId stream, Time /*now*/) {
  const auto found = ledgers_.find(state_.streams[stream].rank);
  if (found == ledgers_.end()) return;
  Ledger& ledger = found->second;
  const Code& code = *state_.rank_of(stream).code;
  const Instruction& work = *state_.streams[stream].current;
  for (const workload::Op* op : code.ops_of(work)) {
    const auto* allocation = std::get_if<workload::op::Allocate>(&op->action);
    if (allocation == nullptr) continue;
    // Copied on the way down, since there are far fewer peaks than steps towards them.
    if (ledger.at_peak && allocation->size < Bytes()) {
      ledger.held_at_peak = ledger.held;
      ledger.at_peak = false;
    }
    ledger.held[op->name] += allocation->size;
    ledger.total += allocation->size;
    if (ledger.total < Bytes()) {
      throw InputError(fmt::format("rank {} frees {} more than it has allocated",
                                   state_.wiring.ranks[found->first].original,
                                   to_string(-ledger.total)));
    }
    if (ledger.total > ledger.peak) {
      ledger.peak = ledger.total;
      ledger.at_peak = true;
    }
  }
}

void MemoryPeaks::report(std::vector<StageResult>& stages) const {
  for (const auto& [rank, ledger] : ledgers_) {
    StageResult& stage = stages[state_.wiring.ranks[rank].program];
    const workload::Names& names = state_.ranks[rank].code->program->names;
    const std::vector<Bytes>& held = ledger.at_peak ? ledger.held : ledger.held_at_peak;
    stage.peak_memory = ledger.peak;
    for (workload::NameId name = 0; name < std::ssize(held); ++name) {
      if (held[name] != Bytes())
        stage.memory.push_back({name == 0 ? "other" : names[name], held[name]});
    }
    std::ranges::stable_sort(stage.memory, std::greater(), &Share<Bytes>::amount);
  }
}

}  // namespace weft::backends
