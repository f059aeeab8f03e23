#include "backends/packet/plan.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "backends/packet/build_fabric.hpp"
#include "backends/packet/read_schedule.hpp"
#include "core/errors.hpp"
#include "core/hash.hpp"

namespace weft::backends {
namespace {

bool leaves_nic(const topology::Fabric& fabric, LinkId id) {
  const topology::Link& link = fabric.link(id);
  return link.kind == topology::LinkKind::network &&
         fabric.graph().vertices[link.from].kind == topology::VertexKind::nic;
}

/// Whether some PCIe link is tighter than every NIC's cable. That holds even of a transfer that is
/// too slow to fill either by itself.
bool pcie_fills_first(const topology::Fabric& fabric, const std::map<LinkId, double>& weights) {
  double pcie = 0;
  double cables = 0;
  for (const auto& [id, weight] : weights) {
    const double fill = weight / fabric.link(id).capacity.bytes_per_second();
    if (fabric.link(id).kind == topology::LinkKind::pcie) pcie = std::max(pcie, fill);
    if (leaves_nic(fabric, id) || leaves_nic(fabric, topology::reverse(id)))
      cables = std::max(cables, fill);
  }
  return pcie > cables;
}

}  // namespace

PacketPlanner::PacketPlanner(const topology::Fabric& fabric, const PacketSpec& spec,
                             const collectives::Profile& profile, std::uint64_t seed)
    : fabric_(fabric),
      profile_(profile),
      plan_(std::make_shared<PacketPlan>(PacketPlan{build_packet_fabric(fabric, spec, seed)})) {}

void PacketPlanner::add(const collectives::Call& call, const collectives::Load& load,
                        const TrafficOwner& owner) {
  const collectives::Pricing pricing{call, load.choice.protocol, profile_};
  std::vector<MessageGraph> graphs = read_schedule(pricing, load, plan_->spec, plan_->forwarding);
  // The queue pairs of a connection share its buffer, and one may stand for every channel's.
  const bool merged =
      call.team.domain_count() > 1 && load.choice.algorithm->schedule(call, 0).channels_as_one;
  const auto batches = load.choice.algorithm->batches(pricing);
  const int channels = batches ? std::min(batches->channels, call.channels) : call.channels;
  const double payload = profile_.buffer[pricing.protocol].real() * (merged ? channels : 1);
  for (std::size_t phase = 0; phase < graphs.size(); ++phase) {
    const double on_wire =
        payload * plan_->spec.header_excess / load.phases[phase].efficiency.network;
    for (MessageGraph::Connection& connection : graphs[phase].connections) {
      connection.path.connection = hash_of(connection.path.connection, owner.family);
      connection.path.catches_up = (*load.pattern)[phase].tasks != nullptr;
      connection.path.buffer =
          Bytes::rounded(std::clamp(on_wire * connection.path.share, 1.0, 0x1p62));
    }
    keep(std::move(graphs[phase]), owner);
  }
}

Time PacketPlanner::add(const topology::Route& route, Bytes size, const TrafficOwner& owner,
                        Rate tightest) {
  const PacketSpec& spec = plan_->spec;
  MessageGraph graph;
  Time alone;
  for (const Path& path : plan_->forwarding.add(route, fabric_.graph(), spec.packet())) {
    const Bytes payload = size.scaled(path.share);
    if (payload == Bytes()) continue;
    const auto packets = static_cast<std::int64_t>(std::ceil(payload / spec.mtu));
    const Bytes on_wire = payload + spec.header * packets;
    graph.connections.push_back({path});
    graph.add_message(static_cast<int>(graph.connections.size()) - 1, on_wire);
    // The first packet is stored at every hop, and the rest follow it closely.
    const Bytes first = std::min(on_wire, spec.packet());
    alone = std::max(alone, path.latency_of(first / spec.packet()) +
                                transfer_time(on_wire - first, tightest * path.share));
  }
  keep(std::move(graph), owner);
  return alone;
}

void PacketPlanner::keep(MessageGraph graph, const TrafficOwner& owner) {
  plan_->traffic_classes = std::max(plan_->traffic_classes, owner.traffic_class + 1);
  for (MessageGraph::Connection& connection : graph.connections)
    connection.path.traffic_class = static_cast<std::uint8_t>(owner.traffic_class);
  check_message_count(nodes_ += graph.nodes.size() - graph.gates);
  graph.index_dependents();
  plan_->messages.push_back(std::move(graph));
}

std::shared_ptr<const PacketPlan> PacketPlanner::finish(const Traffic& traffic) {
  ensure(plan_->messages.size() == traffic.phases.size(), "every phase has been planned");
  plan_->in_nodes = traffic;
  for (const Traffic::Transfer& transfer : traffic.transfers) {
    for (int index = transfer.phases.first; index < transfer.phases.end(); ++index) {
      if (plan_->messages[index].nodes.empty()) continue;
      split_phase(traffic, index, transfer.choice.algorithm != nullptr);
    }
  }
  return std::move(plan_);
}

void PacketPlanner::split_phase(const Traffic& traffic, int index, bool calibrated) {
  Traffic& in_nodes = plan_->in_nodes;
  Traffic::Phase& phase = in_nodes.phases[index];
  std::map<LinkId, double> weights;
  for (int fluid = phase.fluids.first; fluid < phase.fluids.end(); ++fluid) {
    for (const LinkUse& use : traffic.uses_of(fluid)) weights[use.link] += use.weight;
  }

  // PCIe links that keep up with their NICs would only share out in advance what the queues
  // should have to.
  const bool pcie_binds = pcie_fills_first(fabric_, weights);
  Rate fastest_nic;
  double busiest_nic = 0;
  Traffic::Range uses{static_cast<int>(in_nodes.uses.size()), 0};
  for (const auto& [link, weight] : weights) {
    const topology::LinkKind kind = traffic.kinds[link];
    if (kind == topology::LinkKind::nvlink || (kind == topology::LinkKind::pcie && pcie_binds)) {
      in_nodes.uses.push_back({link, weight});
      ++uses.count;
    } else if (weight > 0 && leaves_nic(fabric_, link)) {
      fastest_nic = std::max(fastest_nic, fabric_.link(link).capacity);
      busiest_nic = std::max(busiest_nic, weight);
    }
  }
  // One thread block serves all of a channel's connections, so none runs ahead of the busiest. A
  // slower NIC of the phase holds back only its own.
  if (busiest_nic > 0) phase.cap = std::min(phase.cap, fastest_nic / busiest_nic);
  phase.fluids = {static_cast<int>(in_nodes.fluids.size()), 1};
  in_nodes.fluids.push_back(uses);

  // What the packets will meet on their way is taken out of the calibrated delay.
  const Time duration = transfer_time(phase.bytes, phase.alone.rate);
  const Time exposed = plan_->messages[index].exposed_latency(duration, plan_->spec.packet());
  phase.delay = calibrated ? std::max(Time(), phase.delay - exposed) : Time();
}

}  // namespace weft::backends
