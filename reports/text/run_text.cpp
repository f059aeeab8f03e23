#include "reports/text/run_text.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/text_table.hpp"
#include "reports/run_data.hpp"
#include "reports/service_data.hpp"
#include "reports/text/bottleneck_text.hpp"
#include "reports/text/campaign_text.hpp"
#include "reports/text/cost_text.hpp"
#include "reports/text/packet_text.hpp"
#include "reports/text/report_line.hpp"
#include "reports/text/service_text.hpp"
#include "reports/words.hpp"

namespace weft::reports {
namespace {

constexpr std::size_t most_transfers = 6;

std::string in_percent(Data amounts, double (*size_of)(Data)) {
  double total = 0;
  for (const Data& amount : amounts.items()) total += size_of(amount);
  std::vector<std::string> parts;
  for (const Data& amount : amounts.items()) {
    const double share = total > 0 ? size_of(amount) / total : 0;
    if (share >= 0.005) parts.push_back(fmt::format("{} {:.0f}%", amount.key(), 100 * share));
  }
  return join(parts);
}

std::string what_was_run(const RunData& run) {
  TextTable table({"", ""});
  for (bool first = true; const std::string& line : run["details"]["workload"].texts()) {
    table.add({first ? "Workload" : "", line});
    first = false;
  }
  table.add({"Cluster", run["details"]["cluster"].text()});
  add_cost_rows(run, table);
  return table.str();
}

std::string run_headline(const RunData& run) {
  TextTable table({"", ""});
  table.add({"Step time", to_string(run.step_time())});
  if (run["bottleneck"].present() && run.step_time() > Time()) {
    const BottleneckStory story = tell_bottleneck(run);
    table.add({"Bottleneck", capitalised(story.subject) + story.rest});
    for (const std::string& sentence : story.more) table.add({"", sentence});
  }
  if (run.is_training()) {
    table.add({"80% range", describe_range(run)});
    table.add({"Throughput", fmt::format("{} tokens/s/GPU, {:.4g} TFLOP/s/GPU, {:.1f}% MFU",
                                         with_commas(run["tokens_per_s_per_gpu"].integer()),
                                         run["tflops_per_gpu"].number_or_zero(),
                                         100 * run["mfu"].number_or_zero())});
  }
  add_token_row(run, table);
  if (const Data stage = run.fullest_stage(); stage.present()) {
    std::string text = fmt::format("{} on {}", to_string(stage["peak_memory_bytes"].bytes()),
                                   stage["name"].text());
    if (run.is_training()) {
      text += fmt::format(", which {}; the allocator reserves {}",
                          run["fits_in_memory"].is_true() ? "fits" : "does NOT fit",
                          to_string(run["reserved_memory_bytes"].bytes()));
    }
    table.add({"Peak memory", text});
    if (stage["memory_bytes"].items().size() > 1)
      table.add({"", describe_shares(stage["memory_bytes"])});
  }
  if (run.flows() > 0) table.add({"Mean flow time", to_string(run["mean_flow_time_s"].time())});
  if (const Time lost = run["lost_to_contention_s"].time(); run.share_of_step(lost) >= 0.0005) {
    table.add({"Contention", fmt::format("costs {} of that ({:.1f}%)", to_string(lost),
                                         100 * run.share_of_step(lost))});
  }
  if (run["library_best"].present()) table.add({"Collectives", describe_saving(run)});
  return table.str();
}

std::string run_jobs(const RunData& run) {
  if (!run.has_jobs()) return "";
  TextTable table({"job", ">start", ">time", ">alone", ">slowdown"});
  for (const Data& job : run["jobs"].items()) {
    table.add({job["name"].text(), to_string(job["start_s"].time()),
               to_string(job["step_time_s"].time()), to_string(job["time_alone_s"].time()),
               fmt::format("{:.3f}x", job["slowdown"].number_or_zero())});
  }
  std::string text = "\nJobs:\n" + table.str("  ");
  for (const Data& job : run["jobs"].items()) {
    if (!job["step_time_low_s"].present()) continue;
    text += fmt::format("  {} reserves {}, and its 80% range is {}.\n", job["name"].text(),
                        to_string(job["reserved_memory_bytes"].bytes()), describe_range(job));
    if (const std::string costs = describe_token_costs(job); !costs.empty())
      text += fmt::format("  A token of {} takes {}.\n", job["name"].text(), costs);
  }
  return text;
}

std::string run_breakdown(const RunData& run) {
  if (!run.has_breakdown()) return "";
  const Data stage = run["details"]["busiest_stage"];
  TextTable table(
      {"", ">critical path", ">", fmt::format(">rank {}", run["busiest_rank"].text()), ">", ""});
  const auto percent = [&](Time time) {
    return fmt::format("{:.1f}%", 100 * run.share_of_step(time));
  };
  for (const Data& part : run["breakdown_s"].items()) {
    const Time time = part.time();
    const Time hidden = run.hidden(part.key());
    const Data on_path = run["critical_path_s"][part.key()];
    if (time == Time() && hidden == Time() && on_path.time() == Time()) continue;
    std::string note = part.key() == "compute" ? describe_kernels(run) : "";
    if (hidden > Time()) note = fmt::format("and {} hidden under compute", to_string(hidden));
    table.add({part.key(), on_path.present() ? to_string(on_path.time()) : "-",
               on_path.present() ? percent(on_path.time()) : "", to_string(time), percent(time),
               note});
  }
  return fmt::format(
      "\nThe step along its critical path, and on rank {}{}, which has the most compute:\n{}",
      run["busiest_rank"].text(), stage.present() ? fmt::format(" ({})", stage.text()) : "",
      table.str("  "));
}

std::string run_stages(const RunData& run) {
  constexpr std::size_t at_each_end = 8;
  const std::vector<Data> stages = run["stages"].items();
  if (stages.size() < 2 || !stages.front()["layers"].present()) return "";
  TextTable table({"", ">layers", ">compute", ">peak memory", ">of that, activations"});
  for (std::size_t i = 0; i < stages.size(); ++i) {
    const Data stage = stages[i];
    if (i < at_each_end || i + at_each_end >= stages.size()) {
      table.add({stage["name"].text(), stage["layers"].text(), to_string(stage["compute_s"].time()),
                 to_string(stage["peak_memory_bytes"].bytes()),
                 to_string(stage["memory_bytes"]["activations"].bytes())});
    } else if (i == at_each_end) {
      table.add({"...", "", "", "", ""});
    }
  }
  return "\nStages:\n" + table.str("  ");
}

std::string run_transfers(const RunData& run) {
  const std::vector<Data> transfers = run["transfers"].items();
  if (transfers.empty()) return "";
  TextTable table({"group", ">of rank", ">ranks", "operation", ">total size", ">count", ">each",
                   ">alone", "algorithm", "bound by"});
  const std::size_t shown = std::min(most_transfers, transfers.size());
  for (const Data& each : std::span(transfers).first(shown)) {
    table.add(
        {each["group"].text(), each["first_rank"].text(), with_commas(each["ranks"].integer()),
         each["op"].text(), to_string(each["bytes"].bytes()), with_commas(each["count"].integer()),
         to_string(each["time_s"].time()), to_string(each["time_alone_s"].time()),
         each["algorithm"].present() ? each["algorithm"].text() + "/" + each["protocol"].text()
                                     : "-",
         each["binding_link"].present() ? each["binding_link"].text() : "latency or copy rate"});
  }
  const std::string which = shown < transfers.size() ? fmt::format(" (the longest {} of {} kinds)",
                                                                   shown, transfers.size())
                                                     : "";
  return fmt::format("\nCommunication{}:\n{}", which, table.str("  "));
}

std::string run_shortfalls(const RunData& run) {
  std::string text;
  for (const std::string& why : run["details"]["far_above_bounds"].texts())
    text += fmt::format("  {}.\n", why);
  return text.empty() ? "" : "\nFar above their bounds:\n" + text;
}

std::string run_links(const RunData& run) {
  const std::vector<Data> tiers = run["tiers"].items();
  const auto use = [](Data load) { return load["mean_utilisation"].number_or_zero(); };
  TextTable table({"tier", ">mean use", "hottest link", ">its use", "its traffic"});
  bool any = false;
  for (const Data& tier : tiers) {
    // PCIe mostly repeats the NICs' traffic, and is worth a line only when it is the tighter.
    const bool repeats =
        tier["name"].text() == "pcie" && std::ranges::any_of(tiers, [&](Data other) {
          return other["name"].text() == "nic" && use(other) > use(tier);
        });
    const Data link = tier["hottest"].first();
    if (!link.present() || repeats) continue;
    table.add({tier["name"].text(), fmt::format("{:.1f}%", 100 * use(tier)), link["name"].text(),
               fmt::format("{:.1f}%", 100 * use(link)), describe_shares(link["bytes_by_group"])});
    any = true;
  }
  return any ? "\nLinks:\n" + table.str("  ") : "";
}

std::string trace_line(const RunData& run) {
  const Data path = run["details"]["trace"];
  if (!path.present()) return "";
  return fmt::format("\nTrace: {} (open it at https://ui.perfetto.dev)\n", path.text());
}

}  // namespace

std::string describe_shares(Data amounts) {
  return in_percent(amounts, [](Data amount) { return amount.number_or_zero(); });
}

std::string describe_range(Data run) {
  const std::vector<std::string> unmeasured = run["step_time_error"]["unmeasured"].texts();
  return fmt::format(
      "{} to {}{}", to_string(run["step_time_low_s"].time()),
      to_string(run["step_time_high_s"].time()),
      unmeasured.empty() ? "" : ", as no measured run had " + join(unmeasured, " or "));
}

std::string describe_saving(Data run) {
  const Time saved = run["library_best"]["saves_s"].time();
  return fmt::format("collectives.library: best would save {}{} ({:.1f}%)",
                     run["library_best"]["estimated"].is_true() ? "up to about " : "",
                     to_string(saved), 100 * (saved / run["step_time_s"].time()));
}

std::string describe_kernels(Data run) {
  if (run["kernels_s"].items().size() < 2) return "";
  // Whole picoseconds add up exactly.
  return in_percent(run["kernels_s"],
                    [](Data kernel) { return static_cast<double>(kernel.time().picoseconds()); });
}

std::string describe_method(Data run) {
  const Data stats = run["stats"];
  std::string method = fmt::format("The {} backend replayed {} of {} in {}", run["backend"].text(),
                                   with_commas(stats["replayed_ranks"].integer()),
                                   counted(run["details"]["ranks"].integer(), "rank"),
                                   counted(stats["events"].integer(), "event"));
  if (const auto causes = stats["folding_limited_by"].texts(); !causes.empty())
    method += fmt::format("; folding was limited by {}", join(causes, " and "));
  return method + ".";
}

std::string describe_run(const Value& document) {
  const RunData run(document);
  if (is_service(run))
    return what_was_run(run) + "\n" + describe_service(run) + describe_what_if(run) +
           trace_line(run) + report_line(run);
  if (!run["step_time_s"].present())
    return what_was_run(run) + "\nThe scenario is valid. Nothing was simulated.\n";
  return what_was_run(run) + "\n" + run_headline(run) + describe_campaign(run) + run_jobs(run) +
         run_breakdown(run) + describe_what_if(run) + run_stages(run) + run_transfers(run) +
         run_shortfalls(run) + run_links(run) + describe_slowdowns(run) + describe_packets(run) +
         "\n" + describe_method(run) + "\n" + trace_line(run) + report_line(run);
}

}  // namespace weft::reports
