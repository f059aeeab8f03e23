#include <fmt/core.h>

#include "test/support/simulated.hpp"

namespace weft::simulation {
namespace {

/// Two leaves of two hosts, each with one 50 GB/s uplink. A job with a host on each leaf sends
/// 200 MB each way, which takes it 4 ms alone.
Result two_jobs(const std::string& second, const std::string& placement = "spread") {
  return test::simulated(fmt::format(R"(
cluster: {{preset: ideal, gpus: 4, fabric: {{ports_per_leaf: 2, oversubscription: 2}}}}
jobs:
  - name: a
    gpus: 2
    workload: &work {{kind: collective, op: all_gather, size: 400MB, placement: {}}}
  - {{name: b, workload: *work, {}}})",
                                     placement, second));
}

}  // namespace

TEST_CASE("jobs that share an uplink slow each other") {
  const Result together = two_jobs("gpus: 2");
  CHECK(together.step_time == 8_ms);
  CHECK(together.jobs[0].time_alone == 4_ms);
  CHECK(together.jobs[1].slowdown() == 2);
  CHECK(together.tiers.back().hottest[0].traffic[1].name == "b/world");
  CHECK(two_jobs("gpus: 2", "packed").step_time == 4_ms);
}

TEST_CASE("a job starts at its time, or when others have ended") {
  // `a` has 1 ms of work left when `b` comes, which takes it 2; `b` then has 3 left.
  const Result late = two_jobs("gpus: 2, start: 3ms");
  CHECK(late.jobs[0].end == 5_ms);
  CHECK(late.jobs[1].end == 8_ms);
  CHECK(late.jobs[1].slowdown() == 1.25);

  // Coming after `a`, it may have its nodes too.
  const Result after = two_jobs("gpus: 4, after: a", "packed");
  CHECK(after.jobs[1].start == 4_ms);
  CHECK(after.step_time == 10_ms);
  CHECK(after.jobs[1].slowdown() == 1);
}

TEST_CASE("jobs that cannot be placed are refused") {
  CHECK_THROWS_WITH(two_jobs("gpus: 3"),
                    says("test.yaml:7: jobs.1.gpus") && says("free nodes have 2"));
  CHECK_THROWS_WITH(two_jobs("gpus: 2", "[0, 3]"), says("node 0 belongs to another job"));
  CHECK_THROWS_WITH(two_jobs("gpus: 2, after: c"), says("unknown earlier job 'c'"));
}

}  // namespace weft::simulation
