#include "backends/observe/slices.hpp"

#include "backends/replay/transfer_text.hpp"

namespace weft::backends {

Slice slice_for(const workload::Program& program, const workload::Op& op) {
  const std::string& name = program.names[op.name];
  const bool computes = std::holds_alternative<workload::op::Compute>(op.action);
  if (computes || std::holds_alternative<workload::op::Delay>(op.action)) {
    const std::string_view category = computes ? "compute" : "delay";
    return {.name = name.empty() ? std::string(category) : name, .category = category};
  }
  // The operation leads, since a transfer often has the name of the kernel that it serves.
  const std::string kind(transfer_kind(op));
  return {.name = name.empty() ? kind : kind + " " + name,
          .category = "transfer",
          .args = {{"bytes", transfer_size(op).count()}}};
}

void for_each_merged(const Code& code, const Instruction& work, Time began, Time ended,
                     const std::function<void(const workload::Op&, Time from, Time to)>& visit) {
  if (work.kind == Instruction::Kind::delay) {
    visit(*work.op, began, ended);
    return;
  }
  Time done;
  Time from = began;
  for (const workload::Op* op : code.ops_of(work)) {
    Time to = from;
    if (const auto* kernel = std::get_if<workload::op::Compute>(&op->action)) {
      done += kernel->duration;
      to = done == work.duration ? ended : began + done.scaled((ended - began) / work.duration);
    }
    visit(*op, from, to);
    from = to;
  }
}

}  // namespace weft::backends
