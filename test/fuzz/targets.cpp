#include "test/fuzz/targets.hpp"

#include <array>
#include <filesystem>
#include <fstream>

#include <fmt/core.h>

#include "analysis/calibration/compute/runs.hpp"
#include "analysis/compare/comparison.hpp"
#include "analysis/importing/import.hpp"
#include "analysis/measurements/formats.hpp"
#include "analysis/serving/runs.hpp"
#include "analysis/simai/prices.hpp"
#include "analysis/study/case_name.hpp"
#include "collectives/files/algorithm_file.hpp"
#include "core/field.hpp"
#include "core/file_listener.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"
#include "core/yaml.hpp"
#include "models/architecture/model.hpp"
#include "models/kernels/kernel_table.hpp"
#include "reports/text/compare_text.hpp"
#include "simulation/serving/serve.hpp"
#include "simulation/simulate.hpp"
#include "topology/fabric.hpp"
#include "topology/import/import.hpp"
#include "workload/program/kinds.hpp"
#include "workload/serving/request_trace.hpp"

namespace weft::fuzz {
namespace {

namespace fs = std::filesystem;

// A valid input may ask for hours of work, which would pass for a hang.
constexpr int most_gpus = 256;
constexpr std::int64_t most_events = 10'000;

Value yaml(std::string_view text) {
  return parse_yaml(text, {.name = "fixed text"});
}

void require_small(const topology::Cluster& cluster) {
  if (cluster.gpus > most_gpus || cluster.nodes() > most_gpus) throw RunError("too large to fuzz");
}

std::string simulate_briefly(const simulation::Scenario& scenario) {
  const auto stop = [](const Progress& progress) {
    if (progress.steps > most_events) throw RunError("too long to fuzz");
  };
  if (scenario.workload.serving)
    return to_exact_string(
        simulation::serve(scenario, {.on_progress = stop}).journeys.back().last_token);
  return to_exact_string(simulation::simulate(scenario, {.on_progress = stop}).step_time);
}

/// On a cluster that is read once, since presets take longer to read than most inputs.
template <int gpus>
std::string simulate_workload(std::string_view kind, std::string_view key, std::string_view path) {
  static const simulation::Scenario setting =
      simulation::read_setting(yaml(fmt::format("cluster: {{preset: ideal, gpus: {}}}", gpus)));
  Value document = Value::map();
  document.set_path("workload.kind", kind);
  document.set_path(fmt::format("workload.{}", key), path);
  const Field root(document);
  simulation::Scenario scenario{.cluster = setting.cluster, .collectives = setting.collectives};
  scenario.workload =
      workload::read_workload({root["workload"], root["compute"], scenario.cluster});
  return simulate_briefly(scenario);
}

std::string read_as_quantities(const Value& value) {
  std::string summary;
  const auto attempt = [&](auto convert) {
    try {
      summary += convert(value.text());
    } catch (const InputError&) {
      summary += '-';
    }
  };
  attempt([](std::string_view text) { return to_exact_string(parse_bytes(text)); });
  attempt([](std::string_view text) { return to_exact_string(parse_time(text)); });
  attempt([](std::string_view text) { return to_exact_string(parse_rate(text)); });
  attempt([](std::string_view text) { return format_index_list(parse_index_list(text, 64)); });
  return summary;
}

std::string document(const std::string& path) {
  const Value value = read_yaml_file(path);
  std::string summary = to_yaml(value) + to_json(value);
  for (const Value& entry : value.children()) summary += read_as_quantities(entry);
  return summary;
}

void allow_only_examples(const std::string& path) {
  static const std::string examples = fs::absolute("examples/");
  if (fs::path(path).lexically_normal().string().starts_with(examples)) return;
  throw RunError("only the examples' files may be opened");
}

std::string result(const std::string& path) {
  static const analysis::StoredResult other =
      analysis::read_stored_result("test/fuzz/seeds/result/run.json");
  analysis::StoredResult stored = analysis::read_stored_result(path);
  stored.file = "stored";
  const Value comparison = analysis::compare_results({other, stored});
  return reports::describe_comparison(comparison) + to_json(comparison);
}

std::string scenario(const std::string& path) {
  const FileListener confined([](FileUse use, const std::string& named) {
    if (use == FileUse::named) allow_only_examples(named);
  });
  Value value = parse_yaml(read_text_file(path), {.name = path, .folder = "examples"});
  require_small(simulation::read_setting(value).cluster);
  return simulate_briefly(simulation::read_scenario(std::move(value)));
}

std::string study(const std::string& path) {
  const FileListener confine([](FileUse use, const std::string&) {
    if (use == FileUse::named) throw RunError("no file may be opened");
  });
  const analysis::Study read = analysis::read_study(path);
  return std::to_string(read.cases.size()) + analysis::case_folder(read.cases.back()) +
         to_yaml(read.scenario_of(read.cases.back()));
}

std::string topology(const std::string& path) {
  const std::string text = read_text_file(path);
  if (!topology::is_foreign_topology(text)) throw InputError("no importer knows this");
  Value section = Value::map();
  topology::import_topology(text, path, Field(section));
  const topology::Cluster cluster = topology::read_cluster(Field(section));
  require_small(cluster);
  const topology::Fabric fabric(cluster);
  return to_json(section);
}

std::string program(const std::string& path) {
  return simulate_workload<8>("program", "file", path);
}

std::string flows(const std::string& path) {
  return simulate_workload<8>("flows", "file", path);
}

std::string aicb(const std::string& path) {
  return simulate_workload<16>("aicb", "file", path);
}

std::string kineto(const std::string& path) {
  return simulate_workload<8>("kineto", "path", path);
}

std::string chakra(const std::string& path) {
  const std::string prefix = (fs::path(path).parent_path() / "job").string();
  std::ofstream(prefix + ".json") << R"({"1": [0, 1], "2": [2, 3], "3": [0, 1, 2, 3]})";
  return simulate_workload<4>("chakra", "prefix", prefix);
}

std::string algorithm(const std::string& path) {
  return std::string(collectives::read_algorithm_file(path).algorithm->name());
}

std::string hugging_face(const std::string& path) {
  Value model = path;
  return std::to_string(models::parameter_count(models::read_model(Field(model))));
}

std::string kernels(const std::string& path) {
  std::string summary;
  std::vector<std::string> warnings;
  for (const models::MeasuredKernel& kernel : models::read_kernel_file(path, warnings)) {
    summary += fmt::format("{}\n", kernel.seconds);
  }
  return summary;
}

std::string requests(const std::string& path) {
  const auto [read, seconds] = workload::read_request_trace(path);
  std::string summary = fmt::format("{} prefixes\n", read.prefix_ids.size());
  for (std::size_t i = 0; i < seconds.size(); ++i)
    summary += fmt::format("{:.6f} {} {}\n", seconds[i], read.all[i].input, read.all[i].output);
  return summary;
}

std::string serving_runs(const std::string& path) {
  std::vector<std::string> warnings;
  std::string summary;
  for (const analysis::ServingRun& run :
       analysis::read_serving_runs(path, Value::map(), warnings)) {
    if (!run.error.empty()) throw InputError(run.error);
    summary += to_json(run.scenario);
  }
  return summary;
}

std::string runs(const std::string& path) {
  std::string summary;
  for (const analysis::TrainingRun& run : analysis::read_training_runs(path)) {
    if (!run.error.empty()) throw InputError(run.error);
    summary += to_json(run.scenario);
  }
  return summary;
}

std::string measured(const std::string& path) {
  std::string summary;
  for (const analysis::Measurement& row : analysis::read_measurements(std::array{path}).rows) {
    summary += fmt::format("{} {} {} {} {}\n", to_string(row.operation), row.ranks, row.algorithm,
                           row.size.count(), row.time.value_or(Time()).picoseconds());
  }
  return summary;
}

/// OSU's logs do not say how many ranks ran.
std::string osu(const std::string& path) {
  std::ofstream(path + ".yaml") << "files: [{file: osu.log, ranks: 16}]";
  return measured(path + ".yaml");
}

std::string manifest(const std::string& path) {
  return std::to_string(analysis::measurements::read_manifest(path).size());
}

std::string busbw(const std::string& path) {
  static const workload::AicbFile file = workload::read_aicb_file("examples/aicb.txt");
  std::vector<std::string> warnings;
  const analysis::simai::Prices prices = analysis::simai::price_by_bus_bandwidth(
      path, file, workload::aicb_layout(file, 16), warnings);
  return to_exact_string(prices.begin()->second);
}

std::string imported(const std::string& path) {
  const auto confine = [](const Value& scenario) {
    require_small(simulation::read_setting(scenario).cluster);
  };
  analysis::ImportRequest request;
  request.paths = {path};
  request.output = "scenario.yaml";
  request.override = confine;
  const analysis::Imported result = analysis::import_configuration(request);
  return to_json(parse_yaml(result.scenario_file, {.name = "scenario"}));
}

constexpr auto targets = std::to_array<Target>({
    {"yaml", "document.yaml", document},
    {"scenario", "scenario.yaml", scenario},
    {"study", "study.yaml", study},
    {"result", "result.json", result},
    {"topology", "topology.txt", topology},
    {"program", "program.yaml", program},
    {"flows", "flows.csv", flows},
    {"aicb", "aicb.txt", aicb},
    {"kineto", "profile.json", kineto},
    {"chakra", "job.0.et", chakra},
    {"algorithm", "algorithm.yaml", algorithm},
    {"msccl", "algorithm.xml", algorithm},
    {"hugging_face", "config.json", hugging_face},
    {"kernels", "kernels.csv", kernels},
    {"runs", "runs.csv", runs},
    {"serving_runs", "runs.csv", serving_runs},
    {"requests", "trace.txt", requests},
    {"measurements", "measurements.txt", measured},
    {"osu", "osu.log", osu},
    {"manifest", "manifest.yaml", manifest},
    {"busbw", "busbw.yaml", busbw},
    {"import", "job.txt", imported},
});

}  // namespace

std::string Target::run(std::string_view bytes, const std::string& folder) const {
  const std::string path = fmt::format("{}/{}", folder, file_name);
  std::ofstream file(path, std::ios::binary);
  ensure((file << bytes).flush().good(), "the input can be written");
  return read(path);
}

std::span<const Target> all_targets() {
  return targets;
}

const Target& find_target(std::string_view name) {
  std::vector<std::string> names;
  for (const Target& target : targets) {
    if (target.name == name) return target;
    names.emplace_back(target.name);
  }
  throw InputError(unknown_name("target", name, names));
}

}  // namespace weft::fuzz
