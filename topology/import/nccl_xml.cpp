// The XML that NCCL_TOPO_DUMP_FILE writes and NCCL_TOPO_FILE reads: CPUs, each with a PCI tree.

#include <algorithm>
#include <map>

#include <fmt/core.h>
#include <pugixml.hpp>

#include "core/text.hpp"
#include "topology/cluster_keys.hpp"
#include "topology/import/formats.hpp"
#include "topology/import/node_draft.hpp"

namespace weft::topology {
namespace {

constexpr int deepest_tree = 16;
constexpr int most_nvlinks = 256;
constexpr std::string_view bridge_class = "0x0604";
constexpr std::string_view gpu_class = "0x03";
constexpr std::string_view nic_class = "0x02";
constexpr std::string_view nvswitch_class = "0x068000";

std::string attribute(pugi::xml_node element, const char* name) {
  return lowercase(trim(element.attribute(name).value()));
}

/// One NVLink in one direction, by the GPU's compute capability.
Rate nvlink_rate(int sm) {
  if (sm >= 100) return 50_GBps;
  if (sm == 86) return Rate(14.0625e9);
  return sm >= 70 ? 25_GBps : 20_GBps;
}

class NcclXml {
 public:
  explicit NcclXml(Translation& out) : out_(out), lines_(out.text()), node_(out) {}

  void translate(pugi::xml_node system) {
    for (const pugi::xml_node cpu : system.children("cpu")) {
      if (attribute(cpu, "host_hash") != attribute(system.child("cpu"), "host_hash")) {
        fail(cpu, "this CPU is in another host; keep the <cpu> elements of one host_hash");
      }
      walk(cpu, node_.add_host(line_of(cpu)), 0);
    }
    std::ranges::stable_sort(gpus_, {}, [](const Device& gpu) {
      return gpu.element.child("gpu").attribute("dev").as_int();
    });
    for (const Device& gpu : gpus_) node_.add_gpu(line_of(gpu.element), gpu.parent, gpu.bandwidth);
    add_nics();
    node_.finish(line_of(system));
    add_nvlinks();
  }

  [[noreturn]] void fail(pugi::xml_node element, std::string_view why) const {
    out_.fail(line_of(element), why);
  }

 private:
  struct Device {
    pugi::xml_node element;
    std::string parent;
    Rate bandwidth;  // of its PCI link
    Rate speed;      // of a network port, if the file says
  };

  [[nodiscard]] int line_of(pugi::xml_node element) const {
    return lines_.line_at(element.offset_debug());
  }
  [[nodiscard]] int integer(pugi::xml_node element, const char* name, int least, int most) const {
    return out_.integer(line_of(element), attribute(element, name), name, least, most);
  }

  /// Nominal, as in the presets: 32 GT/s on 16 lanes is 64 GB/s.
  Rate pci_bandwidth(pugi::xml_node pci) {
    const std::string speed = attribute(pci, "link_speed");
    const std::string width = attribute(pci, "link_width");
    if (speed.empty() || speed.starts_with("unknown") || width.empty() || width == "0") {
      out_.lacks("some PCIe rates");
      return keys_of<NodeKeys>().pcie_bandwidth.read(out_.given());
    }
    const auto transfers = to_number(trim(speed.substr(0, speed.find("gt/s"))));
    if (!transfers || *transfers <= 0 || *transfers > 1024) {
      fail(pci, fmt::format("link_speed is '{}'; write it as in \"32.0 GT/s PCIe\"", speed));
    }
    const double coding = *transfers < 8 ? 0.8 : 1;  // 8b/10b before Gen3
    return 1_Gbps * *transfers * coding * integer(pci, "link_width", 1, 255);
  }

