// The topology text of SimAI's ns-3 backend. Its GPUs are cabled straight to switches, so each
// becomes a GPU with a NIC of its own.
//
//   NODES GPUS_PER_SERVER NVSWITCHES SWITCHES LINKS GPU_TYPE
//   the ids of the NVSwitches, then of the switches
//   ID ID RATE DELAY ERROR_RATE      (once for each link)

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "core/text.hpp"
#include "topology/cluster.hpp"
#include "topology/import/formats.hpp"

namespace weft::topology {
namespace {

class SimAi {
 public:
  explicit SimAi(Translation& out) : out_(out), lines_(lines_of(out.text())) {}

  void translate() {
    read_counts();
    read_switches();
    for (const Line& line : std::span(lines_).subspan(2)) read_link(line);
    describe_nodes();
    out_.lacks("PCIe, the transport");
    if (lossy_) out_.note("its error rates are left out, as no link here loses packets");
  }

 private:
  struct Gpu {
    int line = 0;  // of its last link
    std::set<int> nvswitches;
    Rate nvlink;
    Rate network;
  };

  void read_counts() {
    const auto [line, text] = lines_.front();
    const auto words = words_of(text);
    ids_ = out_.integer(line, words[0], "the number of nodes", 1, 2 * Cluster::max_gpus);
    per_server_ = out_.integer(line, words[1], "the number of GPUs per server", 1, ids_);
    nvswitches_ = out_.integer(line, words[2], "the number of NVSwitches", 0, ids_ - 1);
    const int switches =
        out_.integer(line, words[3], "the number of switches", 0, ids_ - 1 - nvswitches_);
    gpus_.resize(ids_ - nvswitches_ - switches, {.line = line});
    if (gpus_.size() % per_server_ != 0) {
      out_.fail(line, fmt::format("the counts leave {}, which do not fill servers of {}",
                                  counted(std::ssize(gpus_), "GPU"), per_server_));
    }
    if (switches == 0 && std::ssize(gpus_) > per_server_) {
      out_.fail(line, "more than one server needs a switch between them");
    }
    const std::int64_t listed = std::max<std::int64_t>(std::ssize(lines_) - 2, 0);
    if (listed == 0 || to_integer(words[4]) != listed) {
      out_.fail(line,
                fmt::format("this line counts {} links, but the file lists {}", words[4], listed));
    }
    const std::string type = words.size() > 5 ? lowercase(words[5]) : "";
    if (type == "a100" || type == "a800") out_.suggest_preset("a100");
    if (type == "h100" || type == "h800") out_.suggest_preset("h100");
  }

  void read_switches() {
    const auto [line, text] = lines_[1];
    const auto words = words_of(text);
    if (words.size() != ids_ - gpus_.size()) {
      out_.fail(line, fmt::format("expected the ids of {} NVSwitches and switches, found {}",
                                  ids_ - gpus_.size(), words.size()));
    }
    if (std::ssize(words) > nvswitches_) out_.set(line, "fabric.kind", "graph");
    for (const std::string_view word : words) {
      const int id =
          out_.integer(line, word, "a switch's id", static_cast<int>(gpus_.size()), ids_ - 1);
      const bool is_nvswitch = std::ssize(is_nvswitch_) < nvswitches_;
      if (!is_nvswitch_.try_emplace(id, is_nvswitch).second) {
        out_.fail(line, fmt::format("{} is listed twice", id));
      }
      if (!is_nvswitch) out_.append(line, "fabric.switches", name_of(id));
    }
  }

  [[nodiscard]] bool is_gpu(int id) const { return id < std::ssize(gpus_); }
  [[nodiscard]] bool is_nvswitch(int id) const { return !is_gpu(id) && is_nvswitch_.at(id); }
  [[nodiscard]] std::string name_of(int id) const {
    return is_gpu(id) ? nic_name(id / per_server_, id % per_server_) : fmt::format("switch{}", id);
  }

