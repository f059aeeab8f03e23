#include "models/kernels/profile_keys.hpp"

#include "models/presets/presets.hpp"

namespace weft::models {
namespace {

constexpr std::string_view usual_stack = "megatron-core";

struct CalibratedRunKeys : KeysOf<CalibratedRuns> {
  CalibratedRunKeys() {
    using C = CalibratedRuns;
    add("error", type::number(0, 2).required(), "Half of their 80% range, as a share", &C::error);
    add("gpus", type::integer(1).required(), "The most GPUs of any", &C::gpus);
    add("seq_length", type::integer(1).required(), "The longest sequence", &C::seq_length);
    add("experts", type::flag().required(), "Whether any had experts", &C::experts);
    add("stacks", type::list_of(type::text()).required(), "Their stacks", &C::stacks);
    add("precisions", type::list_of(type::choice<Precision>(precision_names)).required(),
        "Their precisions", &C::precisions);
    add("layouts", type::list_of(type::text()).required(), "Their layouts, as `tp2 cp1 pp4 ep1`",
        &C::layouts);
  }
};

Type<double> clock_type() {
  Type<double> type = type::number(0, 1.2).or_else(0);
  type.read = [](const Field& given) { return given.number(0) == 0 ? 0 : given.number(0.05, 1.2); };
  return type;
}

}  // namespace

ComputeKeys::ComputeKeys() {
  using P = GpuProfile;
  add("bf16_tflops", type::number(0.1, 1e9), "The dense peak in 16 bits", &P::bf16_tflops);
  add("fp8_tflops", type::number(0, 1e9), "The dense peak in FP8; 0 if it has none",
      &P::fp8_tflops);
  add("fp4_tflops", type::number(0, 1e9), "The dense peak in FP4; 0 if it has none",
      &P::fp4_tflops);
  add("multiprocessors", type::integer(1, 1 << 16), "Streaming multiprocessors",
      &P::multiprocessors);
  add("memory", type::size(), "Of one GPU", &P::memory);
  add("memory_reserved", type::size().from(Basis::assumed),
      "Taken by the driver, the CUDA context and NCCL", &P::memory_reserved);
  add("gemm_workspace", type::size().from(Basis::assumed), "One workspace of the GEMM library",
      &P::gemm_workspace);
  add("memory_bandwidth", type::rate(), "The peak", &P::memory_bandwidth);

  add("token_copy_rate", type::rate().from(Basis::measured),
      "The tokens that one multiprocessor of DeepEP's kernels delivers", &P::token_copy_rate);
  const auto bytes_per_second = [](const Field& given) { return given.rate().bytes_per_second(); };
  add_fitted("multiprocessor_bandwidth", &P::multiprocessor_bandwidth,
             {type::rate().from(Basis::fitted).traits, bytes_per_second}, {"GB/s", 1e9},
             {5e9, 200e9}, "What one multiprocessor reads and writes in an elementwise kernel");
  add_time("kernel_latency", &P::kernel_latency, 1e-4, Basis::fitted, "The fixed time of a kernel");
  add_figure("memory_efficiency", &P::memory_efficiency, 0.05, 1, Basis::assumed,
             "The share of the memory's peak that kernels reach");
  add_figure("gemm_efficiency", &P::gemm_efficiency, 0.05, 1, Basis::fitted,
             "The share of the 16-bit peak that a large GEMM reaches in a burst");
  add_figure("fp8_efficiency", &P::fp8_efficiency, 0.05, 1, Basis::fitted, "The same in FP8");
  add_figure("fp8_block_efficiency", &P::fp8_block_efficiency, 0.05, 1, Basis::fitted,
             "The same in FP8 with block scales");
  add_figure("fp4_efficiency", &P::fp4_efficiency, 0.05, 1, Basis::fitted, "The same in FP4");
  add_figure("gemm_ramp", &P::gemm_ramp, 0, 4096, Basis::fitted,
             "The cost of starting a tile, as extra depth of the product");
  add_figure("gemm_tail", &P::gemm_tail, 0, 4, Basis::fitted,
             "Waves of tiles lost because a GEMM's last wave is not full");
  add_figure("gemm_exposed_memory", &P::gemm_exposed_memory, 0, 1, Basis::fitted,
             "The share of a GEMM's memory time that arithmetic does not hide");
  add_time("group_latency", &P::group_latency, 1e-4, Basis::fitted,
           "The fixed time of each matrix of a grouped GEMM");
  add_figure("attention_efficiency", &P::attention_efficiency, 0.05, 1, Basis::fitted,
             "The share of the peak that long attention reaches in a burst");
  add_figure("attention_ramp", &P::attention_ramp, 0, 4096, Basis::fitted,
             "The cost of starting a tile of attention, as extra keys");
  add_figure("attention_softmax", &P::attention_softmax, 0, 1024, Basis::fitted,
             "The cost of the softmax, as extra width of a head");
  add_figure("attention_tail", &P::attention_tail, 0, 8, Basis::fitted,
             "The cost of attention's last wave of tiles");
  add_figure("attention_backward_speed", &P::attention_backward_speed, 0.05, 2, Basis::assumed,
             "For each FLOP, relative to forward");
  add_figure("flash2_speed", &P::flash2_speed, 0.05, 2, Basis::fitted,
             "FlashAttention-2 over the GPU's best attention");
  add_figure("flash1_speed", &P::flash1_speed, 0.05, 2, Basis::fitted,
             "FlashAttention-1 over FlashAttention-2");
  add_inference();
  add_power();
  add_figure("speed_spread", &P::speed_spread, 0, 0.2, Basis::fitted,
             "The standard deviation of speed between GPUs");
  add_figure("host_slowness", &P::host_slowness, 0, 10, Basis::fitted,
             "Multiplies the stack's host times");
  add_figure("overlap_sensitivity", &P::overlap_sensitivity, 0, 10, Basis::assumed,
             "Multiplies the stack's slowdowns");
  add_errors();
}

void ComputeKeys::add_inference() {
  using P = GpuProfile;
  add("serving_measured", type::flag(), "Whether serving runs on it were fitted",
      &P::serving_measured);
  add_time("graph_latency", &P::graph_latency, 1e-4, Basis::fitted,
           "The fixed time of an inference engine's small kernels");
  add_time("graph_gemm_latency", &P::graph_gemm_latency, 1e-4, Basis::fitted, "That of its GEMMs");
  add_time("decode_attention_latency", &P::decode_attention_latency, 1e-4, Basis::measured,
           "That of its attention to a cache");
  add_figure("weight_efficiency", &P::weight_efficiency, 0.05, 1, Basis::fitted,
             "The share of the memory's peak at which its GEMMs read weights");
  add_figure("cache_efficiency", &P::cache_efficiency, 0.05, 1, Basis::measured,
             "The same for attention to a cache");
  const auto bytes_per_second = [](const Field& given) { return given.rate().bytes_per_second(); };
  add_fitted("fp8_cache_rate", &P::fp8_cache_rate,
             {type::rate().from(Basis::measured).traits, bytes_per_second}, {"GB/s", 1e9},
             {1e9, 1e12}, "What one multiprocessor works through of a cache in FP8");
  add_figure("inference_gemm_speed", &P::inference_gemm_speed, 0.05, 2, Basis::fitted,
             "Of the arithmetic of its GEMMs, over training's");
  add_figure("inference_exposed_memory", &P::inference_exposed_memory, 0, 1, Basis::fitted,
             "The share of the lesser of their arithmetic and their reading that shows");
  add_figure("fp8_attention_speed", &P::fp8_attention_speed, 0.05, 4, Basis::measured,
             "Of attention's arithmetic on a cache in FP8, over that in 16 bits");
  add_figure("widening_efficiency", &P::widening_efficiency, 0.05, 2, Basis::fitted,
             "Multiplies weight_efficiency for weights that are widened to 16 bits");
  add_figure("expert_efficiency", &P::expert_efficiency, 0.05, 2, Basis::fitted,
             "Multiplies it for experts");
  add_figure("expert_arithmetic_speed", &P::expert_arithmetic_speed, 0.05, 2, Basis::fitted,
             "Multiplies inference_gemm_speed for experts");
  add_figure("grouped_arithmetic_speed", &P::grouped_arithmetic_speed, 0.05, 2, Basis::assumed,
             "In its place, for kernels such as DeepGEMM's");
  add_figure("expert_padding", &P::expert_padding, 0, 256, Basis::fitted,
             "The rows that fill an expert's last tile, on average");
  add_figure("expert_skew", &P::expert_skew, 0, 4, Basis::fitted,
             "In inference, the standard deviation of the logarithm of an expert's popularity");
}

void ComputeKeys::add_power() {
  using P = GpuProfile;
  add("power", type::watts().from(Basis::measured), "The board's rating", &P::power);
  add("power_limit", type::watts(), "What it may draw; by default its rating", &P::power_limit);
  const auto add_energy = [this](std::string_view name, double P::* member, std::string_view help) {
    add_fitted(name, member, type::joules().from(Basis::fitted), {"pJ", 1e-12}, {0.05e-12, 5e-12},
               help);
  };
  add_energy("gemm_energy", &P::gemm_energy, "For one FLOP of a 16-bit GEMM at the boost clock");
  add_energy("fp8_energy", &P::fp8_energy, "The same in FP8");
  add_energy("fp4_energy", &P::fp4_energy, "The same in FP4");
  add_energy("attention_energy", &P::attention_energy, "The same for attention");
  add_figure("power_exponent", &P::power_exponent, 0.1, 1, Basis::fitted,
             "At its limit, a GPU's clock follows its power to this exponent");
  const auto add_clock = [this](std::string_view name, double P::* member, std::string_view help) {
    add_fitted(name, member, clock_type(), {}, {0.05, 1.2}, help);
  };
  add_clock("sustained_clock", &P::sustained_clock,
            "The rate of 16-bit GEMMs at the rated power over that in a burst; 0 leaves it to "
            "their energy");
  add_clock("sustained_clock_quantized", &P::sustained_clock_quantized, "The same in FP8 and FP4");
  add_clock("sustained_clock_attention", &P::sustained_clock_attention, "The same for attention");
}

void ComputeKeys::add_errors() {
  using P = GpuProfile;
  add_figure("machine_error", &P::machine_error, 0, 2, Basis::fitted,
             "How far machines with this GPU differ: a part of the 80% range");
  add("measured_gpus", type::integer(0).from(Basis::measured),
      "The largest run behind this profile; 0 if there is none", &P::measured_gpus);
  const auto read = [](const Field& given) { return keys_of<CalibratedRunKeys>().read(given); };
  add("calibrated", Type<CalibratedRuns>{{form::section<CalibratedRunKeys>()}, read},
      "The runs that `weft calibrate` fitted. Near them, the 80% range is theirs", &P::calibrated);
}

namespace {

Type<std::string> feature_type() {
  static constexpr auto names = std::to_array<std::string_view>({"ddp",
                                                                 "zero1",
                                                                 "zero2",
                                                                 "fsdp",
                                                                 "sharded_experts",
                                                                 "1f1b",
                                                                 "gpipe",
                                                                 "interleaved",
                                                                 "zero_bubble",
                                                                 "dualpipe",
                                                                 "dualpipe_v",
                                                                 "tp",
                                                                 "grad_reduce",
                                                                 "param_gather",
                                                                 "p2p",
                                                                 "moe_a2a",
                                                                 "alltoall",
                                                                 "deepep",
                                                                 "tp_above_kv_heads",
                                                                 "selective_op",
                                                                 "recompute_parts"});
  return {type::one_of(names).traits,
          [](const Field& given) { return std::string(names.at(given.one_of(names))); }};
}

}  // namespace

StackKeys::StackKeys()
    : preset(add("preset", type::preset(stack_presets()).or_else(usual_stack),
                 "The stack that the other keys override")) {
  add_habits();
  add_costs();
}

void StackKeys::add_habits() {
  using P = StackProfile;
  add("attention", type::choice<AttentionKernel>(attention_kernel_names), "The attention kernel",
      &P::attention);
  add("dropout", type::flag(), "Whether layers have dropout", &P::dropout);
  add("fused_norm", type::flag(), "Whether an RMS norm is one kernel", &P::fused_norm);
  add("fused_pointwise", type::flag(),
      "Whether gated activations, rotary embeddings and softmaxes are one kernel each",
      &P::fused_pointwise);
  add("fused_accumulation", type::flag(), "Whether a weight gradient's GEMM also accumulates it",
      &P::fused_accumulation);
  add("fused_latent_rotary", type::flag(), "Whether latent attention's rotary embedding is fused",
      &P::fused_latent_rotary);
  add("recompute_stops_early", type::flag(), "Whether recomputation ends at the last tensor needed",
      &P::recompute_stops_early);
  add("scatter_pipeline_sends", type::flag(),
      "Without sequence parallelism, whether the ranks of a tensor group each send a part",
      &P::scatter_pipeline_sends);
  add("fused_loss", type::flag(), "Whether its cross-entropy is one kernel, unless a run says",
      &P::fused_loss);
  add("fused_qkv", type::flag(), "Whether one GEMM makes queries, keys and values", &P::fused_qkv);
  add("fused_gate", type::flag(), "Whether one GEMM makes an MLP's gate and what it gates",
      &P::fused_gate);
  add("async_tp_backward", type::flag(),
      "Whether tensor-parallel collectives run beside backward GEMMs, which save only a shard of "
      "their input",
      &P::async_tp_backward);
  add("gathers_logits", type::flag(), "Whether every tensor rank computes the loss of all logits",
      &P::gathers_logits);
  add("zero1_all_reduces", type::flag(), "Whether ZeRO-1 all-reduces the whole of the gradients",
      &P::zero1_all_reduces);
  add("collectives_hold_inputs", type::flag(),
      "Whether a reduce-scatter's input stays in use until the backward pass",
      &P::collectives_hold_inputs);
  add("separate_accumulators", type::flag(),
      "Whether every weight has a 16-bit gradient beside its accumulator",
      &P::separate_accumulators);
  add("logit_bytes", type::number(4, 64).from(Basis::measured),
      "The most that an unfused cross-entropy holds for each logit", &P::logit_bytes);
  add("tp_overlap_buffers", type::integer(0, 64).from(Basis::measured),
      "Copies of the hidden state that overlapping tp keeps", &P::tp_overlap_buffers);
  add("features", type::list_of(feature_type()),
      "What it can run, and so what a search may propose. The first kind of sharding is its "
      "default",
      &P::features);
  add("bucket_parameters", type::long_integer(1), "Parameters in a data-parallel bucket",
      &P::bucket_parameters);
}

void StackKeys::add_costs() {
  using P = StackProfile;
  add_figure("allocator_slack", &P::allocator_slack, 0, 1, Basis::fitted,
             "Memory reserved beyond what is allocated, as a share of that");

  add_figure("allocator_margin", &P::allocator_margin, 0, 1, Basis::fitted,
             "Room that a run must leave in order to fit, as a share of what it reserves");
  add_time("kernel_launch", &P::kernel_launch, 1e-3, Basis::fitted, "Host time for a kernel");
  const Type<double> time_or_auto{
      {form::any_of({type::time().traits.form, form::words({"auto"})})},
      [](const Field& given) { return given.text() == "auto" ? -1 : given.time().seconds(); }};
  add_fitted("collective_launch", &P::collective_launch, time_or_auto, {"us", 1e-6}, {0, 1e-3},
             "Host time for a collective; `auto` is that of three kernels");
  add_time("collective_wait", &P::collective_wait, 1e-2, Basis::fitted,
           "How late the last member reaches a collective");
  add_time("expert_launch", &P::expert_launch, 1e-3, Basis::fitted,
           "Host time for each matrix of a grouped GEMM");
  add_time("sync_stall", &P::sync_stall, 1e-2, Basis::fitted,
           "GPU idle time after the host has waited for it");
  add_time("micro_batch_overhead", &P::micro_batch_overhead, 0.1, Basis::fitted,
           "GPU idle time while a micro-batch is loaded");
  add_time("step_overhead", &P::step_overhead, 1, Basis::fitted,
           "GPU idle time at the end of a step");
  add_figure("gemm_speed", &P::gemm_speed, 0.05, 2, Basis::fitted,
             "Of GEMMs, relative to the GPU's profile");
  add_figure("expert_gemm_speed", &P::expert_gemm_speed, 0.05, 2, Basis::fitted,
             "Multiplies gemm_speed for experts");
  add_figure("mx_gemm_speed", &P::mx_gemm_speed, 0.05, 2, Basis::fitted,
             "Multiplies gemm_speed in MXFP8");
  add_figure("fp4_gemm_speed", &P::fp4_gemm_speed, 0.05, 2, Basis::fitted,
             "Multiplies gemm_speed in FP4");
  add_figure("routing_speed", &P::routing_speed, 0.05, 4, Basis::fitted,
             "Of routing tokens, relative to fully fused kernels");
  add_figure("attention_speed", &P::attention_speed, 0.05, 2, Basis::fitted,
             "Of attention, relative to the GPU's profile");
  add_figure("elementwise_speed", &P::elementwise_speed, 0.05, 4, Basis::fitted,
             "Of elementwise kernels, relative to fully fused ones");
  add_figure("quantization_speed", &P::quantization_speed, 0.05, 4, Basis::fitted,
             "The same for quantization");
  add_figure("optimizer_speed", &P::optimizer_speed, 0.05, 4, Basis::fitted,
             "The same for the optimizer");
  add_figure("tp_overlap_slowdown", &P::tp_overlap_slowdown, 0, 2, Basis::fitted,
             "Of kernels beside a pipelined tensor collective");
  add_figure("collective_slowdown", &P::collective_slowdown, 0, 2, Basis::assumed,
             "Of kernels beside any other collective");
  add_figure("send_slowdown", &P::send_slowdown, 0, 2, Basis::assumed,
             "Of kernels beside a message");
  add_figure("layout_error", &P::layout_error, 0, 2, Basis::fitted,
             "How far layouts on one machine miss: a part of the 80% range");
  add_figure("expert_error", &P::expert_error, 0, 2, Basis::fitted,
             "A further part, for a model with experts");
  add("measured", type::flag(), "Whether runs of this very software were fitted", &P::is_measured);
  add_figure("software_error", &P::software_error, 0, 2, Basis::fitted,
             "A further part, if they were not");
  add_figure("waiting_error", &P::waiting_error, 0, 2, Basis::fitted,
             "A further part, for each share of the step that waits for transfers or the host");
}

const Preset& read_preset_section(const Field& section, const Key<const Preset*>& key,
                                  const PresetShelf& shelf) {
  if (section.is_map()) return *key.read(section);
  const Preset& preset = shelf.named_by(section);
  section.value().assign(Value::map());
  section.value().set(key, preset.name).locate(section.value().location());
  return preset;
}

Type<StackProfile> stack_type() {
  const Form forms =
      form::any_of({type::preset(stack_presets()).traits.form, form::section<StackKeys>()});
  return Type<StackProfile>{{forms}, read_stack_profile}.or_else(usual_stack);
}

}  // namespace weft::models
