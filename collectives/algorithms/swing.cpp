// Swing (De Sensi et al., NSDI 2024): halving and doubling with partners that lie 1, 1, 3, 5, 11,
// ... places away, on alternate sides. It is built here as an all-gather, which the reduce-scatter
// runs backwards.

#include <algorithm>
#include <bit>

#include "collectives/algorithms/grid.hpp"
#include "collectives/algorithms/pacing.hpp"
#include "collectives/algorithms/registry.hpp"

namespace weft::collectives::algorithms {
namespace {

/// The all-gather along one row. Its levels run from the highest, with the farthest partners, down
/// to 0. In a row of odd length the last place stands aside, and exchanges with each of the others
/// at level 0.
class Row {
 public:
  struct Move {
    int from = 0;
    int to = 0;
    /// How many places' chunks it carries.
    int count = 1;
  };

  Row(int size, bool mirrored) : size_(size), even_(size / 2 * 2), turn_(mirrored ? -1 : 1) {
    offsets_.resize(std::bit_width(static_cast<unsigned>(even_ - 1)));
    // All even places are alike, and the odd ones their mirror images, so one chunk tells all. If
    // the size is no power of two, some partners have it already.
    std::vector<int> holders{0};
    std::vector<bool> holds(even_);
    holds[0] = true;
    for (int level = levels() - 1; level >= 0; --level) {
      for (const int holder : std::vector(holders)) {
        const int next = partner(holder, level);
        if (holds[next]) continue;
        holds[next] = true;
        holders.push_back(next);
        offsets_[level].push_back(holder % 2 == 0 ? -holder : holder);
      }
    }
  }

  [[nodiscard]] int levels() const { return static_cast<int>(offsets_.size()); }

  [[nodiscard]] std::vector<Move> moves(int level) const {
    std::vector<Move> all;
    const auto count = static_cast<int>(offsets_[level].size());
    for (int place = 0; place < even_; ++place) {
      if (count > 0) all.push_back({place, partner(place, level), count});
      if (level == 0 && size_ > even_) all.insert(all.end(), {{place, even_}, {even_, place}});
    }
    return all;
  }

  /// The places whose chunks a move carries.
  [[nodiscard]] std::vector<int> owners(const Move& move, int level) const {
    if (move.from == even_ || move.to == even_) return {move.from};
    std::vector<int> all;
    for (const int offset : offsets_[level])
      all.push_back(wrap(move.from + (move.from % 2 == 0 ? offset : -offset)));
    return all;
  }

 private:
  [[nodiscard]] int wrap(int place) const { return (place % even_ + even_) % even_; }
  [[nodiscard]] int partner(int place, int level) const {
    const int power = level % 2 == 0 ? -(2 << level) : 2 << level;
    const int distance = turn_ * (1 - power) / 3;
    return wrap(place % 2 == 0 ? place + distance : place - distance);
  }

  int size_;
  int even_;
  int turn_;
  std::vector<std::vector<int>> offsets_;  // by level: from an even sender to its chunks' owners
};

/// The all-gather of one part of the data. The dimensions across the network take turns, and the
/// one inside the domains comes last.
class Gather {
 public:
  struct Transfer {
    int from = 0;  ///< A point of the grid.
    int to = 0;
    Row::Move move;
    double chunks = 0;
  };

  Gather(const Team& team, int part)
      : points_(team.size()), dimensions_(Grid::of(team).order_for(part)) {
    for (const Grid::Dimension& dimension : dimensions_)
      rows_.emplace_back(dimension.size, part % 2 == 1);
    for (int index = 0; index < std::ssize(rows_); ++index) {
      for (int level = 0; level < rows_[index].levels(); ++level) turns_.push_back({index, level});
    }
    std::ranges::sort(turns_, std::greater(), [this](const Turn& turn) {
      return std::tuple(!dimensions_[turn.dimension].inside, turn.level, turn.dimension);
    });
  }

  [[nodiscard]] int steps() const { return static_cast<int>(turns_.size()); }

  [[nodiscard]] std::vector<Transfer> transfers(int step) const {
    const auto [index, level] = turns_[step];
    std::vector<std::vector<int>> held;  // by dimension and place
    for (const Grid::Dimension& dimension : dimensions_) held.emplace_back(dimension.size, 1);
    for (const Turn& turn : std::span(turns_).first(step)) {
      for (const Row::Move& move : rows_[turn.dimension].moves(turn.level))
        held[turn.dimension][move.to] += move.count;
    }
    const Grid::Dimension& along = dimensions_[index];
    const std::vector<Row::Move> moves = rows_[index].moves(level);
    std::vector<Transfer> all;
    for (int row = 0; row < points_ / along.size; ++row) {
      const int start = along.start_of(row);
      double each = 1;
      for (int other = 0; other < std::ssize(dimensions_); ++other) {
        if (other != index) each *= held[other][dimensions_[other].place(start)];
      }
      for (const Row::Move& move : moves) {
        all.push_back(
            {along.moved(start, move.from), along.moved(start, move.to), move, each * move.count});
      }
    }
    return all;
  }

