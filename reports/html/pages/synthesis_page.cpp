#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/text.hpp"
#include "reports/data.hpp"
#include "reports/html/graph_layout.hpp"
#include "reports/html/page.hpp"
#include "reports/html/pages.hpp"
#include "reports/html/table.hpp"
#include "reports/text/collective_text.hpp"

namespace weft::reports::html {
namespace {

class LoadMap {
 public:
  explicit LoadMap(Data drawing)
      : parts_(drawing["parts"].items()), links_(drawing["links"].items()) {
    for (const Data& part : parts_)
      graph_.levels.push_back(static_cast<int>(part["level"].integer()));
    for (const Data& link : links_) {
      graph_.links.emplace_back(link["a"].integer(), link["b"].integer());
      widest_ = std::max(widest_, link["bandwidth_bytes_per_s"].number_or_zero());
    }
    for (const Data& side : drawing["grid"].items())
      graph_.grid.push_back(static_cast<int>(side.integer()));
    const GraphLayout layout = lay_out_graph(graph_);
    // A square drawing is made narrower, to fit a screen.
    const double width = std::min(page_width, 700 / layout.aspect) - 2 * margin;
    height_ = width * layout.aspect + 2 * margin;
    for (const Spot spot : layout.spots)
      spots_.emplace_back((page_width - width) / 2 + spot.real() * width,
                          margin + spot.imag() * width * layout.aspect);
    size_ = std::clamp(400 / static_cast<double>(parts_.size()), 2.0, 7.0);
  }

  [[nodiscard]] Html html() const {
    Html marks;
    for (std::size_t i = 0; i < links_.size(); ++i) marks += link(i);
    for (std::size_t i = 0; i < parts_.size(); ++i) marks += part(i) + label(i);
    return tag("div", "chart",
               legend() + element("svg",
                                  {{"class", "map"},
                                   {"viewBox", fmt::format("0 0 {} {:.0f}", page_width, height_)},
                                   {"role", "img"},
                                   {"aria-label", "The load on each link"}},
                                  marks));
  }

 private:
  static constexpr double page_width = 1060;
  static constexpr double margin = 52;

  static std::string heat(double busy) { return "--heat:" + percent_of(std::min(busy, 1.0)); }

  static Html legend() {
    Html entries = tag("li", "Busy for:");
    for (const double level : {0.0, 0.25, 0.5, 0.75, 1.0}) {
      entries += tag("li", element("i", {{"class", "swatch busy"}, {"style", heat(level)}}) +
                               show(level, Unit::share));
    }
    return tag("ul", "legend", entries + tag("li", "● a GPU") + tag("li", "■ a switch or NIC"));
  }

  /// Whether a straight line between two parts would run through a third.
  [[nodiscard]] bool is_hidden(Spot a, Spot b) const {
    return std::ranges::any_of(spots_, [&](Spot other) {
      const Spot along = (other - a) / (b - a);
      return along.real() > 0.05 && along.real() < 0.95 && std::abs(along.imag() * (b - a)) < 0.01;
    });
  }

  /// Each half has the colour of what leaves its own end.
  [[nodiscard]] Html link(std::size_t index) const {
    const auto [a, b] = graph_.links[index];
    const Spot span = spots_[b] - spots_[a];
    const bool bends = graph_.levels[a] == graph_.levels[b] && is_hidden(spots_[a], spots_[b]);
    Spot bend = bends ? span * Spot(0, std::min(0.2, 36 / std::abs(span))) : Spot();
    // Away from the GPUs of a grid, which lie below and to the right of their routers.
    if ((bend.real() + bend.imag() > 0) == (graph_.levels[a] > 0)) bend = -bend;
    const Spot middle = spots_[a] + span / 2.0 + bend;
    const Data bandwidth = links_[index]["bandwidth_bytes_per_s"];
    const double width = size_ * (0.25 + 0.5 * std::sqrt(bandwidth.number_or_zero() / widest_));
    Html halves;
    for (int from = a, to = b; const Data& share : links_[index]["busy"].items()) {
      const Spot pull = (spots_[from] + middle + bend) / 2.0;
      const double busy = share.number_or_zero();
      halves += element(
          "path",
          {{"d", fmt::format("M{:.1f} {:.1f}Q{:.1f} {:.1f} {:.1f} {:.1f}", spots_[from].real(),
                             spots_[from].imag(), pull.real(), pull.imag(), middle.real(),
                             middle.imag())},
           {"style", fmt::format("{};stroke-width:{:.1f}", heat(busy), width)},
           {"data-tip", fmt::format("{} → {}\nbusy for {}, at {}", parts_[from]["name"].text(),
                                    parts_[to]["name"].text(), show(busy, Unit::share),
                                    to_string(bandwidth.rate()))}});
      std::swap(from, to);
    }
    return halves;
  }

