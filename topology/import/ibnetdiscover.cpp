// The output of ibnetdiscover: a record for each switch and adapter, with a line per cabled port.
//
//   Switch 65 "S-2c5e"  # "MF0;leaf1:MQM9701/U1" enhanced port 0 lid 73 lmc 0
//   [1] "H-e09d"[1](e09d)  # "node000 mlx5_5" lid 647 4xNDR

#include <algorithm>
#include <map>
#include <tuple>

#include <fmt/core.h>

#include "core/text.hpp"
#include "topology/import/formats.hpp"

namespace weft::topology {
namespace {

constexpr int most_ports = 255;

struct Port {
  int line = 0;
  std::string_view peer;
  int peer_port = 0;
  Rate rate;
};

struct Device {
  int line = 0;
  bool is_switch = false;
  int port_count = 0;
  std::string_view description;
  std::map<int, Port> ports;
  /// In the cluster section; empty if it is left out.
  std::string name;

  /// SHARP's engine, which shows as an adapter on an extra port of its switch.
  [[nodiscard]] bool is_inside_switch() const { return description.ends_with("Aggregation Node"); }
};

using Devices = std::map<std::string_view, Device>;

/// The text between the first `open` and the next `close`; empty if there is none.
std::string_view between(std::string_view text, char open, char close) {
  const std::size_t first = text.find(open);
  if (first == std::string_view::npos) return {};
  const std::size_t last = text.find(close, first + 1);
  return last == std::string_view::npos ? "" : text.substr(first + 1, last - first - 1);
}

bool begins_record(const Line& line) {
  const auto words = words_of(line.text);
  return words.size() >= 3 && words[2].starts_with('"') &&
         (words[0] == "Switch" || words[0] == "Ca" || words[0] == "Hca" || words[0] == "Rt");
}

/// Reads the "4xNDR" among the words after a port's last description.
Rate read_rate(const Translation& in, const Line& line) {
  // Data rates of one lane, in Gb/s.
  const std::map<std::string_view, double> lanes{{"SDR", 2},    {"DDR", 4},     {"QDR", 8},
                                                 {"FDR10", 10}, {"FDR", 13.64}, {"EDR", 25},
                                                 {"HDR", 50},   {"NDR", 100},   {"XDR", 200}};
  for (const std::string_view word : words_of(line.text.substr(line.text.rfind('"') + 1))) {
    const auto parts = split(word, 'x');
    if (parts.size() == 2 && lanes.contains(parts[1])) {
      return 1_Gbps * lanes.at(parts[1]) * in.integer(line.number, parts[0], "the width", 1, 12);
    }
  }
  in.fail(line.number, "expected the link's width and speed (SDR to XDR), such as 4xNDR");
}

void read_port(const Translation& in, const Line& line, Device& device) {
  const int number =
      in.integer(line.number, between(line.text, '[', ']'), "the port", 1, device.port_count);
  const std::string_view peer = between(line.text, '"', '"');
  if (peer.empty()) in.fail(line.number, "expected the quoted name of the device at the far end");
  const std::string_view rest = line.text.substr(line.text.find('"') + peer.size());
  const Port port{line.number, peer,
                  in.integer(line.number, between(rest, '[', ']'), "the far port", 1, most_ports),
                  read_rate(in, line)};
  if (const auto [known, added] = device.ports.try_emplace(number, port); !added) {
    in.fail(line.number,
            fmt::format("port {} already has a cable, on line {}", number, known->second.line));
  }
}

Devices read_devices(const Translation& in) {
  Devices devices;
  Device* current = nullptr;
  for (const Line& line : lines_of(in.text())) {
    const auto words = words_of(line.text);
    if (begins_record(line)) {
      const std::string_view id = between(line.text, '"', '"');
      const auto [entry, added] = devices.try_emplace(id);
      if (!added) {
        in.fail(line.number, fmt::format("{} is already on line {}", id, entry->second.line));
      }
      const std::size_t comment = std::min(line.text.find('#'), line.text.size());
      current = &entry->second;
      *current = {.line = line.number,
                  .is_switch = words[0] == "Switch",
                  .port_count = in.integer(line.number, words[1], "the port count", 1, most_ports),
                  .description = trim(between(line.text.substr(comment), '"', '"'))};
    } else if (line.text.starts_with('[') && current != nullptr) {
      read_port(in, line, *current);
    } else if (!line.text.starts_with('#') && words[0].find('=') == std::string_view::npos &&
               words[0] != "Chassis" && words[0] != "Non-Chassis") {
      in.fail(line.number, "expected a Switch or Ca record, or one of its ports");
    }
  }
  return devices;
}

/// Every cable is listed from both ends.
void check_cables(const Translation& in, const Devices& devices) {
  for (const auto& [id, device] : devices) {
    for (const auto& [number, port] : device.ports) {
      const auto peer = devices.find(port.peer);
      if (peer == devices.end()) {
        in.fail(port.line, fmt::format("this cable leads to {}, which has no record", port.peer));
      }
      const auto back = peer->second.ports.find(port.peer_port);
      if (back == peer->second.ports.end() || back->second.peer != id ||
          back->second.peer_port != number) {
        in.fail(port.line,
                fmt::format("this cable leads to port {} of {}, whose record on line {} does not "
                            "lead back",
                            port.peer_port, port.peer, peer->second.line));
      }
    }
  }
}

/// Orders "node9" before "node10".
std::string sort_key(std::string_view name) {
  constexpr std::string_view digits = "0123456789";
  std::string key;
  while (!name.empty()) {
    const std::size_t run = std::min(name.find_first_not_of(digits), name.size());
    key += run > 0 ? fmt::format("{:0>20}", name.substr(0, run)) : std::string(1, name.front());
    name.remove_prefix(std::max<std::size_t>(run, 1));
  }
  return key;
}

/// A switch goes by its host name, or by its GUID if that would be ambiguous.
void add_switches(Translation& out, Devices& devices) {
  std::map<std::string, int> uses;
  for (auto& [id, device] : devices) {
    if (!device.is_switch) continue;
    const std::string_view host = between(device.description, ';', ':');
    device.name = host.empty() ? device.description : host;
    ++uses[device.name];
  }
  std::map<std::string, const Device*> in_order;
  for (auto& [id, device] : devices) {
    if (!device.is_switch) continue;
    if (device.name.empty() || uses[device.name] > 1) device.name = id;
    in_order[sort_key(device.name) + std::string(id)] = &device;
  }
  if (in_order.empty()) out.fail(devices.begin()->second.line, "the fabric has no switch");
  for (const auto& [key, device] : in_order) {
    const auto inner = std::ranges::count_if(device->ports, [&](const auto& port) {
      return devices.at(port.second.peer).is_inside_switch();
    });
    Value entry = Value::map();
    entry.set("name", device->name);
    entry.set("ports", device->port_count - inner);
    out.append(device->line, "fabric.switches", std::move(entry));
  }
}

/// Groups adapters, described as "HOST DEVICE", by host. Until a host sets that description an
/// adapter has its maker's, and nothing says where it is.
std::vector<std::vector<Device*>> find_hosts(Translation& out, Devices& devices) {
  std::map<std::string_view, int> uses;
  for (const auto& [id, device] : devices) ++uses[device.description];
  std::map<std::pair<std::string, std::string_view>, std::vector<Device*>> by_host;
  int unplaced = 0;
  for (auto& [id, device] : devices) {
    if (device.is_switch || device.is_inside_switch() || device.ports.empty()) continue;
    const auto words = words_of(device.description);
    if (words.empty() || words.size() > 2 || uses[device.description] > 1) {
      ++unplaced;
    } else {
      by_host[{sort_key(words.front()), words.front()}].push_back(&device);
    }
  }
  if (by_host.empty()) {
    out.fail(0, "no adapter names its host, as in \"node1 mlx5_0\"; run rdma-ndd on the hosts");
  }
  if (unplaced > 0) {
    out.note(fmt::format("left out: {} whose description names no single host",
                         counted(unplaced, "adapter")));
  }
  std::vector<std::vector<Device*>> hosts;
  for (auto& [name, adapters] : by_host) {
    std::ranges::sort(adapters, {}, [](const Device* one) { return sort_key(one->description); });
    hosts.push_back(std::move(adapters));
  }
  return hosts;
}

/// Hosts with an unusual number of adapters are faulty or hold no GPUs. They come last, so that a
/// job on part of the cluster avoids them.
void add_nodes(Translation& out, std::vector<std::vector<Device*>> hosts) {
  std::map<std::size_t, std::size_t> adapters_by_size;
  for (const auto& host : hosts) adapters_by_size[host.size()] += host.size();
  const std::size_t usual = std::ranges::max_element(adapters_by_size, {}, [](const auto& entry) {
                              return entry.second;
                            })->first;
  const auto odd =
      std::ranges::stable_partition(hosts, [&](const auto& host) { return host.size() == usual; });
  if (!odd.empty()) {
    out.note(fmt::format("hosts without the usual {} come last, from node{} on ({} of {})",
                         counted(static_cast<int>(usual), "adapter"), hosts.size() - odd.size(),
                         odd.size(), hosts.size()));
  }
  const Device& first = *hosts.front().front();
  out.set(first.line, "nics_per_node", usual);
  out.set(first.line, "nic_bandwidth", to_exact_string(first.ports.begin()->second.rate));
  for (int node = 0; const auto& host : hosts) {
    Value keys = Value::map();
    if (host.size() != usual) keys.set("nics_per_node", host.size());
    out.add_nodes(host.front()->line, 1, std::move(keys));
    for (int nic = 0; Device * adapter : host) adapter->name = nic_name(node, nic++);
    ++node;
  }
}

void add_links(Translation& out, const Devices& devices) {
  struct Bundle {
    int line = 0;
    int cables = 0;
  };
  std::map<std::tuple<std::string_view, std::string_view, Rate>, Bundle> bundles;
  for (const auto& [id, device] : devices) {
    for (const auto& [number, port] : device.ports) {
      const Device& peer = devices.at(port.peer);
      const bool first_end = std::pair(device.is_switch, id) < std::pair(peer.is_switch, port.peer);
      if (!first_end || device.name.empty() || peer.name.empty()) continue;
      Bundle& bundle = bundles[{device.name, peer.name, port.rate}];
      bundle = {port.line, bundle.cables + 1};
    }
  }
  for (const auto& [ends, bundle] : bundles) {
    const auto& [from, to, rate] = ends;
    Value link = link_entry(from, to, rate);
    if (bundle.cables > 1) link.set("cables", bundle.cables);
    out.append(bundle.line, "fabric.links", std::move(link));
  }
}

bool is_ibnetdiscover(std::span<const Line> lines) {
  return std::ranges::any_of(lines, begins_record);
}

void translate_ibnetdiscover(Translation& out) {
  Devices devices = read_devices(out);
  check_cables(out, devices);
  out.set(1, "transport", "infiniband");
  out.set(1, "fabric.kind", "graph");
  add_switches(out, devices);
  add_nodes(out, find_hosts(out, devices));
  add_links(out, devices);
  out.lacks("the inside of each node, link latency");
}

}  // namespace

const TopologyFormat ibnetdiscover_format{"the output of ibnetdiscover", is_ibnetdiscover,
                                          translate_ibnetdiscover};

}  // namespace weft::topology
