// The matrix that `nvidia-smi topo -m` prints: how near each GPU and NIC is to every other.

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "core/text.hpp"
#include "topology/cluster_keys.hpp"
#include "topology/import/formats.hpp"
#include "topology/import/gpu_links.hpp"
#include "topology/import/node_draft.hpp"

namespace weft::topology {
namespace {

/// What two devices share, nearest first: a PCIe switch, a tree of them, a host bridge, a CPU.
constexpr std::array<std::string_view, 5> distances{"PIX", "PXB", "PHB", "NODE", "SYS"};
constexpr int same_cpu = 3;
constexpr int other_cpu = 4;
/// No GPU has more. One that seems to reaches its peers over the same links, through a switch.
constexpr int most_bonded_links = 18;
/// Nor do three GPUs that are wired directly have so many to each other.
constexpr int most_links_in_a_mesh = 6;

struct Cell {
  int distance = other_cpu;
  int nvlinks = 0;
  friend bool operator==(Cell, Cell) = default;
};

struct MatrixRow {
  int line = 0;
  std::string_view name;
  std::vector<Cell> cells;
  std::string_view cpus;
  /// Whether its memory is a NUMA node, as on Grace.
  bool is_coherent = false;

  [[nodiscard]] bool is_gpu() const { return name.starts_with("GPU"); }
};

/// The heading is underlined even in a file, and copying it leaves the codes' tails.
std::string without_terminal_codes(std::string_view text) {
  std::string plain(text);
  for (const std::string_view code : {"[4m", "[0m"}) {
    for (auto at = plain.find(code); at != std::string::npos; at = plain.find(code, at)) {
      plain.erase(at, code.size());
    }
  }
  return plain;
}

/// A line's words from `first` on, without any label, tag or stray terminal code before it.
std::vector<std::string_view> words_from(const Line& line, std::string_view first) {
  std::vector<std::string_view> words = words_of(line.text);
  words.erase(words.begin(), std::ranges::find_if(words, [&](std::string_view word) {
                return word.ends_with(first);
              }));
  if (!words.empty()) words.front() = first;
  return words;
}

bool is_heading(const Line& line) {
  if (line.text.find("GPU0") == std::string_view::npos) return false;
  const std::vector<std::string_view> words = words_from(line, "GPU0");
  const auto begins_second = [&](const char* name) { return words[1].starts_with(name); };
  return words.size() > 1 &&
         std::ranges::any_of(std::array{"GPU1", "NIC0", "mlx", "CPU"}, begins_second);
}

bool is_device(std::string_view word) {
  return word != "CPU" && word != "NUMA" && word != "GPU";
}

Cell read_cell(const Translation& in, int line, std::string_view word) {
  if (word.starts_with("NV")) {
    return {.nvlinks = in.integer(line, word.substr(2), "the number after NV", 1, 256)};
  }
  if (word == "SOC") return {};  // SYS, in old drivers
  const auto* found = std::ranges::find(distances, word);
  if (found == distances.end()) {
    in.fail(line, fmt::format("'{}' is no kind of connection that `nvidia-smi topo -m` prints; "
                              "valid: NV#, PIX, PXB, PHB, NODE, SYS",
                              word));
  }
  return {.distance = static_cast<int>(found - distances.begin())};
}

MatrixRow read_row(const Translation& in, const Line& line, std::span<const std::string_view> names,
                   std::size_t row) {
  const auto words = words_from(line, names[row]);
  if (words.size() <= names.size() || words[row + 1] != "X") {
    in.fail(line.number,
            fmt::format("expected the row of {}: {} connections, with X for its own, on one line",
                        names[row], names.size()));
  }
  MatrixRow device{.line = line.number, .name = names[row]};
  for (std::size_t i = 0; i < names.size(); ++i) {
    device.cells.push_back(i == row ? Cell() : read_cell(in, line.number, words[i + 1]));
  }
  if (words.size() > names.size() + 1) device.cpus = words[names.size() + 1];
  device.is_coherent = words.size() == names.size() + 4 && to_integer(words.back()) &&
                       words.back() != words.rbegin()[1];
  return device;
}

std::vector<MatrixRow> read_matrix(const Translation& in, std::span<const Line> lines) {
  const auto heading = std::ranges::find_if(lines, is_heading);
  if (const auto second = std::find_if(heading + 1, lines.end(), is_heading); second != lines.end())
    in.fail(second->number, "a second matrix begins here; keep one in a file");
  std::vector<std::string_view> names = words_from(*heading, "GPU0");
  names.erase(std::ranges::find_if_not(names, is_device), names.end());
  std::vector<MatrixRow> devices;
  for (auto line = heading + 1; devices.size() < names.size(); ++line) {
    const std::size_t row = devices.size();
    if (line == lines.end()) {
      in.fail(lines.back().number, fmt::format("the file ends before the row of {}", names[row]));
    }
    devices.push_back(read_row(in, *line, names, row));
    for (std::size_t other = 0; other < row; ++other) {
      if (devices[row].cells[other] != devices[other].cells[row]) {
        in.fail(line->number, fmt::format("this row and line {} disagree on how {} reaches {}",
                                          devices[other].line, names[row], names[other]));
      }
    }
  }
  return devices;
}

/// Divides devices into groups that are joined by connections no longer than `distance`. NVLink
/// hides the PCIe path between two GPUs, but their CPU affinity still shows a shared CPU.
std::vector<std::vector<int>> groups_within(std::span<const MatrixRow> devices,
                                            std::vector<int> rest, int distance) {
  std::vector<std::vector<int>> groups;
  while (!rest.empty()) {
    std::vector<int>& group = groups.emplace_back(1, rest.front());
    rest.erase(rest.begin());
    for (std::size_t i = 0; i < group.size(); ++i) {
      const MatrixRow& member = devices[group[i]];
      std::erase_if(rest, [&](int other) {
        const Cell cell = member.cells[other];
        const bool shares_cpus = cell.nvlinks > 0 && member.cpus == devices[other].cpus;
        const bool near = (shares_cpus ? same_cpu : cell.distance) <= distance;
        if (near) group.push_back(other);
        return near;
      });
    }
  }
  return groups;
}

/// Ports that are nearest to each other and to no GPU are on one card. Zero for any other.
int card_of(std::span<const MatrixRow> devices, std::size_t port) {
  for (std::size_t other = 0; other < devices.size(); ++other) {
    if (devices[port].cells[other].distance > 0) continue;
    return devices[other].is_gpu() || devices[port].is_gpu()
               ? 0
               : static_cast<int>(std::min(port, other));
  }
  return 0;
}

void add_pcie_tree(Translation& out, NodeDraft& node, std::span<const MatrixRow> devices) {
  std::vector<NodeDraft::Hub> parents(devices.size());
  std::vector<int> all(devices.size());
  std::iota(all.begin(), all.end(), 0);
  const Rate per_gpu = keys_of<NodeKeys>().host_bandwidth.read(out.given());
  for (int distance = same_cpu; distance >= 0; --distance) {
    for (const std::vector<int>& group : groups_within(devices, all, distance)) {
      const int line = devices[group.front()].line;
      NodeDraft::Hub part = 0;
      if (distance == same_cpu) {
        part = node.add_host(line);
      } else if (groups_within(devices, group, distance - 1).size() > 1) {
        const auto gpus = std::ranges::count_if(group, [&](int i) { return devices[i].is_gpu(); });
        part = node.add_switch(
            {line, parents[group.front()], per_gpu * std::max(1.0, static_cast<double>(gpus))});
      } else {
        continue;
      }
      for (const int member : group) parents[member] = part;
    }
  }
  const Rate rate = keys_of<NodeKeys>().pcie_bandwidth.read(out.given());
  for (std::size_t i = 0; i < devices.size(); ++i) {
    if (devices[i].is_gpu()) {
      // A host link faster than PCIe is a link of its own, as on Grace.
      node.add_gpu({devices[i].line, parents[i], rate}, per_gpu > rate ? per_gpu : Rate());
    } else {
      node.add_nic({.slot = {devices[i].line, parents[i], rate}, .card = card_of(devices, i)});
    }
  }
}

void add_nvlinks(Translation& out, NodeDraft& node, std::span<const MatrixRow> gpus) {
  std::map<std::pair<int, int>, int> links;
  std::vector<int> links_of(gpus.size());
  int fewest_in_pair = 256;
  for (int gpu = 0; gpu < std::ssize(gpus); ++gpu) {
    for (int peer = 0; peer < std::ssize(gpus); ++peer) {
      const int count = gpus[gpu].cells[peer].nvlinks;
      links_of[gpu] += count;
      if (gpu != peer) fewest_in_pair = std::min(fewest_in_pair, count);
      if (gpu < peer && count > 0) links[{gpu, peer}] = count;
    }
  }
  const int most = std::ranges::max(links_of);
  // Two such GPUs may as well be wired to each other, as GH200s are, so the preset decides.
  const bool in_rack =
      most == most_bonded_links && keys_of<NodeKeys>().nodes_per_domain.read(out.given()) > 1;
  const bool switched = in_rack || most > most_bonded_links ||
                        (gpus.size() > 2 && fewest_in_pair > most_links_in_a_mesh);
  const int line = gpus.front().line;
  if (switched && fewest_in_pair == 0) {
    out.fail(gpus[std::ranges::min_element(links_of) - links_of.begin()].line,
             "this GPU has no NVLink to some of the others, which are on an NVSwitch");
  }
  if ((switched ? fewest_in_pair : most) == ampere_links) out.suggest_preset("a100");
  if (switched && fewest_in_pair == most_bonded_links && gpus.front().is_coherent)
    out.suggest_preset("gb200");
  if (!switched && most == most_bonded_links && gpus.size() > 2 && gpus.front().is_coherent)
    out.suggest_preset("gh200");
  const Rate each = nvlink_rate(*cluster_presets().find(out.preset()));
  if (switched) {
    out.set(line, "nvlink_bandwidth", to_exact_string(each * fewest_in_pair));
    // So few are a DGX-2's, whose switches do not reduce.
    if (fewest_in_pair <= most_links_in_a_mesh) out.set(line, "nvls", false);
    return;
  }
  node.omit_nvswitch();
  for (const auto& [ends, count] : links) {
    node.add_nvlink(gpus[ends.first].line, ends.first, ends.second, each * count);
  }
}

bool is_nvidia_smi(std::span<const Line> lines) {
  const auto is_rocm = [](const Line& line) {
    return line.text.find("ROCm") != std::string_view::npos && line.text.starts_with('=');
  };
  return std::ranges::any_of(lines, is_heading) && std::ranges::none_of(lines, is_rocm);
}

void translate_nvidia_smi(Translation& out) {
  const std::string text = without_terminal_codes(out.text());
  const std::vector<MatrixRow> devices = read_matrix(out, lines_of(text));
  const auto first_nic = std::ranges::find_if_not(devices, &MatrixRow::is_gpu);
  out.lacks("the rates of one NVLink and of PCIe");
  NodeDraft node(out);
  add_pcie_tree(out, node, devices);
  add_nvlinks(out, node, std::span(devices.begin(), first_nic));
  // The matrix lists each port of a card, and the preset's rate is that of a GPU's whole NIC.
  node.finish(devices.front().line, 1);
}

}  // namespace

const TopologyFormat nvidia_smi_format{"the output of nvidia-smi topo -m", is_nvidia_smi,
                                       translate_nvidia_smi};

}  // namespace weft::topology
