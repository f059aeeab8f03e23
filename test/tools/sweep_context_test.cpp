// A sweep as a library runs it: with a Context, and no worker processes.

#include "api/command.hpp"
#include "collectives/plan/algorithm.hpp"
#include "core/dotted.hpp"
#include "core/result_document.hpp"
#include "test/support/renamed_ring.hpp"
#include "test/tools/sweeping.hpp"

namespace weft::test {
namespace {

/// A ring sends 2 (n - 1) pieces of 50 MB, and an `ideal` link moves each in a millisecond.
const std::string inline_rings = R"(
scenario:
  cluster: {preset: ideal, gpus: 4}
  workload: {kind: collective, op: all_reduce, size: 200MB}
sweep: {cluster.nic_bandwidth: [50GB/s, 25GB/s]}
)";

/// Far more packets than any test has time for.
const std::string endless_packets = R"(
scenario:
  cluster: {preset: h100, gpus: 16}
  workload: {kind: collective, op: alltoall, size: 4GiB}
  simulation: {backend: packet}
)";

Value sweep_inline(const std::string& study, const TemporaryFolder& out, api::Context& context) {
  Value request = Value::map();
  request.set("study", yaml(study));
  request.set("out", out.path());
  return api::run(api::find_command("sweep"), request, context);
}

std::string field_of(const Value& document, std::string_view key) {
  const Value* found = find_dotted(document, key);
  return found != nullptr ? found->text() : "-";
}

TEST_CASE("An inline study runs, resumes, and keeps its folder from another") {
  const TemporaryFolder out;
  for (const char* resumed : {"0", "2"}) {
    api::Context context;
    const Value document = sweep_inline(inline_rings, out, context);
    CHECK(std::stod(field_of(document, "cases.0.result.step_time_s")) == Approx(6e-3));
    CHECK(std::stod(field_of(document, "cases.1.result.step_time_s")) == Approx(12e-3));
    CHECK(field_of(document, "details.resumed") == resumed);
  }
  api::Context context;
  CHECK_THROWS_WITH(sweep_inline(inline_rings + "set: {cluster.gpus: 8}", out, context),
                    says("They are from an inline study"));
}

TEST_CASE("A sweep that is only to be described keeps no whole result") {
  const TemporaryFolder out;
  for (const bool summary_only : {true, false}) {
    api::Context context{.summary_only = summary_only};
    const Value document = sweep_inline(inline_rings, out, context);
    CHECK(field_of(document, "cases.0.result.gpus") == "4");
    CHECK(field_of(document, "cases.0.result.scenario.cluster.gpus") == (summary_only ? "-" : "4"));
  }
}

TEST_CASE("Cases in threads may use the context's algorithms") {
  const std::string study = inline_rings + "set: {collectives.rules: [{algorithm: mine}]}";
  const TemporaryFolder out;
  api::Context without;
  CHECK(field_of(sweep_inline(study, out, without), "cases.0.status") == "invalid");

  const RenamedRing mine("mine");
  const std::vector<const collectives::Algorithm*> added{&mine};
  api::Context with{.algorithms = added};
  CHECK(std::stod(field_of(sweep_inline(study, out, with), "cases.0.result.step_time_s")) ==
        Approx(6e-3));
}

TEST_CASE("A case in a thread can time out") {
  const TemporaryFolder out;
  api::Context context;
  const Value document = sweep_inline(endless_packets + "timeout: 20ms", out, context);
  CHECK(field_of(document, "cases.0.error") == "timed out after 20 ms");
  CHECK(failure_of(document).status == Status::study_failed);
}

TEST_CASE("A sweep stops when it is asked to, and keeps no half-run case") {
  const TemporaryFolder out;
  std::stop_source source;
  api::Context context{.on_progress = [&](const Progress&) { source.request_stop(); },
                       .stop = source.get_token()};
  CHECK_THROWS_WITH(sweep_inline(endless_packets, out, context), says("stopped"));
  CHECK(!std::filesystem::exists(out.path("cases")));
}

}  // namespace
}  // namespace weft::test
