// A Clos network is climbed from the leaves, at a cost that follows the tree and not the network.
// Any other graph is searched, and so is a Clos network in which dead links bar every way up.

#include "topology/switch_tree.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>
#include <unordered_map>
#include <utility>

#include "core/errors.hpp"

namespace weft::topology {
namespace {

/// Gives the turn to one of some ways, each as often as its width deserves, and leaves in `turn`
/// how many that way had before. A way too narrow for even one of a link's trees gets none.
std::size_t take_turn(std::span<const double> widths, const TreeRequest& request,
                      std::uint64_t& turn) {
  const int rounds =
      std::max(request.count, request.count * request.sharing / static_cast<int>(widths.size()));
  const double widest = std::ranges::max(widths);
  std::vector<std::uint64_t> turns;
  turns.reserve(widths.size());
  for (const double width : widths) {
    turns.push_back(static_cast<std::uint64_t>(rounds * width / widest + 1e-6));
  }
  const std::uint64_t cycle = std::reduce(turns.begin(), turns.end());
  std::uint64_t left = turn % cycle;
  for (int round = 0;; ++round) {
    for (std::size_t way = 0; way < turns.size(); ++way) {
      const std::uint64_t earlier = round * turns[way] / rounds;
      if ((round + 1) * turns[way] / rounds == earlier || left-- > 0) continue;
      turn = turn / cycle * turns[way] + earlier;
      return way;
    }
  }
}

/// Grows a tree from its leaves.
class TreeDraft {
 public:
  TreeDraft(const SwitchGraph& graph, std::span<const int> leaves) : graph_(graph) {
    for (const int leaf : leaves) place(leaf);
  }

  /// Gives a switch its parent, and returns whether that is new to the tree.
  bool attach(int at, LinkId up) {
    const auto [parent, added] = place(graph_.end_of(up));
    tree_[places_.at(at)] = {.up = up, .parent = parent};
    return added;
  }

  SwitchTree finish() {
    for (Branch& branch : tree_) {
      for (const Branch* at = &branch; at->parent >= 0; at = &tree_[at->parent]) {
        ++branch.depth;
        branch.wire += graph_.link(at->up).latency;
      }
    }
    return std::move(tree_);
  }

 private:
  std::pair<int, bool> place(int at) {
    const auto [entry, added] = places_.try_emplace(at, static_cast<int>(tree_.size()));
    if (added) tree_.emplace_back();
    return {entry->second, added};
  }

  const SwitchGraph& graph_;
  SwitchTree tree_;
  std::unordered_map<int, int> places_;
};

/// Switches that all take the uplink of the same number meet in the lowest tier that joins them.
class ClosClimb {
 public:
  ClosClimb(const SwitchGraph& graph, const TreeRequest& request)
      : graph_(graph), request_(request) {
    for (std::vector<int> level = request.leaves; level.size() > 1; ++height_) {
      has_choice_ = has_choice_ || graph.uplinks(level.front()).size() > 1;
      for (int& at : level) at = graph.end_of(graph.uplinks(at).front());
      std::ranges::sort(level);
      level.erase(std::unique(level.begin(), level.end()), level.end());
    }
  }

  [[nodiscard]] int height() const { return height_; }
  [[nodiscard]] bool has_choice() const { return has_choice_; }

  [[nodiscard]] std::optional<SwitchTree> tree(std::uint64_t turn) const {
    TreeDraft draft(graph_, request_.leaves);
    std::vector<int> level = request_.leaves;
    for (int above = height_ - 1; above >= 0; --above) {
      const std::optional<std::size_t> way = choose(level, above, turn);
      if (!way) return std::nullopt;
      for (const int at : std::exchange(level, {})) {
        const LinkId up = graph_.uplinks(at)[*way];
        if (draft.attach(at, up)) level.push_back(graph_.end_of(up));
      }
    }
    return draft.finish();
  }

 private:
  /// `above` tiers remain to be climbed after this one.
  std::optional<std::size_t> choose(std::span<const int> level, int above,
                                    std::uint64_t& turn) const {
    const std::size_t ways = graph_.uplinks(level.front()).size();
    if (request_.healthy) return std::exchange(turn, turn / ways) % ways;
    std::vector<double> widths(ways, std::numeric_limits<double>::max());
    for (const int at : level) {
      for (std::size_t way = 0; way < ways; ++way) {
        const LinkId up = graph_.uplinks(at)[way];
        const Rate rate =
            std::min(graph_.link(up).capacity, graph_.rising(graph_.end_of(up), above));
        const double alive = rate > Rate() ? 1 : 0;
        widths[way] = std::min(widths[way], request_.by_capacity ? rate.bytes_per_second() : alive);
      }
    }
    if (std::ranges::max(widths) == 0) return std::nullopt;
    return take_turn(widths, request_, turn);
  }