  [[nodiscard]] Html part(std::size_t index) const {
    const auto number = [](double value) { return fmt::format("{:.1f}", value); };
    return element("rect", {{"x", number(spots_[index].real() - size_)},
                            {"y", number(spots_[index].imag() - size_)},
                            {"width", number(2 * size_)},
                            {"height", number(2 * size_)},
                            {"rx", graph_.levels[index] == 0 ? number(size_) : ""},
                            {"data-tip", parts_[index]["name"].text()}});
  }

  /// Of a network's switch, where there is room.
  [[nodiscard]] Html label(std::size_t index) const {
    const auto is_switch = [](int level) { return level >= 3; };
    if (!is_switch(graph_.levels[index]) || std::ranges::count_if(graph_.levels, is_switch) > 25)
      return {};
    return element("text",
                   {{"x", fmt::format("{:.0f}", spots_[index].real() + size_ + 3)},
                    {"y", fmt::format("{:.0f}", spots_[index].imag() - size_ - 2)}},
                   shortened(parts_[index]["name"].text(), 16));
  }

  std::vector<Data> parts_;
  std::vector<Data> links_;
  PartGraph graph_;
  std::vector<Spot> spots_;
  double height_ = 0;
  double size_ = 0;  // of a part, from its middle
  double widest_ = 0;
};

Html table_of_tiers(Data result) {
  SortableTable table({"Tier", "Links", "Idle", "Mean use", "Highest"});
  table.answer_in("Highest");
  for (const Data& tier : result["tiers"].items()) {
    table.add({{tier["name"].text()},
               quantity(tier["links"].number(), Unit::plain),
               quantity(tier["idle_links"].number(), Unit::plain),
               quantity(tier["mean_busy"].number(), Unit::share),
               quantity(tier["most_busy"].number(), Unit::share)});
  }
  return table.html();
}

}  // namespace

std::string synthesis_page(const Value& document) {
  const Data result(document);
  const double time = result["time_s"].number_or_zero();
  const double bound = result["lower_bound_s"].number_or_zero();
  Page page("synthesize",
            fmt::format("{} of {} on {}", result["op"].text(), to_string(result["bytes"].bytes()),
                        counted(result["ranks"].integer(), "rank")));
  page.describe(result["details"]["cluster"].text());
  page.conclude(
      fmt::format("The schedule is proved right, and takes {}.", show(time, Unit::seconds)));
  page.conclude(trim(describe_cut(result["bottleneck"]["cut"])));
  page.figure("Time", show(time, Unit::seconds),
              show(result["algbw_bytes_per_s"].number_or_zero(), Unit::rate));
  page.figure("Lower bound", show(bound, Unit::seconds),
              bound > 0 ? "the time is " + show(time / bound, Unit::factor) + " that" : "");
  page.figure("Steps", with_commas(result["steps"].integer()),
              counted(result["chunks"].integer(), "chunk"));
  page.figure("Protocol", result["protocol"].text(),
              counted(result["channels"].integer(), "channel"));
  page.warn(result["warnings"].texts());
  page.section("Links",
               "Each half of a line shows what leaves its own end, and wider lines have more "
               "bandwidth. Links in a row, such as from a GPU through its NIC, are one line. Hover "
               "or tap for names.",
               LoadMap(result["details"]["page"]).html() + table_of_tiers(result));
  return page.str();
}

}  // namespace weft::reports::html
