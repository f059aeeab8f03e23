#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/yaml.hpp"
#include "reports/data.hpp"
#include "reports/html/bars.hpp"
#include "reports/html/page.hpp"
#include "reports/html/pages.hpp"
#include "reports/html/table.hpp"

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
                    .items()) {}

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
    page_.section(
        "Algorithms", scope + "Bus bandwidth is as in nccl-tests.",
        chosen_.size() == 1 ? candidates() : side_by_side(panel("", bandwidth) + panel("", time)));
    page_.section("Sizes", "What is chosen at each size. Click a heading to sort.", table());
    page_.section("Cluster", "",
                  folded("With every default filled in",
                         tag("pre", to_yaml(details_["page"]["scenario"].value()))));
    return page_.str();
  }

 private:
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
  }

  [[nodiscard]] Html chart(double (*value_of)(Data), const Axis& y) const {
    Chart chart{.x = {"size", Unit::bytes, Axis::Spacing::logarithmic}, .y = y};
    chart.series.push_back({"chosen", "faint", Marker::none, Series::Line::halo});
    for (const Data& row : chosen_) {
      if (size_of(row) > 0) chart.series[0].points.push_back({size_of(row), value_of(row)});
    }
    for (const Data& row : all_rows()) {
      if (size_of(row) == 0) continue;
      const std::string name = row["algorithm"].text();
      auto series = std::ranges::find(chart.series, name, &Series::name);
      if (series == chart.series.end()) {
        const std::size_t n = chart.series.size() - 1;
        series = chart.series.insert(series, {name, nth_colour(n), nth_marker(n)});
      }
      series->points.push_back({size_of(row), value_of(row), method_of(row)});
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

  [[nodiscard]] Html table() const {
    SortableTable table({"Size", "Time", "Algorithm bandwidth", "Bus bandwidth", "Algorithm",
                         "Protocol", "Channels", "Faster", "Would save"});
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
                 faster.present() ? quantity(gain_over(row), Unit::share) : Cell{}});
    }
    return table.html();
  }

  Data details_;
  Page page_;
  std::vector<Data> chosen_;
  std::vector<Data> others_;
};

}  // namespace

std::string collective_page(const Value& document) {
  return CollectivePage(Data(document)).str();
}

}  // namespace weft::reports::html