  const SwitchGraph& graph_;
  const TreeRequest& request_;
  int height_ = 0;
  bool has_choice_ = false;
};

/// Roots a tree of shortest paths at a switch whose furthest leaf is nearest. Rather than search
/// from every leaf, it judges the switches by a few, and adds any that proves a root worse.
class RootSearch {
 public:
  RootSearch(const SwitchGraph& graph, const TreeRequest& request)
      : graph_(graph), request_(request), at_best_(search_from(request.leaves.front())) {}

  SwitchTree tree(std::uint64_t turn) {
    for (;;) {
      std::uint64_t rest = turn;
      const int root = choose_root(rest);
      const std::vector<Span> spans = search_from(root);
      const auto worse = std::ranges::find_if(request_.leaves, [&](int leaf) {
        return spans[leaf].hops > at_best_[root].hops || spans[leaf].width < at_best_[root].width;
      });
      if (worse == request_.leaves.end()) return descend(spans, rest);
      for (std::size_t at = 0; const Span& span : search_from(*worse)) {
        Span& known = at_best_[at++];
        known = {std::max(known.hops, span.hops), std::min(known.width, span.width)};
      }
    }
  }

 private:
  static constexpr int unreached = std::numeric_limits<int>::max();

  /// The widest of the shortest paths between two switches.
  struct Span {
    int hops = unreached;
    double width = 0;
  };

  [[nodiscard]] double width_of(LinkId id) const {
    const Link& link = graph_.link(id);
    if (request_.by_capacity) return link.capacity.bytes_per_second();
    return link.capacity > Rate() ? link.cables : 0;
  }

  [[nodiscard]] std::vector<Span> search_from(int start) const {
    std::vector<Span> spans(graph_.size());
    spans[start] = {0, std::numeric_limits<double>::max()};
    std::vector<int> order{start};
    for (std::size_t i = 0; i < order.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
      const Span here = spans[order[i]];
      for (const LinkId id : graph_.exits(order[i])) {
        Span& there = spans[graph_.end_of(id)];
        if (there.hops <= here.hops || width_of(id) == 0) continue;
        if (there.hops == unreached) order.push_back(graph_.end_of(id));
        there = {here.hops + 1, std::max(there.width, std::min(here.width, width_of(id)))};
      }
    }
    return spans;
  }

  int choose_root(std::uint64_t& turn) const {
    std::pair least(unreached, 0);
    std::vector<int> roots;
    for (int at = 0; at < graph_.size(); ++at) {
      const std::pair height(at_best_[at].hops, graph_.tier(at));
      if (height < least) roots.clear();
      least = std::min(least, height);
      if (height == least) roots.push_back(at);
    }
    ensure(least.first != unreached, "the leaves of a tree are in one network");
    if (roots.size() == 1) return roots.front();
    std::vector<double> widths;
    widths.reserve(roots.size());
    for (const int root : roots) widths.push_back(at_best_[root].width);
    return roots[take_turn(widths, request_, turn)];
  }

  [[nodiscard]] SwitchTree descend(const std::vector<Span>& spans, std::uint64_t turn) const {
    TreeDraft draft(graph_, request_.leaves);
    std::vector<double> widths;
    for (int at : request_.leaves) {
      for (bool is_new = true; is_new && spans[at].hops > 0;) {
        widths.clear();
        for (const LinkId id : graph_.exits(at)) {
          const Span& next = spans[graph_.end_of(id)];
          widths.push_back(next.hops < spans[at].hops ? std::min(next.width, width_of(id)) : 0);
        }
        std::uint64_t own_turn = turn;
        const LinkId up = graph_.exits(at)[take_turn(widths, request_, own_turn)];
        is_new = draft.attach(std::exchange(at, graph_.end_of(up)), up);
      }
    }
    return draft.finish();
  }

  const SwitchGraph& graph_;
  const TreeRequest& request_;
  std::vector<Span> at_best_;  // by switch: the worst of its spans to the leaves tried so far
};

Rate sum_of_exits(const SwitchGraph& graph, int at) {
  Rate total;
  for (const LinkId id : graph.exits(at)) total = total + graph.link(id).capacity;
  return total;
}

}  // namespace

SwitchTrees join_leaves(const SwitchGraph& graph, const TreeRequest& request) {
  if (request.leaves.size() == 1) return {.trees = {SwitchTree(1)}};
  std::optional<ClosClimb> climb;
  std::optional<RootSearch> search;
  if (request.clos) climb.emplace(graph, request);

  SwitchTrees joined;
  const int count = climb && !climb->has_choice() ? 1 : request.count;
  for (std::uint64_t turn = request.first_turn; turn < request.first_turn + count; ++turn) {
    std::optional<SwitchTree> tree = climb ? climb->tree(turn) : std::nullopt;
    if (!tree && !search) search.emplace(graph, request);
    joined.trees.push_back(tree ? std::move(*tree) : search->tree(turn));
  }
  for (const int leaf : request.leaves) {
    const Rate rate = search ? sum_of_exits(graph, leaf) : graph.rising(leaf, climb->height());
    joined.outlet = std::min(joined.outlet, rate / request.sharing);
  }
  return joined;
}

}  // namespace weft::topology
