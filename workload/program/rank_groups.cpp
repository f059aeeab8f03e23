#include "workload/program/rank_groups.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "core/key_types.hpp"
#include "core/text.hpp"

namespace weft::workload {

std::vector<std::vector<int>> read_rank_groups(const Field& field, int ranks) {
  const std::vector<Field> items = field.one_or_more();
  if (items.empty()) field.fail("expected ranks such as 0-7, found an empty list");
  const auto is_rank = [](const Field& item) {
    return item.is_scalar() && to_integer(item.text());
  };
  if (std::ranges::all_of(items, is_rank)) return {field.indices(ranks)};

  std::vector<std::vector<int>> groups;
  std::vector<bool> taken(ranks);
  for (const Field& item : items) {
    for (const int rank : groups.emplace_back(item.indices(ranks))) {
      if (taken[rank]) {
        item.fail(fmt::format("rank {} is in an earlier group too; these may not overlap", rank));
      }
      taken[rank] = true;
    }
  }
  return groups;
}

Type<Field> rank_groups_type() {
  const Form group = type::indices().traits.form;
  return type::field(form::any_of({group, form::list_of(group)}));
}

Value write_rank_groups(const std::vector<std::vector<int>>& groups) {
  if (groups.size() == 1) return format_index_list(groups.front());
  Value list = Value::list();
  for (const std::vector<int>& group : groups) {
    if (group.size() == 1) {
      list.push(Value::list()).push(group.front());
    } else {
      list.push(format_index_list(group));
    }
  }
  return list;
}

std::vector<int> all_ranks(int ranks) {
  std::vector<int> group(ranks);
  std::iota(group.begin(), group.end(), 0);
  return group;
}

}  // namespace weft::workload
