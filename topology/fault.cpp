#include "topology/fault.hpp"

#include <algorithm>
#include <array>

#include "core/field.hpp"
#include "core/text.hpp"
#include "topology/cluster_keys.hpp"

namespace weft::topology {
namespace {

struct FaultKeys : KeyTable {
  Key<std::string> gpu = add("gpu", type::text(), "A slow GPU, such as 17 or node2/gpu1");
  Key<std::string> nic = add("nic", type::text(), "A slow or dead NIC, such as 40 or node5/nic0");
  Key<Field> link =
      add("link",
          type::field(form::any_of({form::pattern("->", "Write both ends, as in [leaf0, spine3]."),
                                    form::list_of(type::text().traits.form)})),
          "A slow or dead link, such as [leaf0, spine3]");
  Key<std::string> network_switch =
      add("switch", type::text(), "A slow or dead switch, such as spine3");
  Key<double> speed = add("speed", type::number(0, 1), "The share of its speed that is left");
  Key<Time> at = add("at", type::time(), "When the fault begins; by default at the start");
  Key<double> jitter = add("jitter", type::number(0, 1),
                           "The relative deviation of every kernel's time, as a fault of its own");

  /// In the order of Fault::Target.
  std::array<std::string_view, 4> targets{gpu, nic, link, network_switch};
};

/// Reads "leaf0 -> spine3", as results name links, or [leaf0, spine3].
std::vector<std::string> read_link_ends(const Field& field) {
  std::vector<std::string> ends;
  for (const Field& end : field.one_or_more()) ends.push_back(end.text());
  if (const std::size_t arrow = ends.size() == 1 ? ends[0].find("->") : std::string::npos;
      arrow != std::string::npos) {
    const std::string both = ends[0];
    ends = {std::string(trim(both.substr(0, arrow))), std::string(trim(both.substr(arrow + 2)))};
  }
  if (ends.size() != 2) field.fail("name a link by its two ends, as in [leaf0, spine3]");
  return ends;
}

Fault read_fault(const Field& entry, const Cluster& cluster) {
  const FaultKeys& keys = keys_of<FaultKeys>();
  const auto given = [&entry](std::string_view key) { return entry[key].present(); };
  if (std::ranges::count_if(keys.targets, given) != 1) {
    entry.fail("a fault names one gpu, nic, link or switch, as in {gpu: 17, speed: 0.8}");
  }
  const auto* key = std::ranges::find_if(keys.targets, given);
  const Field part = entry[*key];
  Fault fault{.target = static_cast<Fault::Target>(key - keys.targets.begin()),
              .where = part.where()};
  if (fault.target == Fault::Target::link) {
    fault.names = read_link_ends(part);
  } else if (fault.target == Fault::Target::network_switch) {
    fault.names = {part.text()};
  } else {
    const PartKind kind = fault.target == Fault::Target::gpu ? PartKind::gpu : PartKind::nic;
    fault.index =
        part.parsed([&](const std::string& text) { return find_part(cluster, text, kind); }).index;
    if (to_integer(part.text())) part.value().assign(fault.index);
  }

  fault.speed = keys.speed.read(entry);
  if (fault.speed < 0.001 && (fault.speed > 0 || fault.target == Fault::Target::gpu)) {
    entry[keys.speed].fail("the least is 0.001, or 0 for a dead NIC, link or switch");
  }
  fault.at = keys.at.read_if_given(entry).value_or(Time());
  return fault;
}

}  // namespace

Form fault_form() {
  return [](Value& definitions) {
    const FaultKeys& keys = keys_of<FaultKeys>();
    Value schema = keys.schema(definitions);
    schema.set("type", "object");
    Value& choices = schema.set("oneOf", Value::list());
    const auto allow = [&choices](Field::Names together) {
      Value& required = choices.push(Value::map()).set("required", Value::list());
      for (const std::string_view key : together) required.push(key);
    };
    for (const std::string_view target : keys.targets) allow({target, keys.speed});
    allow({keys.jitter});
    return schema;
  };
}

void read_faults(const Field& list, Cluster& cluster) {
  const FaultKeys& keys = keys_of<FaultKeys>();
  for (const Field& entry : list.items()) {
    keys.check(entry);
    if (!entry[keys.jitter].present()) {
      cluster.faults.push_back(read_fault(entry, cluster));
    } else if (entry.entries().size() > 1 || cluster.jitter > 0) {
      entry.fail("jitter applies to every GPU; give it once and alone, as in {jitter: 0.02}");
    } else {
      cluster.jitter = keys.jitter.read(entry);
    }
  }
}

}  // namespace weft::topology
