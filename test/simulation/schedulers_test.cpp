// Each engine's policy, followed step by step.
#include "simulation/serving/cache.hpp"
#include "test/simulation/serving.hpp"

namespace weft::simulation {

using test::served;
using test::Steps;

TEST_CASE("vLLM fills a step with decodes, and then with parts of prompts") {
  // 100 of A; 50 of A and 50 of B; A decodes beside 30 of B; both decode.
  const auto run = served({{0, 150, 3}, {0, 80, 2}}, {"scheduler.max_tokens=100"});
  CHECK(run.firsts() == Steps{2, 3});
  CHECK(run.lasts() == Steps{4, 4});
}

TEST_CASE("TensorRT-LLM takes prompts whole and in order") {
  // B does not fit beside A, and C, which would, waits behind B. Then 1 + 60 + 30 fit.
  const auto run = served({{0, 60, 3}, {0, 60, 2}, {0, 30, 2}},
                          {"engine.preset=trtllm", "scheduler.max_tokens=100"});
  CHECK(run.firsts() == Steps{1, 2, 2});
  CHECK(run.lasts() == Steps{3, 3, 3});
}

TEST_CASE("SGLang stops decoding for the whole of a prompt, and vLLM does not") {
  // B takes steps 2 to 4 under both.
  const std::vector<test::Asked> requests{{0, 10, 3}, {5, 250, 1}};
  const auto sglang = served(requests, {"engine.preset=sglang", "scheduler.max_tokens=100"});
  CHECK(sglang.lasts() == Steps{6, 4});
  CHECK(sglang.steps(&Journey::behind_prompts) == Steps{3, 0});
  CHECK(sglang.summary.itl.value().max.seconds() == Approx(0.04).epsilon(1e-3));
  CHECK(served(requests, {"scheduler.max_tokens=100"}).lasts() == Steps{3, 4});
}

TEST_CASE("with overlap, an arrival misses the step that is already chosen") {
  const std::vector<test::Asked> requests{{0, 10, 10}, {15, 10, 1}};
  CHECK(served(requests, {}).firsts() == Steps{1, 3});
  CHECK(served(requests, {"scheduler.overlap=true"}).firsts() == Steps{1, 4});
}

TEST_CASE("overlap hides the host's work, as far as the GPU's lasts") {
  const auto tpot = [](const std::string& overlap, const std::string& host) {
    return served({{0, 10, 101}}, {"scheduler.overlap=" + overlap, "engine.step_host_time=" + host})
        .summary.tpot.value()
        .mean.seconds();
  };
  CHECK(tpot("false", "4ms") == Approx(0.014).epsilon(1e-3));
  CHECK(tpot("true", "4ms") == Approx(0.010).epsilon(1e-3));
  CHECK(tpot("true", "16ms") == Approx(0.016).epsilon(1e-3));
}

TEST_CASE("a step outside a CUDA graph waits for its launches") {
  // Each of 2 layers has 2 norms, 4 GEMMs, an activation, 2 rotary kernels and 3 for attention. The
  // embedding has 3, and the head 2 and 3 for sampling: 32 launches.
  const std::vector<std::string> slow{"engine.launch_time=1ms", "scheduler.graph_tokens=64"};
  CHECK(served({{0, 64, 2}}, slow).lasts() == Steps{2});
  CHECK(served({{0, 65, 2}}, slow).lasts() == Steps{4.2});
}

TEST_CASE(
    "when the cache is full, vLLM preempts the last request and TensorRT-LLM had not admitted it") {
  // Six blocks of 4. Each request ends with 16 tokens.
  const std::vector<test::Asked> requests{{0, 8, 9}, {0, 8, 9}};
  std::vector<std::string> settings{"scheduler.cache_tokens=24", "scheduler.block_size=4"};
  // Both have 12 after step 5. B then waits for A, and in step 10 computes 13 and gets its sixth.
  const auto vllm = served(requests, settings);
  CHECK(vllm.firsts() == Steps{1, 1});
  CHECK(vllm.lasts() == Steps{9, 13});
  CHECK(vllm.steps(&Journey::preempted) == Steps{0, 5});
  CHECK(vllm.summary.preemptions == 1);
  CHECK(vllm.result.pools[0].peak_cache_use == 1);

  settings.emplace_back("engine.preset=trtllm");
  const auto trtllm = served(requests, settings);
  CHECK(trtllm.firsts() == Steps{1, 10});
  CHECK(trtllm.lasts() == Steps{9, 18});
  CHECK(trtllm.summary.preemptions == 0);
}

TEST_CASE("a preempted request computes only the blocks that were overwritten") {
  // Blocks of 4, and 4 tokens a step. A has 12 tokens when B has 9 and their 6 blocks are full. A
  // then takes one of B's, and ends in step 13. B finds 4 tokens of its 10, or without the cache
  // none.
  const auto steps_to_recompute = [](const std::string& keeps) {
    const auto run =
        served({{0, 4, 13}, {0, 3, 9}},
               {"scheduler={cache_tokens: 24, block_size: 4, max_tokens: 4, overlap: false}",
                "scheduler.prefix_cache=" + keeps});
    CHECK(run.summary.preemptions == 1);
    return run.steps(&Journey::preempted)[1] - 4;
  };
  CHECK(steps_to_recompute("true") == 2);
  CHECK(steps_to_recompute("false") == 3);
}

TEST_CASE("SGLang keeps room for only a share of the output to come") {
  // A has 4 tokens and 100 to come, of which 70 count. B needs 4 and its output, in a cache of 108.
  const auto first_of = [](int output) {
    return served({{0, 4, 101}, {5, 4, output}},
                  {"engine.preset=sglang", "scheduler.cache_tokens=108"})
        .firsts()[1];
  };
  CHECK(first_of(30) == 2);  // 33 + 70 fit in the 104 that are free
  CHECK(first_of(40) == 102);
}

TEST_CASE("no more requests run than max_batch") {
  CHECK(served({{0, 1, 3}, {0, 1, 2}, {0, 1, 2}}, {"scheduler.max_batch=2"}).firsts() ==
        Steps{1, 1, 3});
}

TEST_CASE("batch waiting holds prompts for some steps, or until there are enough") {
  const std::vector<std::string> settings{"engine.preset=trtllm", "scheduler.max_tokens=100",
                                          "scheduler.batch_wait_steps=5",
                                          "scheduler.batch_wait_share=0.5"};
  CHECK(served({{0, 10, 30}, {5, 30, 1}}, settings).firsts() == Steps{1, 7});
  CHECK(served({{0, 10, 30}, {5, 30, 1}, {25, 30, 1}}, settings).firsts() == Steps{1, 4, 4});
}

TEST_CASE("balancing holds a prompt until every attention rank has one") {
  const std::vector<test::Asked> requests{{0, 10, 30}, {0, 10, 30}, {5, 10, 1}, {35, 10, 1}};
  std::vector<std::string> settings{"cluster.gpus=2", test::steady_experts, "parallel.ep=2"};
  CHECK(served(requests, settings).firsts() == Steps{1, 1, 2, 5});
  settings.emplace_back("scheduler.balance_steps=10");
  CHECK(served(requests, settings).firsts() == Steps{1, 1, 5, 5});
}

TEST_CASE("arrivals are noticed only every so many steps of decoding") {
  // It looks after the prompt, at 10 ms, and four steps later.
  CHECK(served({{0, 10, 30}, {15, 10, 1}}, {"engine.preset=sglang", "scheduler.receive_interval=4"})
            .firsts() == Steps{1, 6});
}

TEST_CASE("speculation gains its mean over the steps") {
  // After the first token: 2, 3, 2 and 3.
  CHECK(served({{0, 10, 11}}, {"speculative={draft_tokens: 3, tokens_gained: 2.5}"}).lasts() ==
        Steps{5});
}

TEST_CASE("a shared prefix is computed once, in whole blocks") {
  std::vector<std::string> settings{
      "scheduler.max_tokens=50",
      "requests={count: 3, concurrency: 1, input: 100, output: 1, shared_prefix: {tokens: 70}}"};
  const test::Served run(settings);
  CHECK(run.lasts() == Steps{2, 3, 4});
  CHECK(run.summary.reused_tokens == 2 * 64);
  settings.emplace_back("scheduler.prefix_cache=false");
  CHECK(test::Served(settings).lasts() == Steps{2, 4, 6});
}

TEST_CASE("idle prefixes give way, the oldest and the last pieces first") {
  Cache cache(40_B, 10_B, 10_B);
  const std::vector<std::int64_t> old{1, 2};
  const std::vector<std::int64_t> recent{3, 4};
  for (const auto& prefix : {old, recent}) {
    cache.pin(prefix);
    CHECK(cache.match(prefix) == 0);
    cache.fill(prefix);
    cache.unpin(prefix);
  }
  CHECK(cache.free() == 40_B);
  cache.take(10_B);
  CHECK(cache.match(old) == 1);
  cache.take(15_B);
  CHECK(cache.match(old) == 0);
  CHECK(cache.match(recent) == 1);
  CHECK(cache.room_to_pin(recent) == 20_B);
}

TEST_CASE("routers go by turn, by load or by cache") {
  const auto replicas = [](const test::Served& run) {
    std::vector<int> all;
    for (const Journey& journey : run.result.journeys) all.push_back(journey.replica);
    return all;
  };
  // The first is still running when the third comes, and the second is not.
  const std::vector<test::Asked> requests{{0, 10, 50}, {1, 10, 1}, {30, 10, 1}};
  CHECK(replicas(served(requests, {"cluster.gpus=2"})) == std::vector{0, 1, 0});
  CHECK(replicas(served(requests, {"cluster.gpus=2", "router=least_loaded"})) ==
        std::vector{0, 1, 1});
  const test::Served shared(
      {"cluster.gpus=2", "router=cache_aware",
       "requests={count: 3, concurrency: 1, input: 100, output: 1, shared_prefix: {tokens: 64}}"});
  CHECK(replicas(shared) == std::vector{0, 0, 0});
}

TEST_CASE("a pipeline keeps a step in each stage") {
  // Each stage takes 5 ms, so the second request is half a step behind and neither is slowed.
  const auto run = served({{0, 10, 4}, {0, 10, 4}}, {"cluster.gpus=2", "parallel.pp=2"});
  CHECK(run.firsts() == Steps{1, 1.5});
  CHECK(run.lasts() == Steps{4, 4.5});
}

TEST_CASE("a pipeline runs no more requests than max_batch") {
  CHECK(
      served({{0, 10, 2}, {0, 10, 2}}, {"cluster.gpus=2", "parallel.pp=2", "scheduler.max_batch=1"})
          .lasts() == Steps{2, 4});
}

TEST_CASE("the chunks of a prompt follow each other through a pipeline") {
  // Four chunks enter 5 ms apart, and the last then takes 10.
  const test::Served run({"cluster.gpus=2", "parallel.pp=2", "scheduler.max_tokens=32",
                          "requests={count: 1, input: 128, output: 1}"});
  CHECK(run.firsts() == Steps{2.5});
}

TEST_CASE("a prefix is of no use before it has been computed, or has arrived") {
  const std::string requests =
      "requests={count: 2, input: 8192, output: 2, shared_prefix: {tokens: 8176}}";
  CHECK(test::Served({"cluster.gpus=2", "parallel.pp=2", "scheduler.max_tokens=2048", requests})
            .summary.reused_tokens == 0);
  // The second is prefilled long before the first one's 34 MB have crossed at 1 GB/s.
  const test::Served apart(
      {"cluster.gpus=2", "cluster.nic_bandwidth=1GB/s", "prefill.replicas=1", requests});
  CHECK(apart.firsts()[1] > 1 + 3.3);
}

TEST_CASE("an idle prefix takes room in layers with a window too") {
  // Three of the ten prefixes fit between two requests.
  const test::Served run({"model.sliding_window=1000", "scheduler.cache_tokens=300",
                          "requests={count: 3000, concurrency: 1, input: 97, output: 1, "
                          "shared_prefix: {tokens: 96, groups: 10}}"});
  CHECK(run.summary.reused_tokens / (3000 * 96.0) == Approx(0.3).margin(0.03));
}

TEST_CASE("the gaps between tokens are those of the requests") {
  const auto run =
      served({{0, 8, 9}, {0, 8, 9}, {0, 8, 9}, {15, 30, 9}},
             {GENERATE("engine.preset=vllm", "engine.preset=sglang"),
              "scheduler={cache_tokens: 44, block_size: 4, max_tokens: 8, admission: prompt}"});
  CHECK(run.summary.preemptions > 0);
  CHECK(run.summary.itl.value().mean.seconds() == Approx(run.summary.tpot.value().mean.seconds()));
}

}  // namespace weft::simulation
