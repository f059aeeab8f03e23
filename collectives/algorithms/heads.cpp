#include "collectives/algorithms/heads.hpp"

#include <algorithm>

#include "collectives/algorithms/double_tree.hpp"
#include "collectives/algorithms/longest_path.hpp"

namespace weft::collectives::algorithms {
namespace {

/// Who is the head for what. A part is the set of chunks that one head of each domain handles.
class Heads {
 public:
  explicit Heads(const Call& call)
      : team_(&call.team),
        reduces_(call.operation() != Operation::all_gather),
        spreads_(call.operation() != Operation::reduce_scatter),
        count_(networked() ? std::min(team_->rails(), most_heads) : team_->size()),
        part_of_rank_(team_->size()),
        share_(count_, reduces_ && spreads_ ? 1.0 / count_ : 0) {
    for (const Team::Domain& domain : team_->domains()) {
      for (int i = 0, part = -1; i < domain.size(); ++i) {
        if (!networked() || std::ranges::binary_search(domain.heads, i)) ++part;
        part_of_rank_[domain.ranks[i]] = part % count_;
        if (owned()) share_[part % count_] += 1.0 / team_->size();
      }
    }
  }

  [[nodiscard]] const Team& team() const { return *team_; }
  [[nodiscard]] bool networked() const { return team_->domain_count() > 1; }
  [[nodiscard]] bool reduces() const { return reduces_; }
  [[nodiscard]] bool spreads() const { return spreads_; }
  /// Whether chunk r starts or ends at rank r alone. Otherwise there is one chunk for each part.
  [[nodiscard]] bool owned() const { return reduces_ != spreads_; }
  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] int chunks() const { return owned() ? team_->size() : count_; }
  [[nodiscard]] int part_of(int chunk) const { return owned() ? part_of_rank_[chunk] : chunk; }
  [[nodiscard]] double share(int part) const { return share_[part]; }

  [[nodiscard]] int head(int domain, int part) const {
    const Team::Domain& local = team_->domains()[domain];
    return networked() ? local.visit(part, 0) : local.ranks[part];
  }
  /// The head that stands for the owner of a chunk.
  [[nodiscard]] int agent(int chunk) const { return head(team_->domain_of(chunk), part_of(chunk)); }

 private:
  const Team* team_;
  bool reduces_;
  bool spreads_;
  int count_;
  std::vector<int> part_of_rank_;
  std::vector<double> share_;
};

RankTree domain_tree(const Team& team, int channel) {
  std::vector<int> parents(team.domain_count());
  for (int domain = 0; domain < team.domain_count(); ++domain) {
    parents[domain] = double_tree_parent(domain, team.domain_count(), channel % 2 == 1);
  }
  return RankTree(std::move(parents));
}

/// Lists the messages of one chunk, by step.
class Script {
 public:
  Script(const HeadPlan& plan, const Call& call, int channel)
      : plan_(plan), heads_(call), tree_(domain_tree(call.team, channel)) {}

  [[nodiscard]] int chunks() const { return heads_.chunks(); }
  [[nodiscard]] int steps() const { return 2 + network_steps() + 2; }

  void generate(int step, int chunk, std::vector<Message>& out) const {
    const int late = step - 2 - network_steps();
    if (step >= 2 && late < 0) return cross(step - 2, chunk, out);
    const bool inward = step < 2;
    if (inward ? heads_.reduces() : heads_.spreads()) {
      for (int domain = 0; domain < heads_.team().domain_count(); ++domain) {
        fan(domain, inward, inward ? step : late, chunk, out);
      }
    } else if (const int agent = heads_.agent(chunk); agent != chunk && (step == 0 || late == 0)) {
      out.push_back({inward ? Hop{chunk, agent} : Hop{agent, chunk}, chunk, false, true});
    }
  }

 private:
  [[nodiscard]] int network_steps() const {
    if (!heads_.networked()) return 0;
    return plan_.across == HeadPlan::Across::tree ? 2 * tree_.height() : 2;
  }

  /// One of the two steps that sum a chunk at its head, or that spread it from there.
  void fan(int domain, bool inward, int step, int chunk, std::vector<Message>& out) const {
    const int head = heads_.head(domain, heads_.part_of(chunk));
    const bool direct = plan_.inside == HeadPlan::Inside::direct;
    const int hub = direct ? head : Hop::nvswitch;
    if (step == (inward ? 0 : 1)) {
      for (const int rank : heads_.team().domains()[domain].ranks) {
        if (rank != hub) out.push_back({inward ? Hop{rank, hub} : Hop{hub, rank}, chunk, inward});
      }
    } else if (!direct) {
      out.push_back({inward ? Hop{hub, head} : Hop{head, hub}, chunk, false, true});
    }
  }

