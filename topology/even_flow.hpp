#pragma once

#include <utility>
#include <vector>

namespace weft::topology {

/// A maximum flow that is spread over parallel ways by what each can carry, where the usual methods
/// would fill one and leave the next empty. It is Dinic's method, except that each round pushes
/// along all the shortest ways with room at once, until a link of one is full.
class EvenFlow {
 public:
  static constexpr int source = 0;
  static constexpr int sink = 1;
  /// For an arc from the source or to the sink that is never to be the limit.
  static constexpr double unlimited = 1e30;

  struct Arc {
    int from;
    int to;
    /// The caller's own name for it.
    int label;
    double capacity;
    double flow = 0;
  };

  /// Leaves only the source and the sink.
  void clear();
  int add_vertex();
  /// At most one arc may lead from a vertex to the sink.
  void connect(int from, int to, double capacity, int label);

  /// Adds flow until there is `enough`, or no more fits. A round may overshoot, as far as `most`.
  void fill(double enough, double most = unlimited);
  [[nodiscard]] double total() const { return total_; }
  [[nodiscard]] bool carries(double rate) const;
  [[nodiscard]] int vertices() const { return static_cast<int>(last_way_.size()); }

  /// The arcs with flow, free of cycles, and each after all those that lead to it.
  std::vector<Arc> used_arcs();

 private:
  // Way 2a runs along arc a, and way 2a + 1 undoes its flow.
  [[nodiscard]] int end_of(int way) const;
  [[nodiscard]] double room(int way) const;
  void push(int way, double amount);

  bool measure_from_sink();
  void push_round(double most);
  bool sort_vertices();
  void cancel_cycle();

  std::vector<Arc> arcs_;
  std::vector<int> last_way_;     // by vertex: the head of a list of the ways out of it
  std::vector<int> earlier_way_;  // by way: the next in that list, or -1
  double total_ = 0;

  // By vertex, within a round.
  std::vector<int> distance_;
  std::vector<double> width_;
  std::vector<double> share_;
  std::vector<int> waiting_;
  std::vector<int> order_;
  std::vector<std::pair<int, double>> parts_;
};

}  // namespace weft::topology
