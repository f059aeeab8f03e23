#include "reports/html/pages/sweep_cases.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/divide.hpp"

namespace weft::reports::html {
namespace {

constexpr std::size_t most_listed_cases = 500;
constexpr std::size_t most_charted_works = 4;

}  // namespace

std::string SweptCase::remark() const {
  if (too_large) return "does not fit";
  if (falls_short) return "falls short";
  return status() == "ok" ? "" : status();
}

Sweep::Sweep(Data sweep)
    : document(sweep),
      works(sweep["findings"]["works"].items()),
      keys(keys_within(sweep["cases"].first()["settings"])) {
  for (const Data& fields : sweep["cases"].items()) cases.push_back({fields, cases.size()});
  for (std::size_t work = 0; work < works.size(); ++work) read_work(work);
  choose_listed();
}

void Sweep::read_work(std::size_t work) {
  const Data finding = works[work];
  const auto mark = [&](const char* list, bool SweptCase::* flag) {
    for (const Data& place : finding[list].items()) cases.at(place.integer()).*flag = true;
  };
  const std::vector<Data> members = finding["cases"].items();
  mark("too_large", &SweptCase::too_large);
  mark("fall_short", &SweptCase::falls_short);
  if (members.size() > 1) {
    mark("fastest", &SweptCase::is_fastest);
    mark("slowest", &SweptCase::is_slowest);
  }
  const Metric measure = metric_for(finding["measure"].text());
  const Data fastest = finding["fastest"].first();
  const double least = fastest.present() ? measure.of(at(fastest).result()).value_or(0) : 0;
  for (const Data& place : members) {
    SweptCase& each = cases.at(place.integer());
    each.work = work;
    each.measure = measure;
    each.time = measure.of(each.result()).value_or(0);
    if (least > 0 && members.size() > 1 && !each.too_large) each.behind = each.time / least;
  }
}

/// Some of each kind that a reader would look for, and the rest evenly spaced.
void Sweep::choose_listed() {
  std::size_t room = most_listed_cases;
  const auto take = [&](std::size_t most, const auto& wanted) {
    std::vector<SweptCase*> found;
    for (SweptCase& each : cases) {
      if (!each.is_listed && wanted(each)) found.push_back(&each);
    }
    const std::size_t stride = divide_up(found.size(), most);
    for (std::size_t i = 0; i < found.size(); i += stride, --room) found[i]->is_listed = true;
  };
  constexpr std::size_t share = most_listed_cases / 10;
  take(share, [this](const SweptCase& each) {
    return each.ran() &&
           std::ranges::any_of(std::array{"fastest", "slowest"}, [&](const char* end) {
             const Data first = works[*each.work][end].first();
             return first.present() && &at(first) == &each;
           });
  });
  take(share, [](const SweptCase& each) { return each.is_fastest; });
  take(share, [](const SweptCase& each) { return each.is_slowest; });
  take(share, [](const SweptCase& each) { return each.fields["on_frontier"].is_true(); });
  for (const char* status : {"failed", "missed", "invalid"})
    take(share, [status](const SweptCase& each) { return each.status() == status; });
  take(room, [](const SweptCase&) { return true; });
}

SweptCases Sweep::cases_of(Data work) const {
  SweptCases members;
  for (const Data& place : work["cases"].items()) members.push_back(&at(place));
  return members;
}

std::vector<Data> Sweep::charted_works() const {
  std::vector<Data> charted;
  for (const Data& work : works) {
    if (charted.size() < most_charted_works && work["cases"].value().children().size() > 1)
      charted.push_back(work);
  }
  return charted;
}

std::string Sweep::link(const SweptCase& each) {
  linked_.insert(each.place);
  return fmt::format("#case-{}", each.place);
}

Html Sweep::linked_name(const SweptCase& each) {
  return element("a", {{"href", link(each)}}, each.name());
}

Point Sweep::point(const SweptCase& each, double x, std::optional<double> y) {
  const std::string why = each.ran() ? "" : "\n" + shortened(each.fields["reason"].text(), 200);
  return {x, y, each.name() + why, link(each), each.ran() && !each.is_sound() ? each.remark() : ""};
}

}  // namespace weft::reports::html
