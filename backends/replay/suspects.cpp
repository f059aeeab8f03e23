#include "backends/replay/suspects.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "topology/tiers.hpp"

namespace weft::backends {
namespace {

/// Any nearer to its peers than this is one of them.
constexpr double least_usual_speed = 0.95;

/// Of values with their counts. Of two in the middle, it is the better by `Order`.
template <class T, class Order>
T median_of(const std::map<T, std::int64_t, Order>& counts) {
  std::int64_t left = 0;
  for (const auto& [value, count] : counts) left += count;
  for (const auto& [value, count] : counts) {
    if ((left -= 2 * count) <= 0) return value;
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

}  // namespace

Suspects::Suspects(const Step& step, const topology::Fabric& fabric, const Folding& folding) {
  add_faults(fabric, folding);
  add_thin_links(fabric, folding);
  // The ranks of different jobs are not each other's peers.
  if (step.jobs.size() < 2 && step.workload.flow_count == 0)
    add_laden_ranks(step.workload, folding);
}

int Suspects::add(Cause cause) {
  causes_.push_back(std::move(cause));
  return static_cast<int>(causes_.size()) - 1;
}

void Suspects::add_faults(const topology::Fabric& fabric, const Folding& folding) {
  const Wiring& wiring = folding.replayed();
  std::multimap<int, int> slow_ranks_in_node;
  for (int rank = 0; rank < std::ssize(wiring.ranks); ++rank) {
    if (wiring.ranks[rank].faults >= 0)
      slow_ranks_in_node.emplace(fabric.node_of(wiring.ranks[rank].gpu), rank);
  }
  const auto charge = [this](Suspect& suspect, const topology::Fault& fault, int cause) {
    const auto is_worse = [&](const topology::Fault& other) { return other.speed <= fault.speed; };
    if (std::ranges::none_of(suspect.faults, is_worse)) suspect.cause = cause;
    suspect.faults.push_back(fault);
  };
  for (const topology::Fault& fault : fabric.cluster().faults) {
    if (!topology::is_failure(fault)) continue;
    if (const bool is_node = fault.target == topology::Fault::Target::node;
        is_node || fault.target == topology::Fault::Target::gpu) {
      const int node = is_node ? fault.index : fabric.node_of(fault.index);
      const int cause = add({.fault = fault});
      for (auto [each, end] = slow_ranks_in_node.equal_range(node); each != end; ++each) {
        if (topology::covers_gpu(fault, wiring.ranks[each->second].gpu, node))
          charge(kernels_[each->second], fault, cause);
      }
    }
    const int cause = add({.fault = fault, .is_of_link = true});
    for (const LinkId link : fabric.links_of(fault)) {
      for (const LinkId way : {link, topology::reverse(link)}) {
        const LinkId replayed = folding.replayed_link(way);
        if (folding.example_link(replayed) == way) charge(links_[replayed], fault, cause);
      }
    }
  }
}

void Suspects::add_thin_links(const topology::Fabric& fabric, const Folding& folding) {
  const auto rate_of_cable = [&](LinkId id) {
    return fabric.link(id).capacity * (1.0 / fabric.link(id).cables);
  };
  const auto for_each_healthy = [&](auto visit) {
    for (LinkId link = 0; link < std::ssize(folding.replayed().traffic.capacities); ++link) {
      const LinkId example = folding.example_link(link);
      if (!links_.contains(link) && fabric.link(example).capacity > Rate())
        visit(link, topology::tier_of(fabric, example), rate_of_cable(example));
    }
  };
  // The classes of links tell quickly whether any tier is uneven.
  std::map<int, Rate> first_rates;
  std::map<int, std::map<Rate, std::int64_t, std::greater<>>> uneven;
  for_each_healthy([&](LinkId /*link*/, int tier, Rate rate) {
    // The links of a PCIe tree differ by their jobs.
    if (first_rates.try_emplace(tier, rate).first->second != rate && tier != topology::pcie_tier)
      uneven[tier];
  });
  if (uneven.empty()) return;

  for (LinkId id = 0; id < std::ssize(fabric.graph().links); id += 2) {
    if (const auto tier = uneven.find(topology::tier_of(fabric, id)); tier != uneven.end())
      tier->second[rate_of_cable(id)] += fabric.link(id).cables;
  }
  std::map<int, Rate> usual;
  for (const auto& [tier, counts] : uneven) usual[tier] = median_of(counts);
  std::map<std::pair<int, Rate>, int> known;
  for_each_healthy([&](LinkId link, int tier, Rate rate) {
    if (!usual.contains(tier) || rate >= usual[tier] * least_usual_speed) return;
    const auto [cause, is_new] = known.try_emplace({tier, rate});
    if (is_new) {
      cause->second = add({.oddity = fmt::format("carries {} where most like it carry {}",
                                                 to_string(rate), to_string(usual[tier])),
                           .is_of_link = true});
    }
    links_[link] = {cause->second, rate / usual[tier]};
  });
}

/// A program that many ranks run is a stage's, and no one GPU is to blame for it.
void Suspects::add_laden_ranks(const workload::Workload& workload, const Folding& folding) {
  std::vector<int> ranks_of(workload.programs.size());
  for (const int program : workload.program_of_rank) ++ranks_of[program];
  if (workload.ranks() < 2 || std::ranges::count(ranks_of, 1) == 0) return;

  const Wiring& wiring = folding.replayed();
  for (const bool on_host : {false, true}) {
    std::vector<Time> times;
    std::map<Time, std::int64_t> counts;
    for (std::size_t program = 0; program < ranks_of.size(); ++program)
      counts[times.emplace_back(time_in(workload.programs[program], on_host))] += ranks_of[program];
    const Time usual = median_of(counts);
    Table& table = on_host ? hosts_ : kernels_;
    for (int rank = 0; rank < std::ssize(wiring.ranks); ++rank) {
      const int program = wiring.ranks[rank].program;
      const Time own = times[program];
      if (ranks_of[program] > 1 || usual >= own.scaled(least_usual_speed) || table.contains(rank))
        continue;
      const std::string oddity = fmt::format("{} {} where the median rank has {}",
                                             on_host ? "has host work of" : "has kernels of",
                                             to_string(own), to_string(usual));
      table[rank] = {add({.oddity = oddity}), usual / own};
    }
  }
}

Suspects::Excess Suspects::in_work(int rank, const Instruction& work, Time from, Time to) const {
  if (work.kind == Instruction::Kind::kernels) return excess_of(kernels_, rank, from, to);
  return work.part == workload::Part::host ? excess_of(hosts_, rank, from, to) : Excess();
}

Suspects::Excess Suspects::excess_of(const Table& table, int id, Time from, Time to) {
  const auto found = table.find(id);
  if (found == table.end()) return {};
  const auto& [cause, speed, faults] = found->second;
  Excess excess{cause};
  while (from < to) {
    const Time next = std::min(to, topology::next_change(faults, from));
    const double now = speed * topology::speed_under(faults, topology::in_force(faults, from));
    excess.time += (next - std::exchange(from, next)).scaled(1 - now);
  }
  return excess;
}

}  // namespace weft::backends
