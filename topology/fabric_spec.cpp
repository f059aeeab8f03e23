#include "topology/fabric_spec.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "topology/cluster_keys.hpp"
#include "topology/fabric_keys.hpp"
#include "topology/family.hpp"

namespace weft::topology {
namespace {

/// "a, b or c".
std::string either_of(const std::vector<std::string>& words) {
  if (words.size() < 2) return join(words);
  return join(std::span(words).first(words.size() - 1)) + " or " + words.back();
}

std::vector<std::string> families_that(const std::function<bool(const FabricFamily&)>& test) {
  std::vector<std::string> names;
  for (const FabricFamily& family : fabric_families()) {
    if (test(family)) names.emplace_back(family.name);
  }
  return names;
}

}  // namespace

Type<const FabricFamily*> family_type() {
  // The families are looked up late, since their own tables hold this type.
  const Form form = [](Value& /*definitions*/) {
    Value schema = Value::map();
    Value& names = schema.set("enum", Value::list());
    Value& summaries = schema.set("enumDescriptions", Value::list());
    for (const FabricFamily& family : fabric_families()) {
      names.push(family.name);
      summaries.push(family.summary);
    }
    return schema;
  };
  return {{form}, [](const Field& given) {
            std::vector<std::string_view> names;
            for (const FabricFamily& family : fabric_families()) names.push_back(family.name);
            return &fabric_families()[given.one_of(names)];
          }};
}

Form fabric_form() {
  const std::string_view selector = keys_of<FabricKeys>().kind;
  return form::variants("fabric", std::string(selector), [] {
    std::vector<form::Variant> variants;
    for (const FabricFamily& family : fabric_families()) {
      variants.push_back({family.name, family.keys});
    }
    return variants;
  });
}

void read_fabric(const Field& section, Cluster& cluster) {
  const FabricKeys& keys = keys_of<FabricKeys>();
  FabricSpec& fabric = cluster.fabric;
  fabric.where = section.where();
  fabric.family = keys.kind.read(section);
  fabric.family->keys->check(section);

  fabric.routing = keys.routing.read(section, name_in(routing_names, default_routing(cluster)));
  fabric.hashing = keys.hashing.read(section);
  fabric.reroute_time = keys.reroute_time.read(section);
  keys.fill(section, fabric);
  if (fabric.sharp && !fabric.family->can_reduce) {
    section[keys.sharp].fail(fmt::format("in-network reduction needs a {} fabric",
                                         either_of(families_that(&FabricFamily::can_reduce))));
  }
  if (cluster.sites.count == 1) {
    fabric.shape = fabric.family->read(section, cluster);
    return;
  }
  try {
    fabric.shape = fabric.family->read(section, one_site(cluster));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} (this describes one of {} equal sites)", error.what(),
                                 cluster.sites.count));
  }
}

}  // namespace weft::topology
