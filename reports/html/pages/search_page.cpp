#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/text.hpp"
#include "reports/html/costs.hpp"
#include "reports/html/pages.hpp"
#include "reports/html/pages/results.hpp"
#include "reports/text/search_text.hpp"

namespace weft::reports::html {
namespace {

constexpr std::size_t most_layout_bars = 20;

/// Of a row in the table of layouts, which are in the candidates' order.
std::string id_of_layout(std::size_t place) {
  return fmt::format("layout-{}", place + 1);
}

Point point_of(Data entry, Data figures, std::optional<std::size_t> place = {}) {
  return {peak_memory.of(figures).value_or(0), step_time.of(figures), layout_name(entry["set"]),
          place ? "#" + id_of_layout(*place) : "",
          figures["fits_in_memory"].is_false() ? "does not fit" : ""};
}

class SearchPage {
 public:
  explicit SearchPage(Data document)
      : document_(document),
        candidates_(document["candidates"].items()),
        best_(candidates_.at(0)),
        own_(document["baseline"]),
        page_("search", document["details"]["title"].text()) {}

  std::string str() {
    const std::string scenario = document_["details"]["best_file"].text();
    const Data asked = best_["result"]["scenario"];
    page_.describe(fmt::format(
        "{} x {}, global batch {}", show(best_["result"]["gpus"].number_or_zero(), Unit::plain),
        asked["cluster"]["preset"].text(), asked["workload"]["global_batch"].text()));
    warn_from(document_, page_);
    add_answer();
    page_.section(
        "Time against memory",
        "The layouts that were simulated and fit. None is both faster and smaller than "
        "one on the line. The line stops at the step time beyond which layouts were pruned.",
        time_against_memory());
    page_.section("Where the time goes", "The fastest layouts, best first.", steps());
    page_.section("Layouts",
                  "Only the fastest have a rank: a pruned layout may beat the others. Click a "
                  "heading to sort.",
                  table());
    page_.section(
        "The search",
        "A layout is pruned when a bound shows that it cannot fit, or cannot be among the fastest.",
        coverage() + folded("The best layout, as a scenario", tag("pre", scenario)));
    return page_.str();
  }

 private:
  [[nodiscard]] double best_time() const { return step_time.of(best_["result"]).value_or(0); }

  void add_answer() {
    const Data result = best_["result"];
    const bool exact = !document_["exact"].is_false();
    page_.conclude((exact ? "The fastest layout that fits is "
                          : "The search stopped early. The fastest layout that it found is ") +
                   tag("b", layout_name(best_["set"])) + ".");
    if (const std::string ties = describe_ties_with_best(document_); !ties.empty())
      page_.conclude(ties);
    page_.conclude(largest_part("Its", result));
    page_.figure(
        "Step time", step_time.text(result),
        "best of " +
            counted(std::llround(document_["counts"]["considered"].number_or_zero()), "layout"));
    page_.figure("Throughput", throughput.text(result), "tokens/s per GPU");
    page_.figure("MFU", mfu.text(result), "of the GPUs' peak FLOP/s");
    page_.figure("Peak memory", peak_memory.text(result),
                 "of " + show(document_["memory_limit_bytes"].number_or_zero(), Unit::bytes) +
                     " for tensors");
    add_cost_figures(result, page_);

    const std::optional<double> own_time = step_time.of(own_["result"]);
    if (!own_time)
      return page_.conclude(
          "The scenario's own layout is invalid: " + tag("code", own_["error"].text()) + ".");
    if (own_["result"]["fits_in_memory"].is_false())
      return page_.conclude("The scenario's own layout does not fit.");
    if (*own_time == best_time()) return page_.conclude("The scenario's own layout is as fast.");
    const double change = best_time() / *own_time - 1;
    page_.conclude(
        "It takes " +
        tag("b", show(std::abs(change), Unit::share) + (change < 0 ? " less time" : " more time")) +
        " than the scenario's own.");
    page_.figure("Against your layout", show(change, Unit::change),
                 "which takes " + show(*own_time, Unit::seconds));
  }

