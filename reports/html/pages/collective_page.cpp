#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/yaml.hpp"
#include "reports/data.hpp"
#include "reports/html/bars.hpp"
#include "reports/html/page.hpp"
#include "reports/html/pages.hpp"
#include "reports/html/table.hpp"
#include "reports/text/collective_text.hpp"

namespace weft::reports::html {
namespace {

/// An algorithm that gains less than this is as good as the one that was chosen.
constexpr double worthwhile_gain = 0.05;

double size_of(Data row) {
  return row["bytes"].number_or_zero();
}
double time_of(Data row) {
  return row["time_s"].number_or_zero();
}
double bandwidth_of(Data row) {
  return row["busbw_bytes_per_s"].number_or_zero();
}
std::string method_of(Data row) {
  return row["algorithm"].text() + "/" + row["protocol"].text();
}

class CollectivePage {
 public:
  /// A comparison's rows are every algorithm's; otherwise they are the choices.
  explicit CollectivePage(Data result)
      : details_(result["details"]),
        page_("collective", fmt::format("{} on {}", details_["operation"].text(),
                                        counted(result["ranks"].integer(), "GPU"))),
        chosen_((result["crossovers"].present() ? details_["chosen"] : result["rows"]).items()),
        others_((result["crossovers"].present() ? result["rows"] : details_["page"]["compared"])
                    .items()),
        crossovers_(
            (result["crossovers"].present() ? result : details_["page"])["crossovers"].items()) {}

  std::string str() {
    page_.describe(details_["cluster"].text());
    page_.warn(details_["page"]["warnings"].texts());
    add_answer();
    const Html scope =
        others_.empty()
            ? tag("code", "--algorithm all") + " adds those that are not chosen. "
            : Html("Every algorithm that can run here. Grey marks the one that is chosen. ");
    const Html bandwidth = chart(bandwidth_of, {"bus bandwidth", Unit::rate});
    const Html time = chart(time_of, {"time", Unit::seconds, Axis::Spacing::logarithmic});
    page_.section("Algorithms", scope + bandwidth_guide(),
                  chosen_.size() == 1 ? candidates()
                                      : side_by_side(panel("", bandwidth) + panel("", time)) +
                                            folded("Every algorithm's time, as a table", times()));
    page_.section("Crossovers",
                  "Where another algorithm becomes the fastest. Each size is found to within 1%.",
                  crossovers());
    page_.section("Left out", "Algorithms that cannot run here, or are not timed unasked.",
                  refusals());
    page_.section("Sizes", "What is chosen at each size. Click a heading to sort.", table());
    page_.section("Cluster", "",
                  folded("With every default filled in",
                         tag("pre", to_yaml(details_["page"]["scenario"].value()))));
    return page_.str();
  }

 private:
  [[nodiscard]] std::string bandwidth_guide() const {
    const std::string guide =
        "Bus bandwidth is nccl-tests' measure, made to compare with a link's rate.";
    const bool in_switches = std::ranges::any_of(
        all_rows(), [](Data row) { return reduces_in_switches(row["algorithm"].text()); });
    return in_switches && details_["operation"].text() == "all_reduce"
               ? guide + " Where switches reduce, it can exceed that."
               : guide;
  }

  /// With the chosen rows of an algorithm that was not compared, such as one from a file.
  [[nodiscard]] std::vector<Data> all_rows() const {
    const auto algorithm = [](Data row) { return row["algorithm"].text(); };
    std::vector<Data> rows = others_;
    std::ranges::copy_if(chosen_, std::back_inserter(rows), [&](Data row) {
      return std::ranges::count(others_, algorithm(row), algorithm) == 0;
    });
    return rows;
  }

  /// The row of another algorithm that is faster at the same size; absent if none is by much.
  [[nodiscard]] Data faster_than(Data row) const {
    Data best;
    for (const Data& other : others_) {
      if (size_of(other) != size_of(row)) continue;
      if (time_of(other) < (best.present() ? time_of(best) : (1 - worthwhile_gain) * time_of(row)))
        best = other;
    }
    return best;
  }

  [[nodiscard]] double gain_over(Data row) const {
    const Data faster = faster_than(row);
    return faster.present() ? 1 - time_of(faster) / time_of(row) : 0;
  }

  static std::string id_of(Data row) { return "size-" + row["bytes"].text(); }
  static std::string at(Data row) { return "at " + show(size_of(row), Unit::bytes); }

  void describe_one_size(Data row) {
    const std::string time = show(time_of(row), Unit::seconds);
    page_.figure("Time", time, at(row));
    page_.figure("Bus bandwidth", show(bandwidth_of(row), Unit::rate), "with " + method_of(row));
    page_.conclude(capitalised(at(row)) + " it takes " + tag("b", time) + ", with " +
                   method_of(row) + ".");
  }

  void describe_curve(Data peak) {
    const std::string bandwidth = show(bandwidth_of(peak), Unit::rate);
    const Data half = *std::ranges::find_if(
        chosen_, [&](Data row) { return 2 * bandwidth_of(row) >= bandwidth_of(peak); });
    page_.figure("Highest bus bandwidth", bandwidth, at(peak));
    page_.figure("Half of that from", show(size_of(half), Unit::bytes), "with " + method_of(half));
    page_.figure("Time of the smallest", show(time_of(chosen_.front()), Unit::seconds),
                 at(chosen_.front()));
    page_.figure("Time of the largest", show(time_of(chosen_.back()), Unit::seconds),
                 at(chosen_.back()));
    page_.conclude("Bus bandwidth reaches " + tag("b", bandwidth) +
                   fmt::format(" {}, with {}.", at(peak), method_of(peak)));
  }

