// torchtitan's TOML files, with the keys of 2024 to 2026.

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "analysis/importing/toml_file.hpp"
#include "analysis/importing/torchtitan_models.hpp"
#include "analysis/importing/translators.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "models/architecture/model.hpp"

namespace weft::analysis::importing {
namespace {

/// The sections that have held the keys of parallelism.
std::string anywhere(std::string_view key) {
  return fmt::format("parallelism.{0} training.{0} experimental.{0}", key);
}

std::string of_float8(std::string_view key) {
  return fmt::format("quantize.linear.float8.{0} float8.{0}", key);
}

class TitanJob {
 public:
  TitanJob(Ledger& ledger, Draft& draft) : in_(ledger), draft_(draft) {}

  void translate() {
    set("kind", "training");
    add_model();
    set("stack", "torchtitan");
    add_degrees();
    add_pipeline();
    add_batch();
    add_sharding();
    add_precision();
    add_recomputation();
  }

 private:
  void set(const std::string& key, Value value) { draft_.set("workload." + key, std::move(value)); }

  int degree(const char* key, std::string_view name) {
    const int value = std::min(in_.integer(anywhere(name)).value_or(1), 1 << 14);
    if (key != nullptr) set(fmt::format("parallel.{}", key), value);
    return value;
  }

  void add_model() {
    Value model;
    try {
      model = torchtitan_model(in_.text("model.name", "llama3"),
                               in_.text("model.flavor", "debugmodel"));
    } catch (const InputError& error) {
      in_.fail("model.flavor model.name", error.what());
    }
    set("model", model);
    model_ = models::read_model(Field(model));
  }

  void add_degrees() {
    const std::int64_t tp = degree("tp", "tensor_parallel_degree");
    cp_ = degree("cp", "context_parallel_degree");
    pp_ = degree("pp", "pipeline_parallel_degree");
    std::int64_t experts = degree(model_.has_experts() ? "ep" : nullptr, "expert_parallel_degree");
    experts *= degree(model_.has_experts() ? "etp" : nullptr, "expert_tensor_parallel_degree");
    if (cp_ > 1)
      set("context_exchange",
          in_.text(anywhere("context_parallel_rotate_method"), "allgather") == "allgather"
              ? "all_gather"
              : "ring");
    if (model_.has_experts() && in_.text(anywhere("expert_parallel_comm_backend")) == "deepep")
      set("moe.dispatcher", "deepep");
    replicas_ = degree(nullptr, "data_parallel_replicate_degree");
    const int shards =
        in_.integer(anywhere("data_parallel_shard_degree") + " training.data_parallel_degree", -1)
            .value_or(-1);
    const std::int64_t others = tp * cp_ * pp_ * replicas_;
    // Where the shards take whatever GPUs there are, it has at least a node's.
    const std::int64_t unit =
        std::lcm(std::lcm(tp * cp_, experts) * pp_ * replicas_ % (std::int64_t{1} << 40),
                 shards > 0 ? 1 : 8);
    const auto stated =
        shards > 0 && others < 1 << 21 ? std::optional(others * shards) : std::nullopt;
    dp_ = std::max<std::int64_t>(
        1, draft_.settle_gpus(stated, std::max<std::int64_t>(unit, 1)) / (tp * cp_ * pp_));
    if (shards > 0 && dp_ != std::int64_t{shards} * replicas_)
      in_.fail(anywhere("data_parallel_shard_degree") + " training.data_parallel_degree",
               "the degrees do not multiply to the GPUs");
  }

  void add_pipeline() {
    if (pp_ == 1) return;
    const std::string name = anywhere("pipeline_parallel_schedule");
    const std::string given = lowercase(in_.text(name, "1F1B"));
    const bool is_single = given == "1f1b" || given == "gpipe";
    const bool is_v = given == "dualpipev" || given == "zbvzerobubble";
    set("schedule", is_single ? given : (is_v ? "dualpipe_v" : "interleaved"));
    if (!is_single && given != "dualpipev" && given != "interleaved1f1b")
      in_.unsupported(name,
                      is_v ? "it is taken to be DualPipeV" : "it is taken to be Interleaved1F1B");
    in_.take_recent();
    const int before =
        std::min(in_.integer(anywhere("pipeline_parallel_first_stage_less_layers"), 0).value_or(1),
                 model_.layers);
    const int after =
        std::min(in_.integer(anywhere("pipeline_parallel_last_stage_less_layers"), 0).value_or(1),
                 model_.layers);
    const int slots = model_.layers + before + after;
    const std::optional<int> each = in_.integer(anywhere("pipeline_parallel_layers_per_stage"));
    vp_ = std::max(1, each ? (slots + *each - 1) / *each / pp_ : (is_single ? 1 : 2));
    set("parallel.vp", vp_);
    // The first stages take what is left over.
    const int chunks = pp_ * vp_;
    Value counts = Value::list();
    for (int i = 0; i < chunks; ++i)
      counts.push(slots / chunks + (i < slots % chunks ? 1 : 0) - (i == 0 ? before : 0) -
                  (i == chunks - 1 ? after : 0));
    set("pipeline_layout", counts);
  }

