#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "core/link_use.hpp"
#include "core/pool.hpp"

namespace weft {

/// Keeps the rates of a changing set of flows max-min fair, by repairing them locally.
///
/// Rates are max-min fair exactly when every flow is at its own limit or has a bottleneck: a full
/// link on which no flow is faster. After a change, only the flows that lost theirs are solved
/// again, with the others held fixed; any neighbour that then loses its own joins them, until none
/// does. Links that could carry all their flows at full speed are never looked at.
class FairShare {
 public:
  using FlowId = int;

  explicit FairShare(std::span<const double> capacities);

  /// `uses` names each link once, and must outlive the flow. The rate is zero until solve().
  FlowId add(std::span<const LinkUse> uses, double cap);
  void remove(FlowId id);

  /// Settles all changes since the last call, and returns the flows whose rates changed.
  std::span<const FlowId> solve();

  [[nodiscard]] double rate(FlowId id) const { return flows_[id].rate; }
  /// The link that holds the flow back, or no_link if its cap does.
  [[nodiscard]] LinkId bottleneck(FlowId id) const;

 private:
  struct Flow {
    double rate = 0;
    LinkId bottleneck = no_link;  // no_link: it is at its limit
    bool active = false;          // among those being solved
    bool frozen = false;
    bool alive = false;
    double limit = 0;  // its rate if it were alone
    LinkId limiting_link = no_link;
    double previous_rate = 0;
    std::span<const LinkUse> uses;
    std::vector<LinkUse> contested;  // those of `uses` that can hold it below its limit
  };
  struct Member {
    FlowId flow;
    double weight;
  };
  struct Link {
    double capacity = 0;
    double demand = 0;  // the load with every member at its limit
    boost::container::small_vector<Member, 2> members;
    int slot = -1;  // in `filling_`
    bool contested = false;
  };
  /// A contested link that an active flow crosses.
  struct Filling {
    LinkId link;
    double spare;   // left by fixed and frozen flows
    double weight;  // of the flows still rising
    int rising;
    double level;  // the rate at which it filled, or infinity
  };
  /// The rate at which a link fills, or a flow reaches its limit.
  struct Stop {
    double level;
    int subject;  // a slot in `filling_`, or ~flow
  };

  void activate(FlowId id);
  void update_contested(LinkId id);
  void gather_links();
  void fill();
  void freeze(FlowId id, double rate, LinkId bottleneck);
  void activate_unsettled(const Filling& filled);

  Pool<Flow> flows_;
  std::vector<Link> links_;
  std::vector<FlowId> active_;
  std::vector<FlowId> changed_;
  std::vector<Filling> filling_;
  std::vector<Stop> stops_;
};

}  // namespace weft
