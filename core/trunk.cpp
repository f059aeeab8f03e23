#include "core/trunk.hpp"

#include <algorithm>
#include <map>
#include <string>

#include "core/text.hpp"

namespace weft::inline core {

void merge_parallel(std::vector<Trunk>& trunks) {
  const auto ends = [](const Trunk& trunk) { return std::pair(trunk.from, trunk.to); };
  std::ranges::stable_sort(trunks, {}, ends);
  std::vector<Trunk> merged;
  for (const Trunk& trunk : trunks) {
    if (merged.empty() || ends(merged.back()) != ends(trunk)) {
      merged.push_back({trunk.from, trunk.to});
    }
    merged.back().cables += trunk.cables;
    merged.back().capacity = merged.back().capacity + trunk.capacity;
  }
  trunks = std::move(merged);
}

Value write_trunks(const std::vector<Trunk>& trunks) {
  Value written = Value::list();
  std::map<std::pair<int, double>, std::pair<Value*, Value*>> ends_by_kind;
  for (const Trunk& trunk : trunks) {
    auto& [from, to] = ends_by_kind[{trunk.cables, trunk.capacity.bytes_per_second()}];
    if (from == nullptr) {
      Value& kind = written.push(Value::map());
      kind.set("cables", trunk.cables);
      kind.set("capacity_bytes_per_s", trunk.capacity.bytes_per_second());
      from = &kind.set("from", Value::list());
      to = &kind.set("to", Value::list());
    }
    from->push(trunk.from);
    to->push(trunk.to);
  }
  return written;
}

std::vector<Trunk> read_trunks(const Value& written) {
  std::vector<Trunk> trunks;
  for (const Value& kind : written.children()) {
    const int cables = std::stoi(kind.find("cables")->text());
    const Rate capacity(to_number(kind.find("capacity_bytes_per_s")->text()).value());
    auto to = kind.find("to")->children().begin();
    for (const Value& from : kind.find("from")->children()) {
      trunks.push_back({std::stoi(from.text()), std::stoi(to++->text()), cables, capacity});
    }
  }
  merge_parallel(trunks);
  return trunks;
}

}  // namespace weft::inline core
