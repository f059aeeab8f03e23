#include "collectives/synthesis/packing.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/core.h>

#include "core/cuts/cuts.hpp"

namespace weft::collectives::synthesis {
namespace {

constexpr double close_enough = 1.005;
/// In arcs looked at: about a third of a second. A large network gets more, but only to come near.
constexpr std::int64_t usual_work = 20'000'000;
constexpr double near_enough = 1.02;
/// Rounds without progress, after which the chunks are halved.
constexpr int patience = 6;
/// What a list of transfers can hold, and a bound on memory.
constexpr int most_branches = 1 << 20;

/// The links that some share of the data must cross.
struct Bottleneck {
  std::vector<double> capacities;
  double share = 0;

  [[nodiscard]] double load() const {
    return share / std::reduce(capacities.begin(), capacities.end());
  }
  /// Whether whole chunks of this size can fill the links nearly evenly.
  [[nodiscard]] bool suits(double chunk) const {
    double fitting = 0;
    for (const double capacity : capacities)
      fitting += std::floor(capacity * load() * close_enough / chunk);
    return fitting * chunk >= share * (1 - 1e-9);
  }
};

Bottleneck bottleneck_around(const CutGraph& graph, const Parts& parts, double share) {
  Bottleneck bottleneck{.share = share};
  for (const CutGraph::Edge& edge : graph.edges) {
    if (parts.part_of[edge.a] == parts.part_of[edge.b]) continue;
    for (const int end : {edge.a, edge.b}) {
      if (parts.part_of[end] != Parts::none) bottleneck.capacities.push_back(edge.capacity);
    }
  }
  return bottleneck;
}

Bottleneck find_bottleneck(const CutGraph& graph, Operation operation) {
  const std::vector<int> sinks = distinct_terminals(graph);
  if (has_root(operation)) return bottleneck_around(graph, least_cut(graph, sinks), 1);
  const Parts set = least_cut_per_terminal(graph, sinks);
  const auto ranks = static_cast<double>(graph.terminals.size());
  const auto outside = static_cast<double>(std::ranges::count(
      graph.terminals, Parts::none, [&set](int rank) { return set.part_of[rank]; }));
  Bottleneck gathering = bottleneck_around(graph, set, outside / ranks);
  if (operation != Operation::all_reduce) return gathering;
  // Trees from all the ranks there and back would take twice the all-gather, so no partition is
  // tighter than that, and one is at least half as tight.
  const Parts parts = weakest_partition(graph, 2 / gathering.load() * (1 + 1e-6));
  if (parts.count < 2) return gathering;
  return bottleneck_around(graph, parts, 2.0 * (parts.count - 1));
}

/// Trees fill whatever room they are given, and data then queue at links that need not have been
/// busy. So each kind of edge is cut down to a little more than the bound needs of it. A network
/// whose spare links are made wider still then gets the same trees.
Network without_spare_room(Network network, Operation operation) {
  const double load = least_load(network, operation);
  const auto rung = [load](int step) { return std::exp2(step / 4.0) / load; };
  for (const Network::Reach reach :
       {Network::Reach::in_nodes, Network::Reach::between_switches, Network::Reach::to_network}) {
    const auto is_too_narrow = [&](int step) {
      return least_load(network.narrowed(reach, rung(step)), operation) > load * (1 + 1e-6);
    };
    const auto steps = std::views::iota(-40, 24);
    const int enough = *std::ranges::partition_point(steps, is_too_narrow);
    network = network.narrowed(reach, rung(enough + 2));
  }
  return network;
}

/// Adds every image of the trees under the rotations.
void add_images(std::vector<Tree>& trees, std::span<const Rotation> rotations) {
  for (const Rotation& rotation : rotations) {
    const std::size_t count = trees.size();
    for (std::size_t i = 0; i < count * (rotation.length - 1); ++i) {
      Tree image = trees[i];
      image.root = rotation.turned(image.root);
      for (Way& way : image.ways) way = rotation.image[way];
      for (Tree::Branch& branch : image.branches) {
        for (int* rank : {&branch.from, &branch.to, &branch.target}) *rank = rotation.turned(*rank);
      }
      trees.push_back(std::move(image));
    }
  }
}

struct Task {
  const Network& network;
  const Collective& collective;
  int most_copies;
  const ProgressListener& on_progress;
  Bottleneck bottleneck;
};

/// Takes up each tree in turn and grows it again, at tolls that learn from round to round.
class Packer {
 public:
  Packer(const Task& task, std::span<const Rotation> rotations)
      : task_(task),
        operation_(task.collective.operation),
        ranks_(task.network.ranks()),
        owners_(has_root(operation_) ? 1 : ranks_),
        most_copies_(std::min({task.most_copies, std::max(1, most_branches / owners_ / ranks_),
                               has_root(operation_) ? 1024 : 128})),
        most_work_(usual_work + std::int64_t{200} * ranks_ * ranks_),
        rotations_(rotations),
        tolls_(task.network, rotations, operation_),
        grower_(task.network, tolls_),
        best_{.load = Flow::endless, .bound = task.bottleneck.load()} {}

  Forest run() {
    plant();
    for (regrow(); !is_done(); regrow()) prepare_next_round();
    add_images(best_.trees, rotations_);
    return std::move(best_);
  }

