#include "backends/replay/cut_off.hpp"

#include <algorithm>

namespace weft::backends {

std::vector<bool> ranks_at_work(const Wiring& wiring, std::span<const Code> codes) {
  std::vector<bool> busy;  // by program
  std::vector<bool> at_work(wiring.ranks.size());
  for (const Code& code : codes) {
    busy.push_back(!code.sites.empty() ||
                   std::ranges::any_of(code.instructions, [](const Instruction& each) {
                     return each.kind == Instruction::Kind::kernels && each.duration > Time();
                   }));
    for (const Code::Site& site : code.sites) {
      if (const auto* flow = std::get_if<workload::op::Flow>(&site.op->action))
        at_work[flow->destination] = true;
    }
  }
  for (const Wiring::Rank& rank : wiring.ranks) {
    if (busy[rank.program]) at_work[rank.original] = true;
  }
  return at_work;
}

void refuse_stuck_ranks(const topology::Reachability& reach, const Wiring& wiring,
                        std::span<const Code> codes, std::span<const int> stuck) {
  std::vector<bool> at_work = ranks_at_work(wiring, codes);
  std::vector<topology::PlacedRank> placed;
  for (const int rank : stuck) {
    placed.push_back({rank, wiring.ranks[rank].gpu});
    at_work[rank] = true;
  }
  std::vector<topology::PlacedRank> job;
  for (const Wiring::Rank& rank : wiring.ranks) {
    if (at_work[rank.original] && rank.job == wiring.ranks[stuck.front()].job)
      job.push_back({rank.original, rank.gpu});
  }
  reach.refuse(placed, job);
}

}  // namespace weft::backends
