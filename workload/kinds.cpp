#include "workload/program/kinds.hpp"

#include <algorithm>
#include <list>

#include "topology/placement.hpp"

namespace weft::workload {
namespace {

std::vector<std::string_view> kind_names() {
  std::vector<std::string_view> names;
  for (const WorkloadKind& kind : workload_kinds()) names.push_back(kind.name);
  return names;
}

}  // namespace

const std::vector<WorkloadKind>& workload_kinds() {
  static const std::vector<WorkloadKind> kinds{
      training_kind(), program_kind(), collective_kind(), flows_kind(),   aicb_kind(),
      chakra_kind(),   kineto_kind(),  inference_kind(),  serving_kind(), moe_kind(),
  };
  return kinds;
}

Type<const WorkloadKind*> workload_kind_type() {
  return {{form::words([] {
            const std::vector<std::string_view> names = kind_names();
            return std::vector<std::string>(names.begin(), names.end());
          })},
          [](const Field& given) { return &workload_kinds()[given.one_of(kind_names())]; }};
}

Type<Field> placement_type() {
  return type::field(form::any_of({type::one_of(topology::placement_names).traits.form,
                                   type::indices().traits.form}))
      .or_else("packed");
}

Workload read_workload(const WorkloadInput& input) {
  const auto& keys = keys_of<WorkloadKeys<>>();
  const WorkloadKind& kind = *keys.kind.read(input.section);
  kind.keys.check(input.section);

  // These two end the resolved section, after any defaults that the reader writes.
  std::list<Value> aside;
  std::list<Value>& entries = input.section.value().children();
  for (const std::string_view key : {keys.gpus, keys.placement}) {
    const auto entry = std::ranges::find(entries, key, &Value::key);
    if (entry != entries.end()) aside.splice(aside.end(), entries, entry);
  }
  Workload workload = kind.read(input);
  entries.splice(entries.end(), aside);
  return workload;
}

}  // namespace weft::workload
