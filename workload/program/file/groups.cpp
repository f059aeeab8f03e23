#include "workload/program/file/groups.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "workload/program/file/keys.hpp"
#include "workload/program/rank_groups.hpp"

namespace weft::workload::program_file {
namespace {

GroupFamily read_family(const Field& entry, int ranks) {
  GroupFamily family = family_named(entry.key());
  if (!entry.is_map()) {
    family.members = read_rank_groups(entry, ranks);
    return family;
  }
  const auto& keys = keys_of<GroupKeys>();
  keys.check(entry);
  family.members = read_rank_groups(entry[keys.members], ranks);
  family.part = keys.part.read_if_given(entry).value_or(family.part);
  family.waiting_part =
      keys.waiting_part.read_if_given(entry).value_or(default_waiting_part(family.part));
  return family;
}

}  // namespace

GroupFamily family_named(std::string name) {
  GroupFamily family{.name = std::move(name)};
  for (const Part part : {Part::tp, Part::cp, Part::ep, Part::pp, Part::dp}) {
    if (family.name == name_in(part_names, part)) family.part = part;
  }
  family.waiting_part = default_waiting_part(family.part);
  return family;
}

Groups::Groups(const Field& section, int ranks) : ranks_(ranks) {
  if (!section.present()) return;
  for (const Field& entry : section.entries()) add(read_family(entry, ranks));
}

void Groups::add(GroupFamily family) {
  std::vector<Place>& places = places_.emplace_back(ranks_);
  for (const std::vector<int>& group : family.members) {
    const int size = static_cast<int>(group.size());
    for (int position = 0; position < size; ++position) places[group[position]] = {position, size};
  }
  families_.push_back(std::move(family));
}

int Groups::find(const std::string& name, const Field& blame) {
  const auto found = std::ranges::find(families_, name, &GroupFamily::name);
  const int index = static_cast<int>(found - families_.begin());
  if (found != families_.end()) return index;
  if (name != world) {
    std::vector<std::string> names{std::string(world)};
    for (const GroupFamily& family : families_) {
      if (family.name != world) names.push_back(family.name);
    }
    blame.fail(unknown_name("group", name, names));
  }
  add({.name = name, .members = {all_ranks(ranks_)}});
  return index;
}

Seats Groups::seat(std::span<const int> ranks, const std::string& family, const Field& blame) {
  Seats seats{.family = find(family, blame), .smallest_group = ranks_};
  for (const int rank : ranks) {
    const Place place = places_[seats.family][rank];
    if (place.group_size == 0) {
      blame.fail(fmt::format("rank {} runs this but is not in the group '{}'", rank, family));
    }
    seats.smallest_group = std::min(seats.smallest_group, place.group_size);
    seats.largest_group = std::max(seats.largest_group, place.group_size);
    seats.rank_at.try_emplace(place.position, rank);
  }
  return seats;
}

}  // namespace weft::workload::program_file