  [[nodiscard]] Html time_against_memory() const {
    constexpr auto dots = Series::Line::none;
    Series others{"other layouts", "muted", Marker::ring, dots};
    Series frontier{"fastest in its memory", "c0", Marker::circle, dots};
    for (std::size_t place = 0; const Data& layout : document_["layouts"].items()) {
      (layout["on_frontier"].is_false() ? others : frontier)
          .points.push_back(point_of(layout, layout, place++));
    }
    std::ranges::sort(frontier.points, {}, &Point::x);
    Series stairs;
    for (const Point& point : frontier.points) {
      if (!stairs.points.empty()) stairs.points.push_back({point.x, stairs.points.back().y});
      stairs.points.push_back({point.x, point.y});
    }
    Series own{"the scenario's own", "c3 large", Marker::square, dots};
    if (own_["result"].present()) own.points.push_back(point_of(own_, own_["result"]));
    const Series best{
        "best", "c1 large", Marker::diamond, dots, {point_of(best_, best_["result"], 0)}};
    return Chart{
        .x = {"peak memory", Unit::bytes, Axis::Spacing::fitted},
        .y = {"step time", Unit::seconds, Axis::Spacing::logarithmic},
        .series = {others, stairs, frontier, own, best},
        .limits = {{document_["memory_limit_bytes"].number_or_zero(), "room for tensors", true}}}
        .html();
  }

  [[nodiscard]] Html steps() const {
    Bars chart{.unit = Unit::seconds};
    for (const Data& candidate :
         std::span(candidates_).first(std::min(most_layout_bars, candidates_.size()))) {
      chart.bars.push_back(step_bar(layout_name(candidate["set"]), candidate["result"]));
      chart.bars.back().link = "#" + id_of_layout(chart.bars.size() - 1);
    }
    if (own_["result"].present() && !own_["rank"].present()) {
      chart.bars.push_back(
          step_bar("the scenario's own: " + layout_name(own_["set"]), own_["result"]));
    }
    return chart.html();
  }

  [[nodiscard]] Html table() const {
    const std::vector<Data> layouts = document_["layouts"].items();
    const std::vector<std::string> keys = keys_in(layouts, "set");
    std::vector<std::string> headings{"Rank"};
    add_metric_headings(headings);
    headings.emplace_back("Against the best");
    for (const std::string& key : keys) headings.push_back(short_key(key, keys));
    SortableTable table(headings);
    table.answer_in("Step time");
    for (std::size_t i = 0; i < layouts.size(); ++i) {
      // Only the candidates are sure of their places: faster ones than the rest may have been
      // pruned.
      std::vector<Cell> cells{i < candidates_.size() ? quantity(i + 1, Unit::plain) : Cell{}};
      add_metric_cells(layouts[i], cells);
      cells.push_back(
          quantity(step_time.of(layouts[i]).value_or(0) / best_time() - 1, Unit::change));
      for (const std::string& key : keys)
        cells.push_back(setting(choice_text(layouts[i]["set"][key])));
      table.add(std::move(cells), id_of_layout(i));
    }
    return table.html();
  }

  [[nodiscard]] Html coverage() const {
    Bars fates;
    for (const Data& count : document_["counts"].items()) {
      if (count.key() == "considered" || count.number_or_zero() == 0) continue;
      fates.bars.push_back(
          {spaced(count.key()),
           {{"", count.key() == "simulated" ? "c0" : "faint", count.number_or_zero()}}});
    }
    SortableTable space({"Choice", "Values"});
    for (const Data& choice : document_["space"].items()) {
      std::vector<std::string> values;
      for (const Data& value : choice.items()) values.push_back(choice_text(value));
      space.add({{choice.key()}, prose(join(values))});
    }
    return side_by_side(panel("What became of the layouts", fates.html()) +
                        panel("What was tried", space.html()));
  }

  Data document_;
  std::vector<Data> candidates_;
  Data best_;
  Data own_;
  Page page_;
};

}  // namespace

std::string search_page(const Value& document) {
  return SearchPage(Data(document)).str();
}

}  // namespace weft::reports::html
