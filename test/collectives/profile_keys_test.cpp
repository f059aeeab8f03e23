#include "collectives/profile_keys.hpp"

#include "core/dotted.hpp"
#include "test/support/testing.hpp"

namespace weft::collectives {

TEST_CASE("a profile's schema tells assumed figures from fitted ones") {
  Value definitions = Value::map();
  const Value schema = profile_form()(definitions);
  // As the comments in h100.yaml and transports.yaml have them.
  for (const auto& [key, source] : {std::pair{"launch", "fitted"},
                                    {"tree_rate", "assumed"},
                                    {"vllm.properties.handover", "assumed"},
                                    {"roce.properties.latency", "fitted"},
                                    {"roce.properties.flush", "assumed"}}) {
    const Value* found = find_dotted(schema, "properties." + std::string(key) + ".x-source");
    REQUIRE(found != nullptr);
    CHECK(found->text() == source);
  }
}

}  // namespace weft::collectives