  void cross(int step, int chunk, std::vector<Message>& out) const {
    const int part = heads_.part_of(chunk);
    if (plan_.across == HeadPlan::Across::tree) {
      const std::size_t first = out.size();
      tree_.all_reduce_step(step, chunk, out);
      for (Message& message : std::span(out).subspan(first)) {
        message.hop = {heads_.head(message.hop.from, part), heads_.head(message.hop.to, part)};
      }
      return;
    }
    const bool up = step == 0;
    const bool everyone = up ? heads_.reduces() : heads_.spreads();
    for (int domain = 0; domain < heads_.team().domain_count(); ++domain) {
      const int head = heads_.head(domain, part);
      if (!everyone && head != heads_.agent(chunk)) continue;
      out.push_back({up ? Hop{head, Hop::network_switch} : Hop{Hop::network_switch, head}, chunk,
                     up && everyone, up});
    }
  }

  HeadPlan plan_;
  Heads heads_;
  RankTree tree_;
};

/// Lays out one fluid: `copies` channels that take the same links.
class Layout {
 public:
  Layout(const Heads& heads, PatternBuilder& pattern, int channel, int copies)
      : heads_(heads), team_(heads.team()), pattern_(pattern), channel_(channel), copies_(copies) {}

  void inside(HeadPlan::Inside how, int domain) {
    const std::vector<int>& ranks = team_.domains()[domain].ranks;
    for (int part = 0; part < heads_.count(); ++part) {
      const int head = heads_.head(domain, part);
      if (how == HeadPlan::Inside::nvswitch) {
        inward(Hop::nvswitch, head, heads_.share(part));
        continue;
      }
      for (const int rank : ranks) inward(rank, head, heads_.share(part));
    }
    for (const int rank : ranks) {
      if (how == HeadPlan::Inside::nvswitch) inward(rank, Hop::nvswitch, 1);
      if (heads_.owned()) inward(heads_.agent(rank), rank, 1.0 / team_.size());
    }
  }

  Chain through_switches() {
    Time wire;
    for (int chunk = 0; chunk < team_.size() && heads_.owned(); ++chunk) {
      inward(Hop::network_switch, heads_.agent(chunk), 1.0 / team_.size());
    }
    for (int domain = 0; domain < team_.domain_count(); ++domain) {
      for (int part = 0; part < heads_.count(); ++part) {
        wire = inward(heads_.head(domain, part), Hop::network_switch, heads_.share(part));
      }
    }
    return {.network_hops = 1, .wire = 2 * wire};
  }

  Chain along_tree() {
    const RankTree tree = domain_tree(team_, channel_);
    Time longest;
    std::vector<Time> wires(team_.domain_count());
    for (int part = 0; part < heads_.count(); ++part) {
      for (int domain = 0; domain < team_.domain_count(); ++domain) {
        if (tree.parent(domain) < 0) continue;
        const int parent = heads_.head(tree.parent(domain), part);
        wires[domain] = inward(heads_.head(domain, part), parent, heads_.share(part));
      }
      longest = std::max(longest, longest_to_root(tree, wires));
    }
    return {.network_hops = 2.0 * tree.height(), .wire = 2 * longest};
  }

 private:
  /// Adds a hop as a reduction takes it. Spreading takes it the other way.
  Time inward(int from, int to, double share) {
    Time wire;
    if (from == to) return wire;
    if (heads_.reduces()) wire = pattern_.add(team_, {from, to}, channel_, copies_, share);
    if (heads_.spreads()) wire = pattern_.add(team_, {to, from}, channel_, copies_, share);
    return wire;
  }

  const Heads& heads_;
  const Team& team_;
  PatternBuilder& pattern_;
  int channel_;
  int copies_;
};

}  // namespace

Schedule HeadAlgorithm::schedule(const Call& call, int channel) const {
  const Script script(plan_, call, channel);
  return {.chunks = script.chunks(),
          .steps = script.steps(),
          .generate = [script](int step, auto& out) {
            for (int chunk = 0; chunk < script.chunks(); ++chunk) script.generate(step, chunk, out);
          }};
}

void HeadAlgorithm::lay_out(const Call& call, PatternBuilder& pattern) const {
  const Heads heads(call);
  PhasePattern& phase = pattern.start_phase(1.0 / call.channels);
  const int period = plan_.across == HeadPlan::Across::tree ? 2 * call.team.pair_period() : 1;
  pattern.for_each_fluid(call.channels, period, [&](int channel, int copies) {
    Layout layout(heads, pattern, channel, copies);
    for (int domain = 0; domain < call.team.domain_count(); ++domain)
      layout.inside(plan_.inside, domain);
    if (!heads.networked()) return;
    phase.chain.keep_longer(plan_.across == HeadPlan::Across::tree ? layout.along_tree()
                                                                   : layout.through_switches());
  });
}

}  // namespace weft::collectives::algorithms
