#include "analysis/serving/runs.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include <fmt/format.h>

#include "analysis/calibration/compute/machine.hpp"
#include "core/columns.hpp"
#include "core/field.hpp"
#include "core/lines.hpp"
#include "core/text.hpp"
#include "models/architecture/model.hpp"
#include "models/presets/presets.hpp"
#include "workload/serving/requests.hpp"
#include "workload/serving/scheduler_settings.hpp"

namespace weft::analysis {
namespace {

constexpr ColumnUses serving_columns{
    .used =
        "id series grade system gpus engine version model weight_dtype kv_dtype mode workers tp pp "
        "ep attention_dp max_batch max_tokens chunked_prefill memory_fraction cache_tokens mtp "
        "prefill_workers prefill_tp prefill_pp prefill_ep prefill_attention_dp prefill_max_batch "
        "prefill_max_tokens isl osl length_ratio concurrency request_rate requests trace "
        "stream_interval options ttft_ms ttft_p50_ms tpot_ms itl_p50_ms e2e_ms output_tokens_per_s",
    .remarks = "source date notes ttft_p99_ms tpot_p99_ms repeat_ttft_ms repeat_tpot_ms",
    .synonyms = "gpu=system backend=engine",
    .setting_words = "tp pp ep dp cp batch dtype prefill decode cache prefix rate"};

constexpr std::array<std::string_view, metric_fields.size()> metric_columns{
    "ttft_ms", "tpot_ms", "e2e_ms", "output_tokens_per_s", "ttft_p50_ms", "itl_p50_ms"};

class RowTranslator {
 public:
  RowTranslator(const Table& table, std::size_t row, std::filesystem::path folder)
      : table_(table), row_(row), folder_(std::move(folder)) {
    scenario_.locate(Location::named(table.where(row)));
  }

  Value translate(bool names_machine) && {
    if (!names_machine) set("cluster.preset", lowercase(needed("system")));
    set("workload.kind", "serving");
    read_engine();
    read_model();
    read_requests();
    int gpus = read_pool("", "workload.");
    if (is_disaggregated()) gpus += read_pool("prefill_", "workload.prefill.");
    if (count("gpus", gpus) != gpus) cell("gpus").fail(fmt::format("the workers have {}", gpus));
    set("cluster.gpus", gpus);
    copy_count("cache_tokens", "workload.scheduler.cache_tokens");
    copy_count("stream_interval", "workload.scheduler.stream_interval");
    if (const auto share = cell("memory_fraction").optional_number(0.01, 1))
      set("workload.scheduler.memory_fraction", *share);
    if (const int drafts = cell("mtp").optional_integer(0).value_or(0); drafts > 0)
      set("workload.speculative.draft_tokens", drafts);
    for (const std::string_view option : words_of(cell("options").text()))
      read_option(lowercase(option));
    return std::move(scenario_);
  }

  [[nodiscard]] bool is_disaggregated() const {
    constexpr std::array<std::string_view, 2> modes{"aggregated", "disaggregated"};
    const bool has_prefill = cell("prefill_workers").optional_integer(0).value_or(0) > 0;
    if (!cell("mode").empty() && (cell("mode").one_of(modes) == 1) != has_prefill)
      cell("mode").fail("only a disaggregated run has prefill_workers, and it needs them");
    for (const char* column : {"prefill_tp", "prefill_pp", "prefill_ep", "prefill_attention_dp",
                               "prefill_max_batch", "prefill_max_tokens"}) {
      if (!has_prefill && cell(column).optional_integer(0).value_or(0) > 0)
        cell(column).fail("this needs prefill_workers");
    }
    return has_prefill;
  }

 private:
  [[nodiscard]] Cell cell(std::string_view column) const { return table_.cell(row_, column); }
  [[nodiscard]] int count(std::string_view column, int usual) const {
    return cell(column).optional_integer(1, 1 << 24).value_or(usual);
  }
  [[nodiscard]] std::string needed(std::string_view column) const {
    if (cell(column).empty()) table_.fail(row_, fmt::format("this row needs its {}", column));
    return std::string(cell(column).text());
  }
  void set(const std::string& key, Value value) {
    scenario_.set_path(key, std::move(value.locate(scenario_.location())));
  }
  void copy_count(const std::string& column, const std::string& key) {
    if (!cell(column).empty()) set(key, cell(column).long_integer(1));
  }

  void read_engine() {
    engine_ = lowercase(needed("engine"));
    if (engine_ == "nim") engine_ = "trtllm";  // which NVIDIA's containers run
    if (models::engine_presets().find(engine_) == nullptr)
      cell("engine").fail(unknown_name("engine", engine_, models::engine_presets().names()));
    set("workload.engine.preset", engine_);
    // vLLM overlaps its steps by default from 0.14.
    const std::vector<std::string_view> version = split(cell("version").text(), '.');
    if (engine_ == "vllm" && version.size() > 1 && (version[0] == "0" || version[0] == "v0") &&
        to_integer(version[1]).value_or(14) < 14)
      set("workload.scheduler.overlap", false);
  }

