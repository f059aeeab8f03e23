#include <fmt/core.h>

#include "models/kernels/kernel_costs.hpp"
#include "models/presets/presets.hpp"
#include "test/workload/training/training.hpp"

namespace weft::models {
namespace {

using test::generate;
using test::kernel_seconds;

GpuProfile profile_of(std::string_view name) {
  Value document = Value::map();
  return read_gpu_profile(Field(document)["compute"], name);
}

TEST_CASE("every cluster has a GPU, and every stack can be read") {
  CHECK(gpu_presets().names() == topology::cluster_presets().names());
  for (const std::string& name : gpu_presets().names()) CHECK(profile_of(name).bf16_tflops > 0);
  for (const std::string& name : stack_presets().names())
    CHECK_NOTHROW(generate(1, {"stack=" + name}));
}

TEST_CASE("an ideal kernel runs at the peak rate or the memory bandwidth") {
  const GpuProfile gpu = profile_of("ideal");  // 1,000 TFLOP/s and 4 TB/s
  CHECK(gemm_seconds(gpu, {1e4, 1e4, 1e4}, Clock::sustained) == Approx(2e-3));
  // One row: the 200 MB of weights, and 40 kB of input and output.
  CHECK(gemm_seconds(gpu, {1, 1e4, 1e4}, Clock::sustained) == Approx(200.04e6 / 4e12));
  // Causal attention is s^2 x heads x (128 + 128) FLOPs, and backward 2.5 times that.
  AttentionShape shape{.queries = 1e4, .keys = 1e4, .heads = 10, .kv_heads = 10};
  CHECK(attention_seconds(gpu, shape, Clock::sustained) == Approx(256e-6));
  shape.backward = true;
  CHECK(attention_seconds(gpu, shape, Clock::sustained) == Approx(640e-6));
}

TEST_CASE("a short burst outruns the sustained clock") {
  GpuProfile gpu = profile_of("ideal");
  gpu.sustained_clock = 0.5;
  CHECK(gemm_seconds(gpu, {2e3, 2e3, 2e3}, Clock::sustained) == Approx(32e-6));
  CHECK(gemm_seconds(gpu, {2e3, 2e3, 2e3}, Clock::burst) == Approx(16e-6).epsilon(0.01));
  CHECK(gemm_seconds(gpu, {1e5, 1e5, 1e5}, Clock::burst) == Approx(4).epsilon(0.01));
}

TEST_CASE("a GEMM slows until it draws no more than the power limit") {
  GpuProfile gpu = profile_of("ideal");  // rated at 1,000 W, with an exponent of a half
  const auto seconds = [&] { return gemm_seconds(gpu, {1e4, 1e4, 1e4}, Clock::sustained); };
  gpu.gemm_energy = 4e-12;  // 4,000 W at its peak
  CHECK(seconds() == Approx(4e-3));
  gpu.power_limit = 250;
  CHECK(seconds() == Approx(8e-3));
  gpu.power_limit = 9000;  // the clock has a ceiling of its own
  CHECK(seconds() == Approx(2e-3));
  // A clock that was measured at the rated power follows the limit too.
  gpu.sustained_clock = 0.8;
  gpu.power_limit = 250;
  CHECK(seconds() == Approx(5e-3));
}

TEST_CASE("a higher peak is that much faster, unless its power changes too") {
  const auto seconds = [](const std::string& compute) {
    Value document = test::yaml("compute: " + compute);
    return gemm_seconds(read_gpu_profile(Field(document)["compute"], "h100"), {1e5, 1e5, 1e5},
                        Clock::sustained);
  };
  CHECK(seconds("{bf16_tflops: 1978}") / seconds("{}") == Approx(0.5).epsilon(0.01));
  // So it is in a stored scenario, which repeats the preset's power and energies.
  const std::string stored = fmt::format("{{bf16_tflops: 1978, power: 700W, gemm_energy: {:g}pJ}}",
                                         profile_of("h100").gemm_energy * 1e12);
  CHECK(seconds(stored) == Approx(seconds("{bf16_tflops: 1978}")));
  // On half the power, a FLOP keeps its energy, and the clock falls by the root of four.
  CHECK(seconds("{bf16_tflops: 1978, power: 350W, power_exponent: 0.5}") /
            seconds("{power_exponent: 0.5}") ==
        Approx(1).epsilon(0.01));
}

TEST_CASE("elementwise kernels are bound by the multiprocessors where memory is faster") {
  GpuProfile gpu = profile_of("ideal");  // 100 of them, and 4 TB/s
  gpu.multiprocessor_bandwidth = 20e9;
  CHECK(elementwise_seconds(gpu, 2e9) == Approx(1e-3));
  CHECK(streaming_seconds(gpu, 2e9) == Approx(0.5e-3));
}

TEST_CASE("two GPUs with one chip differ in a GEMM only by their power") {
  GpuProfile b300 = profile_of("b300");
  b300.power_limit = profile_of("b200").power;
  CHECK(gemm_seconds(b300, {8192, 8192, 8192}, Clock::sustained) ==
        Approx(gemm_seconds(profile_of("b200"), {8192, 8192, 8192}, Clock::sustained))
            .epsilon(0.001));
}

TEST_CASE("the GEMMs of a step do six FLOPs for each weight and token") {
  // Eight sequences at a time, so that every GEMM is bound by arithmetic.
  const double layer_weights = 8 * 1024 * (2048 + 1024 + 3 * 4096.0);
  const double head_weights = 1024 * 8192.0;
  const double per_weight = 16 * 2048 / 1e15;
  CHECK(kernel_seconds(generate(1, {"micro_batch=8"}), "gemm") ==
        Approx(6 * (layer_weights + head_weights) * per_weight));
  CHECK(kernel_seconds(generate(1, {"micro_batch=8", "recompute=full"}), "gemm") ==
        Approx((8 * layer_weights + 6 * head_weights) * per_weight));
  CHECK(kernel_seconds(generate(1, {"micro_batch=8", "recompute=full", "recompute_layers=2"}),
                       "gemm") == Approx((6.5 * layer_weights + 6 * head_weights) * per_weight));
}

TEST_CASE("context parallelism divides attention evenly") {
  const double whole = kernel_seconds(generate(1), "attention");
  CHECK(kernel_seconds(generate(4, {"parallel.cp=4", "context_exchange=alltoall"}), "attention") ==
        Approx(whole / 4));
}

TEST_CASE("a measured kernel replaces the fit for its shape only") {
  const test::TemporaryFolder folder;
  const auto with = [&](const std::string& rows) {
    return generate(1,
                    {"compute.kernel_tables=" + folder.write("t.csv", "m,n,k,time_us\n" + rows)});
  };
  // The MLP's second GEMM, 2048 x 4096 by 4096 x 1024, runs 8 x 16 times.
  const double fitted = 2 * 2048 * 4096 * 1024.0 / 1e15;
  CHECK(kernel_seconds(with("2048,1024,4096,900\n2048,1024,4096,1100\n"), "gemm") ==
        Approx(kernel_seconds(generate(1), "gemm") + 128 * (1e-3 - fitted)));
  CHECK_THAT(with("3,5,7,1\n").warnings.at(0), says("no row"));
  CHECK_THROWS_WITH(with("3,5,7,-1\n"), says("t.csv:2: time_us"));
}

TEST_CASE("a misspelt stage or output type in a kernel table is refused") {
  const test::TemporaryFolder folder;
  const auto with = [&](const std::string& cells) {
    const std::string table = "m,n,k,time_us,accumulate,out_dtype,stage\n3,5,7,1,1," + cells + "\n";
    return generate(1, {"compute.kernel_tables=" + folder.write("t.csv", table)});
  };
  CHECK_THROWS_WITH(with("fp23,wgrad"), says("t.csv:2: out_dtype"));
  CHECK_THROWS_WITH(with("fp32,wrgad"), says("t.csv:2: stage"));
}

}  // namespace
}  // namespace weft::models
