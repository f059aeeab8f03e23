// Reading a service: its requests, its traces, its layout and its memory.
#include "test/simulation/serving.hpp"

#include <numeric>

#include "core/text.hpp"
#include "workload/serving/grid.hpp"
#include "workload/serving/memory.hpp"

namespace weft::workload {
namespace {

ServingJob job_with(const std::vector<std::string>& settings) {
  std::vector<std::string> all{"requests={count: 1, input: 1, output: 1}"};
  all.insert(all.end(), settings.begin(), settings.end());
  return *simulation::read_scenario(test::steady_document(all)).workload.serving;
}

Requests requests_in(const std::string& text, const std::string& more = "") {
  const test::TemporaryFolder folder;
  return job_with({fmt::format("requests={{file: {}{}}}", folder.write("trace", text), more)})
      .requests;
}

/// "0 10 5; 1.5 20 6": seconds, input and output.
std::string listed(const Requests& requests) {
  std::vector<std::string> parts;
  for (const Request& each : requests.all)
    parts.push_back(fmt::format("{:.6g} {} {}", each.arrival.seconds(), each.input, each.output));
  return join(parts, "; ");
}

/// The mean, and the standard deviation over that.
std::pair<double, double> moments(const std::vector<double>& values) {
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / values.size();
  const double square =
      std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / values.size();
  return {mean, std::sqrt(std::max(0.0, square - mean * mean)) / mean};
}

}  // namespace

TEST_CASE("arrivals have their rate and their burstiness") {
  const double deviation = GENERATE(0.0, 1.0, 3.0);
  const Requests requests =
      job_with(
          {fmt::format(
              "requests={{count: 100000, rate: 1200/min, gap_deviation: {}, input: 1, output: 1}}",
              deviation)})
          .requests;
  std::vector<double> gaps;
  for (std::size_t i = 1; i < requests.all.size(); ++i)
    gaps.push_back((requests.all[i].arrival - requests.all[i - 1].arrival).seconds());
  CHECK(moments(gaps).first == Approx(0.05).epsilon(0.03));
  CHECK(moments(gaps).second == Approx(deviation).margin(0.08));
}

TEST_CASE("lengths are uniform or log-normal, whatever the arrivals") {
  const std::string lengths =
      "requests={count: 50000, input: {min: 100, max: 300}, output: {mean: 500, deviation: 400}}";
  const Requests requests = job_with({lengths}).requests;
  std::vector<double> inputs;
  std::vector<double> outputs;
  for (const Request& each : requests.all) {
    inputs.push_back(each.input);
    outputs.push_back(each.output);
  }
  CHECK(std::ranges::min(inputs) == 100);
  CHECK(std::ranges::max(inputs) == 300);
  CHECK(moments(inputs).first == Approx(200).epsilon(0.01));
  CHECK(moments(outputs).first == Approx(500).epsilon(0.02));
  CHECK(moments(outputs).second == Approx(0.8).epsilon(0.03));
  CHECK(job_with({lengths, "requests.rate=5/s"}).requests.all.back().output == outputs.back());
}

TEST_CASE("a trace reads the same in every format") {
  const std::string text = GENERATE(
      as<std::string>(),
      "TIMESTAMP,ContextTokens,GeneratedTokens\n2023-12-31 23:59:59.2500000,600,5\n2024-01-01 "
      "00:00:00.7500000,20,6\n",
      "TIMESTAMP,ContextTokens,GeneratedTokens\n2024-05-10 "
      "02:00:00+02:00,600,5\n2024-05-10T00:00:01.5Z,20,6\n",
      "Timestamp,Model,Request tokens,Response tokens,Total tokens,Log Type\n5,GPT-4,600,5,605,API "
      "log\n6.5,ChatGPT,20,6,26,API log\n",
      "A title\n\nOutput tokens;Input tokens;Arrival s\n6;20;1,5\n5;600;0\n",
      "{\"timestamp\": 100, \"input_length\": 600, \"output_length\": 5, \"hash_ids\": [7, 8]}\n\n"
      "{\"timestamp\": 1600, \"input_length\": 20, \"output_length\": 6, \"hash_ids\": [9]}\n");
  const Requests requests = requests_in(text);
  CHECK(listed(requests) == "0 600 5; 1.5 20 6");
  CHECK(requests.warnings.empty());
  CHECK(requests.prefix_ids ==
        (text.starts_with('{') ? std::vector<std::int64_t>{7} : std::vector<std::int64_t>()));
}

TEST_CASE("a trace loses its failures with a warning, and can be cut and stretched") {
  const std::string text =
      "Timestamp,Request tokens,Response tokens\n0,1,1\n1,0,0\n2,2,2\n8,3,3\n10000000,4,4\n";
  const Requests requests = requests_in(text, ", count: 3, rate: 1/s");
  CHECK(listed(requests) == "0 1 1; 0.5 2 2; 2 3 3");
  CHECK_THAT(join(requests.warnings), says("left out 1 request that failed"));
  CHECK_THROWS_WITH(requests_in(text), says("over 115.7 days"));
  CHECK_THROWS_WITH(requests_in(text, ", count: 5"), says("only 4 requests"));
}

TEST_CASE("a bad trace is refused at its line") {
  const auto [text, message] = GENERATE(table<std::string, std::string>(
      {{"TIMESTAMP,ContextTokens,GeneratedTokens\n17:03.9,1,1\n", ":2: TIMESTAMP"},
       {"TIMESTAMP,ContextTokens,GeneratedTokens\n1,-4,1\n", ":2: ContextTokens"},
       {"TIMESTAMP,ContextTokens,GeneratedTokens\n", "no request"},
       {"{\"timestamp\": 0, \"input_length\": 5}", ":1: 'output_length'"},
       {"{\"timestamp\": 0, \"input_length\": 32, \"output_length\": 1, \"hash_ids\": [1, 2]}",
        "names 2 blocks"},
       {"[{\"timestamp\": 0}]", "one JSON object"}}));
  CHECK_THROWS_WITH(requests_in(text), says(message));
}

TEST_CASE("each engine leaves the cache what its own fraction means") {
  // Of 100 GB, less 10 reserved. Sampling's 1,000 bytes a logit outweigh a layer's activations.
  const auto memory = [](const std::string& engine) {
    return job_with({"engine.preset=" + engine, "engine.logit_bytes=1000",
                     "compute.memory_reserved=10GB",
                     "scheduler={max_batch: 1000, max_tokens: 1000, memory_fraction: 0.5}"})
        .pools[0]
        .memory;
  };
  // Each layer has 4 + 3 matrices of 512 x 512 and 2 norms. There are 2 tables and a last norm.
  constexpr double weights = 2 * (2 * (7 * 512 * 512 + 2 * 512) + 2 * 128 * 512 + 512);
  constexpr double activations = 1000.0 * 128 * 1000;
  CHECK(memory("vllm").weights.real() == weights);
  CHECK(memory("vllm").cache.real() == 45e9 - weights - activations);
  CHECK(memory("sglang").cache.real() == 45e9 - weights);
  CHECK(memory("trtllm").cache.real() == (90e9 - weights - activations) / 2);
}

TEST_CASE("a layer's window stops its cache from growing, except under TensorRT-LLM") {
  const auto bytes_of_long = [](const std::string& engine) {
    const ServingJob job = job_with(
        {"engine.preset=" + engine, "model.sliding_window=100", "model.full_attention_every=2"});
    const CacheSizes sizes(job.pools[0]);
    return std::pair(sizes.growth(), sizes.bounded(1000));
  };
  CHECK(bytes_of_long("vllm") == std::pair(2048.0, 100 * 2048.0));
  CHECK(bytes_of_long("trtllm") == std::pair(4096.0, 0.0));
}

TEST_CASE("the pool with the larger replicas comes first, unless both stay aligned") {
  const auto first_ranks = [](int prefill_replicas) {
    const ServingJob job = job_with({"cluster.gpus=12", "parallel.tp=4", "replicas=2",
                                     fmt::format("prefill.replicas={}", prefill_replicas)});
    return std::pair(job.pools[0].first_rank, job.pools[1].first_rank);
  };
  CHECK(first_ranks(3) == std::pair(8, 0));
  CHECK(first_ranks(4) == std::pair(0, 4));
}

TEST_CASE("a service that cannot be laid out is refused") {
  const auto [setting, message] = GENERATE(table<std::string, std::string>(
      {{"parallel.tp=4", "do not fill the 6 GPUs"},
       {"parallel.tp=8", "there are only 6"},
       {"parallel.tp=3", "does not divide"},
       {"parallel.pp=3", "only 2 layers"},
       {"parallel.attention_dp=2", "no experts"},
       {"replicas=7", "need more than the 6 GPUs"},
       {"prefill.replicas=6", "0 GPUs that prefill leaves"},
       {"model=llama3-70b", "does not fit"},
       {"scheduler.cache_tokens=1000000000", "of a GPU's"},
       {"requests.rate=20", "such as 20/s"},
       {"requests.input={min: 5}", "min and max"},
       {"requests.gap_deviation=2", "needs a rate"},
       {"requests.shared_prefix={tokens: 2}", "only 1 token"},
       {"speculative={draft_tokens: 1, tokens_gained: 3}", "one more than"}}));
  CHECK_THROWS_WITH(job_with({"cluster.gpus=6", setting}), says(message));
}

TEST_CASE("a grid finds every number between two of its points") {
  for (int number = 1; number < 5000; ++number) {
    const auto place = TokenGrid::locate(number);
    REQUIRE(place.share < 1);
    REQUIRE(place.blend([](int index) { return 1.0 * TokenGrid::point(index); }) == number);
    REQUIRE(Grid<0>::locate(number).blend([](int index) { return 1.0 * Grid<0>::point(index); }) ==
            number);
  }
}

}  // namespace weft::workload
