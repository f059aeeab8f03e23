#include "backends/replay/wiring.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "backends/replay/cut_off.hpp"
#include "core/errors.hpp"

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
  Wirer(const Step& step, const Planning& planning, std::span<const Code> codes)
      : step_(step),
        workload_(step.workload),
        fabric_(planning.planner.fabric()),
        reach_(fabric_),
        codes_(codes),
        transfers_(step, planning, codes),
        wiring_{.jitter = fabric_.cluster().jitter, .seed = planning.settings.seed} {}

  Wiring run() {
    for (int rank = 0; rank < workload_.ranks(); ++rank) add_rank(rank);
    add_jobs();
    add_gpu_faults();
    refuse_dead_ranks();
    for (int family = 0; family < count_of(workload_.groups); ++family) wire_family(family);
    for (int rank = 0; rank < workload_.ranks(); ++rank) wire_own_transfers(rank);
    wiring_.traffic = transfers_.finish();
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
  Wiring::Binding& binding(int rank, int site) {
    return wiring_.bindings[wiring_.ranks[rank].first_binding + site];
  }

  void add_rank(int rank) {
    wiring_.ranks.push_back({.program = workload_.program_of_rank[rank],
                             .original = rank,
                             .gpu = step_.gpu_of(rank),
                             .first_binding = count_of(wiring_.bindings)});
    for (const Code::Site& site : code_of(rank).sites)
      wiring_.bindings.push_back({.queue = site.queue});
  }

  void add_jobs() {
    auto rank = wiring_.ranks.begin();
    for (const Step::Job& job : step_.jobs) {
      for (int i = 0; i < job.ranks; ++i) rank++->job = count_of(wiring_.jobs);
      wiring_.jobs.push_back({job.start, job.after});
    }
    if (wiring_.jobs.empty()) wiring_.jobs.emplace_back();
  }

  void add_gpu_faults() {
    using Target = topology::Fault::Target;
    std::multimap<std::pair<Target, int>, const topology::Fault*> by_part;
    for (const topology::Fault& fault : fabric_.cluster().faults)
      by_part.emplace(std::pair(fault.target, fault.index), &fault);
    if (by_part.empty()) return;
    for (Wiring::Rank& rank : wiring_.ranks) {
      std::vector<topology::Fault> faults;
      for (const auto& part :
           {std::pair(Target::gpu, rank.gpu), std::pair(Target::node, fabric_.node_of(rank.gpu))}) {
        for (auto [each, end] = by_part.equal_range(part); each != end; ++each)
          faults.push_back(*each->second);
      }
      if (faults.empty()) continue;
      rank.faults = count_of(wiring_.gpu_faults);
      wiring_.gpu_faults.push_back(std::move(faults));
    }
  }

  void refuse_dead_ranks() const {
    if (reach_.whole()) return;
    for (int rank = 0; const bool works : ranks_at_work(wiring_, codes_)) {
      if (works && fabric_.speed_of(step_.gpu_of(rank)) == 0)
        refuse_stuck_ranks(reach_, wiring_, codes_, std::array{rank});
      ++rank;
    }
  }

  /// Plans a transfer among these ranks, or names those that are cut off.
  template <class... What>
  TransferId plan(std::span<const int> ranks, const What&... what) {
    if (reach_.whole()) return transfers_.add(what...);
    const auto is_joined = [&](int rank) {
      return reach_.joins(step_.gpu_of(ranks.front()), step_.gpu_of(rank));
    };
    if (!std::ranges::all_of(ranks, is_joined)) refuse_stuck_ranks(reach_, wiring_, codes_, ranks);
    try {
      return transfers_.add(what...);
    } catch (const RunError&) {  // routing has found no way
      if (fabric_.faults_applied().empty()) throw;
      refuse_stuck_ranks(reach_, wiring_, codes_, ranks);
    }
  }

  int add_meeting(std::span<const int> members, int family, bool messages) {
    transfers_.keep_apart();
    wiring_.meetings.push_back(
        {.members = {count_of(wiring_.members), static_cast<int>(members.size())},
         .family = family,
         .messages = messages,
         .ranks = static_cast<int>(members.size()),
         .connections = count_of(wiring_.meetings)});
    wiring_.members.insert(wiring_.members.end(), members.begin(), members.end());
    return count_of(wiring_.meetings) - 1;
  }

  /// Adds a transfer to the latest meeting.
  TransferId own(TransferId transfer) {
    Wiring::Range& transfers = wiring_.meetings.back().transfers;
    if (transfers.count++ == 0) transfers.first = transfer;
    return transfer;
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
      transfers_.open(family, group);
      wire_collectives(family, group);
      wire_messages(family, group);
    }
  }

  void wire_collectives(int family, const std::vector<int>& group) {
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
        if (added) known->second = own(plan(group, call.collective));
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
        const int peer = peer_of(message, self, size);
        const bool receives = message.kind == workload::op::Message::Kind::receive;
        ends.push_back({receives ? peer : self, receives ? self : peer, message.tag, receives,
                        message.size, site});
      }
    }
    std::ranges::sort(ends);
    return ends;
  }

  void wire_messages(int family, const std::vector<int>& group) {
    const End* previous = nullptr;
    Wiring::Binding shared;
    for (const End& end : message_ends(group)) {
      const int rank = group[end.receives ? end.to : end.from];
      const bool new_pair = previous == nullptr || previous->pair() != end.pair();
      if (new_pair) {
        shared.meeting = add_meeting(std::array{group[end.from], group[end.to]}, family, true);
        if (previous != nullptr && previous->from == end.from && previous->to == end.to)
          wiring_.meetings.back().connections = wiring_.meetings[shared.meeting - 1].connections;
      }
      if (new_pair || previous->receives != end.receives) {
        shared.queue = binding(rank, end.site).queue;
      }
      if (end.receives) {
        shared.transfer = -1;
      } else if (new_pair || previous->size != end.size) {
        const collectives::Collective message{collectives::Operation::sendrecv, end.size, end.from,
                                              end.to};
        shared.transfer = own(plan(std::array{group[end.from], group[end.to]}, message));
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
      if (const auto* copy = std::get_if<workload::op::HostCopy>(&action)) {
        if (copies < 0) copies = add_meeting(std::array{rank}, -1, false);
        bound.meeting = copies;
        bound.transfer = own(plan(std::array{rank}, rank, *copy));
      } else if (const auto* flow = std::get_if<workload::op::Flow>(&action)) {
        bound.transfer = plan(std::array{rank, flow->destination}, rank, *flow);
      } else {
        ensure(bound.meeting >= 0, "a rank belongs to every group that it uses");
      }
    }
  }

  const Step& step_;
  const workload::Workload& workload_;
  const topology::Fabric& fabric_;
  topology::Reachability reach_;
  std::span<const Code> codes_;
  TransferPlanner transfers_;
  Wiring wiring_;
  std::vector<std::vector<int>> collective_sites_;
  std::vector<std::vector<int>> message_sites_;
};

}  // namespace

Wiring wire(const Step& step, const Planning& planning, std::span<const Code> codes) {
  return Wirer(step, planning, codes).run();
}

}  // namespace weft::backends
