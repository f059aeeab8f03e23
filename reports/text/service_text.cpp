#include "reports/text/service_text.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "core/printable.hpp"
#include "core/text.hpp"
#include "core/text_table.hpp"
#include "reports/service_data.hpp"
#include "reports/text/bottleneck_text.hpp"
#include "reports/text/cost_text.hpp"
#include "reports/text/run_text.hpp"
#include "reports/words.hpp"

namespace weft::reports {
namespace {

std::string brief_time(Data figure) {
  return figure.present() ? to_string(figure.time()) : "-";
}

std::string brief_share(double share) {
  return fmt::format("{:.1f}%", 100 * share);
}

std::string latency_table(Data run) {
  TextTable table({"", ">mean", ">p50", ">p90", ">p99", ""});
  for (const Term& latency : service_latencies) {
    const Data spread = run[latency.key];
    if (!spread["mean"].present()) continue;
    table.add({std::string(latency.title), brief_time(spread["mean"]), brief_time(spread["p50"]),
               brief_time(spread["p90"]), brief_time(spread["p99"]), std::string(latency.meaning)});
  }
  return table.str();
}

void add_service_verdict(Data run, TextTable& table) {
  for (bool first = true; const Data& limit : run["limits"].items()) {
    table.add(
        {std::exchange(first, false) ? "Limits" : "",
         fmt::format("{} is {} against {}: {}", limit_name(limit), brief_time(limit["value_s"]),
                     brief_time(limit["limit_s"]), limit["met"].is_true() ? "met" : "MISSED")});
  }
  if (run["overloaded"].is_true()) {
    table.add({"OVERLOADED",
               "requests come faster than they are served, so a longer run would wait longer"});
  }
  if (const std::int64_t failed = run["failed"].integer(); failed > 0)
    table.add(
        {"FAILED", counted(failed, "request") + " that faults stranded, left out of the figures"});
  if (const std::int64_t rejected = run["rejected"].integer(); rejected > 0) {
    table.add({"REJECTED", counted(rejected, "request") +
                               " could never be served, and the figures leave them out"});
  }
}

std::string service_headline(Data run) {
  TextTable table({"", ""});
  table.add({"Served",
             fmt::format("{} in {}, {} a second", counted(run["completed"].integer(), "request"),
                         brief_time(run["duration_s"]), describe_amount(run["requests_per_s"]))});
  const Data pace = run["output_tokens_per_s_per_user"];
  table.add(
      {"Throughput",
       fmt::format("{} output tokens/s, {} a GPU{}", describe_amount(run["output_tokens_per_s"]),
                   describe_amount(run["output_tokens_per_s_per_gpu"]),
                   pace.present() ? ", " + describe_amount(pace) + " a user" : "")});
  if (run["limits"].first().present())
    table.add(
        {"Goodput", describe_amount(run["goodput_per_s"]) + " requests/s within every limit"});
  add_token_row(run, table);
  if (const double reused = run["prefix_hit_rate"].number_or_zero(); reused > 0)
    table.add({"Prefix cache", "held " + brief_share(reused) + " of the prompts' tokens"});
  if (const std::int64_t count = run["preemptions"].integer(); count > 0)
    table.add({"Preemptions", with_commas(count) + ", as a cache was full"});
  add_service_verdict(run, table);
  if (run["bottleneck"]["fault"].present()) {
    const BottleneckStory story = tell_bottleneck(run);
    table.add({"Bottleneck", capitalised(story.subject) + story.rest});
    for (const std::string& sentence : story.more) table.add({"", sentence});
  } else if (const auto* leg =
                 std::ranges::find(request_legs, run["bottleneck"]["part"].text(), &Term::key);
             leg != request_legs.end()) {
    table.add({"Bottleneck", fmt::format("A request spends longest {}.", leg->meaning)});
  }
  return table.str();
}

std::string request_time_table(Data run) {
  const double whole = run["latency_s"]["mean"].number_or_zero();
  TextTable table({"", ">", ">", ""});
  for (const Term& leg : request_legs) {
    const Data time = run["request_breakdown_s"][leg.key];
    if (time.time() == Time()) continue;
    table.add({std::string(leg.title), brief_time(time), brief_share(time.number_or_zero() / whole),
               std::string(leg.meaning)});
  }
  return "\nThe mean request's time:\n" + table.str("  ");
}

std::string describe_pool(Data pool) {
  TextTable table({"", ""});
  const Data tokens = pool["cache_tokens"];
  table.add(
      {"memory",
       fmt::format("{} of weights and {} of cache on a GPU{}",
                   to_string(pool["weight_bytes"].bytes()), to_string(pool["cache_bytes"].bytes()),
                   tokens.present() ? ", for " + counted(tokens.integer(), "token") : "")});
  table.add({"cache", brief_share(pool["peak_cache_use"].number_or_zero()) + " full at the most"});
  table.add({"batch", fmt::format("{} on average, over {}", describe_amount(pool["mean_batch"]),
                                  counted(pool["steps"].integer(), "step"))});
  table.add({"time", describe_shares(pool["breakdown_s"])});
  return fmt::format("\n{}:\n{}", pool["layout"].text(), table.str("  "));
}

std::string deployments_table(const std::vector<Data>& deployments) {
  std::vector<std::string> headings{">", ">GPUs"};
  for (const Data& limit : deployments.front()["result"]["limits"].items())
    headings.push_back(">" + limit_name(limit));
  const std::size_t with_limits = headings.size();
  const bool priced = deployments.front()["result"]["cost_per_million_tokens"].present();
  headings.insert(headings.end(), {">tokens/s/GPU", ">goodput/s"});
  const bool powered = deployments.front()["result"]["energy_per_token_j"].present();
  if (powered) headings.emplace_back(">J/token");
  if (priced) headings.emplace_back(">cost/Mtoken");
  headings.emplace_back("layout");

  TextTable table(headings);
  for (int place = 1; const Data& each : deployments) {
    const Data result = each["result"];
    std::vector<std::string> cells{std::to_string(place++), with_commas(each["gpus"].integer())};
    for (const Data& limit : result["limits"].items())
      cells.push_back(brief_time(limit["value_s"]));
    cells.resize(with_limits);
    cells.push_back(describe_amount(result["output_tokens_per_s_per_gpu"]));
    cells.push_back(describe_amount(result["goodput_per_s"]));
    if (powered) cells.push_back(describe_amount(result["energy_per_token_j"]));
    if (priced) cells.push_back(describe_amount(result["cost_per_million_tokens"]));
    cells.push_back(each["layout"].text());
    table.add(std::move(cells));
  }
  return table.str("  ");
}

std::string found_deployments(Data search) {
  if (const Data closest = search["closest"]; closest.present()) {
    return fmt::format("None meets the limits. In the closest, {}:\n{}",
                       join(service_shortcomings(closest["result"]), "; "),
                       deployments_table({closest}));
  }
  std::vector<std::string> limits;
  for (const Data& limit : search["candidates"].first()["result"]["limits"].items())
    limits.push_back(limit_name(limit) + " within " + brief_time(limit["limit_s"]));
  return fmt::format("The fewest GPUs found for each layout, with {}:\n{}", join(limits, " and "),
                     deployments_table(search["candidates"].items()));
}

std::string frontier_table(Data search) {
  const std::vector<Data> points = frontier_points(search);
  if (points.empty()) return "";
  TextTable table({">tokens/s/user", ">tokens/s/GPU", ">users", "layout"});
  for (const Data& point : points) {
    table.add({describe_amount(point["output_tokens_per_s_per_user"]),
               describe_amount(point["output_tokens_per_s_per_gpu"]),
               with_commas(point["concurrency"].integer()), point["layout"].text()});
  }
  return "\nThe frontier, whatever the limits: nothing tried gives more to both a user and a "
         "GPU:\n" +
         table.str("  ");
}

/// The prediction, and its error if the row has a measurement.
void add_measure_cells(Data row, const Term& measure, std::vector<std::string>& cells) {
  const Data predicted = row[fmt::format("predicted_{}", measure.key)];
  const Data measured = row[fmt::format("measured_{}", measure.key)];
  const auto shown = [&](Data figure) {
    if (!figure.present()) return std::string();
    return measure.key.ends_with("_per_s") ? describe_amount(figure) : brief_time(figure);
  };
  const bool has_both = predicted.present() && measured.number_or_zero() > 0;
  cells.push_back(shown(predicted));
  cells.push_back(
      has_both ? fmt::format("{:+.1f}%",
                             100 * (predicted.number_or_zero() / measured.number_or_zero() - 1))
               : "");
}

}  // namespace

std::string describe_amount(Data figure) {
  if (!figure.present()) return "-";
  const double value = figure.number_or_zero();
  return value < 1000 ? fmt::format("{:.4g}", value) : with_commas(std::llround(value));
}

std::string describe_service(Data run) {
  std::string text = latency_table(run) + "\n" + service_headline(run) + request_time_table(run);
  for (const Data& pool : run["pools"].items()) text += describe_pool(pool);
  return text;
}

std::string describe_service_search(Data search) {
  const Data counts = search["counts"];
  return fmt::format("Of {} of a replica, {} invalid; {} simulated.\n\n{}\n{}\n{}",
                     counted(counts["considered"].integer(), "layout"),
                     with_commas(counts["invalid"].integer()),
                     counted(counts["simulated"].integer(), "run"), found_deployments(search),
                     describe_own_deployment(search), frontier_table(search));
}

std::string describe_serving_rows(Data score) {
  const std::vector<Data> rows = score["rows"].items();
  std::vector<Term> shown;
  std::vector<std::string> headings{"run"};
  for (const Term& measure : service_measures) {
    const std::string key = fmt::format("measured_{}", measure.key);
    const bool measured = std::ranges::any_of(rows, [&](Data row) { return row[key].present(); });
    if (!measured && shown.size() >= main_measures) continue;
    shown.push_back(measure);
    headings.insert(headings.end(), {fmt::format(">{}", measure.title), measured ? ">error" : ">"});
  }
  headings.emplace_back("");

  TextTable table(headings);
  for (const Data& row : rows) {
    std::vector<std::string> cells{printable(row["id"].text())};
    for (const Term& measure : shown) add_measure_cells(row, measure, cells);
    cells.emplace_back(row["error"].present() ? "cannot be simulated" : "");
    table.add(std::move(cells));
  }
  return "Predictions, and their errors where the table has a measurement:\n" + table.str();
}

std::string describe_serving_errors(Data summary) {
  if (!summary.first().present()) return "";
  TextTable table({"absolute error", ">rows", ">mean", ">median", ">worst", ">bias"});
  for (const Data& errors : summary.items()) {
    table.add({errors["title"].text(), with_commas(errors["rows"].integer()),
               brief_share(errors["mean_abs_error"].number_or_zero()),
               brief_share(errors["median_abs_error"].number_or_zero()),
               brief_share(errors["max_abs_error"].number_or_zero()),
               fmt::format("{:+.1f}%", 100 * errors["bias"].number_or_zero())});
  }
  return "\n" + table.str();
}

}  // namespace weft::reports
