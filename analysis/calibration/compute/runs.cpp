#include "analysis/calibration/compute/runs.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/calibration/compute/run_columns.hpp"
#include "core/field.hpp"
#include "core/table.hpp"
#include "core/text.hpp"
#include "models/architecture/model.hpp"
#include "models/presets/presets.hpp"
#include "topology/cluster.hpp"

namespace weft::analysis {
namespace {

constexpr std::string_view default_stack = "megatron-core";

/// A stack preset's `runs` section.
struct Software {
  std::string stack;
  std::vector<std::string> words;
  Value defaults;
};

std::vector<Software> known_software() {
  std::vector<Software> all;
  for (const Preset& preset : models::stack_presets().all()) {
    Value document = parse_with_ancestors(models::stack_presets(), preset);
    const Field runs = Field(document)["runs"];
    Software software{
        std::string(preset.name), {std::string(preset.name)}, runs["defaults"].value()};
    for (const Field& word : runs["software"].items()) software.words.push_back(word.text());
    all.push_back(std::move(software));
  }
  return all;
}

/// The software that `text` mentions first, by the longest of its names.
const Software* find_software(const std::vector<Software>& known, std::string_view text) {
  const std::string lower = lowercase(text);
  const Software* first = nullptr;
  std::size_t position = std::string::npos;
  std::size_t length = 0;
  for (const Software& software : known) {
    for (const std::string& word : software.words) {
      const std::size_t found = lower.find(word);
      if (found == std::string::npos || found > position) continue;
      if (found == position && word.size() <= length) continue;
      position = found;
      length = word.size();
      first = &software;
    }
  }
  return first;
}

/// Writes one row as a scenario, every key of which points back at the row.
class RowReader {
 public:
  RowReader(const Table& table, std::size_t row, const Value& defaults, TrainingRun& run)
      : table_(&table),
        row_(row),
        defaults_(&defaults),
        run_(&run),
        where_{std::make_shared<const Source>(Source{.name = table.name()}), table.line(row)} {}

  void read() {
    run_->scenario = Value::map();
    run_->scenario.locate(where_).set("version", 1);
    read_cluster();
    set("workload.kind", "training");
    set("workload.stack.preset", run_->stack);
    read_model();
    read_layout();
    read_numerics();
    read_kernels();
    read_overlap();
    read_memory_and_launch();
    if (count("experts", 0) > 0 || preset_model_.find("experts") != nullptr) read_routing();
  }

 private:
  [[nodiscard]] Cell cell(std::string_view column) const { return table_->cell(row_, column); }
  [[nodiscard]] int count(std::string_view column, int if_empty) const {
    return cell(column).optional_integer(0).value_or(if_empty);
  }
  /// In lower case; the software's default if the cell is empty.
  [[nodiscard]] std::string word(std::string_view column) const {
    const Value* fallback = defaults_->find(column);
    if (cell(column).empty() && fallback != nullptr) return fallback->text();
    return lowercase(cell(column).text());
  }
  [[nodiscard]] bool flag(std::string_view column) const {
    return cell(column).empty() ? word(column) == "true" : cell(column).boolean();
  }

  void set(const std::string& key, Value value) {
    for (Value& item : value.children()) item.locate(where_);
    value.locate(where_);
    run_->scenario.set_path(key, std::move(value));
  }
  void set_in_model(std::string_view key, Value value) {
    set(fmt::format("workload.model.{}", key), std::move(value));
  }
  void copy(std::string_view column, const std::string& key) {
    if (count(column, 0) > 0) set(key, count(column, 0));
  }

  void read_cluster() {
    run_->gpu = word("gpu");
    if (!run_->gpu.empty()) set("cluster.preset", run_->gpu);
    set("cluster.gpus", cell("gpus").integer(1));
    copy("gpus_per_node", "cluster.gpus_per_node");
    if (const int nodes = count("nodes", 0); nodes > 0) {
      const int each = count("gpus", 1) / nodes;
      if (each * nodes != count("gpus", 1) || each != count("gpus_per_node", each))
        cell("nodes").fail("the nodes must hold the GPUs in equal numbers");
      set("cluster.gpus_per_node", each);
    }
    use_equal_parts_of_domains();
    copy("nics_per_node", "cluster.nics_per_node");
    if (const auto gbps = cell("nic_gbps").optional_number(0.001)) {
      set("cluster.nic_bandwidth", fmt::format("{}Gb/s", *gbps));
    }
    if (!cell("transport").empty()) set("cluster.transport", word("transport"));
    if (const auto gib = cell("gpu_memory_gib").optional_number(1, 1e6))
      set("compute.memory", fmt::format("{}GiB", *gib));
    if (const auto watts = cell("power_limit_w").optional_number(1, 1e6))
      set("compute.power_limit", fmt::format("{}W", *watts));
    if (const auto rate = cell("gpu_memory_gb_per_s").optional_number(1, 1e6)) {
      set("compute.memory_bandwidth", fmt::format("{}GB/s", *rate));
    }
  }

