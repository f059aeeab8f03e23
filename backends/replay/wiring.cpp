#include "backends/replay/wiring.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include <fmt/core.h>

#include "collectives/planner.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "topology/islands.hpp"

namespace weft::backends {
namespace {

template <class T>
int count_of(const std::vector<T>& items) {
  return static_cast<int>(items.size());
}

/// Members may hold separate copies of an uneven all-to-all's sizes, so those are compared by
/// value.
struct CollectiveOrder {
  bool operator()(const collectives::Collective& a, const collectives::Collective& b) const {
    const auto key = [](const collectives::Collective& c) {
      return std::tuple(c.operation, c.size, c.root);
    };
    if (key(a) != key(b)) return key(a) < key(b);
    if (a.pair_sizes == b.pair_sizes || !b.pair_sizes) return false;
    return !a.pair_sizes || *a.pair_sizes < *b.pair_sizes;
  }
};

class Wirer {
 public:
  Wirer(const simulation::Scenario& scenario, const topology::Fabric& fabric,
        std::span<const Code> codes, const std::vector<bool>& ended)
      : scenario_(scenario),
        workload_(scenario.workload),
        fabric_(fabric),
        codes_(codes),
        ended_(ended),
        planner_(fabric, scenario.collectives),
        traffic_(fabric, scenario.simulation, scenario.collectives.profile) {}

  Wiring run(std::vector<std::string>& warnings) {
    for (int rank = 0; rank < workload_.ranks(); ++rank) add_rank(rank);
    add_jobs();
    add_slowdowns();
    refuse_cut_off_ranks();
    for (int family = 0; family < count_of(workload_.groups); ++family) wire_family(family);
    for (int rank = 0; rank < workload_.ranks(); ++rank) wire_own_transfers(rank);
    for (std::string& warning : planner_.warnings()) warnings.push_back(std::move(warning));
    wiring_.traffic = traffic_.finish();
    return std::move(wiring_);
  }

 private:
  /// One end of the messages between two members of a group.
  struct End {
    int from, to, tag;
    bool receives;
    Bytes size;
    int site;

    [[nodiscard]] auto pair() const { return std::tuple(from, to, tag); }
    auto operator<=>(const End&) const = default;
  };

  [[nodiscard]] const Code& code_of(int rank) const {
    return codes_[workload_.program_of_rank[rank]];
  }
  [[nodiscard]] topology::GpuId gpu_of(int rank) const {
    return scenario_.placement.empty() ? rank : scenario_.placement[rank];
  }
  Wiring::Binding& binding(int rank, int site) {
    return wiring_.bindings[wiring_.ranks[rank].first_binding + site];
  }

  void add_rank(int rank) {
    wiring_.ranks.push_back({.program = workload_.program_of_rank[rank],
                             .original = rank,
                             .gpu = gpu_of(rank),
                             .speed = fabric_.speed_of(gpu_of(rank)),
                             .first_binding = count_of(wiring_.bindings)});
    for (const Code::Site& site : code_of(rank).sites)
      wiring_.bindings.push_back({.queue = site.queue});
  }

  void add_jobs() {
    auto rank = wiring_.ranks.begin();
    for (const simulation::Job& job : scenario_.jobs) {
      for (std::size_t i = 0; i < job.gpus.size(); ++i) rank++->job = count_of(wiring_.jobs);
      wiring_.jobs.push_back({job.start, job.after});
    }
    if (wiring_.jobs.empty()) wiring_.jobs.emplace_back();
  }

  void add_slowdowns() {
    wiring_.jitter = scenario_.cluster.jitter;
    wiring_.seed = scenario_.simulation.seed;
    for (const topology::Fault& fault : scenario_.cluster.faults) {
      if (fault.target != topology::Fault::Target::gpu || fault.at == Time()) continue;
      for (int rank = 0; rank < workload_.ranks(); ++rank) {
        if (gpu_of(rank) == fault.index) wiring_.slowdowns.push_back({fault.at, rank, fault.speed});
      }
    }
  }

  [[nodiscard]] bool sends(const Wiring::Rank& rank) const {
    return !has_ended(rank.original) && !code_of(rank.original).sites.empty();
  }

