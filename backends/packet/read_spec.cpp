#include "backends/packet/read_spec.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "backends/packet/transport/transport.hpp"
#include "core/key_types.hpp"
#include "topology/family.hpp"
#include "workload/program/program.hpp"

namespace weft::backends {
namespace {

struct TransportDefaults {
  int header;
  Bytes buffer;
  const char* flow_control;
  const char* congestion_control;
  const char* retransmission;
  /// Where routing leaves a choice.
  LoadBalancing load_balancing = LoadBalancing::adaptive;
  int entropies = 256;
  bool shallow_queues = false;
};

TransportDefaults defaults_of(topology::Transport transport) {
  // Preamble and gap, Ethernet, IPv4, UDP, transport, and both checksums.
  constexpr int roce_header = 20 + 14 + 20 + 8 + 12 + 4 + 4;
  // About one port's share of a current switch's.
  constexpr Bytes ethernet_buffer = 2_MiB;
  switch (transport) {
    case topology::Transport::infiniband:
      // Route and transport headers, and both checksums. The buffer is assumed.
      return {8 + 12 + 4 + 2, 256_KiB, "credits", "none", "go_back_n"};
    case topology::Transport::uec:
      return {64, ethernet_buffer, "trimming", "nscc", "selective", LoadBalancing::reps, 256, true};
    case topology::Transport::efa:
      // AWS says that it sprays over 64 paths, leaves slow ones, and paces itself by round trips.
      return {roce_header, ethernet_buffer,     "none", "swift",
              "selective", LoadBalancing::reps, 64,     true};
    default:
      return {roce_header, ethernet_buffer, "pfc", "dcqcn", "go_back_n"};
  }
}

/// InfiniBand switches have eight lanes for data.
constexpr int most_lanes = 8;
constexpr Bytes usual_mtu = 4_KiB;
constexpr Bytes largest_buffer = 64_GiB;
/// HPCC's: two bytes, and eight for each of five hops.
constexpr int telemetry_header = 42;

/// One of the schemes, by its name; or null for `none`, if that is allowed.
template <class Scheme>
Type<const Scheme*> scheme_type(std::span<const Scheme> schemes, bool or_none) {
  std::vector<std::string_view> names;
  if (or_none) names.emplace_back("none");
  for (const Scheme& scheme : schemes) names.push_back(scheme.name);
  return {{form::words(std::vector<std::string>(names.begin(), names.end()))},
          [names, schemes](const Field& given) -> const Scheme* {
            const auto found =
                std::ranges::find(schemes, names[given.one_of(names)], &Scheme::name);
            return found != schemes.end() ? &*found : nullptr;
          }};
}

struct EcnKeys : KeyTable {
  Key<std::optional<Bytes>> min =
      add("min", type::or_word("auto", type::size()), "The queue at which marking starts");
  Key<std::optional<Bytes>> max = add("max", type::or_word("auto", type::size()),
                                      "The queue above which every packet is marked");
  Key<double> probability = add("probability", type::number(0, 1).or_else(1),
                                "The chance of a mark at max. It rises from nothing at min");
};

Type<int> class_type() {
  return type::integer(0, workload::op::traffic_classes - 1);
}

/// Most of their defaults follow the transport and the fabric.
struct PacketKeys : KeyTable {
  PacketKeys() {
    for (const CongestionScheme& scheme : congestion_schemes()) {
      const Form section = [&scheme](Value& shared) { return scheme.keys->schema(shared); };
      add(scheme.name, type::field(section), scheme.help);
    }
  }

