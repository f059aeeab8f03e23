#include "reports/text/bottleneck_text.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/text_table.hpp"
#include "reports/parts.hpp"

namespace weft::reports {
namespace {

/// A smaller share of the step is not worth a sentence.
constexpr double least_share_told = 0.01;
constexpr double much_overlap = 0.1;

std::string percent_of_step(Data result, Data time) {
  const double step = result["step_time_s"].number_or_zero();
  return fmt::format("{:.0f}%", step > 0 ? 100 * time.number_or_zero() / step : 0);
}

std::string phrase_on_path(Data result, std::string_view part) {
  const Data bottleneck = result["bottleneck"];
  if (bottleneck["part"].text() == part) {
    const bool moves_data = bottleneck["link"].present() || bottleneck["op"].present();
    if (part == "host" && moves_data) return "copying between GPU and host";
    if (part == "other") return moves_data ? "communication" : "waiting";
  }
  return std::string(all_parts.at(place_of_part(part)).phrase);
}

/// "GPU 17 (node2/gpu1)", "the link leaf0 -> spine1".
std::string name_of_culprit(Data bottleneck) {
  if (bottleneck["gpu"].present())
    return fmt::format("GPU {} ({})", bottleneck["gpu"].text(), bottleneck["gpu_name"].text());
  return "the link " + bottleneck["link"].text();
}

BottleneckStory tell_culprit(Data result) {
  const Data bottleneck = result["bottleneck"];
  const std::string fault = bottleneck["fault"].text();
  const std::string cause = bottleneck["cause"].text();
  const std::string where = name_of_culprit(bottleneck);
  BottleneckStory story{
      .subject = fault.empty() || fault.starts_with("gpu") ? where : fault,
      .rest = fmt::format(", {}{}, holds ", fault.empty() ? "which " : "", cause)};
  if (fault.starts_with("nic")) story.subject.replace(0, 3, "NIC");

  const Data latency = result.at("latency_s.mean");
  if (latency.present()) {
    story.rest += "requests back.";
  } else {
    const bool has_parts =
        fault.starts_with("nic") || fault.starts_with("node") || fault.starts_with("switch");
    story.rest += fmt::format("the step back through {}{}.",
                              phrase_on_path(result, bottleneck["part"].text()),
                              has_parts && !cause.starts_with("dead") ? " on " + where : "");
  }

  const Data lost = result["lost_to_faults_s"];
  const std::int64_t faults = bottleneck["faults"].integer();
  if (faults > 0 && lost.present()) {
    const Time whole = (latency.present() ? latency : result["step_time_s"]).time();
    story.more.push_back(
        fmt::format("Without {} {} would take {}, which is {:.0f}% less.",
                    faults > 1 ? fmt::format("any of the {} faults", faults) : "it",
                    latency.present() ? "the mean request" : "the step",
                    to_string(whole - lost.time()), 100 * (lost.time() / whole)));
  } else {
    story.more.push_back(fmt::format("That costs up to {} of the step, or {}.",
                                     percent_of_step(result, bottleneck["excess_s"]),
                                     to_string(bottleneck["excess_s"].time())));
  }
  return story;
}

std::string limit_of_part(Data result) {
  const Data bottleneck = result["bottleneck"];
  if (bottleneck["op"].present()) {
    std::string transfer = "The " + bottleneck["op"].text();
    if (bottleneck["group"].present() && bottleneck["op"].text() != "host_copy")
      transfer += fmt::format(" in rank {}'s group '{}'", bottleneck["rank"].text(),
                              bottleneck["group"].text());
    if (bottleneck["measured"].is_true()) return transfer + " takes the time that it was given.";
    return fmt::format("{} is limited by {}.", transfer,
                       bottleneck["link"].present() ? name_of_culprit(bottleneck)
                                                    : "latency or a copy rate, not by a link");
  }
  const std::vector<Data> kernels = result["kernels_s"].items();
  if (bottleneck["part"].text() != "compute" || kernels.size() < 2) return "";
  return fmt::format("Of the kernels, {} takes longest.", kernels.front().key());
}

double share_saved(Data row) {
  const double before = row["time_s"].number_or_zero() + row["saves_s"].number_or_zero();
  return before > 0 ? row["saves_s"].number_or_zero() / before : 0;
}

}  // namespace

std::string describe_bottleneck(Data result) {
  const Data bottleneck = result["bottleneck"];
  if (bottleneck["fault"].present())
    return bottleneck["fault"].text() + " " + bottleneck["cause"].text();
  const std::string key = bottleneck["part"].text();
  const std::string part = key == "other" ? phrase_on_path(result, key) : spaced(key);
  const Data place = bottleneck[bottleneck["gpu"].present() ? "gpu_name" : "link"];
  return place.present() ? part + ", on " + place.text() : part;
}

BottleneckStory tell_bottleneck(Data result) {
  const Data bottleneck = result["bottleneck"];
  if (bottleneck["cause"].present()) return tell_culprit(result);

  const std::string part = bottleneck["part"].text();
  const Data path = result["critical_path_s"];
  BottleneckStory story{phrase_on_path(result, part),
                        fmt::format(" bounds the step, with {} of its critical path.",
                                    percent_of_step(result, path[part]))};
  if (std::string limit = limit_of_part(result); !limit.empty())
    story.more.push_back(std::move(limit));
  if (bottleneck["domains"].present()) {
    story.more.push_back(fmt::format("That group spans {} NVLink domains, where others span {}.",
                                     bottleneck["domains"].text(),
                                     bottleneck["fewest_domains"].text()));
  }
  // The path leaves out the kernels that its transfers outlast.
  if (const Data busy = result["breakdown_s"]["compute"];
      busy.time() - path["compute"].time() > result["step_time_s"].time().scaled(much_overlap)) {
    story.more.push_back(
        fmt::format("Kernels also run off that path: rank {} computes for {} of the step.",
                    result["busiest_rank"].text(), percent_of_step(result, busy)));
    return story;
  }
  Data next;
  for (const Data& other : path.items()) {
    if (other.key() != part && other.time() > next.time()) next = other;
  }
  if (next.time() > result["step_time_s"].time().scaled(least_share_told)) {
    story.more.push_back(fmt::format("The next largest part is {}, with {}.",
                                     phrase_on_path(result, next.key()),
                                     percent_of_step(result, next)));
  }
  return story;
}

std::string describe_resource(Data row) {
  constexpr auto titles = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"host", "the host"},
       {"nvlink", "NVLink"},
       {"pcie", "PCIe"},
       {"nic", "the NICs"},
       {"uplinks", "the links between switches"},
       {"nic_and_uplinks", "the whole network"}});
  const std::string resource = row["resource"].text();
  for (const auto& [name, title] : titles) {
    if (name == resource) return std::string(title);
  }
  return spaced(resource);
}

std::string conclude_what_if(Data result) {
  const std::vector<Data> rows = result["what_if"].items();
  if (rows.empty()) return "";
  // The whole network is worth naming only if neither half of it does nearly as much.
  const bool is_either = rows[0]["resource"].text() == "nic_and_uplinks" &&
                         share_saved(rows[1]) >= 0.95 * share_saved(rows[0]);
  const Data best = rows[is_either ? 1 : 0];
  if (share_saved(best) < least_share_told)
    return "No resource would save 1% by being twice as fast.";
  return fmt::format("Twice as fast, {} would save the most: {:.0f}%.", describe_resource(best),
                     100 * share_saved(best));
}

std::string describe_what_if(Data result) {
  if (!result["what_if"].present()) return "";
  TextTable table({"", result["step_time_s"].present() ? ">step time" : ">mean latency", ">saves"});
  for (const Data& row : result["what_if"].items()) {
    table.add({describe_resource(row), to_string(row["time_s"].time()),
               fmt::format("{:.1f}%", std::round(1000 * share_saved(row)) / 10 + 0.0)});
  }
  return "\nWith one resource twice as fast:\n" + table.str("  ");
}

}  // namespace weft::reports
