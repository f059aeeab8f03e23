#include "collectives/synthesis/synthesis.hpp"

#include <algorithm>
#include <unordered_map>

#include <boost/container_hash/hash.hpp>

namespace weft::collectives::synthesis {
namespace {

const std::optional<Time>& near_length(const Team& team) {
  static constexpr char owner{};
  return team.remember(&owner, 0, [&team] { return longest_link_needed(team); });
}

const Network& network_of(const Team& team, bool stays_near = false) {
  static constexpr char owner{};
  const Time longest = stays_near ? near_length(team).value_or(Time::never()) : Time::never();
  return team.remember(&owner, stays_near ? 1 : 0, [&] { return Network(team, longest); });
}

/// Turns trees into messages.
class Scribe {
 public:
  Scribe(const Team& team, Operation operation, const Forest& forest,
         const Network* network = nullptr)
      : team_(team), network_(network), operation_(operation), forest_(forest) {
    for (const Tree& tree : forest.trees) {
      for (const Tree::Branch& branch : tree.branches) depth_ = std::max(depth_, branch.step + 1);
    }
  }

  Synthesis write() {
    const bool only_reduces =
        operation_ == Operation::reduce_scatter || operation_ == Operation::reduce;
    if (only_reduces || operation_ == Operation::all_reduce) add_pass(true);
    if (!only_reduces) add_pass(false);
    // Ranks then begin with different peers, as in NCCL's all-to-all.
    for (std::vector<Message>& step : steps_) {
      std::ranges::sort(step, {}, [ranks = team_.size()](const Message& message) {
        const Hop& hop = message.hop;
        return std::array{hop.to - hop.from + (hop.to < hop.from ? ranks : 0), hop.from, hop.path,
                          message.chunk};
      });
    }
    const int each = operation_ == Operation::alltoall ? team_.size() : 1;
    return {static_cast<int>(forest_.trees.size()) * each, std::move(steps_), forest_.copies};
  }

 private:
  /// A reduction runs from the leaves to the root.
  void add_pass(bool reduce) {
    const std::size_t first = steps_.size();
    steps_.resize(first + depth_);
    std::vector<int> copies(team_.size());
    for (const Tree& tree : forest_.trees) {
      const int copy = copies[tree.root]++;
      const int chunk = has_root(operation_) ? copy : copy * team_.size() + tree.root;
      for (const Tree::Branch& branch : tree.branches) {
        Message message{.hop = {branch.from, branch.to}, .chunk = chunk, .reduce = reduce};
        if (reduce) message.hop = message.hop.reversed();
        if (operation_ == Operation::alltoall) message.chunk = chunk * team_.size() + branch.target;
        if (branch.count > 0) {
          message.hop.path = name(tree.path_of(branch), reduce);
        } else {
          message.hop = team_.hop_by_rail(message.hop.from, message.hop.to);
        }
        steps_[first + (reduce ? depth_ - 1 - branch.step : branch.step)].push_back(message);
      }
    }
  }

  int name(std::span<const Way> ways, bool backwards) {
    path_.assign(ways.begin(), ways.end());
    if (backwards) std::ranges::reverse(path_);
    for (Way& way : path_) way ^= backwards ? 1 : 0;
    const auto [known, added] = names_.try_emplace(path_);
    if (added) known->second = team_.name_path(network_->route(path_));
    return known->second;
  }

  const Team& team_;
  const Network* network_;  // in which the trees have their ways, if they have any
  Operation operation_;
  const Forest& forest_;
  int depth_ = 0;
  std::vector<std::vector<Message>> steps_;
  std::vector<Way> path_;
  std::unordered_map<std::vector<Way>, int, boost::hash<std::vector<Way>>> names_;
};

}  // namespace

Schedule Synthesis::schedule() const {
  return {.chunks = chunks,
          .steps = static_cast<int>(steps.size()),
          .generate = [this](int step, std::vector<Message>& out) { out = steps[step]; }};
}

Synthesis synthesize(const Team& team, const Collective& collective, const Packing& packing) {
  const Network& network = network_of(team, packing.stays_near);
  const Forest forest =
      pack_trees(network, collective, packing.most_copies, team.aids().on_progress);
  return Scribe(team, collective.operation, forest, &network).write();
}

Synthesis synthesize_shallow(const Team& team, const Collective& collective, const Shallow& shape) {
  return Scribe(team, collective.operation, shallow_forest(team, collective, shape)).write();
}

bool has_needless_long_links(const Team& team) {
  return near_length(team).has_value();
}

Time least_time(const Team& team, const Collective& collective) {
  static constexpr char owner{};
  const double load = team.remember(&owner, static_cast<int>(collective.operation), [&] {
    return least_load(network_of(team), collective.operation);
  });
  return Time::from_seconds(load * collective.size.real());
}

}  // namespace weft::collectives::synthesis