 private:
  [[nodiscard]] bool can_halve() const { return 2 * copies_ <= most_copies_; }

  /// Keeps the round's forest if it is the best so far.
  bool is_done() {
    if (operation_ == Operation::alltoall) raise_bound();
    const double load = tolls_.busiest();
    idle_ = load < best_.load * 0.999 ? 0 : idle_ + 1;
    if (load < best_.load * (1 - 1e-9)) best_ = {trees_, copies_, load, best_.bound};
    const double enough = grower_.work() > usual_work ? near_enough : close_enough;
    return best_.load <= best_.bound * enough || grower_.work() > most_work_ ||
           idle_ > 3 * patience;
  }

  void prepare_next_round() {
    const bool knows_bound = operation_ != Operation::alltoall;
    tolls_.aim_at(std::max(best_.bound, knows_bound ? 0 : 0.95 * best_.load));
    tolls_.learn();
    if (idle_ > 0) grower_.take_care();
    if (idle_ >= patience && can_halve()) halve_chunks();
  }

  /// With the largest chunks that can fill the bottleneck.
  void plant() {
    for (int rank = 0; rank < ranks_; ++rank) {
      const auto is_first = [rank](const Rotation& rotation) { return rotation.place(rank) == 0; };
      if (owners_ == 1 ? rank == task_.collective.root : std::ranges::all_of(rotations_, is_first))
        roots_.push_back(rank);
    }
    while (copies_ < most_copies_ && !task_.bottleneck.suits(chunk())) ++copies_;
    for (int copy = 0; copy < copies_; ++copy) {
      for (const int root : roots_) trees_.push_back({.root = root});
    }
    tolls_.set_chunk(chunk());
    tolls_.aim_at(best_.bound);
  }

  [[nodiscard]] double chunk() const { return 1.0 / copies_ / owners_; }

  void halve_chunks() {
    for (const Tree& tree : std::vector(trees_)) trees_.push_back(tree);
    copies_ *= 2;
    idle_ = 0;
    tolls_.set_chunk(chunk());
  }

  void regrow() {
    const double each = 1.0 / static_cast<double>(trees_.size());
    for (double before = 0; Tree & tree : trees_) {
      const Grower::Placed placed{tree.branches.empty() ? before : 1 - each,
                                  tree.branches.empty() ? before + each : 1};
      before += each;
      tolls_.add(tree.ways, -1);
      tree = operation_ == Operation::alltoall ? grower_.scatter(tree.root, placed)
                                               : grower_.spread(tree.root, placed);
      report();
    }
  }

  /// At any tolls, what all chunks must pay cannot exceed what the links can take in that time.
  void raise_bound() {
    double paid = 0;
    for (const int root : roots_) paid += grower_.tolls_from(root);
    best_.bound = std::max(best_.bound, paid / static_cast<double>(roots_.size()) / tolls_.worth());
  }

  void report() const {
    if (!task_.on_progress) return;
    const auto describe = [this] {
      if (best_.trees.empty()) return std::string("growing the first trees");
      return fmt::format("packing trees, {:.1f}% above the bound",
                         100 * (best_.load / best_.bound - 1));
    };
    const double spent = static_cast<double>(grower_.work()) / static_cast<double>(most_work_);
    task_.on_progress({std::min(spent, 1.0), describe, grower_.work()});
  }

  const Task& task_;
  Operation operation_;
  int ranks_;
  int owners_;  // of chunks
  int most_copies_;
  std::int64_t most_work_;
  std::span<const Rotation> rotations_;
  Tolls tolls_;
  Grower grower_;
  std::vector<int> roots_;  // the rotations take them to all the rest
  std::vector<Tree> trees_;
  int copies_ = 1;
  int idle_ = 0;  // rounds without progress
  Forest best_;
};

Forest pack(const Network& network, const Collective& collective, int most_copies,
            const ProgressListener& on_progress) {
  const Task task{network, collective, most_copies, on_progress,
                  find_bottleneck(network.graph(), collective.operation)};
  const std::vector<Rotation> rotations =
      has_root(collective.operation) ? std::vector<Rotation>() : find_rotations(network);
  Forest forest = Packer(task, rotations).run();
  // Trees that are all alike can only take whole sets of links.
  const bool falls_short = forest.load > near_enough * forest.bound;
  if (rotations.empty() || !falls_short || collective.operation == Operation::alltoall)
    return forest;
  Forest unlike = Packer(task, {}).run();
  return std::move(unlike.load < forest.load ? unlike : forest);
}

}  // namespace

Forest pack_trees(const Network& network, const Collective& collective, int most_copies,
                  const ProgressListener& on_progress) {
  // The cuts do not say what an all-to-all needs, and on a large network they take long to find.
  constexpr int most_ranks_to_narrow = 256;
  if (collective.operation == Operation::alltoall || network.ranks() > most_ranks_to_narrow)
    return pack(network, collective, most_copies, on_progress);
  Forest even =
      pack(without_spare_room(network, collective.operation), collective, most_copies, on_progress);
  if (even.load <= 1.01 * even.bound) return even;
  Forest uneven = pack(network, collective, most_copies, on_progress);
  return std::move(uneven.load < even.load ? uneven : even);
}

double least_load(const Network& network, Operation operation) {
  return find_bottleneck(network.graph(), operation).load();
}

}  // namespace weft::collectives::synthesis
