#include "test/support/testing.hpp"
#include "workload/steps/groups.hpp"
#include "workload/steps/loops.hpp"

namespace weft::workload {
namespace {

using models::Axis;
using models::Dimension;
using Ranks = std::vector<int>;

TEST_CASE("ranks are numbered as in Megatron, or in a chosen order") {
  // rank = tp + 2 cp + 4 dp + 8 pp
  models::Layout layout{.tp = 2, .cp = 2, .dp = 2, .pp = 2, .ep = 2, .etp = 2};
  CHECK(groups_of(layout, Axis::tp).members.at(1) == Ranks{2, 3});
  CHECK(groups_of(layout, Axis::cp).members.at(1) == Ranks{1, 3});
  CHECK(groups_of(layout, Axis::dp).members.at(1) == Ranks{1, 3, 5, 7});
  CHECK(groups_of(layout, Axis::pp).members.at(1) == Ranks{1, 9});
  CHECK(groups_of(layout, Axis::ep).members.at(1) == Ranks{1, 3});
  CHECK(groups_of(layout, Axis::expert_dp).members.at(1) == Ranks{1, 5});
  CHECK(layout.describe_rank(11) == "pp 1, dp 0, cp 1, tp 1, ep 1");

  // rank = tp + 2 cp + 4 pp + 8 dp
  layout.order = {Dimension::tp, Dimension::cp, Dimension::pp, Dimension::dp};
  CHECK(groups_of(layout, Axis::dp).members.at(1) == Ranks{1, 3, 9, 11});
  CHECK(groups_of(layout, Axis::pp).members.at(1) == Ranks{1, 5});
  CHECK(groups_of(layout, Axis::expert_dp).members.at(1) == Ranks{1, 9});
}

TEST_CASE("the loop that saves most is found") {
  const auto loop = [](const Ranks& items) {
    const Loop found = leading_loop(items);
    return std::pair{static_cast<int>(found.period), static_cast<int>(found.count)};
  };
  CHECK(loop({1, 2, 3}) == std::pair{1, 1});
  CHECK(loop({1, 1, 1, 2}) == std::pair{1, 3});
  CHECK(loop({1, 1, 2, 1, 1, 2, 1}) == std::pair{3, 2});
}

}  // namespace
}  // namespace weft::workload