  void add_batch() {
    set("seq_length", in_.integer("training.seq_len").value_or(2048));
    const int local = in_.integer("training.local_batch_size training.batch_size").value_or(8);
    const std::optional<int> parts = in_.integer(anywhere("pipeline_parallel_microbatches"));
    set("micro_batch", pp_ == 1 ? local
                                : in_.integer(anywhere("pipeline_parallel_microbatch_size"))
                                      .value_or(parts ? local / *parts : 1));
    const int global = in_.integer("training.global_batch_size", -1).value_or(-1);
    static_cast<void>(in_.has("training.local_batch_size training.batch_size"));
    set("global_batch", global > 0 ? global : local * dp_);
  }

  /// Under a pipeline, weights stay gathered and gradients are reduced once.
  void add_sharding() {
    const std::string resharding = in_.text(anywhere("fsdp_reshard_after_forward"), "default");
    const std::int64_t shards = dp_ / replicas_ * cp_;
    const bool reshards = resharding == "always" || (resharding == "default" && pp_ == 1);
    set("data_parallel", shards <= 1 ? "ddp" : (reshards ? "fsdp" : (pp_ > 1 ? "zero1" : "zero2")));
    if (shards > 1 && replicas_ > 1) set("shard_size", shards);
    std::vector<std::string> overlap{"grad_reduce", "param_gather"};
    if (in_.flag(anywhere("enable_async_tensor_parallel"))) overlap.emplace_back("tp");
    set("overlap", list_of(overlap));
  }

  void add_precision() {
    const std::string converters = in_.text("model.converters");
    const bool is_float8 =
        in_.flag("float8.enable_float8_linear") || converters.find("float8") != std::string::npos;
    set("precision",
        is_float8 ? "fp8_cs" : (converters.find("mx") != std::string::npos ? "fp8_mx" : "bf16"));
    if (is_float8) set("fp8_param_gather", in_.flag(of_float8("enable_fsdp_float8_all_gather")));
    const bool is_narrow = in_.text("training.dtype") == "bfloat16";
    set("optimizer_dtype", is_narrow ? "bf16" : "fp32");
    set("grad_dtype",
        is_narrow || in_.text("training.mixed_precision_reduce") == "bfloat16" ? "bf16" : "fp32");
    if (in_.text("training.mixed_precision_param") == "float32")
      in_.unsupported("training.mixed_precision_param", "it is taken to be bfloat16");
    in_.take_recent();
    const bool compiles = in_.flag("compile.enable training.compile");
    const std::string parts = in_.text("compile.components", "model loss");
    set("fused_cross_entropy", compiles && parts.find("loss") != std::string::npos);
    set("compiled", compiles && parts.find("model") != std::string::npos);
    in_.take_recent();
  }

  void add_recomputation() {
    const std::string mode = in_.text("activation_checkpoint.mode", "selective");
    if (mode == "memory_budget")
      in_.unsupported("activation_checkpoint.mode", "it is taken to be selective, by operation");
    const bool by_layer =
        mode == "selective" && in_.text("activation_checkpoint.selective_ac_option", "2") != "op";
    const int every =
        by_layer ? in_.integer("activation_checkpoint.selective_ac_option").value_or(2) : 1;
    const int layers = model_.layers / pp_ / vp_ / every;
    set("recompute", mode == "none" || (by_layer && layers == 0)
                         ? "none"
                         : (mode == "full" || by_layer ? "full" : "selective_op"));
    if (every > 1 && layers > 0) set("recompute_layers", layers);
  }

  Ledger& in_;
  Draft& draft_;
  models::Model model_;
  int cp_ = 1;
  int pp_ = 1;
  int vp_ = 1;
  int replicas_ = 1;
  std::int64_t dp_ = 1;
};

}  // namespace

bool is_torchtitan(const SourceFile& file) {
  return lowercase(file.path).ends_with(".toml") ||
         file.text.find("\n[training]") != std::string::npos;
}

void translate_torchtitan(const SourceFile& file, Ledger& ledger, Draft& draft) {
  // Those of a feature that is off, such as float8's, come here too.
  constexpr std::string_view harmless_words =
      "job profiling metrics lr_scheduler checkpoint validation comm debug fault_tolerance float8 "
      "mx compile lr eps beta1 beta2 weight_decay "
      "steps max_norm dataset path tokenizer gc seed norm_type print optimizer_name fused "
      "implementation pipeline_parallel context_parallel selective_ac_option";
  read_toml(file, ledger);
  if (!ledger.mentions("model.name model.flavor"))
    throw InputError(file.path +
                     ": this is no torchtitan file; it lacks model.name and model.flavor");
  TitanJob(ledger, draft).translate();
  for (Ledger::Entry& entry : ledger.entries()) {
    if (entry.fate != Ledger::Fate::unread) continue;
    const bool is_harmless = entry.is_off() || (has_any_word(entry.name, harmless_words) &&
                                                !has_any_word(entry.name, "split_points csv"));
    entry.fate = is_harmless ? Ledger::Fate::no_effect : Ledger::Fate::unsupported;
    entry.why = "it is not modelled";
  }
}

}  // namespace weft::analysis::importing