  Key<Bytes> mtu = add("mtu", type::size(64_B, 1_MiB).or_else(to_exact_string(usual_mtu)),
                       "The largest payload of a packet");
  Key<Bytes> header = add("header", type::size(0_B, 1_KiB),
                          "What a packet adds on the wire; by default the transport's, with 42 "
                          "bytes more under HPCC, and 0 on the ideal cluster");
  Key<std::optional<Bytes>> buffer = add("buffer", type::or_word("auto", type::size()),
                                         "A switch's queue for each cable, class and lane");
  Key<Bytes> shared_buffer = add("shared_buffer", type::size(1_KiB, largest_buffer),
                                 "One buffer for all the ports of a switch, in place of their own");
  Key<double> dynamic_threshold =
      add("dynamic_threshold", type::number(1.0 / 1024, 1024),
          "A port may hold this many times what is free of the shared buffer");
  Key<FlowControl> flow_control =
      add("flow_control", type::choice<FlowControl>(flow_control_names), "What a full queue does");
  Key<int> lanes = add("lanes", type::integer(1, most_lanes),
                       "Virtual lanes. A packet moves up one at each switch; by default 1, or 8 "
                       "under credits on a fabric that is not a Clos network");
  Key<Field> classes =
      add("classes", type::field(form::map_of(class_type().traits.form)),
          "The traffic class of each group, such as {ep: 1}. A higher one goes first");
  Key<const TransportScheme*> retransmission = add(
      "retransmission", scheme_type(transport_schemes(), false), "What is sent again after a loss");
  Key<std::optional<Time>> timeout = add("timeout", type::or_word("auto", type::time()),
                                         "The silence after which a packet is taken for lost");
  Key<std::optional<LoadBalancing>> load_balancing = add(
      "load_balancing", type::or_word("auto", type::choice<LoadBalancing>(load_balancing_names)),
      "Who chooses each packet's path, and how");
  Key<int> entropies = add("entropies", type::integer(1, 65'536),
                           "How many values a sender gives its packets, for switches to hash");
  Key<std::optional<Time>> base_round_trip =
      add("base_round_trip", type::or_word("auto", type::time()),
          "The unloaded round trip for which windows, targets and shallow queues are set");
  Key<Field> ecn =
      add("ecn", type::section<EcnKeys>().or_else(Value::map()), "When switches mark packets");
  Key<const CongestionScheme*> congestion_control =
      add("congestion_control", scheme_type(congestion_schemes(), true), "How senders slow down");
};

class SpecReader {
 public:
  SpecReader(const Field& section, const topology::Cluster& cluster,
             std::vector<std::string>& warnings)
      : section_(section),
        cluster_(cluster),
        defaults_(defaults_of(cluster.transport)),
        warnings_(warnings) {}

  PacketSpec read(bool ideal) {
    keys_.check(section_);
    read_sizes(ideal);
    read_buffers();
    read_balancing();
    read_recovery();
    read_congestion_control();
    read_base_round_trip();
    read_marking();
    for (const Field& entry : groups_in_classes(section_))
      spec_.classes[entry.key()] = class_type().read(entry);
    return std::move(spec_);
  }

 private:
  /// Checks a key that can have no effect, if it is given, and says so.
  template <class T>
  void set_aside(const Key<T>& key, std::string_view why) {
    if (key.read_if_given(section_))
      warnings_.push_back(fmt::format("{}: it {}", section_[key].where(), why));
  }

  [[nodiscard]] std::string idle_under_scheme() const {
    return "has no effect with congestion_control: " + section_[keys_.congestion_control].text();
  }

  void read_sizes(bool ideal) {
    spec_.mtu = keys_.mtu.read(section_);
    spec_.scheme = keys_.congestion_control.read(section_, defaults_.congestion_control);
    const Bytes usual_header(ideal ? 0 : defaults_.header);
    const int more = spec_.reads(Signal::telemetry) && !ideal ? telemetry_header : 0;
    spec_.header = keys_.header.read(section_, usual_header.count() + more);
    spec_.header_excess =
        std::max(1.0, (spec_.packet() / spec_.mtu) / ((usual_mtu + usual_header) / usual_mtu));
  }

  void read_buffers() {
    spec_.usual_buffer = defaults_.buffer;
    spec_.shallow_queues = defaults_.shallow_queues;
    spec_.buffer = type::or_word("auto", type::size(spec_.packet(), largest_buffer))
                       .read(keys_.buffer.entry().in(section_));
    spec_.where = section_[keys_.buffer].where();
    spec_.flow_control = keys_.flow_control.read(section_, defaults_.flow_control);
    const bool credits = spec_.flow_control == FlowControl::credits;
    const bool needs_lanes =
        credits && (cluster_.fabric.family->can_deadlock || cluster_.fabric.scatters());
    spec_.lanes = keys_.lanes.read(section_, needs_lanes ? most_lanes : 1);

    spec_.shared_buffer = keys_.shared_buffer.read_if_given(section_);
    if (!spec_.shared_buffer)
      return set_aside(keys_.dynamic_threshold, "matters only with a shared_buffer");
    const Field shared = section_[keys_.shared_buffer];
    if (spec_.buffer) shared.fail("it takes the place of buffer; give only one of the two");
    if (credits)
      shared.fail("credits need a buffer for each port; set flow_control to pfc, none or trimming");
    spec_.dynamic_threshold = keys_.dynamic_threshold.read(section_, 1);
  }

