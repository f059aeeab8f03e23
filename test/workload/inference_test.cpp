#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "test/support/simulated.hpp"

namespace weft::workload {
namespace {

// An `ideal` GPU does 10^15 FLOP/s and reads 4 TB/s.
constexpr double flops_per_second = 1e15;
constexpr double bytes_per_second = 4e12;
constexpr double mebi = 1 << 20;

/// A layer has 3 Mi weights in attention and 12 Mi in its MLP, and caches 1,024 values for each
/// token. The embedding and the output layer have 8 Mi weights each.
const std::string dense =
    "model: {layers: 2, hidden: 1024, ffn: 4096, heads: 16, kv_heads: 8, vocab: 8192}, ";
/// An expert has 3 Mi weights.
const std::string sparse =
    "model: {layers: 2, hidden: 1024, heads: 16, kv_heads: 8, vocab: 8192, experts: 16, top_k: 2, "
    "expert_ffn: 1024}, ";

simulation::Result served(int gpus, const std::string& keys, const std::string& preset = "ideal") {
  return test::simulated(fmt::format(
      "cluster: {{preset: {}, gpus: {}}}\nworkload: {{kind: inference, {}}}", preset, gpus, keys));
}

double held(const simulation::Result& result, const std::string& use) {
  for (const auto& [name, size] : result.stages.front().memory) {
    if (name == use) return size.real();
  }
  return 0;
}

double moved(const simulation::Result& result, const std::string& group,
             const std::string& operation) {
  double bytes = 0;
  for (const backends::TransferSummary& transfer : result.transfers) {
    if (transfer.group != group || transfer.operation != operation) continue;
    bytes += transfer.size.real() * static_cast<double>(transfer.count);
  }
  return bytes;
}

}  // namespace

TEST_CASE("a decode step reads the weights and the cache once") {
  const auto [type, value_bytes] = GENERATE(table<std::string, double>({{"bf16", 2}, {"fp8", 1}}));
  const simulation::Result result =
      served(1, dense + "phase: decode, context: 16384, kv_dtype: " + type);
  const double cache = 2 * 16384 * 1024 * value_bytes;
  CHECK(held(result, "kv_cache") == cache);
  CHECK(held(result, "weights") == Approx(2 * (2 * 15 + 16) * mebi).epsilon(0.001));
  // Of the embedding, only one row is read.
  CHECK(result.step_time.seconds() ==
        Approx((2 * (2 * 15 + 8) * mebi + cache) / bytes_per_second).epsilon(0.01));
  CHECK(result.warnings.empty());
  CHECK_THAT(join(served(1, dense + "phase: decode, context: 8", "a100").warnings),
             says("no serving run on a100"));
}

TEST_CASE("an inference step says when it uses no row of a kernel table") {
  const test::TemporaryFolder folder;
  const simulation::Result result = test::simulated(
      fmt::format("cluster: {{preset: ideal, gpus: 1}}\ncompute: {{kernel_tables: '{}'}}\n"
                  "workload: {{kind: inference, {}phase: decode, context: 8}}",
                  folder.write("t.csv", "m,n,k,time_us\n3,5,7,1\n"), dense));
  CHECK_THAT(join(result.warnings), says("no row of compute.kernel_tables"));
}

TEST_CASE("a prefill step multiplies every token by the weights, and half the scores") {
  const simulation::Result result = served(1, dense + "phase: prefill, context: 8192");
  const double layer_flops = 2 * 8192 * (15 * mebi + 4096.0 * 2 * 1024);
  double products = 0;
  for (const auto& [kind, time] : result.kernels)
    products += kind == "elementwise" ? 0 : time.seconds();
  // The output layer sees one token, so it only reads its weights.
  CHECK(products ==
        Approx(2 * layer_flops / flops_per_second + 16 * mebi / bytes_per_second).epsilon(0.001));
  CHECK(result.training.value().mfu * result.step_time.seconds() ==
        Approx(2 * layer_flops / flops_per_second).epsilon(0.001));
}

TEST_CASE("tensor parallelism sums twice a layer, and replicates heads that it cannot split") {
  const std::string model = GENERATE(dense, sparse);
  const simulation::Result result =
      served(16, model + "phase: decode, context: 100, batch: 4, parallel: {tp: 16}");
  CHECK(moved(result, "tp", "all_reduce") == (2 * 2 + 1) * 4 * 2048);  // 1 for the embedding
  CHECK(held(result, "kv_cache") == 2 * 4 * 100 * 2048 / 8.0);
}

TEST_CASE("decoding reads only the experts that get a token, but holds them all") {
  const auto [batch, experts] = GENERATE(table<int, double>({{1, 2}, {2, 3.75}, {128, 16}}));
  const simulation::Result result =
      served(1, sparse + fmt::format("phase: decode, context: 1, batch: {}", batch));
  const auto kernel = std::ranges::find(result.kernels, "expert_gemm", &Share<Time>::name);
  REQUIRE(kernel != result.kernels.end());
  CHECK(kernel->amount.seconds() ==
        Approx(2 * experts * 6 * mebi / bytes_per_second).epsilon(0.03));
  CHECK(held(result, "weights") == Approx(2 * (2 * (3 + 48) + 16) * mebi).epsilon(0.001));
}

TEST_CASE("expert parallelism dispatches in the weights' precision, and combines in 16 bits") {
  const std::string keys =
      sparse + "phase: decode, context: 1, batch: 32, precision: fp8_cs, parallel: {tp: 2, ep: 4}";
  const simulation::Result even = served(4, keys);
  CHECK(moved(even, "ep", "alltoall") == 2 * (32 / 2.0 * 2) * 1024 * (1 + 2));
  CHECK(served(4, keys + ", moe: {skew: 1}").step_time > even.step_time);
}

TEST_CASE("latent attention caches one latent, and decodes with the weights of its prefill") {
  const std::string keys = "model: deepseek-v3, context: 1000, parallel: {tp: 8}, phase: ";
  const simulation::Result decode = served(8, keys + "decode");
  CHECK(held(decode, "kv_cache") == 61 * 1000 * (512 + 64) * 2);
  CHECK(held(decode, "weights") == Approx(held(served(8, keys + "prefill"), "weights")));
  CHECK_FALSE(decode.training.value().fits_in_memory);  // 671B x 2 / 8 is above 100 GB
}

TEST_CASE("the cache of each layer travels while the next is computed") {
  const std::string keys = dense + "phase: prefill, context: 16384";
  const simulation::Result result = served(2, keys + ", kv_transfer: true");
  CHECK(moved(result, "kv", "broadcast") == 2 * 32 * mebi);
  // A layer takes longer than its 32 MiB at 50 GB/s, so only the last transfer shows.
  CHECK((result.step_time - served(1, keys).step_time).seconds() ==
        Approx(32 * mebi / 50e9).epsilon(0.01));
}

TEST_CASE("an inference library's all-reduce shortens a decode step") {
  const auto with = [](const std::string& library) {
    return test::simulated("cluster: {preset: h100, gpus: 8}\ncollectives: {library: " + library +
                           "}\nworkload: {kind: inference, model: llama3-70b, phase: decode, "
                           "context: 1024, parallel: {tp: 8}}");
  };
  const simulation::Result result = with("trtllm");
  CHECK(result.transfers.front().algorithm == "one_shot");
  CHECK(result.breakdown[Part::tp] < with("nccl").breakdown[Part::tp]);
}

TEST_CASE("an inference step that cannot be laid out is refused") {
  const auto [keys, message] = GENERATE(table<std::string, std::string>({
      {"phase: decode, parallel: {tp: 3}", "tp=3 does not divide"},
      {"phase: decode, parallel: {ep: 2}", "has no experts"},
      {"phase: decode, moe: {skew: 1}", "only if ep is above 1"},
      {"phase: decode, kv_transfer: true", "only a prefill"},
  }));
  CHECK_THROWS_WITH(served(4, dense + "context: 8, " + keys), says(message));
}

}  // namespace weft::workload
