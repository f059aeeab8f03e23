#include "topology/import/xml_gpus.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "core/text.hpp"
#include "topology/cluster_keys.hpp"
#include "topology/import/gpu_links.hpp"

namespace weft::topology {
namespace {

constexpr int most_nvlinks = 256;

enum class FarEnd : std::uint8_t { gpu, cpu, nvswitch };

/// As NCCL decides it, by the PCI class of the target.
FarEnd far_end(pugi::xml_node link) {
  const std::string kind = attribute(link, "tclass");
  if (kind == "0x068001") return FarEnd::cpu;
  return kind.starts_with("0x03") || kind.starts_with("0x12") ? FarEnd::gpu : FarEnd::nvswitch;
}

std::vector<pugi::xml_node> links_of(const XmlGpu& gpu) {
  std::vector<pugi::xml_node> links;
  for (const char* name : {"nvlink", "xgmi"}) {
    std::ranges::copy(gpu.pci.child("gpu").children(name), std::back_inserter(links));
  }
  return links;
}

class GpuWirer {
 public:
  GpuWirer(std::vector<XmlGpu> gpus, const XmlFile& file, NodeDraft& node, Translation& out)
      : gpus_(std::move(gpus)), file_(file), node_(node), out_(out), model_(identify()) {}

  void run() {
    for (const XmlGpu& gpu : gpus_) plug_in(gpu);
    if (model_) suggest_preset(*model_);
    if (std::ranges::all_of(gpus_, [](const XmlGpu& gpu) { return links_of(gpu).empty(); })) {
      return assume_links();
    }
    std::vector<int> switched;
    for (int index = 0; const XmlGpu& gpu : gpus_) {
      if (const int count = links_to_nvswitches(gpu); count > 0) switched.push_back(count);
      add_direct_links(index++);
    }
    if (switched.empty()) return node_.omit_nvswitch();
    const auto [fewest, most] = std::ranges::minmax(switched);
    if (fewest < most) {
      out_.note(
          fmt::format("its GPUs have {} to {} links to NVSwitches; all are given {}, which "
                      "sets the pace of a collective",
                      fewest, most, fewest));
    }
    set_switched_rate(link_rate() * fewest);
  }

 private:
  [[nodiscard]] pugi::xml_node best_described() const {
    return std::ranges::max_element(gpus_, {},
                                    [](const XmlGpu& gpu) { return !gpu.pci.child("gpu").empty(); })
        ->pci;
  }

  [[nodiscard]] bool is_amd() const {
    const pugi::xml_node pci = best_described();
    return attribute(pci, "vendor") == "0x1002" || attribute(pci, "class").starts_with("0x12") ||
           !pci.child("gpu").attribute("gcn").empty() || !pci.child("gpu").child("xgmi").empty();
  }

  std::optional<GpuLinks> identify() {
    const pugi::xml_node gpu = best_described().child("gpu");
    std::optional<int> sm;
    if (!gpu.attribute("sm").empty()) sm = file_.integer(gpu, "sm", 0, 1000);
    if (!is_amd()) return nvidia_links(attribute(best_described(), "device"), sm);
    return amd_links(attribute(best_described(), "device"), attribute(gpu, "gcn"), sm.value_or(0));
  }

  void suggest_preset(const GpuLinks& model) {
    const bool on_grace = !best_described().child("gpu").child("c2c").empty();
    if (on_grace && model.preset.starts_with('h')) return out_.suggest_preset("gh200");
    const bool in_rack = on_grace && model.preset.starts_with('b');
    out_.suggest_preset((in_rack ? "g" : "") + std::string(model.preset));
  }

  [[nodiscard]] Rate link_rate() const {
    if (model_) return model_->link_rate;
    // The user's rate then scales the links.
    if (out_.asked(keys_of<NodeKeys>().nvlink_bandwidth)) return 25_GBps;
    file_.fail(best_described(),
               "the rate of this GPU's links is unknown; give cluster.nvlink_bandwidth");
  }

  [[nodiscard]] int count_of(pugi::xml_node link) const {
    return file_.integer(link, "count", 1, most_nvlinks);
  }

  void plug_in(XmlGpu gpu) {
    Rate host_link;
    for (const pugi::xml_node c2c : gpu.pci.child("gpu").children("c2c")) {
      host_link = host_link + Rate(1e6) * file_.integer(c2c, "bw", 1, 1 << 30) * count_of(c2c);
    }
    for (const pugi::xml_node link : links_of(gpu)) {
      if (far_end(link) == FarEnd::cpu) host_link = host_link + link_rate() * count_of(link);
    }
    // Beside such a link, a PCIe link carries data only to a NIC under the same switch.
    const auto is_nic = [](pugi::xml_node each) { return std::string_view(each.name()) == "nic"; };
    const pugi::xml_node above = gpu.pci.parent();
    if (host_link > Rate() &&
        (std::string_view(above.name()) == "cpu" || !above.find_node(is_nic))) {
      gpu.slot.rate = Rate();
    }
    node_.add_gpu(gpu.slot, host_link);
  }

