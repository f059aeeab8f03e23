#include "reports/html/pages/sweep_grid.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/setting_size.hpp"

namespace weft::reports::html {
namespace {

/// `texts` has each case's value.
Dimension make_dimension(const std::string& key, const std::string& name,
                         const std::vector<std::string>& texts) {
  Dimension dimension{key, name};
  std::map<std::string, std::optional<double>> size_of;
  for (const std::string& text : texts) {
    if (size_of.contains(text)) continue;
    size_of[text] = setting_size(text);
    dimension.values.push_back(text);
  }
  if (std::ranges::all_of(size_of, [](const auto& entry) { return entry.second.has_value(); })) {
    std::ranges::stable_sort(dimension.values, {}, [&](const auto& text) { return size_of[text]; });
    for (const std::string& text : dimension.values)
      dimension.sizes.push_back(size_of[text].value_or(0));
  }
  std::map<std::string, std::size_t> position;
  for (const std::string& text : dimension.values) position.emplace(text, position.size());
  for (const std::string& text : texts) dimension.of_case.push_back(position[text]);
  return dimension;
}

bool follows_from(const Dimension& follower, const Dimension& leader) {
  std::set<std::pair<std::size_t, std::size_t>> pairs;
  for (std::size_t i = 0; i < leader.of_case.size(); ++i)
    pairs.emplace(leader.of_case[i], follower.of_case[i]);
  return pairs.size() == leader.values.size();
}

}  // namespace

SweepGrid::SweepGrid(Sweep& owner, SweptCases chosen, Metric measure)
    : sweep(owner), cases(std::move(chosen)), time(measure) {
  std::vector<std::string> texts(cases.size());
  std::ranges::transform(cases, texts.begin(),
                         [](const SweptCase* each) { return each->fields["case"].text(); });
  std::vector<Dimension> all{make_dimension("", "case", texts)};
  for (const std::string& key : sweep.keys) {
    std::ranges::transform(cases, texts.begin(), [&](const SweptCase* each) {
      return setting_text(each->fields["settings"][key]);
    });
    all.push_back(make_dimension(key, short_key(key, sweep.keys), texts));
  }
  std::ranges::stable_sort(all, std::greater(),
                           [](const Dimension& each) { return each.values.size(); });
  for (Dimension& candidate : all) {
    const auto leads = [&](const Dimension& kept) { return follows_from(candidate, kept); };
    if (candidate.values.size() > 1 && std::ranges::none_of(dimensions, leads))
      dimensions.push_back(std::move(candidate));
  }
}

bool SweepGrid::has_one_work() const {
  std::set<std::optional<std::size_t>> works;
  for (const SweptCase* each : cases) {
    if (each->ran()) works.insert(each->work);
  }
  return works.size() == 1;
}

}  // namespace weft::reports::html
