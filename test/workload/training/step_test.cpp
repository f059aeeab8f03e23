#include <algorithm>
#include <random>

#include "simulation/simulate.hpp"
#include "test/workload/training/training.hpp"

namespace weft::workload {
namespace {

simulation::Result run(int gpus, test::Settings settings) {
  return simulation::simulate(simulation::read_scenario(test::small_training(gpus, settings)));
}

Bytes at_peak(const simulation::Result& result, const std::string& use, int stage = 0) {
  const auto& memory = result.stages.at(stage).memory;
  const auto found = std::ranges::find(memory, use, &Share<Bytes>::name);
  return found == memory.end() ? Bytes() : found->amount;
}

// With this small a vocabulary the peak falls in the last layer's backward or just before it.
const std::string small_head = "model.vocab=128";

TEST_CASE("a layer saves what Megatron saves") {
  const auto saved = [](const std::string& recompute) {
    const auto peak = [&](const std::string& layers) {
      return at_peak(run(2, {"parallel.tp=2", small_head, layers, recompute}), "activations");
    };
    return (peak("model.layers=9") - peak("model.layers=8")).real();
  };
  const double shard = 2 * 2048 / 2.0;  // 2T/t
  const double norm_statistics = 2 * 4 * 1024;
  const double attention_statistics = 4 * 2048 * 8;
  // 4h + q + a d + 3f
  CHECK(saved("recompute=none") ==
        shard * (4 * 1024 + 2048 + 1024 + 3 * 4096) + norm_statistics + attention_statistics);
  CHECK(saved("recompute=[layernorm, mlp_act]") ==
        shard * (2 * 1024 + 2048 + 1024 + 2 * 4096) + attention_statistics);
  CHECK(saved("recompute=full") == shard * 1024);
}

TEST_CASE("offloading frees memory and waits for the host link") {
  const simulation::Result kept = run(1, {small_head, "global_batch=1"});
  const simulation::Result offloaded = run(1, {small_head, "global_batch=1", "offload_layers=6"});
  CHECK(at_peak(offloaded, "activations") / at_peak(kept, "activations") ==
        Approx(0.25).margin(0.02));
  // Six layers of 2T x 19,456 bytes go out and come back at 50 GB/s; little compute hides them.
  const double copies = 2 * 6 * 2 * 2048 * 19456 / 50e9;
  CHECK(offloaded.step_time.seconds() > copies);
  CHECK(offloaded.step_time.seconds() < copies * 1.01 + kept.step_time.seconds());
}

TEST_CASE("without overlap, data parallelism costs its two ring collectives") {
  const double parameters = 8 * 1024 * (2048 + 1024 + 3 * 4096 + 2.0) + 2 * 8192 * 1024 + 1024;
  CHECK(run(4, {}).breakdown[Part::dp].seconds() == Approx((4 + 2) * parameters * 0.75 / 50e9));
}

TEST_CASE("each overlap flag hides part of its communication") {
  const auto [flag, part, layout] = GENERATE(table<std::string, Part, std::string>({
      {"tp", Part::tp, "parallel.tp=4"},
      {"grad_reduce", Part::dp, "parallel.tp=1"},
      {"param_gather", Part::dp, "parallel.tp=1"},
      {"p2p", Part::pp, "parallel={pp: 4, vp: 2}"},
      {"moe_a2a", Part::ep, "parallel.ep=4"},
  }));
  INFO(flag);
  const std::string model = part == Part::ep ? test::with_experts : "model.layers=8";
  const simulation::Result exposed = run(4, {model, layout});
  const simulation::Result hidden = run(4, {model, layout, "overlap=" + flag});
  CHECK(hidden.breakdown[part] < exposed.breakdown[part]);
  CHECK(hidden.hidden[part] > exposed.hidden[part]);
  CHECK(hidden.step_time < exposed.step_time);
}

TEST_CASE("overlapped communication slows compute") {
  const auto compute = [](const std::string& sensitivity) {
    return run(4, {"overlap=grad_reduce", "compute.overlap_sensitivity=" + sensitivity,
                   "stack.collective_slowdown=0.2"})
        .breakdown[Part::compute];
  };
  CHECK(compute("1") > compute("0"));
}

TEST_CASE("a slow host sets the pace, unless a CUDA graph replaces it") {
  const auto step = [](const std::string& launch, const std::string& graph) {
    return run(1, {"compute.host_slowness=1", "stack.step_overhead=0", "stack.sync_stall=0",
                   "stack.micro_batch_overhead=0", "stack.kernel_launch=" + launch, graph})
        .step_time;
  };
  CHECK(step("2ms", "cuda_graph=none") / step("1ms", "cuda_graph=none") == Approx(2));
  CHECK(step("1ms", "cuda_graph=full") == run(1, {}).step_time);
}

TEST_CASE("any valid mix of settings runs, frees its activations and reruns alike") {
  std::mt19937 random(GENERATE(range(0, 120)));
  const auto pick = [&](std::vector<std::string> options) {
    return options[random() % options.size()];
  };
  const bool experts = random() % 2 == 0;
  const std::string pipeline = pick({"pp: 1", "pp: 1", "pp: 3", "pp: 3, vp: 2"});
  const bool interleaved = pipeline.ends_with("vp: 2");
  const std::string schedule =
      interleaved ? "interleaved" : pick({"1f1b", "1f1b", "gpipe", "zero_bubble"});
  const bool can_pair = experts && (interleaved || (pipeline == "pp: 1" && schedule == "1f1b"));
  const std::string overlap = pick({"", "tp, p2p", "grad_reduce, param_gather"});
  const bool pairs = can_pair && random() % 2 == 0;
  const std::string sharding = pick({"ddp", "zero1", "zero2", "fsdp"});

  Value document = test::small_training(
      24, {"cluster.preset=" + pick({"ideal", "h100", "gb200"}),
           experts ? pick({test::with_experts,
                           "model={preset: deepseek-v3, layers: 7, experts: 16, hidden: 1000}"})
                   : pick({"model.layers=7", "model={preset: gpt3-175b, layers: 7, hidden: 999}"}),
           "parallel={" + pipeline + pick({"", ", tp: 2", ", cp: 2"}) +
               (experts ? pick({"", ", ep: 4", ", ep: 2, etp: 2"}) : "") + "}",
           "schedule=" + schedule, "pipeline_layout=balanced", "global_batch=72", "seq_length=1020",
           "context_exchange=" + pick({"ring", "alltoall"}), "data_parallel=" + sharding,
           sharding != "ddp" && random() % 3 == 0 ? "shard_size=4" : "micro_batch=1",
           "precision=" + pick({"bf16", "fp8_cs", "fp8_block"}),
           "recompute=" + pick({"none", "full", "[core_attn, mlp]", experts ? "moe" : "mlp_act"}),
           "overlap=[" + std::string(pairs ? "moe_a2a, " : "") + overlap + "]",
           pairs ? "offload_layers=0" : "offload_layers=" + pick({"0", "0", "1"}),
           experts ? "moe=" + pick({"{}", "{skew: 1}", "{dispatcher: deepep, skew: 0.3}",
                                    "{capacity_factor: 1.5}"})
                   : "fused_cross_entropy=false"});
  INFO(to_yaml(document));
  const simulation::Scenario scenario = simulation::read_scenario(document);
  for (int program = 0; program < std::ssize(scenario.workload.programs); ++program) {
    CHECK(test::bytes_held(scenario.workload, "activations", program) == 0);
    CHECK(test::bytes_held(scenario.workload, "temporaries", program) == 0);
  }
  const simulation::Result result = simulation::simulate(scenario);
  CHECK(result.training->mfu < 1);
  CHECK(simulation::simulate(simulation::read_scenario(test::yaml(to_yaml(scenario.resolved))))
            .step_time == result.step_time);
}

}  // namespace
}  // namespace weft::workload