  /// Schedulers give a job the same number of nodes in each NVLink domain, such as 16 of 18.
  void use_equal_parts_of_domains() {
    const Preset* preset = topology::cluster_presets().find(run_->gpu);
    if (preset == nullptr) return;
    Value document = preset->parse();
    const Field cluster = Field(document)["cluster"];
    const int domain = cluster["nodes_per_domain"].integer(1);
    const int nodes = count("gpus", 1) / cluster["gpus_per_node"].integer(1);
    if (nodes <= domain) return;
    int part = domain;
    while (nodes % part != 0) --part;
    if (part < domain && 2 * part > domain) set("cluster.nodes_per_domain", part);
  }

  void read_model() {
    const bool described = !cell("hidden").empty();
    if (!described) {
      start_from_preset();
    } else if (!cell("model").empty()) {
      set_in_model("name", cell("model").text());
    }
    for (const char* name : {"layers", "hidden", "ffn", "heads", "kv_heads", "head_dim", "vocab",
                             "dense_layers", "experts", "expert_ffn", "shared_expert_ffn", "q_lora",
                             "kv_lora", "qk_rope_dim", "v_head_dim", "sliding_window"}) {
      copy_dimension(name, name);
    }
    copy_dimension("topk", "top_k");
    copy("vocab_padded", "workload.model.vocab");
    if (count("qk_nope_dim", 0) > 0) {
      set_in_model("head_dim", std::int64_t{count("qk_nope_dim", 0)} + count("qk_rope_dim", 0));
    }
    if (described) assume_traits();
    read_traits();
  }

  void start_from_preset() {
    std::string name = word("model");
    std::ranges::replace(name, '_', '-');
    set_in_model("preset", name);
    if (const Preset* preset = models::model_presets().find(name)) {
      preset_model_ = *preset->parse().find("model");
    }
  }

  /// Tables write 0 for what a model lacks, which needs saying only against a preset.
  void copy_dimension(std::string_view column, std::string_view key) {
    const bool overrides = !cell(column).empty() && preset_model_.find(key) != nullptr;
    if (overrides || count(column, 0) > 0) set_in_model(key, count(column, 0));
  }

  /// Tables seldom have these columns. Without them, a model with GELU is taken to be built like
  /// GPT-3, and one with experts and a window like GPT-OSS.
  void assume_traits() {
    std::string mlp = word("mlp");
    if (mlp.empty()) {
      mlp = count("ffn", 0) == std::int64_t{4} * count("hidden", 0) ? "gelu" : "swiglu";
      run_->assumptions.push_back("mlp is empty; taking " + mlp);
    }
    const bool like_gpt3 = mlp == "gelu";
    const bool like_gpt_oss = count("sliding_window", 0) > 0 && count("experts", 0) > 0;
    set_in_model("tied_embeddings", flag("tied_embeddings"));
    set_in_model("mlp", mlp);
    set_in_model("rotary", !like_gpt3);
    set_in_model("norm_bias", like_gpt3);
    set_in_model("linear_bias", like_gpt3 || like_gpt_oss);
    set_in_model("attention_sinks", like_gpt_oss);
    set_in_model("clamped_activation", like_gpt_oss);
    set_in_model("qk_norm", false);
    set_in_model("full_attention_every", like_gpt_oss ? 2 : 0);
  }

  /// What the row states holds against a preset and against any assumption.
  void read_traits() {
    if (!cell("mlp").empty()) set_in_model("mlp", word("mlp"));
    for (const char* name : {"tied_embeddings", "rotary", "norm_bias", "linear_bias",
                             "attention_sinks", "clamped_activation", "qk_norm"}) {
      if (!cell(name).empty()) set_in_model(name, cell(name).boolean());
    }
    for (const char* name : {"mtp_layers", "full_attention_every"}) {
      if (!cell(name).empty()) set_in_model(name, count(name, 0));
    }
  }