  void add_answer() {
    const Data peak = std::ranges::max(chosen_, {}, bandwidth_of);
    if (chosen_.size() > 1 && bandwidth_of(peak) > 0) {
      describe_curve(peak);
    } else {
      describe_one_size(chosen_.back());
    }
    const Data worst = std::ranges::max(chosen_, {}, [this](Data row) { return gain_over(row); });
    if (const Data faster = faster_than(worst); faster.present()) {
      page_.conclude((chosen_.size() > 1
                          ? "The choice is furthest from the best " + at(worst) + ", where "
                          : "Here ") +
                     tag("b", faster["algorithm"].text()) +
                     fmt::format(" would take {} less time than {}.",
                                 show(gain_over(worst), Unit::share), worst["algorithm"].text()));
    } else if (!others_.empty()) {
      page_.conclude("No other algorithm would save more than 5%.");
    }
    if (crossovers_.empty()) return;
    const Data last = crossovers_.back();
    page_.conclude(fmt::format(
        "From {}, {} is the fastest{}.", show(size_of(last), Unit::bytes), last["to"].text(),
        crossovers_.size() > 1 ? fmt::format(": the last of {} crossovers", crossovers_.size())
                               : ""));
  }

  [[nodiscard]] Html chart(double (*value_of)(Data), const Axis& y) const {
    Chart chart{.x = {"size", Unit::bytes, Axis::Spacing::logarithmic}, .y = y};
    chart.series.push_back({"chosen", "faint", Marker::none, Series::Line::halo});
    for (const Data& row : chosen_) {
      if (size_of(row) > 0)
        chart.series[0].points.push_back(
            {size_of(row), value_of(row), "chosen: " + method_of(row)});
    }
    for (const Data& row : all_rows()) {
      if (size_of(row) == 0) continue;
      const std::string name = row["algorithm"].text();
      auto series = std::ranges::find(chart.series, name, &Series::name);
      if (series == chart.series.end()) {
        const std::size_t n = chart.series.size() - 1;
        series = chart.series.insert(series, {name, nth_colour(n), nth_marker(n)});
      }
      series->points.push_back({size_of(row), value_of(row), method_of(row), "#" + id_of(row)});
    }
    return chart.html();
  }

  /// One size makes no curve.
  [[nodiscard]] Html candidates() const {
    Bars chart{.unit = Unit::seconds};
    std::vector<Data> rows = all_rows();
    std::ranges::stable_sort(rows, {}, time_of);
    for (const Data& row : rows) {
      const bool chosen = method_of(row) == method_of(chosen_.front());
      chart.bars.push_back(
          {method_of(row), {{chosen ? "chosen" : "", chosen ? "muted" : "c0", time_of(row)}}});
    }
    return chart.html();
  }

  [[nodiscard]] Html crossovers() const {
    SortableTable table({"From", "Fastest", "Overtakes"});
    table.answer_in("Fastest");
    for (const Data& each : crossovers_)
      table.add({quantity(size_of(each), Unit::bytes), {each["to"].text()}, {each["from"].text()}});
    return table.html();
  }

  /// A comparison gives its reasons, and so does an explanation.
  [[nodiscard]] Html refusals() const {
    const Data reasons =
        details_[details_["not_compared"].present() ? "not_compared" : "no_candidates"];
    SortableTable table({"Algorithm", "Why"});
    table.answer_in("Why");
    for (const Data& each : reasons.items())
      table.add({{each["algorithm"].text()}, prose(each["why"].text())});
    return table.html();
  }

  /// The compared rows come size by size, with the algorithms always in the same order.
  [[nodiscard]] Html times() const {
    const std::size_t algorithms = others_.size() / chosen_.size();
    if (algorithms == 0) return {};
    std::vector<std::string> headings{"Bytes"};
    for (const Data& row : std::span(others_).first(algorithms))
      headings.push_back(row["algorithm"].text());
    headings.emplace_back("Fastest of all");
    SortableTable table(headings);
    table.answer_in(headings.back());
    for (std::size_t first = 0; first < others_.size(); first += algorithms) {
      const auto rows = std::span(others_).subspan(first, algorithms);
      if (size_of(rows.front()) == 0) continue;
      std::vector<Cell> cells{quantity(size_of(rows.front()), Unit::bytes)};
      for (const Data& row : rows) cells.push_back(quantity(time_of(row), Unit::seconds));
      cells.push_back({std::ranges::min(rows, {}, time_of)["algorithm"].text()});
      table.add(std::move(cells));
    }
    return table.html();
  }

  [[nodiscard]] Html table() const {
    SortableTable table({"Size", "Time", "Algorithm bandwidth", "Bus bandwidth", "Algorithm",
                         "Protocol", "Channels", "Faster", "Would save"});
    table.answer_in("Time");
    for (const Data& row : chosen_) {
      const Data faster = faster_than(row);
      table.add({quantity(size_of(row), Unit::bytes),
                 quantity(time_of(row), Unit::seconds),
                 quantity(row["algbw_bytes_per_s"].number(), Unit::rate),
                 quantity(bandwidth_of(row), Unit::rate),
                 {row["algorithm"].text()},
                 {row["protocol"].text()},
                 quantity(row["channels"].number(), Unit::plain),
                 {faster.present() ? method_of(faster) : ""},
                 faster.present() ? quantity(gain_over(row), Unit::share) : Cell{}},
                id_of(row));
    }
    return table.html();
  }

  Data details_;
  Page page_;
  std::vector<Data> chosen_;
  std::vector<Data> others_;
  std::vector<Data> crossovers_;
};

}  // namespace

std::string collective_page(const Value& document) {
  return CollectivePage(Data(document)).str();
}

}  // namespace weft::reports::html