  void walk(pugi::xml_node above, const std::string& parent, int depth) {
    if (depth > deepest_tree)
      fail(above, fmt::format("the PCI tree is nested more than {} deep, the limit", deepest_tree));
    for (const pugi::xml_node nic : above.children("nic")) {
      add_ports(nic, parent, pci_bandwidth(nic));
    }
    for (const pugi::xml_node pci : above.children("pci")) {
      const std::string kind = attribute(pci, "class");
      if (!pci.child("nic").empty()) {
        add_ports(pci.child("nic"), parent, pci_bandwidth(pci));
      } else if (!pci.child("gpu").empty() || kind.starts_with(gpu_class)) {
        gpus_.push_back({pci, parent, pci_bandwidth(pci)});
      } else if (kind.starts_with(nic_class)) {
        nics_.push_back({pci, parent, pci_bandwidth(pci)});
      } else if (!pci.child("pci").empty()) {
        walk(pci, node_.add_switch(line_of(pci), parent, pci_bandwidth(pci)), depth + 1);
      } else if (!kind.starts_with(bridge_class)) {
        out_.note(fmt::format("the device on line {} is no GPU, NIC or bridge, and is left out",
                              line_of(pci)));
      }
    }
  }

  /// Each port becomes a NIC. Those with one GUID are on one card, and divide its PCI link.
  void add_ports(pugi::xml_node nic, const std::string& parent, Rate bandwidth) {
    if (nic.child("net").empty()) nics_.push_back({nic, parent, bandwidth});
    std::map<std::string, int> ports;
    for (const pugi::xml_node net : nic.children("net")) ++ports[attribute(net, "guid")];
    for (const pugi::xml_node net : nic.children("net")) {
      // NCCL writes 0 or -1 for a speed that it could not find.
      const int megabits = net.attribute("speed").empty() ? 0 : integer(net, "speed", -1, 1 << 30);
      nics_.push_back({net, parent, bandwidth / ports[attribute(net, "guid")],
                       Rate(std::max(megabits, 0) * 1e6 / 8)});
    }
  }

  /// Slower ports serve storage and management, and collectives keep off them.
  void add_nics() {
    const auto fastest = std::ranges::max_element(nics_, {}, &Device::speed);
    const Rate speed = nics_.empty() ? Rate() : fastest->speed;
    if (speed > Rate()) {
      out_.set(line_of(fastest->element), "nic_bandwidth", to_exact_string(speed));
    } else {
      out_.lacks("the rate of the NICs");
    }
    const auto slower = std::erase_if(nics_, [&](const Device& nic) { return nic.speed < speed; });
    if (slower > 0) {
      out_.note(fmt::format("left out: {} slower than {:g} Gb/s",
                            counted(static_cast<int>(slower), "network port"), speed / 1_Gbps));
    }
    for (const Device& nic : nics_) {
      node_.add_nic(line_of(nic.element), nic.parent, nic.bandwidth);
      if (attribute(nic.element, "device").starts_with("0xefa")) {
        out_.set(line_of(nic.element), "transport", "efa");
      }
    }
  }

  /// The GPU at the far end of an NVLink, or -1.
  [[nodiscard]] int target_of(pugi::xml_node nvlink) const {
    const auto found = std::ranges::find(gpus_, attribute(nvlink, "target"), [](const Device& gpu) {
      return attribute(gpu.element, "busid");
    });
    return found == gpus_.end() ? -1 : static_cast<int>(found - gpus_.begin());
  }

  /// Links to switch chips add up. A virtual machine may instead show the same links once for
  /// each GPU that they reach.
  [[nodiscard]] int links_to_nvswitches(pugi::xml_node gpu) const {
    int to_chips = 0;
    int to_any_peer = 0;
    for (const pugi::xml_node nvlink : gpu.children("nvlink")) {
      if (attribute(nvlink, "tclass") != nvswitch_class) continue;
      const int count = integer(nvlink, "count", 1, most_nvlinks);
      if (target_of(nvlink) < 0) to_chips += count;
      to_any_peer = std::max(to_any_peer, count);
    }
    return std::max(to_chips, to_any_peer);
  }

