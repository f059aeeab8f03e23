#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/field.hpp"
#include "workload/program/workload.hpp"

namespace weft::workload::program_file {

/// The group of all ranks, which needs no declaring.
inline constexpr std::string_view world = "world";

/// A family with no members yet, and the parts that its name implies.
GroupFamily family_named(std::string name);

/// Where the ranks of one program stand in the groups of one family.
struct Seats {
  int family = 0;
  int smallest_group = 0;
  int largest_group = 0;
  /// One of the ranks at each position that any of them holds.
  std::map<int, int> rank_at;
};

/// The `groups` of a program file.
class Groups {
 public:
  /// The section may be absent.
  Groups(const Field& section, int ranks);

  /// Refuses, at `blame`, a family that is unknown or that leaves out one of `ranks`.
  Seats seat(std::span<const int> ranks, const std::string& family, const Field& blame);

  std::vector<GroupFamily> take() && { return std::move(families_); }

 private:
  struct Place {
    int position = 0;
    int group_size = 0;  // zero outside the family
  };

  void add(GroupFamily family);
  int find(const std::string& name, const Field& blame);

  int ranks_;
  std::vector<GroupFamily> families_;
  std::vector<std::vector<Place>> places_;  // by family and rank
};

}  // namespace weft::workload::program_file