  void read_model() {
    const std::string name = needed("model");
    const std::filesystem::path config = folder_ / "models" / name / "config.json";
    if (std::filesystem::exists(config)) {
      set("workload.model.file", std::filesystem::absolute(config).string());
    } else if (models::model_presets().find(name) != nullptr) {
      set("workload.model.preset", name);
    } else {
      cell("model").fail(
          fmt::format("'{}' is no preset, and there is no {}", name, config.string()));
    }
    Value model = *scenario_.find("workload")->find("model");
    has_experts_ = models::read_model(Field(model)).has_experts();

    const std::string format = lowercase(cell("weight_dtype").text());
    if (format == "bf16" || format == "fp16") {
      set("workload.precision", format);
    } else if (!format.empty()) {
      set_format(format);
    }
    // NVIDIA's checkpoints in these two formats have scales for an FP8 cache.
    if (format == "fp8" || format == "nvfp4") set("workload.kv_dtype", "fp8");
    if (const std::string cache = lowercase(cell("kv_dtype").text());
        !cache.empty() && cache != "auto")
      set("workload.kv_dtype", cache);
  }

  /// Checkpoints in 4 bits leave the attention of a model with experts as it was.
  void set_format(const std::string& format) {
    Value rules = Value::list();
    Value& rule = rules.push(Value::map());
    rule.set(
        "format",
        name_in(models::weight_format_names,
                cell("weight_dtype").choice<models::WeightFormat>(models::weight_format_names)));
    if (has_experts_ && (format == "mxfp4" || format == "nvfp4")) {
      Value& modules = rule.set("modules", Value::list());
      modules.push("experts");
      if (format == "nvfp4") {
        modules.push("mlp");
        modules.push("shared_experts");
      }
    }
    set("workload.model.quantization", std::move(rules));
    set("workload.precision", "checkpoint");
  }

  void read_requests() {
    copy_count("concurrency", "workload.requests.concurrency");
    copy_count("requests", "workload.requests.count");
    if (const auto rate = cell("request_rate").optional_number(1e-9))
      set("workload.requests.rate", fmt::format("{}/s", *rate));
    if (!cell("trace").empty()) {
      if (!cell("isl").empty() || !cell("osl").empty())
        cell("trace").fail("give this, or isl and osl");
      return set("workload.requests.file",
                 std::filesystem::absolute(folder_ / cell("trace").text()).string());
    }
    if (cell("requests").empty()) {
      constexpr int usual_rounds = 10;
      if (cell("concurrency").empty())
        table_.fail(row_, "this row needs its concurrency or its requests");
      set("workload.requests.count", usual_rounds * count("concurrency", 1));
    }
    const double ratio = cell("length_ratio").optional_number(0, 1).value_or(1);
    for (const auto& [column, key] : {std::pair{"isl", "input"}, {"osl", "output"}}) {
      static_cast<void>(needed(column));
      const int most = cell(column).integer(1, workload::max_request_tokens);
      set(fmt::format("workload.requests.{}.min", key),
          std::max(1, static_cast<int>(ratio * most)));
      set(fmt::format("workload.requests.{}.max", key), most);
    }
  }

  /// Returns its GPUs.
  int read_pool(const std::string& column, const std::string& key) {
    double gpus = count(column + "workers", 1);
    set(key + "replicas", count(column + "workers", 1));
    for (const std::string degree : {"tp", "pp", "attention_dp", "ep"}) {
      set(fmt::format("{}parallel.{}", key, degree), count(column + degree, 1));
      if (degree != "ep") gpus *= count(column + degree, 1);
    }
    if (gpus > topology::Cluster::max_gpus)
      table_.fail(row_, "its workers have more GPUs than a cluster may");

    Value defaults = workload::scheduler_defaults(engine_);
    const Field usual(defaults);
    const Cell chunked = cell("chunked_prefill");
    const bool splits = chunked.empty() ? usual["chunked_prefill"].boolean() : chunked.boolean();
    const int batch = count(column + "max_batch", usual["max_batch"].integer(1));
    // A run that was measured had room for its prompts,
    const int tokens = count(column + "max_tokens", std::max(usual["max_tokens"].integer(1),
                                                             splits ? 0 : count("isl", 0) + batch));
    set(key + "scheduler.chunked_prefill", splits);
    set(key + "scheduler.max_batch", batch);
    set(key + "scheduler.max_tokens", tokens);
    // and graphs for all its batches.
    if (!usual["graph_prompts"].boolean()) set(key + "scheduler.graph_tokens", tokens);
    return static_cast<int>(gpus);
  }

