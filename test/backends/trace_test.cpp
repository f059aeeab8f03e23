#include <algorithm>
#include <map>

#include "test/backends/recording.hpp"
#include "test/support/simulated.hpp"

namespace weft::backends {
namespace {

using test::Recording;

const std::string pipelined = R"(
cluster: {preset: h100, gpus: 32}
workload:
  kind: training
  model: {preset: llama3-8b, layers: 4}
  seq_length: 2048
  micro_batch: 1
  global_batch: 16
  parallel: {tp: 4, pp: 2, vp: 2}
  overlap: [tp, grad_reduce, param_gather, p2p])";

}  // namespace

TEST_CASE("a trace shows waiting apart from transfer, and what bound the transfer") {
  Recording trace;
  test::simulated(test::on_ideal(2, R"(
  programs:
    - {ranks: 0, ops: [{send: 100MB, to: 1}]}
    - {ranks: 1, ops: [{compute: 3ms, name: work}, {receive: 100MB, from: 0}]})"),
                  {.timeline = &trace});
  const auto& sender = trace.spans["rank 0/compute"];
  REQUIRE(sender.size() == 2);
  CHECK(sender[0].name == "wait for rank 1");
  CHECK(sender[0].to == 3_ms);
  CHECK(sender[1].to == 5_ms);
  CHECK(sender[1].args.at("bytes") == "100000000");
  CHECK(sender[1].args.at("binding_link") == "node0/nic0 -> leaf0");
  CHECK(sender[1].arrow_out != 0);
  CHECK(trace.spans["rank 1/compute"].back().arrow_in == sender[1].arrow_out);
  CHECK(trace.samples["rank 0/NIC out (%)"] ==
        std::vector<std::pair<Time, double>>{{Time(), 0}, {3_ms, 100}, {5_ms, 0}});
  CHECK(trace.spans["critical path/critical path"].front().name == "work");
}

TEST_CASE("tracing changes no result, and the critical path spans the step") {
  Recording trace;
  const simulation::Result traced = test::simulated(pipelined, {.timeline = &trace});
  const simulation::Result plain = test::simulated(pipelined);
  CHECK(traced.step_time == plain.step_time);
  CHECK(traced.events == plain.events);
  CHECK(trace.ordered);

  Time reached;
  for (const auto& span : trace.spans["critical path/critical path"]) {
    REQUIRE(std::exchange(reached, span.to) == span.from);
  }
  CHECK(reached == plain.step_time);
}

TEST_CASE("a pipeline message has the same micro-batch at both ends") {
  Recording trace;
  test::simulated(pipelined, {.timeline = &trace});
  std::map<std::uint64_t, std::vector<std::string>> by_arrow;
  for (const auto& [track, spans] : trace.spans) {
    for (const auto& span : spans) {
      const std::uint64_t arrow = span.arrow_out + span.arrow_in;
      if (arrow != 0) by_arrow[arrow].push_back(span.args.at("micro_batch"));
    }
  }
  // Four micro-batches cross three boundaries between chunks, each way.
  CHECK(by_arrow.size() == 4 * 3 * 2);
  for (const auto& [arrow, ends] : by_arrow) CHECK(ends == std::vector(2, ends.front()));
}

TEST_CASE("a rank that was folded away is traced as if it had been replayed") {
  Recording folded;
  Recording whole;
  CHECK(test::simulated(pipelined, {.timeline = &folded, .trace_ranks = {29}}).replayed_ranks == 2);
  test::simulated(pipelined + "\nsimulation: {fold: false}",
                  {.timeline = &whole, .trace_ranks = {29}});
  const auto& expected = whole.spans["rank 29/compute"];
  const auto& found = folded.spans["rank 29/compute"];
  REQUIRE(found.size() == expected.size());
  REQUIRE(found.size() > 100);
  CHECK(std::ranges::equal(found, expected, [](const auto& a, const auto& b) {
    return a.name == b.name && a.args == b.args && std::abs((a.to - b.to).picoseconds()) < 1000;
  }));
  // Its own node's links, not those of the rank that stood in for it.
  const auto& transfers = folded.spans["rank 29/tp"];
  CHECK(std::ranges::none_of(transfers, [](const auto& span) {
    const auto link = span.args.find("binding_link");
    return link != span.args.end() && link->second.find("node2") != std::string::npos;
  }));
}

TEST_CASE("a trace too large to open is warned of before it is written") {
  Recording trace;
  const auto stop = [](const std::string& warning) { throw std::runtime_error(warning); };
  CHECK_THROWS_WITH(
      test::simulated(
          test::on_ideal(
              1, "\n  programs: [{ranks: 0, ops: [{repeat: 9000000, ops: [compute: 1us]}]}]"),
          {.timeline = &trace, .on_early_warning = stop}),
      says("9 million slices"));
  CHECK(trace.spans.empty());
}

}  // namespace weft::backends
