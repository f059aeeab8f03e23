#include <span>
#include <string>

#include <fmt/format.h>

#include "reports/html/pages/results.hpp"
#include "reports/html/pages/services.hpp"

namespace weft::reports::html {
namespace {

/// "20 ms against 40 ms": the second, and the first.
std::string one_against_other(const Metric& metric, std::span<const Data> pair) {
  return metric.text(pair[1]["result"]) + " against " + metric.text(pair[0]["result"]);
}

void conclude_two_services(std::span<const Data> pair, Page& page) {
  std::string figures = "a mean TTFT of " + one_against_other(mean_ttft, pair);
  if (mean_tpot.of(pair[0]["result"]) && mean_tpot.of(pair[1]["result"]))
    figures += ", a mean TPOT of " + one_against_other(mean_tpot, pair);
  page.conclude(tag("code", pair[1]["label"].text()) +
                fmt::format(" has {}, and {} output tokens/s per GPU, beside ", figures,
                            one_against_other(output_per_gpu, pair)) +
                tag("code", pair[0]["label"].text()) + ".");
}

}  // namespace

void add_compared_services(std::span<const Data> results, Page& page) {
  if (results.size() == 2) conclude_two_services(results, page);
  Html panels;
  for (const Metric& metric :
       {mean_ttft, tail_ttft, mean_tpot, tail_tpot, output_per_gpu, goodput}) {
    Bars chart{.unit = metric.unit()};
    for (const Data& entry : results) {
      if (const auto value = metric.of(entry["result"]))
        chart.bars.push_back({entry["label"].text(), {{"", "c0", *value}}});
    }
    panels += panel(capitalised(std::string(metric.title)), chart.html());
  }
  page.section("Latency and throughput", "", side_by_side(panels));

  Bars requests{.unit = Unit::seconds};
  for (const Data& entry : results)
    requests.bars.push_back(request_bar(entry["label"].text(), entry["result"]));
  page.section("Where a request's time goes", "The mean request.", requests.html());
}

}  // namespace weft::reports::html