  /// The points whose chunks a transfer carries.
  [[nodiscard]] std::vector<int> owners(int step, const Transfer& transfer) const {
    std::vector<int> points{transfer.from};
    for (int index = 0; index < std::ssize(dimensions_); ++index) {
      const Grid::Dimension& along = dimensions_[index];
      const std::vector<int> places = index == turns_[step].dimension
                                          ? rows_[index].owners(transfer.move, turns_[step].level)
                                          : held_before(step, index, along.place(transfer.from));
      for (const int point : std::exchange(points, {})) {
        for (const int place : places) points.push_back(along.moved(point, place));
      }
    }
    return points;
  }

 private:
  struct Turn {
    int dimension;
    int level;
  };

  [[nodiscard]] std::vector<int> held_before(int step, int dimension, int place) const {
    std::vector<int> held{place};
    for (const Turn& turn : std::span(turns_).first(step)) {
      if (turn.dimension != dimension) continue;
      for (const Row::Move& move : rows_[dimension].moves(turn.level)) {
        if (move.to != place) continue;
        std::ranges::copy(rows_[dimension].owners(move, turn.level), std::back_inserter(held));
      }
    }
    return held;
  }

  int points_;
  std::vector<Grid::Dimension> dimensions_;
  std::vector<Row> rows_;  // by dimension
  std::vector<Turn> turns_;
};

/// A step of the whole operation, as one of the all-gather's.
struct Pass {
  int step = 0;
  bool reduce = false;

  [[nodiscard]] Hop hop(const Grid& grid, const Gather::Transfer& transfer) const {
    const Hop forwards{grid.rank(transfer.from), grid.rank(transfer.to)};
    return reduce ? forwards.reversed() : forwards;
  }
};

std::vector<Pass> passes_of(Operation operation, int steps) {
  std::vector<Pass> all;
  for (int step = steps; step > 0 && operation != Operation::all_gather; --step)
    all.push_back({step - 1, true});
  for (int step = 0; step < steps && operation != Operation::reduce_scatter; ++step)
    all.push_back({step, false});
  return all;
}

/// Each channel takes one of the grid's parts.
class Swing final : public Algorithm {
 public:
  [[nodiscard]] std::string_view name() const override { return "swing"; }
  [[nodiscard]] bool implements(Operation operation) const override {
    return is_sharded(operation);
  }
  [[nodiscard]] std::optional<std::string> obstacle(const Team& team) const override {
    return Grid::obstacle(team);
  }

  [[nodiscard]] int channels(const Team& team, const Collective& collective, Protocol protocol,
                             const Profile& profile) const override {
    return bucket().channels(team, collective, protocol, profile);
  }

  [[nodiscard]] Schedule schedule(const Call& call, int channel) const override {
    const Grid& grid = Grid::of(call.team);
    const Gather gather(call.team, channel % grid.parts());
    const std::vector<Pass> passes = passes_of(call.operation(), gather.steps());
    const auto generate = [&grid, gather, passes](int step, std::vector<Message>& out) {
      const Pass& pass = passes[step];
      for (const Gather::Transfer& transfer : gather.transfers(pass.step)) {
        for (const int owner : gather.owners(pass.step, transfer))
          out.push_back({pass.hop(grid, transfer), grid.rank(owner), pass.reduce});
      }
    };
    return {.chunks = call.ranks(), .steps = static_cast<int>(passes.size()), .generate = generate};
  }

  void lay_out(const Call& call, PatternBuilder& pattern) const override {
    const Team& team = call.team;
    const Grid& grid = Grid::of(team);
    std::vector<Gather> parts;
    for (int part = 0; part < std::min(grid.parts(), call.channels); ++part)
      parts.emplace_back(team, part);

    for (int step = 0; const Pass& pass : passes_of(call.operation(), parts.front().steps())) {
      std::vector<std::vector<Gather::Transfer>> transfers;  // by part
      double most = 1;
      for (const Gather& part : parts) {
        for (const Gather::Transfer& transfer : transfers.emplace_back(part.transfers(pass.step)))
          most = std::max(most, transfer.chunks);
      }
      PhasePattern& phase = pattern.start_phase(most / call.ranks() / call.channels, step++);
      const int period = team.pair_period() * grid.parts();
      pattern.for_each_fluid(call.channels, period, [&](int channel, int copies) {
        for (const Gather::Transfer& transfer : transfers[channel % grid.parts()]) {
          const Hop hop = pass.hop(grid, transfer);
          Chain chain;
          chain.extend(team.crosses_network(hop),
                       pattern.add(team, hop, channel, copies, transfer.chunks / most));
          phase.chain.keep_longer(chain);
        }
      });
    }
  }

  [[nodiscard]] Pace pace(const PhasePattern& phase, const Pricing& pricing) const override {
    return halving_doubling().pace(phase, pricing);
  }
};

}  // namespace

const Algorithm& swing() {
  static const Swing instance;
  return instance;
}

}  // namespace weft::collectives::algorithms
