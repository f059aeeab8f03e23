#include "core/errors.hpp"
#include "test/support/simulated.hpp"

namespace weft::backends {

using test::on_ideal;
using test::simulated;

TEST_CASE("a collective starts when its last member arrives") {
  // Rank 1 arrives at 5 ms. Each rank then sends 2 x 1/2 x 100 MB, which takes 2 ms.
  const simulation::Result result = simulated(on_ideal(2, R"(
  groups: {dp: {members: 0-1, waiting_part: other}}
  programs:
    - {ranks: 0, ops: [{compute: 1ms}, {all_reduce: 100MB, group: dp}, {compute: 9ms}]}
    - {ranks: 1, ops: [{compute: 5ms}, {all_reduce: 100MB, group: dp}]})"));
  CHECK(result.step_time == 16_ms);
  CHECK(result.busiest_rank == 0);
  CHECK(result.breakdown[workload::Part::compute] == 10_ms);
  CHECK(result.breakdown[workload::Part::other] == 4_ms);
  CHECK(result.breakdown[workload::Part::dp] == 2_ms);
}

TEST_CASE("communication on another stream hides under compute, and slows it") {
  // For 2 ms the kernel runs at 1 / 1.25, doing 1.6 ms of its work; 3.4 ms are left.
  const simulation::Result result = simulated(on_ideal(2, R"(
  groups: {dp: 0-1}
  programs:
    - ranks: 0-1
      ops:
        - {all_reduce: 100MB, group: dp, stream: dp, pressure: 0.25}
        - {record: reduced, stream: dp}
        - {compute: 5ms}
        - {wait: reduced})"));
  CHECK(result.step_time == 5400_us);
  CHECK(result.breakdown[workload::Part::dp] == Time());
  CHECK(result.hidden[workload::Part::dp] == 2_ms);
}

TEST_CASE("a wait is for the latest record before it in the program") {
  // Pass k's kernel waits for pass k - 1's delay, which ends at 3k ms: the third starts at 6 ms.
  const simulation::Result result = simulated(on_ideal(1, R"(
  programs:
    - ranks: 0
      ops:
        - repeat: 3
          ops:
            - {wait: loaded}
            - {compute: 1ms}
            - {delay: 3ms, stream: loader}
            - {record: loaded, stream: loader}
        - {compute: 10ms})"));
  CHECK(result.step_time == 17_ms);
  CHECK(result.breakdown[workload::Part::host] == 4_ms);
}

TEST_CASE("members match by program order, not by arrival") {
  // Rank 0 reaches its second collective first. The first runs from 4 to 6 ms, then the second.
  const simulation::Result result = simulated(on_ideal(2, R"(
  programs:
    - ranks: 0
      ops: [{compute: 4ms}, {all_reduce: 100MB}, {all_gather: 100MB, stream: side}]
    - {ranks: 1, ops: [{all_reduce: 100MB}, {all_gather: 100MB}]})"));
  CHECK(result.step_time == 7_ms);
}

TEST_CASE("a ring of sends needs a batch or a buffer") {
  const auto ring = [](const std::string& ops) {
    return simulated(on_ideal(3, "\n  programs: [{ranks: 0-2, ops: " + ops + "}]")).step_time;
  };
  CHECK(ring("[batch: [{send: 50MB, to: self+1}, {receive: 50MB, from: self-1}]]") == 1_ms);
  CHECK(ring("[{send: 50MB, to: self+1, buffered: true}, {receive: 50MB, from: self-1}]") == 1_ms);
  // The message is there by the time that it is asked for.
  CHECK(ring("[{send: 50MB, to: self+1, buffered: true}, {compute: 2ms}, "
             "{receive: 50MB, from: self-1}]") == 2_ms);
  CHECK_THROWS_WITH(ring("[{send: 50MB, to: self+1}, {receive: 50MB, from: self-1}]"),
                    says("deadlock at 0 s") && says("rank 0 waits at send") &&
                        says("in group 'world' for rank 1") && says("for rank 0"));
}

TEST_CASE("two spellings of one peer take turns in one order") {
  const simulation::Result result = simulated(on_ideal(2, R"(
  programs:
    - {ranks: 0, ops: [{send: 50MB, to: 1}, {send: 100MB, to: self+1}]}
    - {ranks: 1, ops: [{receive: 50MB, from: self+1}, {receive: 100MB, from: self-1}]})"));
  CHECK(result.step_time == 3_ms);
}

TEST_CASE("a run that cannot finish says why") {
  CHECK_THROWS_WITH(
      simulated(
          on_ideal(4, "\n  programs: [{ranks: 0-2, ops: [{compute: 1ms}, {all_reduce: 1MiB}]}]")),
      says("deadlock at 1 ms") && says("ranks 0-2 wait at all_reduce of 1 MiB") &&
          says("for rank 3, which finished without it"));
  CHECK_THROWS_WITH(
      simulated(on_ideal(2, "\n  programs: [{ranks: 0, ops: [{send: 8, to: 1, buffered: true}]}]")),
      says("never received by rank 1"));

  const std::string disagreeing = on_ideal(2, R"(
  programs:
    - {ranks: 0, ops: [all_reduce: 1MiB]}
    - {ranks: 1, ops: [all_reduce: 2MiB]})");
  CHECK_THROWS_AS(simulated(disagreeing), InputError);
  CHECK_THROWS_WITH(simulated(disagreeing), says("rank 1 has all_reduce of 2MiB"));
  CHECK_THROWS_WITH(simulated(on_ideal(2, R"(
  programs:
    - {ranks: 0, ops: [{send: 8, to: 1, buffered: true}]}
    - {ranks: 1, ops: [{compute: 1ms}, {receive: 9, from: 0}]})")),
                    says("rank 0 has send of 8B, but rank 1 has receive of 9B"));
}

TEST_CASE("a measured duration replaces the network") {
  CHECK(simulated(
            on_ideal(2, "\n  programs: [{ranks: 0-1, ops: [{all_reduce: 1GB, duration: 7us}]}]"))
            .step_time == 7_us);
}

TEST_CASE("merged kernels keep their memory high-water mark") {
  const simulation::Result result = simulated(on_ideal(1, R"(
  programs:
    - ranks: 0
      ops:
        - {allocate: 2GiB, name: weights}
        - {compute: 1ms}
        - {allocate: 3GiB, name: scratch}
        - {compute: 1ms}
        - {free: 3GiB, name: scratch}
        - {compute: 1ms})"));
  CHECK(result.events == 1);
  CHECK(result.stages[0].peak_memory == 5_GiB);
  CHECK(result.stages[0].memory[0].name == "scratch");
}

TEST_CASE("a slow GPU holds up its group") {
  const simulation::Result result = simulated(R"(
cluster: {preset: ideal, gpus: 8, faults: [{gpu: 5, speed: 0.8}]}
workload: {kind: program, programs: [{ranks: 0-7, ops: [{compute: 4ms}, {all_gather: 400MB}]}]})");
  // 4 ms at 80%, then 7/8 of 400 MB.
  CHECK(result.step_time == 12_ms);
  CHECK(result.busiest_rank == 5);
  CHECK(result.replayed_ranks == 2);
}

TEST_CASE("a step that could never be replayed is refused at once") {
  CHECK_THROWS_WITH(simulated(on_ideal(1, R"(
  programs: [{ranks: 0, ops: [{repeat: 1000000, ops: [{repeat: 1000000, ops: [compute: 1ns]}]}]}])")),
                    says("the limit is"));
}

}  // namespace weft::backends
