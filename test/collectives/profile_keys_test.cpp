#include "collectives/profile_keys.hpp"

#include "collectives/built_in_profile.hpp"
#include "core/dotted.hpp"
#include "test/collectives/bench.hpp"

namespace weft::collectives {

TEST_CASE("a profile's schema tells assumed figures from fitted ones") {
  Value definitions = Value::map();
  const Value schema = profile_form()(definitions);
  // As the comments in h100.yaml and transports.yaml have them.
  for (const auto& [key, source] : {std::pair{"launch", "fitted"},
                                    {"tree_rate", "assumed"},
                                    {"vllm.properties.handover", "assumed"},
                                    {"roce.properties.latency", "fitted"},
                                    {"fork_rate", "measured"},
                                    {"roce.properties.flush", "measured"}}) {
    const Value* found = find_dotted(schema, "properties." + std::string(key) + ".x-source");
    REQUIRE(found != nullptr);
    CHECK(found->text() == source);
  }
}

TEST_CASE("a figure that systems share stands on one line") {
  const auto place = [](const char* preset, const char* key) {
    const Value profile = built_in_profile(preset);
    const PresetLine line = line_of(*find_dotted(profile, key));
    return std::pair(std::string(line.file->name), line.number);
  };
  CHECK(place("gb300", "ll_hop") == place("b200", "ll_hop"));
  CHECK(place("gb300", "launch").first == "b300");
  CHECK(place("a100", "roce.efficiency") == place("h200", "infiniband.efficiency"));
  CHECK(place("a100", "roce.latency") != place("a100", "infiniband.latency"));
  CHECK_THAT(built_in_profile_text("gb300"),
             says("    fork_rate: 6GB/s  # measured") && !says("like:"));
}

TEST_CASE("the transports' keys of release 1.0.0 become today's") {
  test::Bench bench("{preset: h100, gpus: 32}", R"({profile: {
      infiniband: {post: 6us, tree_efficiency: 0.4}, efa: {tree_efficiency: 0.9}}})");
  const Profile& profile = bench.settings.profile;
  CHECK(profile.network.peer == 6_us);
  CHECK(profile.network.message == 2_us);
  // 40% of 50 GB/s, for the four streams of two channels.
  CHECK(profile.fork_rate / 1_GBps == Approx(5));
  CHECK(find_dotted(bench.document, "collectives.profile.infiniband.post") == nullptr);
  CHECK(find_dotted(bench.document, "collectives.profile.efa.tree_efficiency") == nullptr);
  const test::Bench both("{preset: h100, gpus: 8}", R"({profile: {fork_rate: 9GB/s,
      infiniband: {post: 6us, message: 1us, tree_efficiency: 0.4}}})");
  CHECK(both.settings.profile.network.message == 1_us);
  CHECK(both.settings.profile.fork_rate / 1_GBps == Approx(9));
  CHECK_THROWS_WITH(test::Bench("{preset: h100, gpus: 8}", "{profile: {roce: {post: 1GB/s}}}"),
                    says("collectives.profile.roce.post"));
}

}  // namespace weft::collectives
