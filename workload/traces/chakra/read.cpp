#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include <fmt/core.h>

#include "core/text.hpp"
#include "models/kernels/kernel_costs.hpp"
#include "workload/program/kinds.hpp"
#include "workload/traces/chakra/file.hpp"
#include "workload/traces/chakra/translate.hpp"
#include "workload/traces/recorded/assemble.hpp"

namespace weft::workload {
namespace {

namespace fs = std::filesystem;

struct ChakraKeys : recorded::ReplayKeys {
  Key<std::string> prefix = add("prefix", type::path(), "Of the files PREFIX.RANK.et");
  Key<std::string> groups =
      add("groups", type::path(), "A JSON file of each group's ranks; by default PREFIX.json");
  Key<std::vector<int>> dimensions =
      add("dimensions", type::list_of(type::integer(1)),
          "The sizes of the network's dimensions, as in ASTRA-sim's npus_count, for older traces "
          "that have involved_dim in place of groups");
};

/// Splits "NAME.RANK.et" or "NAME.RANK.et.gz".
std::optional<std::pair<std::string, std::int64_t>> name_and_rank(fs::path file) {
  if (file.extension() == ".gz") file = file.stem();
  const std::string number = file.stem().extension().string();
  if (file.extension() != ".et" || number.empty()) return std::nullopt;
  const std::optional<std::int64_t> rank = to_integer(number.substr(1));
  if (!rank || *rank < 0) return std::nullopt;
  return std::pair(file.stem().stem().string(), *rank);
}

std::map<std::int64_t, std::string> find_files(const Field& field, int ranks) {
  const fs::path prefix = field.path();
  std::map<std::int64_t, std::string> files;
  std::set<std::string> other_names;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(prefix.parent_path(), error)) {
    const auto parts = name_and_rank(entry.path().filename());
    if (!parts) continue;
    if (parts->first != prefix.filename()) {
      other_names.insert(parts->first);
    } else if (const auto [known, added] = files.emplace(parts->second, entry.path()); !added) {
      field.fail(fmt::format("rank {} has two files: {} and {}", known->first, known->second,
                             entry.path().string()));
    }
  }
  if (error) {
    field.fail(
        fmt::format("{} cannot be read: {}", prefix.parent_path().string(), error.message()));
  }
  if (files.empty()) {
    const std::vector<std::string> names(other_names.begin(), other_names.end());
    field.fail(
        fmt::format("no file is named {}.RANK.et{}", prefix.string(),
                    names.empty() ? "" : "; the prefixes in that folder are " + join(names)));
  }
  if (const auto& [last, path] = *files.rbegin(); last >= ranks) {
    field.fail(fmt::format("{} needs cluster.gpus of at least {}, not {}", path, last + 1, ranks));
  }
  return files;
}

/// A roofline: the trace gives no shapes, so the kernel is taken to be as efficient as a large
/// GEMM.
Time price_kernel(const models::GpuProfile& gpu, double flops, Bytes traffic) {
  const double rate = gpu.peak_flops(models::Precision::bf16) * gpu.gemm_efficiency *
                      models::sustained_gemm_clock(gpu, models::Precision::bf16);
  return Time::from_seconds(
      std::max(gpu.kernel_latency + flops / rate, models::streaming_seconds(gpu, traffic.real())));
}

Workload read_chakra_workload(const WorkloadInput& input) {
  const Field& section = input.section;
  const auto& keys = keys_of<ChakraKeys>();
  const std::map<std::int64_t, std::string> files =
      find_files(section[keys.prefix], input.cluster.gpus);
  const std::string prefix = keys.prefix.read(section);
  if (fs::exists(prefix + ".json"))
    static_cast<void>(section[keys.groups].or_else(prefix + ".json"));
  chakra::GroupSettings groups = chakra::read_group_settings(
      section[keys.groups], section[keys.dimensions], input.cluster.gpus);
  const recorded::ReplaySettings settings = keys.read(section);
  groups.last_rank = static_cast<int>(files.rbegin()->first);
  groups.may_grow = settings.collectives == recorded::Timing::simulate;

  // Read only if needed, since it joins the resolved scenario.
  std::optional<models::GpuProfile> gpu;
  const chakra::KernelPricer price = [&](double flops, Bytes traffic) {
    if (!gpu) gpu = models::read_gpu_profile(input.compute, input.cluster.preset);
    return price_kernel(*gpu, flops, traffic);
  };
  recorded::Recording recording{.ranks = input.cluster.gpus};
  std::int64_t nodes = 0;
  std::set<std::string> unknown;
  for (const auto& [rank, path] : files) {
    const chakra::TraceFile file = chakra::read_trace_file(path);
    nodes += std::ssize(file.nodes);
    unknown.insert(file.unknown_attributes.begin(), file.unknown_attributes.end());
    recording.notes.count("files without a node, whose ranks stay idle",
                          file.nodes.empty() ? 1 : 0);
    chakra::translate(file, static_cast<int>(rank), groups, price, recording);
  }
  if (nodes == 0) section[keys.prefix].fail("its files hold no nodes");
  if (!unknown.empty()) {
    recording.notes.say("attributes that are unknown, and not used: " +
                        join(std::vector(unknown.begin(), unknown.end())));
  }
  return assemble(std::move(recording), settings, input.cluster,
                  fmt::format("Chakra trace {}: {} in {}", fs::path(prefix).filename().string(),
                              counted(nodes, "node"), counted(std::ssize(files), "file")));
}

}  // namespace

WorkloadKind chakra_kind() {
  return {"chakra", keys_of<ChakraKeys>(), read_chakra_workload};
}

}  // namespace weft::workload
