#include "backends/replay/transfer_text.hpp"

#include <fmt/core.h>

namespace weft::backends {

std::string_view transfer_kind(const workload::Op& op) {
  if (const auto* call = std::get_if<workload::op::Communicate>(&op.action)) {
    return to_string(call->collective.operation);
  }
  if (const auto* message = std::get_if<workload::op::Message>(&op.action)) {
    return message->kind == workload::op::Message::Kind::receive ? "receive" : "send";
  }
  return std::holds_alternative<workload::op::Flow>(op.action) ? "flow" : "host_copy";
}

Bytes transfer_size(const workload::Op& op) {
  if (const auto* call = std::get_if<workload::op::Communicate>(&op.action))
    return call->collective.size;
  if (const auto* message = std::get_if<workload::op::Message>(&op.action)) return message->size;
  if (const auto* flow = std::get_if<workload::op::Flow>(&op.action)) return flow->size;
  return std::get<workload::op::HostCopy>(op.action).size;
}

std::string describe_transfer(const workload::Op& op) {
  return fmt::format("{} of {}", transfer_kind(op), to_string(transfer_size(op)));
}

}  // namespace weft::backends
