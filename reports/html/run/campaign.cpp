
#include "reports/html/bars.hpp"
#include "reports/html/parts.hpp"
#include "reports/html/run/sections.hpp"
#include "reports/html/table.hpp"
#include "reports/text/campaign_text.hpp"

namespace weft::reports::html {

void add_campaign(const Run& run, Page& page) {
  const Data campaign = run["campaign"];
  if (!campaign.present()) return;
  SortableTable facts({"Figure", "Mean over the histories"});
  for (const auto& [label, text] : campaign_headlines(run)) facts.add({{label}, prose(text)});

  const std::vector<Segment> segments = campaign_segments(run);
  page.section("The whole run", "Failures, checkpoints and restarts, on top of the healthy step.",
               whole_bar(segments, Unit::seconds, Key::legend) + facts.html());

  const std::vector<Data> steps = costly_damage(run);
  if (steps.empty()) return;
  SortableTable table({"Dead", "Step", "Over the healthy step", "The worst damage for"});
  table.answer_in("Over the healthy step");
  for (const Data& step : steps) {
    const double seconds = step["step_time_s"].number_or_zero();
    table.add({{describe_damage(step)},
               quantity(seconds, Unit::seconds),
               quantity(seconds / run.step_time().seconds() - 1, Unit::change),
               quantity(step["worst_for_s"].number_or_zero() / run["wall_time_s"].number_or_zero(),
                        Unit::share)});
  }
  page.section("Steps on a damaged network", "The job runs at the pace of its worst damage.",
               table.html());
}

}  // namespace weft::reports::html
