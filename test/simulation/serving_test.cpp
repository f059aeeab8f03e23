// Whole services: queueing theory, the fabric, faults, and laws on random ones.
#include "test/simulation/serving.hpp"

#include <random>

#include "core/text.hpp"
#include "test/support/simulated.hpp"

namespace weft::simulation {
namespace {

/// What the cache of 8,192 tokens takes on one link, in seconds.
constexpr double cache_on_link = 8192 * 4096 / 50e9;

double transfer_seconds(const test::Served& run, int request) {
  return (run.result.journeys[request].landed - run.result.journeys[request].transfer_began)
      .seconds();
}

}  // namespace

TEST_CASE("a server of one request at a time is an M/D/1 queue", "[slow]") {
  // A request takes 5 steps. At a load of 0.7 it waits 0.7 / (2 x 0.3) times as long as that.
  const test::Served run(
      {"scheduler.max_batch=1", "requests={count: 200000, rate: 14/s, input: 10, output: 5}"});
  CHECK(run.summary.leg_seconds[1] == Approx(0.05 * 0.7 / 0.6).epsilon(0.03));
  CHECK(run.summary.latency.mean.seconds() - run.summary.leg_seconds[1] ==
        Approx(0.05).epsilon(1e-3));
  CHECK_FALSE(run.summary.overloaded);
}

TEST_CASE("Little's law holds between the queues that are sampled and the requests' own times") {
  const test::Served run(
      {"cluster.gpus=4", "scheduler.max_batch=32",
       "requests={count: 20000, rate: 235/s, input: 10, output: {min: 1, max: 99}}"});
  double present = 0;
  const std::vector<PoolLoad>& history = run.result.pools[0].history;
  for (const PoolLoad& load : history)
    present += 1.0 * (load.waiting + load.running) / history.size();
  CHECK(run.summary.leg_seconds[1] > 0.01);  // so both kinds count
  CHECK(present ==
        Approx(run.summary.per_second(run.summary.completed) * run.summary.latency.mean.seconds())
            .epsilon(0.03));
}

TEST_CASE("a closed loop keeps its requests outstanding") {
  // Five rounds of 4, each of 10 steps.
  const test::Served run({"requests={count: 20, concurrency: 4, input: 10, output: 10}"});
  CHECK(run.summary.duration.seconds() == Approx(0.5).epsilon(1e-3));
  CHECK(run.summary.per_second(run.summary.output_tokens) == Approx(400).epsilon(1e-3));
}

TEST_CASE("overload is a result, whatever the limits") {
  const auto at = [](const std::string& rate) {
    return test::Served({"scheduler.max_batch=10", "limits={ttft: 1000s}",
                         "requests={count: 4000, input: 10, output: 10, rate: " + rate + "}"});
  };
  CHECK(at("90/s").summary.meets_limits());  // of the 100 that it can serve
  const test::Served over = at("110/s");
  CHECK(over.summary.overloaded);
  CHECK_FALSE(over.summary.meets_limits());
  CHECK(over.summary.completed == 4000);
  CHECK_THAT(to_yaml(serving_document(over.scenario, over.result)), says("is overloaded"));
}

TEST_CASE("overload shows even in a run that ends before any queue forms") {
  // Requests last a second, so 1,000 seats keep up 1,000 a second. The run fills only 600.
  const auto at = [](const std::string& rate) {
    return test::Served(
        {"scheduler.max_batch=1000",
         "requests={count: 600, input: 1, output: 100, gap_deviation: 0, rate: " + rate + "}"});
  };
  CHECK_FALSE(at("950/s").summary.overloaded);
  for (const std::string rate : {"1200", "50000"}) {
    const std::string warning = join(at(rate + "/s").result.warnings);
    const std::string_view before = "a second and it keeps up about ";
    REQUIRE_THAT(warning, says(fmt::format("arrive at {} {}", rate, before)));
    CHECK(std::stod(warning.substr(warning.find(before) + before.size())) ==
          Approx(1000).epsilon(0.1));
  }
}

TEST_CASE("goodput counts requests within every limit, and the verdict goes by the percentile") {
  // Their first tokens come after 1, 2, 3, 4 and 5 steps.
  const auto at = [](int percentile) {
    return test::Served({"scheduler.max_batch=1", "requests={count: 5, input: 10, output: 1}",
                         fmt::format("limits={{ttft: 35ms, percentile: {}}}", percentile)})
        .summary;
  };
  CHECK(at(50).good == 3);
  CHECK(at(50).meets_limits());
  CHECK_FALSE(at(75).meets_limits());
  CHECK(at(50).ttft.p90.seconds() == Approx(0.046).epsilon(1e-3));
  CHECK_FALSE(at(50).tpot);
}

TEST_CASE("a token costs the service's share of the cluster, over its years") {
  // One of two GPUs, at 1 a second, makes 100 tokens a second.
  const test::Served run({"cluster.gpus=2", "cluster.prices={gpu: 63115200, years: 2}",
                          "replicas=1", "requests={count: 1, input: 10, output: 100}"});
  Value document = serving_document(run.scenario, run.result);
  CHECK(Field(document)["cost_per_million_tokens"].number(0) == Approx(1e4).epsilon(1e-3));
}

TEST_CASE("a request that can never fit is named, and the rest are served") {
  const auto run =
      test::served({{0, 10, 5}, {1, 90, 20}, {2, 10, 5}}, {"scheduler.cache_tokens=96"});
  CHECK(run.summary.completed == 2);
  CHECK(run.summary.rejected == 1);
  CHECK_FALSE(run.summary.meets_limits());
  CHECK_THAT(join(run.result.warnings),
             says("request 1, with 90 tokens in and 20 out, can never fit"));
  CHECK_THROWS_WITH(test::served({{0, 9000, 5}}, {"engine.preset=trtllm"}),
                    says("above scheduler.max_tokens"));
}

TEST_CASE("a cache crosses the fabric before the first token, and shares links with others") {
  const std::vector<test::Asked> two{{0, 8192, 3}, {0, 8192, 3}};
  std::vector<std::string> settings{"cluster.gpus=3", "prefill.replicas=2"};
  const auto alone = test::served({two[0]}, settings);
  CHECK(alone.summary.ttft.mean.seconds() == Approx(0.01 + cache_on_link).epsilon(1e-3));
  CHECK(alone.summary.latency.mean.seconds() == Approx(0.03 + cache_on_link).epsilon(1e-3));
  CHECK(transfer_seconds(test::served(two, settings), 1) ==
        Approx(2 * cache_on_link).epsilon(1e-3));
  settings.emplace_back("simulation.backend=analytical");
  CHECK(transfer_seconds(test::served(two, settings), 1) == Approx(cache_on_link).epsilon(1e-3));
}

TEST_CASE("each GPU sends and receives only its own heads and layers") {
  const auto [prefill, decode, gpus, share] =
      GENERATE(table<std::string, std::string, int, double>({{"{tp: 4}", "{tp: 4}", 8, 0.25},
                                                             {"{tp: 2}", "{tp: 4}", 6, 0.5},
                                                             {"{tp: 4}", "{tp: 1}", 5, 1},
                                                             {"{pp: 2}", "{tp: 2}", 4, 0.5}}));
  const auto run = test::served(
      {{0, 8192, 2}},
      {fmt::format("cluster.gpus={}", gpus), "prefill.parallel=" + prefill, "parallel=" + decode});
  CHECK(transfer_seconds(run, 0) == Approx(share * cache_on_link).epsilon(1e-3));
}

TEST_CASE("a request waits for room in the decode pool, while prefill goes on") {
  const auto run = test::served({{0, 1, 6}, {0, 1, 6}},
                                {"cluster.gpus=2", "scheduler.max_batch=1", "prefill.replicas=1"});
  CHECK(run.steps(&Journey::prefilled) == test::Steps{1, 2});
  CHECK(run.firsts() == test::Steps{1, 6});
  CHECK(run.lasts() == test::Steps{6, 11});
}

TEST_CASE("faults slow a transfer, hold it until a repair, or are named") {
  const auto under = [](const std::string& fault) {
    return test::served({{0, 8192, 2}},
                        {"cluster.gpus=2", "prefill.replicas=1", "cluster.faults=[" + fault + "]"});
  };
  CHECK(transfer_seconds(under("{nic: 1, speed: 0.25}"), 0) ==
        Approx(4 * cache_on_link).epsilon(1e-3));
  // It has run for 0.2 ms when the link goes for 5.
  CHECK(transfer_seconds(under("{nic: 1, speed: 0, at: 10.2ms, until: 15.2ms, every: 1s}"), 0) ==
        Approx(0.005 + cache_on_link).epsilon(1e-3));
  CHECK_THROWS_WITH(under("{nic: 1, speed: 0, at: 10.2ms}"), says("nic 1"));
}

TEST_CASE("the router passes over a replica that is down") {
  const auto run =
      test::served({{0, 1, 1}, {0, 1, 1}, {50, 1, 1}},
                   {"cluster.gpus=2", "cluster.faults=[{gpu: 0, speed: 0, until: 40ms}]"});
  CHECK(run.result.journeys[0].replica == 1);
  CHECK(run.result.journeys[1].replica == 1);
  CHECK(run.result.journeys[2].replica == 0);
  CHECK(test::served({{0, 1, 1}}, {"cluster.faults=[{gpu: 0, speed: 0, until: 40ms}]"}).firsts() ==
        test::Steps{5});
}

TEST_CASE("a fault slows a step only while it lasts") {
  const auto seconds_under = [](const std::string& faults) {
    return test::served({{0, 8000, 1}}, {"compute={bf16_tflops: 1, host_slowness: 0}",
                                         "cluster.faults=[" + faults + "]"})
        .summary.ttft.mean.seconds();
  };
  const double healthy = seconds_under("");
  REQUIRE(healthy > 0.1);
  CHECK(seconds_under("{gpu: 0, speed: 0.25, until: 40ms}") == Approx(healthy + 0.03));
  CHECK(seconds_under("{gpu: 0, speed: 0, at: 1ms, until: 10s}") == Approx(healthy + 9.999));
  CHECK_THROWS_WITH(seconds_under("{gpu: 0, speed: 0, at: 1ms}"), says("rank 0"));
}

TEST_CASE("the router passes over a replica that the other pool cannot reach") {
  const auto run = test::served({{0, 1, 2}, {50, 1, 2}, {100, 1, 2}},
                                {"cluster.gpus=4", "prefill.replicas=2",
                                 "cluster.faults=[{nic: 0, speed: 0}, {nic: 3, speed: 0}]"});
  CHECK(run.lasts() == test::Steps{2, 7, 12});
}

TEST_CASE("requests that a lasting fault strands fail, and the rest are served") {
  // Each replica holds two when one of them dies.
  const test::Served run({"cluster.gpus=2", "cluster.faults=[{node: 1, speed: 0, at: 55ms}]",
                          "requests={count: 12, concurrency: 4, input: 10, output: 10}"});
  CHECK(run.summary.failed == 2);
  CHECK(run.summary.completed == 10);
  CHECK_FALSE(run.summary.meets_limits());
  CHECK_THAT(join(run.result.warnings), says("2 requests failed") && says("node 1"));
}

TEST_CASE("replicas that span nodes share the links between them") {
  // Two replicas of tp 2, each with a GPU on both leaves, which one link joins. A step's 5
  // all-reduces each put 8,192 x 512 x 2 bytes on it.
  const auto ttft = [](const std::string& backend) {
    return test::served({{0, 8192, 1}, {0, 8192, 1}},
                        {"cluster={preset: ideal, gpus: 4, fabric: {kind: fat_tree, "
                         "ports_per_leaf: 2, oversubscription: 2}}",
                         "placement=0,2,1,3", "parallel.tp=2", "simulation.backend=" + backend})
        .summary.ttft.mean.seconds();
  };
  constexpr double on_links = 5 * 8192 * 512 * 2 / 50e9;
  CHECK(ttft("analytical") == Approx(0.01 + on_links).epsilon(1e-3));
  CHECK(ttft("flow") == Approx(0.01 + 2 * on_links).epsilon(1e-3));
}

TEST_CASE("caches in transit and the experts' traffic slow each other") {
  const auto on = [](const std::string& backend) {
    return test::Served({"cluster.gpus=8", "cluster.nic_bandwidth=20Gb/s", test::steady_experts,
                         "prefill.replicas=4", "parallel.ep=4",
                         "requests={count: 2000, concurrency: 1000, input: 4096, output: 200}",
                         "simulation.backend=" + backend});
  };
  const test::Served shared = on("flow");
  const test::Served apart = on("analytical");
  CHECK(shared.result.pools[1].seconds[contention_part] > 0.01);
  CHECK(apart.result.pools[1].seconds[contention_part] < 1e-6);
  CHECK(shared.summary.itl.value().p99 > apart.summary.itl.value().p99);
  CHECK(shared.summary.leg_seconds[4] > apart.summary.leg_seconds[4]);  // transfer
}

TEST_CASE("a service's step costs what a step of inference does") {
  const auto [model, parallel] = GENERATE(table<std::string, std::string>(
      {{"llama3-70b", "{tp: 8}"},
       {"deepseek-v3", "{tp: 8}"},
       {"gpt-oss-120b", "{tp: 8, ep: 8}, moe: {dispatcher: all_gather}"}}));
  const std::string common = fmt::format(
      "cluster: {{preset: h200, gpus: 8}}\nworkload: {{model: {}, precision: fp8_block, parallel: "
      "{}, ",
      model, parallel);
  const Time step =
      test::simulated(common + "kind: inference, phase: decode, batch: 24, context: 3001}")
          .step_time;
  // All 24 are prefilled before any decodes, and then have one step.
  const ServingResult result =
      serve(read_scenario(test::yaml(common + "kind: serving, scheduler: {mixed_steps: false}, "
                                              "requests: {count: 24, input: 3000, output: 2}}")));
  const Journey& last = result.journeys.back();
  CHECK((last.ended - last.landed).seconds() == Approx(step.seconds()).epsilon(0.01));
}

TEST_CASE("random services answer every request, in order of time, the same way twice") {
  std::mt19937 random(GENERATE(range(0, 150)));
  const auto one_of = [&](const std::vector<std::string>& choices) {
    return choices[random() % choices.size()];
  };
  std::vector<std::string> settings{
      "cluster.gpus=12",
      test::steady_experts,
      "engine.preset=" + one_of({"vllm", "sglang", "trtllm"}),
      "engine.intake_time=" + one_of({"0", "1ms"}),
      "parallel=" + one_of({"{}", "{tp: 2}", "{pp: 2}", "{ep: 4}", "{tp: 2, attention_dp: 2}",
                            "{pp: 2, ep: 2}"}),
      "router=" + one_of({"round_robin", "least_loaded", "cache_aware"}),
      "scheduler.admission=" + one_of({"prompt", "estimate", "whole"}),
      "scheduler.overlap=" + one_of({"true", "false"}),
      "scheduler.block_size=" + one_of({"1", "7", "16"}),
      "scheduler.max_tokens=" + one_of({"100", "4000"}),
      "scheduler.cache_tokens=" + one_of({"200", "500"}),
      "scheduler." +
          one_of({"max_batch=3", "batch_wait_steps=3", "balance_steps=4", "receive_interval=5"}),
      "requests={count: 150, input: {min: 40, max: 100}, output: {min: 1, max: 70}}",
      "requests.shared_prefix={tokens: 33, groups: 3}",
      "requests." + one_of({"rate=30/s", "rate=1000/s", "concurrency=40"})};
  if (random() % 2 == 0)
    settings.push_back(
        "prefill={replicas: 2, parallel: " + one_of({"{tp: 2}", "{pp: 2}", "{ep: 2}"}) + "}");
  const bool loses_part = random() % 4 == 0;
  if (random() % 2 == 0) settings.emplace_back("speculative.draft_tokens=3");
  if (random() % 2 == 0)
    settings.push_back("cluster.faults=[{" + one_of({"nic", "gpu"}) +
                       ": 5, speed: 0, at: 31ms, until: 64ms, every: 170ms}]");
  if (loses_part)
    settings.push_back("cluster.faults=[{" + one_of({"nic", "gpu"}) + ": " + one_of({"1", "9"}) +
                       ", speed: 0, at: 403ms}]");
  INFO(join(settings, " "));
  const test::Served run(settings);
  CHECK(run.summary.completed + (loses_part ? run.summary.failed : 0) == 150);
  const auto is_sound = [](const Journey& journey) {
    if (journey.failed) return true;
    Time sum;
    for (const Time leg : journey.legs()) sum += leg;
    return sum == journey.latency() && std::ranges::min(journey.legs()) >= Time() &&
           journey.first_token <= journey.last_token && journey.first_token >= journey.landed;
  };
  CHECK(std::ranges::all_of(run.result.journeys, is_sound));
  CHECK(test::Served(settings).lasts() == run.lasts());
}

}  // namespace weft::simulation
