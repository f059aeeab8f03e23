#include "core/dotted.hpp"

#include <utility>

#include "test/support/testing.hpp"

namespace weft {

TEST_CASE("dotted keys lead through maps, lists and names that hold dots") {
  Value document = test::yaml("{jobs: [{gpus: 8}, {gpus: 16}], v1.0: {launch: 3us}}");
  CHECK(find_dotted(document, "jobs.1.gpus")->text() == "16");
  CHECK(find_dotted(document, "v1.0.launch")->text() == "3us");
  for (const char* absent : {"", "jobs.2", "jobs.0.gpus.more", "v1"}) {
    CHECK(find_dotted(document, absent) == nullptr);
  }
  find_dotted(document, "jobs.0")->erase("gpus");
  CHECK(find_dotted(std::as_const(document), "jobs.0.gpus") == nullptr);
}

}  // namespace weft