  /// The column, or what the number of micro-batches makes it.
  [[nodiscard]] std::int64_t micro_batch() const {
    if (!cell("mbs").empty() || count("microbatches", 0) == 0) return count("mbs", 1);
    std::int64_t replicas = count("gpus", 1);
    for (const char* degree : {"tp", "cp", "pp"}) replicas /= std::max(1, count(degree, 1));
    const std::int64_t passes = std::max<std::int64_t>(1, replicas) * count("microbatches", 1);
    if (count("gbs", 1) % passes != 0)
      cell("microbatches").fail("these do not divide a replica's batch");
    return count("gbs", 1) / passes;
  }

  void read_layout() {
    set("workload.seq_length", cell("seq_len").integer(1));
    set("workload.global_batch", cell("gbs").integer(1));
    set("workload.micro_batch", micro_batch());
    for (const char* column : {"mbs", "tp", "pp"}) {
      if (cell(column).empty() && table_->optional_column(column).present() &&
          (column != std::string_view("mbs") || micro_batch() == 1)) {
        run_->assumptions.push_back(fmt::format("{} is empty; taking 1", column));
      }
    }
    for (const char* degree : {"tp", "cp", "dp", "pp", "vp", "ep", "etp"}) {
      if (!cell(degree).empty()) set(fmt::format("workload.parallel.{}", degree), count(degree, 1));
    }
    set("workload.sequence_parallel", count("tp", 1) > 1 && flag("sequence_parallel"));
    if (const std::string exchange = word("cp_comm"); !exchange.empty()) {
      set("workload.context_exchange",
          exchange == "a2a"
              ? "alltoall"
              : (exchange == "p2p" ? "ring" : (exchange == "allgather" ? "all_gather" : exchange)));
    }
    std::string layout(cell("pp_layout").text());
    if (count("mtp_layers", 1) == 0 && layout.ends_with("mL")) {
      layout.erase(layout.size() - 2, 1);
      run_->assumptions.emplace_back("pp_layout has an m but mtp_layers is 0; leaving it out");
    }
    set("workload.pipeline_layout", layout.empty() ? "nearly_even" : layout);
  }

  void read_numerics() {
    const std::string sharding = word("dp_mode");
    set("workload.data_parallel", sharding == "zero3" ? "fsdp" : sharding);
    copy("shard_size", "workload.shard_size");
    const std::string precision = word("precision");
    set("workload.precision", precision == "fp8" ? "fp8_delayed" : precision);
    set("workload.grad_dtype", word("grad_dtype"));
    if (!cell("fused_ce").empty()) set("workload.fused_cross_entropy", cell("fused_ce").boolean());
  }

  void read_kernels() {
    if (!cell("dropout").empty()) set("workload.stack.dropout", cell("dropout").boolean());
    for (const char* name : {"fused_norm", "compiled"}) {
      if (!cell(name).empty()) set(fmt::format("workload.{}", name), cell(name).boolean());
    }
    // Megatron's backends call every fused kernel "flash".
    const std::string kernel = word("attention_kernel");
    if (!kernel.empty() && kernel != "auto")
      set("workload.attention_kernel", kernel == "flash" ? "fused" : kernel);
  }

  /// Megatron ignores a flag whose conditions are not met.
  void read_overlap() {
    Value overlap = Value::list();
    if (flag("overlap_tp") && count("tp", 1) > 1 && flag("sequence_parallel")) overlap.push("tp");
    if (flag("overlap_grad_reduce")) overlap.push("grad_reduce");
    if (flag("overlap_param_gather")) overlap.push("param_gather");
    if (flag("overlap_p2p") && count("vp", 1) > 1) overlap.push("p2p");
    if (flag("overlap_moe_a2a")) overlap.push("moe_a2a");
    set("workload.overlap", overlap);
  }

  /// The parts after the colon of "selective:layernorm+mlp".
  static Value parts_of(std::string_view text) {
    Value parts = Value::list();
    for (const std::string_view part : split(text.substr(text.find(':') + 1), '+')) {
      if (part != "moe_preprocess") parts.push(part);  // a graph of the router includes it
    }
    return parts;
  }

  void read_memory_and_launch() {
    const std::string recompute = word("recompute");
    if (recompute.starts_with("selective:")) {
      set("workload.recompute", parts_of(recompute));
    } else if (!recompute.empty()) {
      set("workload.recompute", recompute == "selective" ? "core_attn" : recompute);
    }
    copy("recompute_layers", "workload.recompute_layers");
    copy("cpu_offload_layers", "workload.offload_layers");

    const std::string graph = word("cuda_graph");
    if (graph == "local" || graph.find("full") != std::string::npos) {
      set("workload.cuda_graph", "full");
    } else if (!graph.empty()) {
      set("workload.cuda_graph", graph == "none" ? Value::list() : parts_of(graph));
    }
  }

