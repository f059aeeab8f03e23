#include "topology/import/hostlist.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "topology/cluster.hpp"

namespace weft::topology {
namespace {

void check_size(std::uint64_t names) {
  if (names > Cluster::max_gpus) {
    throw InputError(
        fmt::format("the list has more than {} names, the limit", with_commas(Cluster::max_gpus)));
  }
}

void check_length(std::size_t name) {
  constexpr std::size_t longest = 255;
  if (name > longest) throw InputError(fmt::format("a name is longer than {}, the limit", longest));
}

/// "08-10,12". The first number of a range sets its width.
std::vector<std::string> expand_ranges(std::string_view text) {
  std::vector<std::string> numbers;
  for (const std::string_view range : split(text, ',')) {
    const auto ends = split(range, '-');
    const auto first = to_integer(ends.front());
    const auto last = to_integer(ends.back());
    if (ends.size() > 2 || !first || !last || *last < *first) {
      throw InputError(fmt::format("'{}' is no range; write it as in node[01-08,12]", range));
    }
    check_length(ends.front().size());
    check_size(numbers.size() + (*last - *first));
    for (std::int64_t i = 0; i <= *last - *first; ++i) {
      numbers.push_back(fmt::format("{:0{}}", *first + i, ends.front().size()));
    }
  }
  return numbers;
}

/// Expands the pattern up to the next comma outside brackets, and removes it from `text`.
std::vector<std::string> take_pattern(std::string_view& text) {
  std::vector<std::string> names{""};
  while (!text.empty() && text.front() != ',') {
    std::size_t length = std::min(text.find_first_of("[],"), text.size());
    std::vector<std::string> endings{std::string(text.substr(0, length))};
    if (length == 0) {
      length = text.find(']') + 1;
      if (length <= 1) throw InputError("the brackets do not match");
      endings = expand_ranges(text.substr(1, length - 2));
    }
    check_size(names.size() * endings.size());
    check_length(names.front().size() + endings.front().size());
    std::vector<std::string> longer;
    for (const std::string& name : names) {
      for (const std::string& ending : endings) longer.push_back(name + ending);
    }
    names = std::move(longer);
    text.remove_prefix(length);
  }
  return names;
}

}  // namespace

std::vector<std::string> expand_hostlist(std::string_view text) {
  std::vector<std::string> names;
  while (!text.empty()) {
    if (text.front() == ',') {
      text.remove_prefix(1);
      continue;
    }
    for (std::string& name : take_pattern(text)) names.push_back(std::move(name));
    check_size(names.size());
  }
  return names;
}

}  // namespace weft::topology