  /// For each job, the island that holds most of its ranks that send; -1 if none has a live NIC.
  [[nodiscard]] std::vector<int> home_islands(const std::vector<int>& islands) const {
    std::map<std::pair<int, int>, int> ranks_on;
    std::vector<int> homes(wiring_.jobs.size(), -1);
    for (const Wiring::Rank& rank : wiring_.ranks) {
      if (!sends(rank) || fabric_.cut_off(rank.gpu)) continue;
      const int here = ++ranks_on[{rank.job, islands[rank.gpu]}];
      if (here > ranks_on[{rank.job, homes[rank.job]}]) homes[rank.job] = islands[rank.gpu];
    }
    return homes;
  }

  /// Names them all at once, where routing would stop at the first.
  void refuse_cut_off_ranks() const {
    const topology::Cluster& cluster = scenario_.cluster;
    const bool has_dead_parts = std::ranges::any_of(
        cluster.faults, [](const topology::Fault& fault) { return fault.speed == 0; });
    if (!has_dead_parts && cluster.fabric.kind != topology::FabricKind::graph) return;
    std::vector<bool> needs_network(wiring_.jobs.size());
    for (int rank = 1; rank < workload_.ranks(); ++rank) {
      const int job = wiring_.ranks[rank].job;
      if (job == wiring_.ranks[rank - 1].job &&
          fabric_.domain_of(gpu_of(rank)) != fabric_.domain_of(gpu_of(rank - 1))) {
        needs_network[job] = true;
      }
    }
    const std::vector<int> islands = topology::islands_of_gpus(fabric_);
    const std::vector<int> homes = home_islands(islands);
    std::vector<int> ranks;
    std::vector<int> nodes;
    for (const Wiring::Rank& rank : wiring_.ranks) {
      if (!sends(rank) || !needs_network[rank.job] || islands[rank.gpu] == homes[rank.job])
        continue;
      ranks.push_back(rank.original);
      const int node = fabric_.node_of(rank.gpu);
      if (nodes.empty() || nodes.back() != node) nodes.push_back(node);
    }
    if (ranks.empty()) return;
    if (!has_dead_parts) {
      throw InputError(fmt::format("{}: no links join {} to the other nodes", cluster.fabric.where,
                                   name_indices("node", nodes)));
    }
    throw RunError(fmt::format("faults cut {} (on {}) off from the rest of the network",
                               name_indices("rank", ranks), name_indices("node", nodes)));
  }

  int add_meeting(std::span<const int> members, int family, bool messages) {
    traffic_.forget_patterns();
    wiring_.meetings.push_back(
        {.members = {count_of(wiring_.members), static_cast<int>(members.size())},
         .family = family,
         .messages = messages,
         .ranks = static_cast<int>(members.size())});
    wiring_.members.insert(wiring_.members.end(), members.begin(), members.end());
    return count_of(wiring_.meetings) - 1;
  }

  /// Adds a transfer to the latest meeting.
  TransferId own(TransferId transfer) {
    Wiring::Range& transfers = wiring_.meetings.back().transfers;
    if (transfers.count++ == 0) transfers.first = transfer;
    return transfer;
  }

  [[nodiscard]] bool has_ended(int rank) const {
    return !ended_.empty() && ended_[wiring_.ranks[rank].job];
  }

  TransferId plan(int rank, collectives::Communicator& communicator,
                  const collectives::Collective& collective) {
    if (has_ended(rank)) return own(traffic_.add(topology::Route(), Bytes()));
    return own(traffic_.add(planner_.plan(communicator, collective), communicator.team));
  }

  void wire_family(int family) {
    // By program: the sites that concern this family.
    collective_sites_.assign(codes_.size(), {});
    message_sites_.assign(codes_.size(), {});
    for (std::size_t program = 0; program < codes_.size(); ++program) {
      for (int site = 0; const Code::Site& each : codes_[program].sites) {
        const auto* call = std::get_if<workload::op::Communicate>(&each.op->action);
        const auto* message = std::get_if<workload::op::Message>(&each.op->action);
        if (call != nullptr && call->group == family) collective_sites_[program].push_back(site);
        if (message != nullptr && message->group == family) message_sites_[program].push_back(site);
        ++site;
      }
    }
    for (const std::vector<int>& group : workload_.groups[family].members) {
      std::vector<topology::GpuId> gpus = group;
      for (int& member : gpus) member = gpu_of(member);
      collectives::Communicator communicator =
          planner_.open(workload_.groups[family].name, std::move(gpus));
      wire_collectives(family, group, communicator);
      wire_messages(family, group, communicator);
    }
  }

