#pragma once

#include <map>
#include <string>
#include <vector>

#include "collectives/plan/team.hpp"

namespace weft::collectives {

/// The parts that a path passes between two ranks, in order, by the names that results give them.
using Via = std::vector<std::string>;

/// A team's graph as users see it, and the paths that they name through it.
class NamedGraph {
 public:
  struct Link {
    std::string from;
    std::string to;
    Rate bandwidth;
    Time latency;
  };

  /// It lasts as long as the team.
  static const NamedGraph& of(const Team& team);

  [[nodiscard]] std::string rank_name(int rank) const;
  /// Each direction by itself.
  [[nodiscard]] std::vector<Link> links() const;

  /// From each part to the next it takes the shortest ways, divided by their capacities. Throws
  /// InputError if there is no such path, or RunError if faults may be why.
  [[nodiscard]] topology::Route find(int from, int to, const Via& via) const;
  /// What makes `find` give a hop's named path. Empty if the fabric's own routing takes it anyway.
  [[nodiscard]] Via describe(const Hop& hop) const;

 private:
  explicit NamedGraph(const Team& team);

  [[nodiscard]] topology::VertexId vertex_named(const std::string& name) const;
  [[nodiscard]] bool is_usual(const Hop& hop, const topology::Route& named) const;
  void extend(topology::VertexId from, topology::VertexId to, topology::Route& route) const;
  /// Down to where `hops` is 0.
  void follow(topology::VertexId from, const std::map<topology::VertexId, int>& hops,
              topology::Route& route) const;
  [[noreturn]] void refuse(const std::string& why) const;

  const Team* team_;
  const topology::Fabric* fabric_;
  std::map<topology::VertexId, std::vector<LinkId>> exits_;
  std::map<std::string, topology::VertexId> by_name_;
};

}  // namespace weft::collectives