  void set_for_experts(const std::string& key, const Value& value) {
    set("workload.moe." + key, value);
    if (is_disaggregated()) set("workload.prefill.moe." + key, value);
  }

  void read_option(const std::string& option) {
    static const std::map<std::string_view, std::string> numbers{
        {"recv_interval", "workload.scheduler.receive_interval"},
        {"batch_wait_iters", "workload.scheduler.batch_wait_steps"},
        {"batch_wait_ratio", "workload.scheduler.batch_wait_share"},
        {"redundant_experts", "workload.moe.redundant_experts"}};
    static const std::map<std::string_view, std::string_view> kernels{
        {"moe=trtllm", "fused"}, {"moe=cutlass", "sorted"}, {"moe=deepgemm", "grouped"}};
    const std::vector<std::string_view> parts = split(option, '=');
    if (const auto found = numbers.find(parts.front());
        found != numbers.end() && parts.size() == 2) {
      set(found->second, parts.back());
    } else if (option == "async_scheduling") {
      set("workload.scheduler.overlap", true);
    } else if (option == "fused_allreduce") {  // FlashInfer's, which is TensorRT-LLM's kernel
      set("workload.engine.fused_all_reduce", true);
      set("collectives.library", "trtllm");
    } else if (option == "dp_balance") {
      set("workload.scheduler.balance_steps", 50);  // TensorRT-LLM's default
    } else if (const auto kernel = kernels.find(option); kernel != kernels.end()) {
      set_for_experts("kernel", kernel->second);
    } else if (option == "a2a=deepep" || option == "deepep=low_latency") {
      set_for_experts("dispatcher", "deepep");
    } else if (option == "offline") {
      for (const char* key : {"intake_time", "tokenize_time", "chunk_time", "response_time"})
        set(fmt::format("workload.engine.{}", key), 0);
    } else {
      cell("options").fail(fmt::format(
          "unknown option '{}'. Valid: async_scheduling, fused_allreduce, dp_balance, offline, "
          "moe=trtllm, moe=cutlass, moe=deepgemm, a2a=deepep, deepep=low_latency, "
          "recv_interval=N, batch_wait_iters=N, batch_wait_ratio=X, redundant_experts=N",
          option));
    }
  }

  const Table& table_;
  std::size_t row_;
  std::filesystem::path folder_;
  Value scenario_ = Value::map();
  std::string engine_;
  bool has_experts_ = false;
};

/// `engine: NAME` must not lose what the row says of the engine.
Value in_long_form(Value given) {
  Value* workload = given.find("workload");
  Value* engine = workload != nullptr ? workload->find("engine") : nullptr;
  if (engine != nullptr && engine->is_scalar()) {
    const Value name = *engine;
    engine->assign(Value::map());
    engine->set("preset", name);
  }
  return given;
}

}  // namespace

bool is_serving_table(std::string_view text) {
  return Table::has_header(text, {"ttft_ms", "tpot_ms", "e2e_ms", "output_tokens_per_s", "osl"}) &&
         Table::has_header(text, {"engine", "backend", "model"});
}

std::vector<ServingRun> read_serving_runs(const std::string& path, const Value& given,
                                          std::vector<std::string>& warnings) {
  Table table = Table::read(path, {"engine", "model", "isl", "osl", "ttft_ms", "tpot_ms"});
  if (table.rows() == 0) throw InputError(table.name() + ": the table has no rows");
  std::ranges::copy(account_for_columns(table, serving_columns), std::back_inserter(warnings));
  for (const std::string_view column : {"engine", "model"}) static_cast<void>(table.column(column));
  std::vector<ServingRun> runs;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto text = [&](std::string_view column) {
      return std::string(table.cell(row, column).text());
    };
    ServingRun& run = runs.emplace_back(
        ServingRun{.id = text("id").empty() ? table.where(row) : text("id"),
                   .where = table.where(row),
                   .series = text("series"),
                   .model = text("model"),
                   .is_well_described = text("grade").empty() || lowercase(text("grade")) == "a"});
    try {
      for (std::size_t i = 0; i < metric_columns.size(); ++i) {
        const double unit = metric_columns.at(i).ends_with("_ms") ? 1e-3 : 1;
        if (const auto value = table.cell(row, metric_columns.at(i)).optional_number(1e-6, 1e12))
          run.measured.values.at(i) = *value * unit;
      }
      RowTranslator translator(table, row, std::filesystem::path(path).parent_path());
      run.is_disaggregated = translator.is_disaggregated();
      const Value own = std::move(translator).translate(names_cluster(given));
      run.scenario = in_long_form(given);
      run.scenario.locate(own.location()).fill_from(own);
      run.scenario.set_path("cluster.gpus", *own.find("cluster")->find("gpus"));
    } catch (const InputError& error) {
      run.error = error.what();
    }
  }
  return runs;
}

}  // namespace weft::analysis
