#pragma once

#include <map>

#include "collectives/plan/load.hpp"
#include "core/value.hpp"

namespace weft::analysis {

/// What one transfer puts on the links that its team may use. A link's `busy` is the share of the
/// transfer's time that it needs, overheads included.
class LinkLoads {
 public:
  LinkLoads(const collectives::Team& team, const collectives::Load& load, Time time);

  /// `link` and `busy`.
  [[nodiscard]] Value busiest() const;
  /// For each tier: `name`, `links`, `idle_links`, `mean_busy` and `most_busy`.
  [[nodiscard]] Value by_tier() const;
  /// For a page: `parts`, each with `name` and `level`, and `links` between them, each with the
  /// places of its ends `a` and `b`, its `bandwidth_bytes_per_s`, and `busy` for each way. Links in
  /// a row are one, which is as busy as the busiest. `grid` has a direct network's sides.
  [[nodiscard]] Value drawing() const;

 private:
  [[nodiscard]] double busy(LinkId link) const;

  const collectives::Team& team_;
  std::map<LinkId, double> busy_;
};

}  // namespace weft::analysis
