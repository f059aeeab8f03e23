#include "core/trunk.hpp"

#include "test/support/testing.hpp"

namespace weft {

TEST_CASE("Trunks come back from a document merged, sorted and to the last bit") {
  const Rate third = 100_GBps / 3;
  const Value written =
      write_trunks({{2, 3, 1, third}, {0, 1, 4, 50_GBps}, {1, 2, 1, third}, {0, 1, 4, 50_GBps}});
  CHECK(written.children().size() == 2);  // kinds of trunk

  const std::vector<Trunk> trunks = read_trunks(written);
  REQUIRE(trunks.size() == 3);
  for (int i = 0; i < 3; ++i) {
    CHECK(trunks[i].from == i);
    CHECK(trunks[i].to == i + 1);
    CHECK(trunks[i].cables == (i == 0 ? 8 : 1));
    CHECK(trunks[i].capacity == (i == 0 ? 100_GBps : third));
  }
}

}  // namespace weft
