#include "test/workload/training/training.hpp"

namespace weft::workload {
namespace {

using collectives::Operation;
using test::collective_bytes;
using test::generate;
using test::kernel_seconds;

/// The most that a stage holds, with its operations in the order of the program.
double peak_of(const Workload& workload) {
  const Program& program = workload.programs.front();
  double held = 0;
  double peak = 0;
  const std::function<void(int)> run = [&](int block) {
    for (const Op& each : program.blocks[block]) {
      if (const auto* allocation = std::get_if<op::Allocate>(&each.action))
        peak = std::max(peak, held += allocation->size.real());
      const auto* repeat = std::get_if<op::Repeat>(&each.action);
      for (int i = 0; repeat != nullptr && i < repeat->count; ++i) run(repeat->block);
    }
  };
  run(0);
  return peak;
}

// Of the small model: one hidden state, and one sequence's logits.
constexpr double hidden_values = 2048 * 1024;
constexpr double logit_values = 2048 * 8192;

TEST_CASE("an unfused norm moves 128 bytes for each value in place of 10, and saves 4 more") {
  const Workload fused = generate(1);
  const Workload eager = generate(1, {"fused_norm=false"});
  // Two in each of 8 layers and one before the head, for 16 micro-batches, at 4 TB/s.
  CHECK(kernel_seconds(eager, "elementwise") - kernel_seconds(fused, "elementwise") ==
        Approx(17 * 16 * 118 * hidden_values / 4e12));
  CHECK(peak_of(eager) - peak_of(fused) == Approx(17 * 4 * hidden_values));
}

TEST_CASE("compiling fuses what eager PyTorch runs apart") {
  const double megatron =
      kernel_seconds(generate(1, {"stack.fused_accumulation=false"}), "elementwise");
  const auto eager = [](const std::string& setting) {
    return generate(
        1,
        {"stack={fused_norm: false, fused_pointwise: false, fused_accumulation: false}", setting});
  };
  CHECK(kernel_seconds(eager("compiled=true"), "elementwise") == Approx(megatron));
  // With only the norms fused, a layer has 12 more bytes for each of 4,096 gates, and 32 more for
  // each of the 1,536 values of queries and keys.
  CHECK(kernel_seconds(eager("fused_norm=true"), "elementwise") - megatron ==
        Approx(8 * 16 * 2048 * (12 * 4096 + 32 * 1536.0) / 4e12));
}

TEST_CASE("a stack that was stored whole, with speeds relative to fused kernels, stays fused") {
  Value document = test::yaml(R"(stack: {preset: pytorch-fsdp, attention_speed: 0.56,
      elementwise_speed: 0.74, bucket_parameters: 1, fused_latent_rotary: false, send_slowdown: 0})");
  CHECK(models::read_stack_profile(Field(document)["stack"]).fused_pointwise);
  document = test::yaml("stack: {preset: pytorch-fsdp, elementwise_speed: 0.74}");
  CHECK_FALSE(models::read_stack_profile(Field(document)["stack"]).fused_pointwise);
}

TEST_CASE("a run's attention kernel replaces the stack's") {
  const auto with = [](const std::string& kernel, const std::string& fp4 = "0") {
    return kernel_seconds(generate(1, {"attention_kernel=" + kernel, "compute.flash2_speed=0.5",
                                       "compute.flash1_speed=0.5", "compute.fp4_tflops=" + fp4}),
                          "attention");
  };
  CHECK(with("flash2") == Approx(2 * with("fused")));
  CHECK(with("flash1") == Approx(4 * with("fused")));
  CHECK(with("sdpa") == Approx(with("flash2")));
  CHECK(with("sdpa", "4000") == Approx(with("fused")));
  // The probabilities of 16 heads stay in 16 bits, in each of 8 layers.
  CHECK(peak_of(generate(1, {"attention_kernel=fused_softmax"})) - peak_of(generate(1)) >
        8 * 2 * 16 * 2048 * 2040.0);
  CHECK_THROWS_WITH(generate(2, {"attention_kernel=unfused", "parallel.cp=2"}),
                    says("needs fused attention"));
}

TEST_CASE("an unfused loss holds as many bytes for each logit as its stack says") {
  const auto with = [](int bytes) {
    return peak_of(
        generate(1, {"fused_cross_entropy=false", "stack.logit_bytes=" + std::to_string(bytes)}));
  };
  CHECK(with(12) - with(6) == Approx(6 * logit_values));
}

TEST_CASE("a stack that saves its gathered inputs gathers them only once") {
  const Workload again = generate(4, {"parallel.tp=4"});
  const Workload once = generate(4, {"parallel.tp=4", "stack.async_tp_backward=false"});
  // Two GEMMs of each layer and the head's have such an input. A rank had a quarter of it anyway.
  CHECK(collective_bytes(again, "tp", Operation::all_gather) -
            collective_bytes(once, "tp", Operation::all_gather) ==
        Approx(17 * 16 * 2 * hidden_values));
  CHECK(peak_of(once) - peak_of(again) == Approx(17 * 0.75 * 2 * hidden_values));
}

TEST_CASE("under autograd, each of a block's first matrices all-reduces its own gradient") {
  const auto reduced = [](const std::string& fused) {
    return collective_bytes(
        generate(4, {"parallel.tp=4", "sequence_parallel=false", "stack.async_tp_backward=false",
                     "stack.fused_qkv=" + fused, "stack.fused_gate=" + fused}),
        "tp", Operation::all_reduce);
  };
  // Keys, values and the gate, in 8 layers and 16 micro-batches.
  CHECK(reduced("false") - reduced("true") == Approx(3 * 8 * 16 * 2 * hidden_values));
}

TEST_CASE("a stack that gathers its logits holds them all on every tensor rank") {
  const auto with = [](const std::string& gathers) {
    return peak_of(generate(4, {"parallel.tp=4", "fused_cross_entropy=false",
                                "stack.logit_bytes=14", "stack.gathers_logits=" + gathers}));
  };
  CHECK(with("true") - with("false") == Approx(14 * 0.75 * logit_values));
}

TEST_CASE("a graph of the whole step runs a rank's experts as one kernel") {
  const auto with = [](const std::string& graph) {
    return kernel_seconds(generate(1, {test::with_experts, "compute.group_latency=1ms",
                                       "stack.expert_gemm_speed=1", "cuda_graph=" + graph}),
                          "expert_gemm");
  };
  // 16 experts in each of 6 GEMMs of 8 layers, for 16 micro-batches.
  CHECK(with("none") - with("full") == Approx(16 * 6 * 8 * 16 * 1e-3));
}

TEST_CASE("nanotron's ZeRO-1 all-reduces fp32 gradients, beside which it has 16-bit ones") {
  const Workload megatron = generate(4);
  const Workload nanotron = generate(4, {"stack=nanotron"});
  const double gradients = collective_bytes(megatron, "dp", Operation::reduce_scatter);
  CHECK(collective_bytes(nanotron, "dp", Operation::reduce_scatter) == 0);
  CHECK(collective_bytes(nanotron, "dp", Operation::all_reduce) == gradients);
  CHECK(test::bytes_held(nanotron, "gradients") == Approx(1.5 * gradients));
}

}  // namespace
}  // namespace weft::workload
