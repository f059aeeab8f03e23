#include "backends/replay/suspects.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "backends/replay/transfer_text.hpp"
#include "topology/tiers.hpp"

namespace weft::backends {
namespace {

/// Any nearer to its peers than this is one of them.
constexpr double least_usual_speed = 0.95;

/// Of values with their counts. Of two in the middle, it is the lower.
template <class T>
T median_of(const std::map<T, std::int64_t>& counts) {
  std::int64_t left = 0;
  for (const auto& [value, count] : counts) left += count;
  for (const auto& [value, count] : counts) {
    left -= 2 * count;
    if (left <= 0) return value;
  }
  return {};
}

/// The time that a program spends in kernels, or waiting for its host.
Time time_in(const workload::Program& program, bool on_host) {
  Time total;
  workload::for_each_op(program, [&](const workload::Op& op, double runs) {
    const auto* kernel = std::get_if<workload::op::Compute>(&op.action);
    const auto* delay = std::get_if<workload::op::Delay>(&op.action);
    if (!on_host && kernel != nullptr) total += kernel->duration.scaled(runs);
    if (on_host && delay != nullptr && delay->part == workload::Part::host)
      total += delay->duration.scaled(runs);
  });
  return total;
}

/// Programs that play one role: those of a model's stage, or else those with the same transfers.
std::vector<std::vector<int>> peer_programs(const workload::Workload& workload) {
  using Transfers = std::map<std::string_view, double>;
  std::map<std::pair<std::string_view, Transfers>, std::vector<int>> by_role;
  for (int index = 0; const workload::Program& program : workload.programs) {
    Transfers transfers;
    const auto count = [&transfers](const workload::Op& op, double runs) {
      if (std::holds_alternative<workload::op::Communicate>(op.action) ||
          std::holds_alternative<workload::op::Message>(op.action))
        transfers[transfer_kind(op)] += runs;
    };
    if (!workload.training) workload::for_each_op(program, count);
    const std::string_view stage = workload.training ? program.name : std::string_view();
    by_role[{stage, transfers}].push_back(index++);
  }
  std::vector<std::vector<int>> peers;
  for (auto& [role, programs] : by_role) {
    if (programs.size() > 1) peers.push_back(std::move(programs));
  }
  return peers;
}

struct SlowProgram {
  int program;
  Time own;
  Time usual;
};

std::vector<SlowProgram> slow_programs(const workload::Workload& workload,
                                       const std::vector<std::vector<int>>& roles, bool on_host) {
  std::vector<int> ranks_of(workload.programs.size());
  for (const int program : workload.program_of_rank) ++ranks_of[program];
  std::vector<SlowProgram> slow;
  for (const std::vector<int>& peers : roles) {
    std::map<int, Time> times;
    std::map<Time, std::int64_t> counts;
    for (const int program : peers) {
      times[program] = time_in(workload.programs[program], on_host);
      counts[times[program]] += ranks_of[program];
    }
    const Time usual = median_of(counts);
    for (const auto& [program, own] : times) {
      if (usual < own.scaled(least_usual_speed)) slow.push_back({program, own, usual});
    }
  }
  return slow;
}

}  // namespace

Suspects::Suspects(const Step& step, const topology::Fabric& fabric, const Folding& folding)
    : traffic_(folding.replayed().traffic) {
  add_slow_gpus(fabric, folding.replayed());
  add_slow_links(fabric, folding);
  add_thin_links(fabric, folding);
  // The ranks of different jobs are not each other's peers.
  if (step.jobs.size() < 2 && step.workload.flow_count == 0)
    add_stragglers(step.workload, folding.replayed());
}

int Suspects::add(Cause cause) {
  causes_.push_back(std::move(cause));
  return static_cast<int>(causes_.size()) - 1;
}

void Suspects::add_slow_gpus(const topology::Fabric& fabric, const Wiring& wiring) {
  std::multimap<int, int> slow_ranks_in_node;
  for (int rank = 0; rank < std::ssize(wiring.ranks); ++rank) {
    if (wiring.ranks[rank].faults >= 0)
      slow_ranks_in_node.emplace(fabric.node_of(wiring.ranks[rank].gpu), rank);
  }
  for (const topology::Fault& fault : fabric.cluster().faults) {
    const bool is_node = fault.target == topology::Fault::Target::node;
    if (!is_node && fault.target != topology::Fault::Target::gpu) continue;
    const int node = is_node ? fault.index : fabric.node_of(fault.index);
    const int cause = add({.fault = fault});
    for (auto [each, end] = slow_ranks_in_node.equal_range(node); each != end; ++each) {
      if (topology::covers_gpu(fault, wiring.ranks[each->second].gpu, node))
        kernels_[each->second].add(fault, cause);
    }
  }
}

void Suspects::add_slow_links(const topology::Fabric& fabric, const Folding& folding) {
  for (const topology::Fault& fault : fabric.cluster().faults) {
    if (!topology::is_failure(fault)) continue;
    const int cause = add({.fault = fault, .is_of_link = true});
    for (const LinkId link : fabric.links_of(fault)) {
      for (const LinkId way : {link, topology::reverse(link)}) {
        const LinkId replayed = folding.replayed_link(way);
        if (folding.example_link(replayed) == way) links_[replayed].add(fault, cause);
      }
    }
  }
}

void Suspects::add_thin_links(const topology::Fabric& fabric, const Folding& folding) {
  const auto rate_of_cable = [&](LinkId id) {
    return fabric.graph().unslowed_capacity(id) * (1.0 / fabric.link(id).cables);
  };
  // Inside a node, links differ by their jobs.
  const auto for_each_cable = [&](auto visit) {
    for (LinkId link = 0; link < std::ssize(traffic_.capacities); ++link) {
      const LinkId example = folding.example_link(link);
      if (fabric.link(example).kind == topology::LinkKind::network &&
          rate_of_cable(example) > Rate())
        visit(link, topology::tier_of(fabric, example), rate_of_cable(example));
    }
  };
  // The classes of links tell quickly whether any tier is uneven.
  std::map<int, Rate> first_rates;
  std::map<int, std::map<Rate, std::int64_t>> uneven;
  for_each_cable([&](LinkId /*link*/, int tier, Rate rate) {
    if (first_rates.try_emplace(tier, rate).first->second != rate) uneven.try_emplace(tier);
  });
  if (uneven.empty()) return;

  for (LinkId id = 0; id < std::ssize(fabric.graph().links); id += 2) {
    if (const auto tier = uneven.find(topology::tier_of(fabric, id)); tier != uneven.end())
      tier->second[rate_of_cable(id)] += fabric.link(id).cables;
  }
  std::map<int, Rate> usual;
  for (const auto& [tier, counts] : uneven) usual[tier] = median_of(counts);
  std::map<std::pair<int, Rate>, int> known;
  for_each_cable([&](LinkId link, int tier, Rate rate) {
    if (!usual.contains(tier) || rate >= usual[tier] * least_usual_speed) return;
    const auto [cause, is_new] = known.try_emplace({tier, rate});
    if (is_new) {
      cause->second = add({.oddity = fmt::format("carries {} where the median of its tier is {}",
                                                 to_string(rate), to_string(usual[tier])),
                           .is_of_link = true});
    }
    links_[link].speed = rate / usual[tier];
    links_[link].oddity = cause->second;
  });
}

void Suspects::add_stragglers(const workload::Workload& workload, const Wiring& wiring) {
  const std::vector<std::vector<int>> roles = peer_programs(workload);
  if (roles.empty()) return;
  for (const bool on_host : {false, true}) {
    Table& table = on_host ? hosts_ : kernels_;
    const char* work = on_host ? "host work" : "kernels";
    std::map<int, std::pair<double, int>> slow;  // by program: its speed and its cause
    for (const auto& [program, own, usual] : slow_programs(workload, roles, on_host)) {
      const std::string oddity = fmt::format("has {} of {} where the median of its peers has {}",
                                             work, to_string(own), to_string(usual));
      slow[program] = {usual / own, add({.oddity = oddity})};
    }
    for (int rank = 0; rank < std::ssize(wiring.ranks); ++rank) {
      if (const auto found = slow.find(wiring.ranks[rank].program); found != slow.end())
        std::tie(table[rank].speed, table[rank].oddity) = found->second;
    }
  }
}

Suspects::Excesses Suspects::in_work(int rank, const Instruction& work, Time from, Time to) const {
  const bool computes = work.kind == Instruction::Kind::kernels;
  const Table& table = computes ? kernels_ : hosts_;
  const auto found = table.find(rank);
  if (found == table.end() || (!computes && work.part != workload::Part::host)) return {};
  return found->second.excesses(from, to, found->second.speed);
}

Suspects::Excesses Suspects::in_transfer(TransferId transfer, LinkId link, Time from,
                                         Time to) const {
  const Suspect& suspect = links_.at(link);
  if (suspect.oddity < 0) return suspect.excesses(from, to, 1);
  const auto [speed, is_new] = speeds_on_thin_links_.try_emplace(transfer);
  if (is_new) speed->second = speed_on_thin_links(transfer, link);
  return suspect.excesses(from, to, speed->second);
}

/// A transfer would gain only until some other link held it back. Where only contention makes the
/// thin link the tightest, nothing says when that would be.
double Suspects::speed_on_thin_links(TransferId transfer, LinkId binding) const {
  double now = 0;
  double mended = 0;
  bool binds_alone = false;
  for (const Traffic::Phase& phase : traffic_.phases_of(transfer)) {
    std::map<LinkId, double> weights;
    for (const LinkUse& use : traffic_.uses_of(phase)) weights[use.link] += use.weight;
    double as_is = phase.bytes / phase.cap.bytes_per_second();
    double as_usual = as_is;
    for (const auto& [link, weight] : weights) {
      const double seconds = phase.bytes * weight / traffic_.capacities[link];
      as_is = std::max(as_is, seconds);
      as_usual = std::max(as_usual, seconds * (has_link(link) ? links_.at(link).speed : 1));
    }
    binds_alone = binds_alone || as_usual < as_is;
    now += phase.delay.seconds() + as_is;
    mended += phase.delay.seconds() + as_usual;
  }
  return binds_alone ? mended / now : links_.at(binding).speed;
}

Suspects::Excesses Suspects::Suspect::excesses(Time from, Time to, double odd_speed) const {
  Excess of_faults;
  Time most;
  for (Time at = from; at < to;) {
    const Time next = std::min(to, topology::next_change(faults, at));
    const topology::FaultSet holding = topology::in_force(faults, at);
    const Time lost = (next - at).scaled(1 - topology::speed_under(faults, holding));
    at = next;
    of_faults.time += lost;
    if (lost <= most) continue;
    most = lost;
    of_faults.cause =
        causes[std::ranges::min(holding, {}, [this](int id) { return faults[id].speed; })];
  }
  return {of_faults, {oddity, (to - from - of_faults.time).scaled(1 - odd_speed)}};
}

}  // namespace weft::backends
