#include "topology/fault.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include <fmt/core.h>

#include "core/field.hpp"
#include "core/text.hpp"
#include "topology/cluster_keys.hpp"
#include "topology/fault_times.hpp"

namespace weft::topology {
namespace {

struct FaultKeys : KeyTable {
  Key<std::string> gpu = add("gpu", type::text(), "A slow or dead GPU, such as 17 or node2/gpu1");
  Key<std::string> nic = add("nic", type::text(), "A slow or dead NIC, such as 40 or node5/nic0");
  Key<Field> link =
      add("link",
          type::field(form::any_of({form::pattern("->", "Write both ends, as in [leaf0, spine3]."),
                                    form::list_of(type::text().traits.form)})),
          "A slow or dead link, such as [leaf0, spine3]");
  Key<std::string> network_switch =
      add("switch", type::text(), "A slow or dead switch, such as spine3");
  Key<std::string> node = add("node", type::text(), "A slow or dead node, such as 3 or node3");
  Key<double> speed =
      add("speed", type::number(0, 1), "The share of its speed that is left. With 0 it is dead");
  Key<double> loss = add("loss", type::number(0, 0.5),
                         "The chance that a link of a NIC or switch loses each packet");
  Key<Time> at = add("at", type::time(), "When the fault begins; by default at the start");
  Key<Time> until = add("until", type::time(), "When the fault ends; by default never");
  Key<Time> every = add("every", type::time(),
                        "The time from one beginning to the next. It needs until, and is no "
                        "shorter than the fault; by default it happens once");
  Key<double> jitter = add("jitter", type::number(0, 1),
                           "The relative deviation of every kernel's time, as a fault of its own");

  /// In the order of Fault::Target.
  std::array<std::string_view, 5> targets{gpu, nic, link, network_switch, node};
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

int read_node_index(const Field& field, const Cluster& cluster) {
  const std::string name = field.text();
  const std::int64_t index = to_integer(name).value_or(numbered(name, "node").value_or(-1));
  if (index < 0 || index >= cluster.nodes()) {
    field.fail(fmt::format("there is no node '{0}'; valid: 0 to {1}, or node0 to node{1}", name,
                           cluster.nodes() - 1));
  }
  return static_cast<int>(index);
}

/// Its part and its times.
Fault read_fault(const Field& entry, const Cluster& cluster) {
  const FaultKeys& keys = keys_of<FaultKeys>();
  const auto given = [&entry](std::string_view key) { return entry[key].present(); };
  if (std::ranges::count_if(keys.targets, given) != 1) {
    entry.fail("a fault names one gpu, nic, node, link or switch, as in {gpu: 17, speed: 0.8}");
  }
  const auto* key = std::ranges::find_if(keys.targets, given);
  const Field part = entry[*key];
  Fault fault{.target = static_cast<Fault::Target>(key - keys.targets.begin()),
              .where = part.where()};
  if (fault.target == Fault::Target::link) {
    fault.names = read_link_ends(part);
  } else if (fault.target == Fault::Target::network_switch) {
    fault.names = {part.text()};
  } else if (fault.target == Fault::Target::node) {
    fault.index = read_node_index(part, cluster);
  } else {
    const PartKind kind = fault.target == Fault::Target::gpu ? PartKind::gpu : PartKind::nic;
    fault.index =
        part.parsed([&](const std::string& text) { return find_part(cluster, text, kind); }).index;
  }
  if (fault.names.empty() && to_integer(part.text())) part.value().assign(fault.index);

  read_fault_times(entry, "fault", fault);
  return fault;
}

void add_fault(const Field& entry, Cluster& cluster) {
  const FaultKeys& keys = keys_of<FaultKeys>();
  Fault fault = read_fault(entry, cluster);
  const bool has_ranks = fault.target == Fault::Target::gpu || fault.target == Fault::Target::node;
  if (const std::optional<double> loss = keys.loss.read_if_given(entry)) {
    if (has_ranks) entry[keys.loss].fail("only a link, a nic or a switch loses packets");
    cluster.losses.emplace_back(fault).speed = 1 - *loss;
    if (!entry[keys.speed].present()) return;
  }
  fault.speed = keys.speed.read(entry);
  if (fault.speed < 0.001 && fault.speed > 0) {
    entry[keys.speed].fail("the least is 0.001, or 0 for a dead part");
  }
  if (fault.speed == 0 && !has_ranks) fault.notice = cluster.fabric.reroute_time;
  cluster.faults.push_back(std::move(fault));
}

}  // namespace

void read_fault_times(const Field& entry, std::string_view noun, Fault& fault) {
  const FaultKeys& keys = keys_of<FaultKeys>();
  fault.at = keys.at.read_if_given(entry).value_or(Time());
  fault.until = keys.until.read_if_given(entry).value_or(Time::never());
  if (fault.until <= fault.at) {
    entry[keys.until].fail(
        fmt::format("the {} must end after it begins, which is at {}", noun, to_string(fault.at)));
  }
  const std::optional<Time> every = keys.every.read_if_given(entry);
  if (!every) return;
  if (fault.until == Time::never()) {
    entry[keys.every].fail(fmt::format("only a {} that ends can repeat; give until as well", noun));
  }
  if (*every < fault.until - fault.at) {
    entry[keys.every].fail(fmt::format("the {} lasts {}, so it cannot repeat sooner than that",
                                       noun, to_string(fault.until - fault.at)));
  }
  fault.every = *every;
}

Form fault_form() {
  return [](Value& definitions) {
    const FaultKeys& keys = keys_of<FaultKeys>();
    Value schema = keys.schema(definitions);
    schema.set("type", "object");
    const auto allow = [](Value& choices, std::string_view key) {
      choices.push(Value::map()).set("required", Value::list()).push(key);
    };
    Value& parts = schema.set("oneOf", Value::list());
    for (const std::string_view target : keys.targets) allow(parts, target);
    allow(parts, keys.jitter);
    Value& effects = schema.set("anyOf", Value::list());
    for (const Key<double>* effect : {&keys.speed, &keys.loss, &keys.jitter})
      allow(effects, *effect);
    return schema;
  };
}

void read_faults(const Field& list, Cluster& cluster) {
  const FaultKeys& keys = keys_of<FaultKeys>();
  for (const Field& entry : list.items()) {
    keys.check(entry);
    if (!entry[keys.jitter].present()) {
      add_fault(entry, cluster);
    } else if (entry.entries().size() > 1 || cluster.jitter > 0) {
      entry.fail("jitter applies to every GPU; give it once and alone, as in {jitter: 0.02}");
    } else {
      cluster.jitter = keys.jitter.read(entry);
    }
  }
  notice_deaths_once(cluster.faults);
}

}  // namespace weft::topology
