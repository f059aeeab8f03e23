#include "backends/packet/congestion/packet_spec.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/field.hpp"
#include "topology/family.hpp"

namespace weft::backends {
namespace {

struct Defaults {
  int header;
  Bytes buffer;
  const char* flow_control;
  const char* congestion_control;
};

/// Route and transport headers, and both checksums. The buffer is assumed.
constexpr Defaults infiniband{8 + 12 + 4 + 2, 256_KiB, "credits", "none"};
/// Preamble and gap, Ethernet, IPv4, UDP, transport, and both checksums. The buffer is about one
/// port's share of a current switch's.
constexpr Defaults ethernet{20 + 14 + 20 + 8 + 12 + 4 + 4, 2_MiB, "pfc", "dcqcn"};
/// InfiniBand switches have eight lanes for data.
constexpr int most_lanes = 8;
constexpr Bytes usual_mtu = 4_KiB;
constexpr Bytes largest_buffer = 64_GiB;

Bytes read_size(const Field& field, Bytes least, Bytes most) {
  const Bytes size = field.bytes();
  if (size < least || size > most) {
    field.fail(fmt::format("it must be from {} to {}", to_string(least), to_string(most)));
  }
  return size;
}

/// A switch is built with buffers that suit its cables, so the usual size is doubled until it is
/// twice the least that they need.
Bytes default_buffer(Bytes usual, const topology::Cluster& cluster, const PacketSpec& spec) {
  const topology::FabricSpec& fabric = cluster.fabric;
  Bytes least = 0_B;
  for (const topology::NodeRun& run : cluster.node_runs) {
    least = std::max(least, spec.least_buffer(run.spec.nic_bandwidth, fabric.link_latency));
  }
  for (const topology::CableKind& cable : fabric.shape->unusual_cables()) {
    least = std::max(least, spec.least_buffer(cable.bandwidth, cable.latency));
  }
  Bytes buffer = usual;
  while (buffer / 2 < least && buffer < largest_buffer) buffer = 2 * buffer;
  return buffer;
}

EcnSpec read_ecn(const Field& section, const PacketSpec& spec) {
  const Field ecn = section.section("ecn", {"min", "max", "probability"});
  const EcnSpec marking{.min = ecn["min"].or_else(to_exact_string(spec.buffer / 16)).bytes(),
                        .max = ecn["max"].or_else(to_exact_string(spec.buffer / 2)).bytes(),
                        .probability = ecn["probability"].or_else(0.01).number(0, 1)};
  if (marking.min > marking.max) {
    ecn.fail(fmt::format("the thresholds are out of order: min is {} and max is {}",
                         to_string(marking.min), to_string(marking.max)));
  }
  if (!spec.lossless() && marking.max > spec.buffer) {
    ecn.fail(
        fmt::format("the thresholds are out of order: max is {}, but a queue drops packets "
                    "once it holds the buffer's {}",
                    to_string(marking.max), to_string(spec.buffer)));
  }
  return marking;
}

void read_congestion_control(const Field& section, const char* fallback, PacketSpec& spec,
                             std::vector<std::string>& warnings) {
  std::vector<std::string_view> names{"none"};
  for (const CongestionScheme& scheme : congestion_schemes()) names.push_back(scheme.name);
  const std::string_view chosen =
      names[section["congestion_control"].or_else(fallback).one_of(names)];
  const auto warn_unused = [&](std::string_view key) {
    warnings.push_back(fmt::format("{}: it has no effect with congestion_control: {}",
                                   section[key].where(), chosen));
  };
  for (const CongestionScheme& scheme : congestion_schemes()) {
    if (scheme.name == chosen) {
      spec.scheme = &scheme;
      spec.make_control = scheme.read(section[scheme.name].or_else(Value::map()));
    } else if (section[scheme.name].present()) {
      scheme.read(section[scheme.name]);
      warn_unused(scheme.name);
    }
  }
  if (spec.scheme == nullptr && !section["ecn"].present()) return;
  spec.ecn = read_ecn(section, spec);
  if (spec.scheme == nullptr) warn_unused("ecn");
}

}  // namespace

PacketSpec read_packet_spec(const Field& section, const topology::Cluster& cluster, bool ideal,
                            std::vector<std::string>& warnings) {
  std::vector<std::string_view> keys{"mtu",   "header",  "buffer", "flow_control",
                                     "lanes", "timeout", "ecn",    "congestion_control"};
  for (const CongestionScheme& scheme : congestion_schemes()) keys.push_back(scheme.name);
  section.allow_keys(keys);
  const Defaults& defaults =
      cluster.transport == topology::Transport::infiniband ? infiniband : ethernet;

  PacketSpec spec;
  spec.mtu = read_size(section["mtu"].or_else(to_exact_string(usual_mtu)), 64_B, 1_MiB);
  const Bytes usual_header(ideal ? 0 : defaults.header);
  spec.header = read_size(section["header"].or_else(usual_header.count()), 0_B, 1_KiB);
  spec.header_excess =
      std::max(1.0, (spec.packet() / spec.mtu) / ((usual_mtu + usual_header) / usual_mtu));
  const std::string buffer = to_exact_string(default_buffer(defaults.buffer, cluster, spec));
  spec.buffer = read_size(section["buffer"].or_else(buffer), spec.packet(), largest_buffer);
  spec.where = section["buffer"].where();
  spec.flow_control = section["flow_control"]
                          .or_else(defaults.flow_control)
                          .choice<FlowControl>(flow_control_names);
  const bool needs_lanes =
      spec.flow_control == FlowControl::credits && cluster.fabric.family->can_deadlock;
  spec.lanes = section["lanes"].or_else(needs_lanes ? most_lanes : 1).integer(1, most_lanes);
  if (!spec.lossless() || section["timeout"].present()) {
    spec.timeout = section["timeout"].or_else("1ms").time();
    if (spec.timeout < 1_us) section["timeout"].fail("it must be at least 1us");
    if (spec.lossless()) {
      warnings.push_back(section["timeout"].where() + ": it matters only with flow_control: none");
    }
  }
  read_congestion_control(section, defaults.congestion_control, spec, warnings);
  if (cluster.transport == topology::Transport::efa) {
    warnings.emplace_back("EFA's own transport is not modelled; its packets are handled as RoCE's");
  }
  return spec;
}

}  // namespace weft::backends
