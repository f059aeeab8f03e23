#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "core/text.hpp"
#include "reports/delays.hpp"
#include "reports/html/pages.hpp"
#include "reports/html/pages/sweep_cases.hpp"

namespace weft::reports::html {
namespace {

constexpr std::size_t most_case_bars = 24;
constexpr double least_charted_loss = 0.01;

void add_tally(const Sweep& sweep, Page& page) {
  const auto count = [&](std::string_view status) {
    return std::ranges::count(sweep.cases, status, &SweptCase::status);
  };
  const auto too_large = std::ranges::count(sweep.cases, true, &SweptCase::too_large);
  page.figure("Results",
              fmt::format("{} of {}", with_commas(count("ok") + count("missed")),
                          with_commas(std::ssize(sweep.cases))),
              too_large > 0 ? with_commas(too_large) + " too large for memory" : "cases");
  if (const auto failing = std::ranges::count(sweep.cases, true, &SweptCase::falls_short))
    page.figure("Fall short", with_commas(failing), "of their limits or their load", true);
  if (count("invalid") > 0) page.figure("Invalid", with_commas(count("invalid")), "not simulated");
  if (count("failed") > 0) {
    page.figure("Failed", with_commas(count("failed")), "the table says why", true);
    page.conclude(tag("b", "bad", counted(count("failed"), "case") + " failed."));
  }
  const auto judged = [](const SweptCase& each) {
    return each.ran() && each.fields["expect"].first().present();
  };
  if (count("missed") > 0) {
    page.figure("Missed", with_commas(count("missed")), "an expectation", true);
    page.conclude(tag("b", "bad", counted(count("missed"), "case") + " missed an expectation."));
  } else if (std::ranges::any_of(sweep.cases, judged)) {
    page.figure("Expectations", "met", "by every result");
  }
}

double contended_share(const SweptCase* each) {
  const auto lost = contention_of(each->result());
  return lost && lost->is_notable() ? lost->share : 0;
}

void add_answer(Sweep& sweep, Page& page) {
  if (sweep.works.empty()) {
    return page.conclude("No case gave a result. The first says: " +
                         tag("code", sweep.cases.at(0).fields["reason"].text()) + ".");
  }
  conclude_findings(
      sweep.document, [&](std::size_t place) { return sweep.link(sweep.cases.at(place)); }, page);
  if (sweep.works.size() == 1) {
    add_ends(sweep.document, page);
  } else {
    page.figure("Kinds of work", with_commas(std::ssize(sweep.works)), "never ranked together");
  }
  SweptCases measured;
  for (const SweptCase& each : sweep.cases) {
    if (contention_of(each.result())) measured.push_back(&each);
  }
  if (measured.empty()) return;
  const SweptCase* worst = std::ranges::max(measured, {}, contended_share);
  const double share = contended_share(worst);
  page.figure(
      "Most lost to contention", share > 0 ? show(share, Unit::share) : "none",
      share > 0 ? shortened(worst->name(), 60) : "in " + counted(std::ssize(measured), "case"));
}

/// Cases that share a scale.
struct BarGroup {
  std::string caption;
  SweptCases cases;
};

/// One for each of the first kinds of work, and one for the cases that have no rival.
std::vector<BarGroup> bar_groups(const Sweep& sweep) {
  std::vector<BarGroup> groups;
  for (const Data& work : sweep.charted_works()) {
    BarGroup& group = groups.emplace_back(describe_work(work["work"]), sweep.cases_of(work));
    if (group.cases.size() <= most_case_bars) continue;
    std::ranges::stable_sort(group.cases, {}, [](const SweptCase* each) {
      return std::pair(each->too_large, each->time);
    });
    const auto fitting = std::ranges::count(group.cases, false, &SweptCase::too_large);
    group.cases.resize(std::max<std::size_t>(fitting, most_case_bars));
    group.cases.erase(group.cases.begin() + most_case_bars / 2,
                      group.cases.end() - most_case_bars / 2);
    group.caption +=
        fmt::format("{}The {} at each end", group.caption.empty() ? "" : ". ", most_case_bars / 2);
  }
  for (const Metric& measure : {step_time, wall_time, mean_latency}) {
    BarGroup alone{sweep.works.size() > 1 ? "Each with work of its own" : ""};
    for (const Data& work : sweep.works) {
      const SweptCases members = sweep.cases_of(work);
      if (members.size() == 1 && members[0]->measure == measure) alone.cases.push_back(members[0]);
    }
    if (alone.cases.size() > most_case_bars) {
      alone.cases.resize(most_case_bars);
      alone.caption += fmt::format(": the first {}", most_case_bars);
    }
    if (!alone.cases.empty()) groups.push_back(std::move(alone));
  }
  return groups;
}

void add_time_bars(Sweep& sweep, Page& page) {
  const std::string_view parts = parts_field(sweep.document["cases"].items());
  Html times;
  Html losses;
  for (const BarGroup& group : bar_groups(sweep)) {
    Bars time{.unit = Unit::seconds};
    Bars lost{.unit = Unit::seconds};
    for (const SweptCase* each : group.cases) {
      Bar& bar =
          time.bars.emplace_back(time_bar(each->name(), each->result(), each->measure, parts));
      bar.remark = each->remark();
      bar.link = sweep.link(*each);
      // On the scale of the whole, so that a trifle looks like one.
      lost.longest = std::max(lost.longest, step_time.of(each->result()).value_or(0));
      if (contended_share(each) < least_charted_loss) continue;
      const double seconds = contention_of(each->result()).value_or(Contention()).seconds;
      lost.bars.push_back({bar.label,
                           {{"", "worse", seconds}},
                           fmt::format("{} ({})", show(seconds, Unit::seconds),
                                       show(contended_share(each), Unit::share)),
                           bar.remark,
                           bar.link});
    }
    times += panel(group.caption, time.html());
    losses += panel(group.caption, lost.html());
  }
  page.section("Where the time goes", guide_to_bars(sweep.document["cases"].items()), times);
  page.section("Lost to contention",
               "The time that a case would save if each transfer had its links to itself. Cases "
               "that lose under 1% are left out.",
               losses);
}

}  // namespace

std::string sweep_page(const Value& document) {
  const Data fields(document);
  Sweep sweep(fields);
  Page page("sweep", fields["study"].text());
  page.use("cases");
  const std::vector<std::string> keys = fields["keys"].texts();
  page.describe(counted(std::ssize(sweep.cases), "case") +
                (keys.empty() ? "" : " over " + join(keys)));
  warn_from(fields, page);
  add_answer(sweep, page);
  add_tally(sweep, page);
  add_findings_tables(sweep, page);
  add_sweep_frontier(sweep, page);
  add_sweep_charts(sweep, page);
  add_time_bars(sweep, page);

  const auto listed = std::ranges::count(sweep.cases, true, &SweptCase::is_listed);
  const std::string sample = listed == std::ssize(sweep.cases)
                                 ? ""
                                 : fmt::format(
                                       "The table and the charts' dots show {} of the {} cases: "
                                       "the ends, the troubles and "
                                       "an even sample. The findings above come from all. ",
                                       with_commas(listed), with_commas(std::ssize(sweep.cases)));
  const Html table = cases_table(sweep);  // before the details, which must know of its links
  page.section("Cases",
               sample + "Click a case for its details, or a heading to sort. " +
                   tag("code", "results.csv") + " has every figure of every case.",
               table + case_details(sweep));
  return page.str();
}

}  // namespace weft::reports::html