  void set_switched_rate(Rate rate) {
    const int line = gpus_.front().slot.line;
    out_.set(line, "nvlink_bandwidth", to_exact_string(rate));
    if (model_ && !model_->switches_reduce) out_.set(line, "nvls", false);
  }

  /// Hopper and later GPUs have PCIe Gen5.
  void assume_preset() {
    out_.lacks("the NVLinks");
    const std::string speed = attribute(gpus_.front().pci, "link_speed");
    if (to_number(trim(speed.substr(0, speed.find("gt/s")))).value_or(32) >= 32) return;
    out_.suggest_preset("a100");
    out_.note("it does not name its GPUs, and their PCIe is older than an H100's");
  }

  /// Vendors' files list no links, since the library finds them itself.
  void assume_links() {
    if (is_amd() && gpus_.size() > 1 && best_described().child("gpu").empty()) {
      if (out_.asked(keys_of<NodeKeys>().nvlink)) return;
      if ((model_ && !model_->preset.empty()) || out_.preset().starts_with("mi"))
        return out_.lacks("the xGMI links");
      file_.fail(best_described(),
                 "the file does not say how xGMI joins these GPUs; give "
                 "cluster.nvlink and cluster.nvlink_bandwidth, an AMD preset, or RCCL's own dump");
    }
    if (is_amd() || (model_ && model_->links == 0)) return node_.omit_nvswitch();
    if (!model_) return assume_preset();
    set_switched_rate(model_->link_rate * model_->links);
    out_.note(
        fmt::format("it lists no NVLinks, so each GPU is given its model's {} to an NVSwitch; "
                    "for cards without them, set nvlink to none",
                    model_->links));
  }

  /// The GPU at the far end of a link, or -1.
  [[nodiscard]] int target_of(pugi::xml_node link) const {
    const auto found = std::ranges::find(gpus_, attribute(link, "target"), [](const XmlGpu& gpu) {
      return attribute(gpu.pci, "busid");
    });
    return found == gpus_.end() ? -1 : static_cast<int>(found - gpus_.begin());
  }

  /// Without a `tclass`, NCCL looks the target up.
  [[nodiscard]] FarEnd leads_to(pugi::xml_node link) const {
    return link.attribute("tclass").empty() && target_of(link) >= 0 ? FarEnd::gpu : far_end(link);
  }

  /// Links to switch chips add up. A virtual machine may instead show the same links once for
  /// each GPU that they reach.
  [[nodiscard]] int links_to_nvswitches(const XmlGpu& gpu) const {
    int to_chips = 0;
    int to_any_peer = 0;
    for (const pugi::xml_node link : links_of(gpu)) {
      if (leads_to(link) != FarEnd::nvswitch) continue;
      if (target_of(link) < 0) to_chips += count_of(link);
      to_any_peer = std::max(to_any_peer, count_of(link));
    }
    const int listed = std::max(to_chips, to_any_peer);
    // So it does for peers that the job left out of the dump.
    return model_ && model_->links > 0 && listed > model_->links ? to_any_peer : listed;
  }

  void add_direct_links(int index) {
    for (const pugi::xml_node link : links_of(gpus_[index])) {
      if (leads_to(link) != FarEnd::gpu) continue;
      const int peer = target_of(link);
      if (peer < 0 || peer == index) {
        out_.note(
            fmt::format("left out, as NCCL leaves them: links that lead {}",
                        peer < 0 ? "to a GPU that is not in the file" : "back to their own GPU"));
        continue;
      }
      const int count = count_of(link);
      const auto [known, added] = direct_.try_emplace(std::minmax(index, peer), count);
      if (added) node_.add_nvlink(file_.line_of(link), index, peer, link_rate() * count);
      if (known->second != count) {
        file_.fail(link, fmt::format("count is {}, but {} at the other end", count, known->second));
      }
    }
  }

  std::vector<XmlGpu> gpus_;
  const XmlFile& file_;
  NodeDraft& node_;
  Translation& out_;
  std::optional<GpuLinks> model_;
  std::map<std::pair<int, int>, int> direct_;
};

}  // namespace

void add_xml_gpus(std::vector<XmlGpu> gpus, const XmlFile& file, NodeDraft& node,
                  Translation& out) {
  const auto is_numbered = [](const XmlGpu& gpu) {
    return !gpu.pci.child("gpu").attribute("dev").empty();
  };
  if (std::ranges::all_of(gpus, is_numbered)) {
    std::ranges::stable_sort(
        gpus, {}, [](const XmlGpu& gpu) { return gpu.pci.child("gpu").attribute("dev").as_int(); });
  }
  if (!gpus.empty()) GpuWirer(std::move(gpus), file, node, out).run();
}

}  // namespace weft::topology