  void read_balancing() {
    const topology::FabricSpec& fabric = cluster_.fabric;
    const bool one_path = fabric.minimal() != topology::Routing::adaptive;
    const LoadBalancing way = spec_.load_balancing = keys_.load_balancing.read(section_).value_or(
        one_path ? LoadBalancing::ecmp : defaults_.load_balancing);
    if (one_path && way != LoadBalancing::ecmp) {
      section_[keys_.load_balancing].fail(fmt::format(
          "it needs several paths, and routing: {} gives one; leave out cluster.fabric.routing, or "
          "set it to adaptive",
          name_in(topology::routing_names, fabric.routing)));
    }
    if (way == LoadBalancing::spray || way == LoadBalancing::reps) {
      spec_.entropies = keys_.entropies.read(section_, defaults_.entropies);
    } else {
      set_aside(keys_.entropies, "matters only with load_balancing: spray or reps");
    }
    if (way != LoadBalancing::adaptive) {
      spec_.steering = Steering::hash;
    } else if (spec_.shallow_queues && !fabric.scatters()) {
      spec_.steering = Steering::levels;
    }
    spec_.even_exits = spec_.steering != Steering::shares && !fabric.scatters();
    spec_.same_hash_everywhere = fabric.hashing == topology::Hashing::same;
  }

  void read_recovery() {
    spec_.transport = keys_.retransmission.read(section_, defaults_.retransmission);
    spec_.links_lose = !cluster_.losses.empty();
    if (!spec_.may_lose())
      return set_aside(keys_.timeout, "matters only where queues or links lose packets");
    spec_.timeout = keys_.timeout.read(section_);
    if (spec_.timeout && *spec_.timeout < 1_us)
      section_[keys_.timeout].fail("it must be at least 1us");
  }

  void read_congestion_control() {
    for (const CongestionScheme& scheme : congestion_schemes()) {
      const Field own = section_[scheme.name];
      if (&scheme == spec_.scheme) {
        spec_.make_control = scheme.read(own.or_else(Value::map()));
      } else if (own.present()) {
        scheme.read(own);
        warnings_.push_back(fmt::format("{}: it {}", own.where(), idle_under_scheme()));
      }
    }
  }

  void read_base_round_trip() {
    const bool matters = spec_.shallow_queues || spec_.transport->replies_cross_fabric ||
                         (spec_.scheme != nullptr && spec_.scheme->uses_base_round_trip);
    if (!matters) return set_aside(keys_.base_round_trip, idle_under_scheme());
    spec_.base_round_trip = keys_.base_round_trip.read(section_);
    if (spec_.base_round_trip &&
        (*spec_.base_round_trip < 1_ns || *spec_.base_round_trip > 1000_ms))
      section_[keys_.base_round_trip].fail("it must be from 1ns to 1s");
  }

  void read_marking() {
    if (!spec_.marks() && !section_[keys_.ecn].present()) return;
    const auto& keys = keys_of<EcnKeys>();
    const Field ecn = keys_.ecn.read(section_);
    spec_.mark_from = keys.min.read(ecn);
    spec_.mark_all_above = keys.max.read(ecn);
    spec_.mark_probability = keys.probability.read(ecn);
    const Bytes buffer =
        spec_.buffer.value_or(spec_.longest_shared_queue().value_or(largest_buffer));
    const EcnSpec marking = spec_.marking(buffer);
    if (marking.min > marking.max) {
      ecn.fail(fmt::format("the thresholds are out of order: min is {} and max is {}",
                           to_string(marking.min), to_string(marking.max)));
    }
    if (!spec_.lossless() && marking.max > buffer) {
      ecn.fail(fmt::format(
          "the thresholds are out of order: they reach {}, but a queue is full once it holds {}",
          to_string(marking.max), to_string(buffer)));
    }
    if (!spec_.marks()) set_aside(keys_.ecn, idle_under_scheme());
  }

  const PacketKeys& keys_ = keys_of<PacketKeys>();
  const Field& section_;
  const topology::Cluster& cluster_;
  TransportDefaults defaults_;
  std::vector<std::string>& warnings_;
  PacketSpec spec_;
};

}  // namespace

const KeyTable& packet_keys() {
  return keys_of<PacketKeys>();
}

std::optional<topology::Routing> routing_asked_by(const Field& section) {
  if (!section.is_map()) return std::nullopt;
  const std::optional<LoadBalancing> way =
      keys_of<PacketKeys>().load_balancing.read_if_given(section).value_or(std::nullopt);
  if (!way) return std::nullopt;
  return way == LoadBalancing::ecmp ? topology::Routing::ecmp : topology::Routing::adaptive;
}

PacketSpec read_packet_spec(const Field& section, const topology::Cluster& cluster, bool ideal,
                            std::vector<std::string>& warnings) {
  return SpecReader(section, cluster, warnings).read(ideal);
}

std::vector<Field> groups_in_classes(const Field& section) {
  if (!section.is_map()) return {};
  const Field classes = section[keys_of<PacketKeys>().classes];
  return classes.present() ? classes.entries() : std::vector<Field>();
}

}  // namespace weft::backends
