#include "backends/trace/slices.hpp"

#include "backends/replay/transfer_text.hpp"

namespace weft {

Slice slice_for(const Program& program, const Op& op) {
  Slice slice{.name = program.names[op.name]};
  std::string_view unnamed;
  if (std::holds_alternative<op::Compute>(op.action)) {
    slice.category = unnamed = "compute";
  } else if (std::holds_alternative<op::Delay>(op.action)) {
    slice.category = unnamed = "delay";
  } else {
    slice.category = "transfer";
    unnamed = transfer_kind(op);
  }
  if (slice.name.empty()) slice.name = unnamed;
  return slice;
}

void for_each_merged(const Code& code, const Instruction& work, Time began, Time ended,
                     const std::function<void(const Op&, Time from, Time to)>& visit) {
  if (work.kind == Instruction::Kind::delay) {
    visit(*work.op, began, ended);
    return;
  }
  Time done;
  Time from = began;
  for (const Op* op : code.ops_of(work)) {
    Time to = from;
    if (const auto* kernel = std::get_if<op::Compute>(&op->action)) {
      done += kernel->duration;
      to = done == work.duration ? ended : began + done.scaled((ended - began) / work.duration);
    }
    visit(*op, from, to);
    from = to;
  }
}

}  // namespace weft
