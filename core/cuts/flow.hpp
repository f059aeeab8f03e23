#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

namespace weft::inline core {

/// A graph whose edges carry their capacity each way, and the vertices that talk over it.
struct CutGraph {
  struct Edge {
    int a = 0;
    int b = 0;
    double capacity = 0;
  };

  int vertices = 0;
  std::vector<Edge> edges;
  std::vector<int> terminals;
};

/// A flow that grows as sinks pull from the vertices that have supply. A search for cuts needs
/// thousands of flows that differ little, so unlike a library's, a pull looks no further than it
/// must and can be undone.
class Flow {
 public:
  static constexpr double endless = std::numeric_limits<double>::infinity();

  explicit Flow(const CutGraph& graph);

  void set_supply(int vertex, double amount) { change(supply_[vertex], amount); }
  /// Moves up to `want` into the sinks, and returns how much. Their own supply does not count.
  double pull(std::span<const int> sinks, double want = endless);
  /// After a pull that fell short: the sinks' side of a least cut, and the smallest such.
  [[nodiscard]] std::span<const int> reached() const { return reached_; }

  /// Undoing goes back to the moment of a mark.
  [[nodiscard]] std::size_t mark() const { return journal_.size(); }
  void undo(std::size_t mark);
  /// Makes the changes so far permanent.
  void commit() { journal_.clear(); }

  /// The edges looked at so far.
  [[nodiscard]] std::int64_t work() const { return work_; }

 private:
  struct Arc {
    int peer;
    int opposite;
    /// What more the peer can send here.
    double room;
  };
  struct Request {
    int vertex;
    double want;
    double got;
  };

  [[nodiscard]] std::span<const Arc> arcs_of(int vertex) const {
    return std::span(arcs_).subspan(first_[vertex], first_[vertex + 1] - first_[vertex]);
  }
  void change(double& place, double value);
  bool find_supply(std::span<const int> sinks, double want);
  double draw(int sink, double want);

  std::vector<int> first_;
  std::vector<Arc> arcs_;
  std::vector<double> supply_;
  double negligible_ = 0;

  std::vector<int> reached_;
  std::vector<int> distance_;  // from the sinks, or -1
  std::vector<int> next_arc_;
  std::vector<Request> requests_;
  std::vector<std::pair<double*, double>> journal_;
  std::int64_t work_ = 0;
};

}  // namespace weft::inline core
