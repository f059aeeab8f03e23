#include "topology/import/gpu_links.hpp"

#include <algorithm>
#include <array>

#include "core/lines.hpp"
#include "topology/cluster_keys.hpp"

namespace weft::topology {
namespace {

constexpr int usual_links = 18;

/// The module of each generation, by compute capability.
GpuLinks of_generation(int sm) {
  if (sm == 60) return {4, 20_GBps};
  if (sm == 70) return {6, 25_GBps};
  if (sm == 80) return {ampere_links, 25_GBps, "a100"};
  if (sm == 86) return {0, Rate(14.0625e9)};
  if (sm == 90) return {usual_links, 25_GBps, "h100", true};
  if (sm >= 100 && sm < 110) return {usual_links, 50_GBps, sm == 103 ? "b300" : "b200", true};
  return {0, 25_GBps};
}

struct Product {
  std::string_view devices;
  int sm = 0;
  int links = 0;
  std::string_view preset = {};
};

/// From the PCI ID repository and NVIDIA's list of supported GPUs.
constexpr auto products = std::to_array<Product>({
    {"0x15f9", 60, 4},
    {"0x15f7 0x15f8", 60, 0},
    {"0x1db1 0x1db5 0x1db8", 70, 6},
    {"0x1db3 0x1db4 0x1db6 0x1df6", 70, 0},
    {"0x1eb8", 75, 0},
    {"0x20b0", 80, ampere_links, "a100-40gb"},
    {"0x20b2 0x20b3", 80, ampere_links},
    {"0x20f3 0x20bd", 80, 8},                              // A800
    {"0x20b1 0x20b5 0x20b7 0x20f1 0x20f5 0x20f6", 80, 0},  // cards
    {"0x2230 0x2231 0x2235 0x2236 0x2237", 86, 0},
    {"0x26b1 0x26b5 0x26ba 0x27b8", 89, 0},
    {"0x26b9", 89, 0, "l40s"},
    {"0x2330 0x2329", 90, usual_links},
    {"0x2335", 90, usual_links, "h200"},
    {"0x2324", 90, 8, "h800"},
    {"0x2342 0x2348", 90, 0, "gh200"},              // NVLinks only where the file lists them
    {"0x2321 0x2322 0x2331 0x233a 0x233b", 90, 0},  // cards
    {"0x2901", 100, usual_links},
    {"0x2941", 100, usual_links, "gb200"},
    {"0x3182", 103, usual_links},
    {"0x31c2", 103, usual_links, "gb300"},
    {"0x2bb1 0x2bb5", 120, 0, "rtx_pro_6000"},
});

bool lists(std::string_view words, std::string_view word) {
  return std::ranges::count(words_of(words), word) > 0;
}

}  // namespace

std::optional<GpuLinks> nvidia_links(std::string_view device, std::optional<int> sm) {
  for (const Product& product : products) {
    if (!lists(product.devices, device)) continue;
    GpuLinks gpu = of_generation(product.sm);
    gpu.links = product.links;
    if (!product.preset.empty()) gpu.preset = product.preset;
    return gpu;
  }
  return sm ? std::optional(of_generation(*sm)) : std::nullopt;
}

std::optional<GpuLinks> amd_links(std::string_view device, std::string_view gcn,
                                  int compute_units) {
  struct Architecture {
    std::string_view names;
    std::array<int, 2> compute_units;
    std::string_view devices;
    Rate link;
    std::string_view preset = {};
  };
  // The first two are timed as on H100, which reaches 20.6 in 25 of a link's rate, so they get what
  // RCCL expects of them over that. Older releases write gfx90a as 910.
  constexpr double expected_share = 20.6 / 25;
  constexpr auto architectures = std::to_array<Architecture>({
      {"906 908", {60, 120}, "", 24_GBps / expected_share},
      {"90a 910", {104, 110}, "", 36_GBps / expected_share},
      {"940 941 942", {228, 304}, "0x74a1 0x74b5", 64_GBps, "mi300x"},
      {"", {-1, -1}, "0x74a5 0x74b9", 64_GBps, "mi325x"},
      {"950", {256, 256}, "0x75a3 0x75b3", Rate(76.8e9), "mi355x"},
  });
  if (gcn.starts_with("gfx")) gcn.remove_prefix(3);
  const auto is_its_device = [&](const Architecture& each) { return lists(each.devices, device); };
  const auto is_its_family = [&](const Architecture& each) {
    return gcn.empty() ? std::ranges::count(each.compute_units, compute_units) > 0
                       : lists(each.names, gcn.substr(0, gcn.find(':')));
  };
  const auto* found = std::ranges::find_if(architectures, is_its_device);
  if (found == architectures.end()) found = std::ranges::find_if(architectures, is_its_family);
  if (found == architectures.end()) return std::nullopt;
  return GpuLinks{.link_rate = found->link, .preset = found->preset};
}

Rate nvlink_rate(const Preset& preset) {
  Value document = preset.parse();
  const Rate total = keys_of<NodeKeys>().nvlink_bandwidth.read(Field(document)["cluster"]);
  return total / (preset.name.starts_with("a100") ? ampere_links
                                                  : (preset.name == "h800" ? 8 : usual_links));
}

}  // namespace weft::topology