  void read_link(const Line& line) {
    const auto words = words_of(line.text);
    if (words.size() != 5 || !to_number(words[4])) {
      out_.fail(line.number, "expected a link, such as: 0 18 400Gbps 0.0005ms 0");
    }
    const auto id = [&](int word) {
      return out_.integer(line.number, words[word], "the end of this link", 0, ids_ - 1);
    };
    const auto [low, high] = std::minmax({id(0), id(1)});
    if (is_gpu(high) || is_nvswitch(low) || (is_nvswitch(high) && !is_gpu(low))) {
      out_.fail(line.number, "a link joins a GPU to an NVSwitch or a switch, or two switches");
    }
    Rate rate;
    Time delay;
    try {
      rate = parse_rate(words[2]);
      delay = parse_time(words[3]);
    } catch (const InputError& error) {
      out_.fail(line.number, error.what());
    }
    lossy_ = lossy_ || to_number(words[4]) != 0;
    if (is_gpu(low)) {
      Gpu& gpu = gpus_[low];
      gpu.line = line.number;
      Rate& total = is_nvswitch(high) ? gpu.nvlink : gpu.network;
      total = total + rate;
    }
    if (is_nvswitch(high)) {
      gpus_[low].nvswitches.insert(high);
    } else {
      Value link = link_entry(name_of(low), name_of(high), rate);
      link.set("latency", to_exact_string(delay));
      out_.append(line.number, "fabric.links", std::move(link));
    }
  }

  /// Consecutive GPUs on the same NVSwitches are a domain, and all domains must be alike.
  [[nodiscard]] int gpus_per_domain() const {
    const Gpu& first = gpus_.front();
    const auto sharing = std::ranges::count(gpus_, first.nvswitches, &Gpu::nvswitches);
    const int size = first.nvswitches.empty() ? per_server_ : static_cast<int>(sharing);
    std::map<int, int> domain_of_nvswitch;
    for (int id = 0; const Gpu& gpu : gpus_) {
      const int domain = id / size;
      const auto in_domain = [&](int nvswitch) {
        return domain_of_nvswitch.try_emplace(nvswitch, domain).first->second == domain;
      };
      if (size % per_server_ != 0 || gpu.nvlink != first.nvlink ||
          gpu.nvswitches != gpus_[id - id % size].nvswitches ||
          !std::ranges::all_of(gpu.nvswitches, in_domain)) {
        out_.fail(gpu.line,
                  fmt::format("GPU {} breaks the pattern: the GPUs of a server, or of a run of "
                              "servers, share their NVSwitches, and all have the same rate to them",
                              id));
      }
      ++id;
    }
    return size;
  }

  void describe_nodes() {
    const int line = lines_.front().number;
    const Gpu& first = gpus_.front();
    out_.add_nodes(line, static_cast<int>(gpus_.size()) / per_server_);
    out_.set(line, "gpus_per_node", per_server_);
    out_.set(line, "nics_per_node", per_server_);
    out_.set(line, "nodes_per_domain", gpus_per_domain() / per_server_);
    if (first.network > Rate()) {
      out_.set(first.line, "nic_bandwidth", to_exact_string(first.network));
    }
    if (first.nvswitches.empty()) {
      out_.set(line, "nvlink", "none");
      out_.set(line, "nvls", false);
    } else {
      out_.set(first.line, "nvlink_bandwidth", to_exact_string(first.nvlink));
    }
  }

  Translation& out_;
  std::vector<Line> lines_;
  int ids_ = 0;
  int per_server_ = 1;
  int nvswitches_ = 0;
  std::vector<Gpu> gpus_;
  std::map<int, bool> is_nvswitch_;
  bool lossy_ = false;
};

bool is_simai(std::span<const Line> lines) {
  const auto words = words_of(lines.front().text);
  return words.size() >= 5 &&
         std::all_of(words.begin(), words.begin() + 5,
                     [](std::string_view word) { return to_integer(word).has_value(); });
}

void translate_simai(Translation& out) {
  SimAi(out).translate();
}

}  // namespace

const TopologyFormat simai_format{"a SimAI topology", is_simai, translate_simai};

}  // namespace weft::topology