  void add_direct_nvlinks(int index, pugi::xml_node gpu, Rate rate) {
    for (const pugi::xml_node nvlink : gpu.children("nvlink")) {
      const std::string kind = attribute(nvlink, "tclass");
      if (kind == nvswitch_class) continue;
      if (!kind.starts_with(gpu_class)) fail(nvlink, "an NVLink must lead to a GPU or an NVSwitch");
      const int peer = target_of(nvlink);
      if (peer < 0 || peer == index) {
        fail(nvlink, fmt::format("this NVLink leads to '{}', which is the busid of no other GPU",
                                 attribute(nvlink, "target")));
      }
      const int count = integer(nvlink, "count", 1, most_nvlinks);
      const auto [known, added] = nvlinks_.try_emplace(std::minmax(index, peer), count);
      if (added) node_.add_nvlink(line_of(nvlink), index, peer, rate * count);
      if (known->second != count) {
        fail(nvlink, fmt::format("count is {}, but {} at the other end", count, known->second));
      }
    }
  }

  void add_nvlinks() {
    const auto bare = [](const Device& gpu) { return gpu.element.child("gpu").empty(); };
    if (std::ranges::all_of(gpus_, bare)) return out_.lacks("the NVLinks");
    if (const auto odd = std::ranges::find_if(gpus_, bare); odd != gpus_.end()) {
      fail(odd->element,
           "this GPU has no <gpu> element, though others do; dump the topology from "
           "a job that uses all the node's GPUs");
    }
    const pugi::xml_node first = gpus_.front().element.child("gpu");
    const int sm = integer(first, "sm", 1, 1000);
    const int switched = links_to_nvswitches(first);
    for (int index = 0; const Device& device : gpus_) {
      const pugi::xml_node gpu = device.element.child("gpu");
      if (links_to_nvswitches(gpu) != switched) {
        fail(gpu, fmt::format("this GPU has {} to NVSwitches, but the first has {}",
                              counted(links_to_nvswitches(gpu), "link"), switched));
      }
      add_direct_nvlinks(index++, gpu, nvlink_rate(sm));
    }
    if (switched > 0) {
      out_.set(line_of(first), "nvlink_bandwidth", to_exact_string(nvlink_rate(sm) * switched));
    } else {
      node_.omit_nvswitch(line_of(first));
    }
    const std::map<int, std::string_view> presets{
        {80, "a100"}, {90, "h100"}, {100, "b200"}, {103, "b300"}};
    if (presets.contains(sm)) out_.suggest_preset(presets.at(sm));
  }

  Translation& out_;
  LineIndex lines_;
  NodeDraft node_;
  std::vector<Device> gpus_;
  std::vector<Device> nics_;
  std::map<std::pair<int, int>, int> nvlinks_;
};

bool is_nccl_xml(std::span<const Line> lines) {
  return lines.front().text.starts_with('<') && !lines.front().text.starts_with("<<");
}

void translate_nccl_xml(Translation& out) {
  NcclXml reader(out);
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_buffer(
      out.text().data(), out.text().size(), pugi::parse_default, pugi::encoding_utf8);
  if (!parsed) {
    out.fail(LineIndex(out.text()).line_at(parsed.offset),
             "bad XML: " + lowercase(parsed.description()));
  }
  const pugi::xml_node root = document.document_element();
  const std::string_view name = root.name();
  if (name == "graphs") {
    reader.fail(root,
                "this is an NCCL graph file (NCCL_GRAPH_FILE), which lists channels and no "
                "hardware; give the topology file that NCCL_TOPO_DUMP_FILE writes");
  }
  if (name != "system") {
    reader.fail(root, fmt::format("an NCCL topology file begins with <system>, not <{}>", name));
  }
  reader.translate(root);
}

}  // namespace

const TopologyFormat nccl_xml_format{"an NCCL topology file", is_nccl_xml, translate_nccl_xml};

}  // namespace weft::topology
