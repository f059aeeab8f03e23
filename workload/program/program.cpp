#include "workload/program/program.hpp"

#include <algorithm>

namespace weft::workload {
namespace {

/// Appends the blocks that `block` reaches, each after all that it calls.
void order_blocks(const Program& program, int block, std::vector<bool>& seen,
                  std::vector<int>& order) {
  if (seen[block]) return;
  seen[block] = true;
  for (const Op& op : program.blocks[block]) {
    if (const auto* repeat = std::get_if<op::Repeat>(&op.action)) {
      order_blocks(program, repeat->block, seen, order);
    }
  }
  order.push_back(block);
}

}  // namespace

NameId Names::intern(std::string_view name) {
  if (name.empty()) return 0;
  if (const auto found = ids_.find(name); found != ids_.end()) return found->second;
  const NameId id = size();
  names_.emplace_back(name);
  ids_.emplace(name, id);
  return id;
}

void for_each_op(const Program& program, const std::function<void(const Op&, double runs)>& visit) {
  std::vector<bool> seen(program.blocks.size());
  std::vector<int> order;
  order_blocks(program, 0, seen, order);
  std::ranges::reverse(order);

  std::vector<double> runs(program.blocks.size());
  runs[0] = 1;
  for (const int block : order) {
    if (runs[block] == 0) continue;
    for (const Op& op : program.blocks[block]) {
      if (const auto* repeat = std::get_if<op::Repeat>(&op.action)) {
        runs[repeat->block] += runs[block] * static_cast<double>(repeat->count);
      }
      visit(op, runs[block]);
    }
  }
}

}  // namespace weft::workload