  void read_routing() {
    if (const std::string dispatcher = word("moe_dispatcher"); !dispatcher.empty()) {
      set("workload.moe.dispatcher", dispatcher == "hybridep" ? "deepep" : dispatcher);
    }
    const std::string balance = word("moe_balance");
    const auto parts = split(balance, '_');
    if (parts.size() == 3 && parts[0] == "capacity" && parts[2] == "padded") {
      set("workload.moe.capacity_factor", parts[1]);
    } else if (!balance.empty() && balance.find("dropless") == std::string::npos) {
      cell("moe_balance").fail("expected capacity_FACTOR_padded or forced_balance_dropless");
    }
  }

  const Table* table_;
  std::size_t row_;
  const Value* defaults_;
  TrainingRun* run_;
  Location where_;
  Value preset_model_ = Value::map();  // empty unless the row starts from a preset
};

void read_outcome(const Table& table, std::size_t row, TrainingRun& run) {
  using enum MeasuredPeak::Of;
  const auto read_peak = [&](std::string_view column, MeasuredPeak::Of of,
                             std::optional<MeasuredPeak>& peak) {
    if (const auto gib = table.cell(row, column).optional_number(1e-6, 1e6))
      peak = {(1_GiB).scaled(*gib), of};
  };
  read_peak("alloc_last_rank_gib", last_rank, run.measured_memory);
  read_peak("real_alloc_gib", any_rank, run.measured_memory);
  read_peak("reserved_rank0_gib", first_rank, run.measured_reserved);
  read_peak("real_reserved_gib", any_rank, run.measured_reserved);

  constexpr std::array<std::string_view, 3> statuses{"ok", "oom", "failed"};
  const Cell status = table.cell(row, "status");
  if (status.empty()) return;
  const std::string_view said = statuses.at(status.one_of(statuses));
  if (said != "ok" && run.measured) status.fail("a run that did not finish has no real_ms");
  if (said != "failed") run.fitted_in_memory = said == "ok";
}

TrainingRun read_run(const Table& table, std::size_t row, const std::vector<Software>& known) {
  const auto cell = [&](std::string_view column) { return table.cell(row, column); };
  TrainingRun run{.id = std::string(cell("run_id").text()),
                  .place = table.where(row),
                  .grade = std::string(cell("grade").text())};
  if (run.id.empty()) run.id = run.place;
  if (run.grade == "c") run.grade = "C";
  const Software* software = find_software(known, cell("software").text());
  const bool is_unknown = software == nullptr && !cell("software").empty();
  if (software == nullptr) {
    software = find_software(known, default_stack);
    if (is_unknown) {
      run.assumptions.push_back(fmt::format("no stack is known for the software '{}'; taking {}",
                                            cell("software").text(), default_stack));
    }
  }
  run.stack = software->stack;
  try {
    if (const auto ms = cell("real_ms").optional_number(1e-6, 1e9)) {
      run.measured = Time::from_seconds(*ms / 1e3);
    }
    read_outcome(table, row, run);
    RowReader(table, row, software->defaults, run).read();
    if (is_unknown) run.scenario.set_path("workload.stack.measured", false);
  } catch (const InputError& error) {
    run.error = error.what();
  }
  return run;
}

}  // namespace

bool TrainingRun::has_experts() const {
  Value model = *scenario.find("workload")->find("model");
  return models::read_model(Field(model)).has_experts();
}

std::vector<TrainingRun> read_training_runs(Table table) {
  std::vector<std::string> warnings = account_for_columns(table, run_columns);
  for (const char* needed : {"gpus", "seq_len", "gbs"}) static_cast<void>(table.column(needed));
  if (table.rows() == 0) throw InputError(table.name() + ": the table has no rows");
  const std::vector<Software> known = known_software();
  std::vector<TrainingRun> runs;
  runs.reserve(table.rows());
  for (std::size_t row = 0; row < table.rows(); ++row) runs.push_back(read_run(table, row, known));
  runs.front().table_warnings = std::move(warnings);
  return runs;
}

std::vector<TrainingRun> read_training_runs(const std::string& path) {
  return read_training_runs(Table::read(
      path, {"gpus", "seq_len", "gbs", "real_ms", "global_batch", "global_batch_size"}));
}

}  // namespace weft::analysis