  void wire_collectives(int family, const std::vector<int>& group,
                        collectives::Communicator& communicator) {
    std::map<collectives::Collective, TransferId, CollectiveOrder> planned;
    int meeting = -1;
    for (const int rank : group) {
      for (const int site : collective_sites_[workload_.program_of_rank[rank]]) {
        if (meeting < 0) meeting = add_meeting(group, family, false);
        binding(rank, site).meeting = meeting;
        const auto& call =
            std::get<workload::op::Communicate>(code_of(rank).sites[site].op->action);
        if (call.duration) continue;
        const auto [known, added] = planned.try_emplace(call.collective);
        if (added) known->second = plan(rank, communicator, call.collective);
        binding(rank, site).transfer = known->second;
      }
    }
  }

  std::vector<End> message_ends(const std::vector<int>& group) const {
    const int size = count_of(group);
    std::vector<End> ends;
    for (int self = 0; self < size; ++self) {
      for (const int site : message_sites_[workload_.program_of_rank[group[self]]]) {
        const auto& message =
            std::get<workload::op::Message>(code_of(group[self]).sites[site].op->action);
        const int position = message.peer.position;
        const int peer = message.peer.relative ? (self + position % size + size) % size : position;
        ensure(peer >= 0 && peer < size && peer != self, "a message's peer is another member");
        const bool receives = message.kind == workload::op::Message::Kind::receive;
        ends.push_back({receives ? peer : self, receives ? self : peer, message.tag, receives,
                        message.size, site});
      }
    }
    std::ranges::sort(ends);
    return ends;
  }

  void wire_messages(int family, const std::vector<int>& group,
                     collectives::Communicator& communicator) {
    const End* previous = nullptr;
    Wiring::Binding shared;
    for (const End& end : message_ends(group)) {
      const int rank = group[end.receives ? end.to : end.from];
      const bool new_pair = previous == nullptr || previous->pair() != end.pair();
      if (new_pair) {
        shared.meeting = add_meeting(std::array{group[end.from], group[end.to]}, family, true);
      }
      if (new_pair || previous->receives != end.receives) {
        shared.queue = binding(rank, end.site).queue;
      }
      if (end.receives) {
        shared.transfer = -1;
      } else if (new_pair || previous->size != end.size) {
        const collectives::Collective message{collectives::Operation::sendrecv, end.size, end.from,
                                              end.to};
        shared.transfer = plan(rank, communicator, message);
      }
      binding(rank, end.site) = shared;
      previous = &end;
    }
  }

  /// Host copies and flows, which wait for no one.
  void wire_own_transfers(int rank) {
    const std::vector<Code::Site>& sites = code_of(rank).sites;
    int copies = -1;
    for (int site = 0; site < count_of(sites); ++site) {
      Wiring::Binding& bound = binding(rank, site);
      const workload::Op::Action& action = sites[site].op->action;
      route_.clear();
      if (const auto* copy = std::get_if<workload::op::HostCopy>(&action)) {
        if (copies < 0) copies = add_meeting(std::array{rank}, -1, false);
        fabric_.route_host(
            gpu_of(rank),
            copy->to_host ? topology::Fabric::Way::from_gpu : topology::Fabric::Way::to_gpu,
            route_);
        bound.meeting = copies;
        bound.transfer = own(traffic_.add(route_, copy->size));
      } else if (const auto* flow = std::get_if<workload::op::Flow>(&action)) {
        if (!has_ended(rank))
          fabric_.route(gpu_of(rank), gpu_of(flow->destination), flow->id, route_);
        bound.transfer = traffic_.add(route_, flow->size);
      } else {
        ensure(bound.meeting >= 0, "a rank belongs to every group that it uses");
      }
    }
  }

  const simulation::Scenario& scenario_;
  const workload::Workload& workload_;
  const topology::Fabric& fabric_;
  std::span<const Code> codes_;
  const std::vector<bool>& ended_;
  collectives::Planner planner_;
  TrafficBuilder traffic_;
  Wiring wiring_;
  std::vector<std::vector<int>> collective_sites_;
  std::vector<std::vector<int>> message_sites_;
  topology::Route route_;
};

}  // namespace

Wiring wire(const simulation::Scenario& scenario, const topology::Fabric& fabric,
            std::span<const Code> codes, std::vector<std::string>& warnings,
            const std::vector<bool>& ended) {
  return Wirer(scenario, fabric, codes, ended).run(warnings);
}

}  // namespace weft::backends
