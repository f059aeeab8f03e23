#include "backends/packet/exchange.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace weft::backends {
namespace {

/// In an event, in place of the number of packets that are ready.
constexpr std::uint32_t whole_message = std::numeric_limits<std::uint32_t>::max();

}  // namespace

void Exchange::start(const MessageGraph& graph, double share, ForkId first_fork) {
  graph_ = &graph;
  nodes_.assign(graph.nodes.size(), {});
  connections_.assign(graph.connections.size(), {});
  unfinished_ = connections_.size();
  longest_queue_ = Bytes();
  held_up_at_ = no_link;
  for (int id = 0; Connection & connection : connections_) {
    Bytes end;
    for (const int message : graph.connections[id].messages) {
      Node& node = nodes_[message];
      node.size = std::max(1_B, graph.nodes[message].size.scaled(share));
      if (graph.nodes[message].inputs[0] == MessageGraph::none) node.ready = node.size;
      connection.ends.push_back(end += node.size);
    }
    Path path = graph.connections[id].path;
    if (path.onward != arrived) path.onward += first_fork;
    connection.queue_pair = nics_.open(path, connection.ends, *this, id);
    post(id++);
  }
}

double Exchange::abandon() {
  double left = 0;
  if (std::exchange(unfinished_, 0) == 0) return left;
  for (const Connection& each : connections_) {
    if (each.received < each.ends.back()) nics_.close(each.queue_pair);
    left = std::max(left, 1 - each.received / each.ends.back());
  }
  return left;
}

/// Posts all that is ready, in order.
void Exchange::post(int id) {
  Connection& connection = connections_[id];
  const std::vector<int>& messages = graph_->connections[id].messages;
  Bytes posted = connection.ends.back();
  for (; connection.posting < messages.size(); ++connection.posting) {
    const Node& node = nodes_[messages[connection.posting]];
    if (node.ready == node.size) continue;
    posted = connection.ends[connection.posting] - node.size + node.ready;
    break;
  }
  if (const MessageGraph::Connection& planned = graph_->connections[id]; planned.window < 1) {
    const Connection& answer = connections_[planned.answered_by];
    const double answered = answer.received == Bytes() ? 0 : answer.received / answer.ends.back();
    const double packets = (answered + planned.window) * (connection.ends.back() / packet_);
    posted = std::min(posted, packet_ * static_cast<std::int64_t>(packets));
  }
  if (posted > connection.posted) nics_.post(connection.queue_pair, connection.posted = posted);
}

void Exchange::on_received(int tag, Bytes received) {
  Connection& connection = connections_[tag];
  connection.received = received;
  if (const int asker = graph_->connections[tag].answers; asker != MessageGraph::none) post(asker);
  const std::vector<int>& messages = graph_->connections[tag].messages;
  for (; connection.receiving < messages.size(); ++connection.receiving) {
    const int message = messages[connection.receiving];
    const Bytes missing = std::max(Bytes(), connection.ends[connection.receiving] - received);
    pass_on(message, 1 - missing / nodes_[message].size);
    if (missing > Bytes()) return;
  }
  if (--unfinished_ == 0) on_done_(held_up_at_);
}

void Exchange::pass_on(int id, double delivered) {
  if (delivered <= nodes_[id].delivered) return;
  nodes_[id].delivered = delivered;
  for (const int dependent : graph_->dependents_of(id)) {
    const MessageGraph::Node& planned = graph_->nodes[dependent];
    if (planned.is_join()) {
      const auto [a, b] = planned.inputs;
      pass_on(dependent, std::min(nodes_[a].delivered, nodes_[b].delivered));
      continue;
    }
    Node& node = nodes_[dependent];
    constexpr double rounding = 1e-6;
    const double packets =
        std::min(delivered * (node.size / packet_) + rounding, whole_message - 1.0);
    const std::uint32_t count =
        delivered == 1 ? whole_message : static_cast<std::uint32_t>(packets);
    const Bytes promised = delivered == 1 ? node.size : std::min(packet_ * count, node.size);
    if (promised == node.promised) continue;
    node.promised = promised;
    engine_.schedule(engine_.now() + planned.latency, *this,
                     {dependent, promised == node.size ? whole_message : count});
  }
}

void Exchange::on_event(Ticket ticket) {
  if (unfinished_ == 0) return;  // it has been abandoned
  Node& node = nodes_[ticket.subject];
  node.ready = ticket.version == whole_message ? node.size : packet_ * ticket.version;
  post(graph_->nodes[ticket.subject].connection);
}

void Exchange::on_held_up(LinkId link, Bytes queue) {
  if (queue <= longest_queue_) return;
  longest_queue_ = queue;
  held_up_at_ = link;
}

}  // namespace weft::backends
