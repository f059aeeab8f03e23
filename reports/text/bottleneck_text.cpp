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

std::string percent_of_step(Data result, Data time) {
  const double step = result["step_time_s"].number_or_zero();
  return fmt::format("{:.0f}%", step > 0 ? 100 * time.number_or_zero() / step : 0);
}

std::string phrase_on_path(Data result, std::string_view part) {
  if (part != "other") return std::string(all_parts.at(place_of_part(part)).phrase);
  const Data bottleneck = result["bottleneck"];
  const bool is_known = bottleneck["part"].text() == part && !bottleneck["cause"].present();
  if (is_known && !bottleneck["link"].present() && !bottleneck["op"].present()) return "waiting";
  return is_known ? "communication" : "communication and waiting";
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
  const std::string where = name_of_culprit(bottleneck);
  const bool is_gpu = fault.starts_with("gpu");
  BottleneckStory story{.subject = fault.empty() || is_gpu ? where : fault};
  if (fault.starts_with("nic")) story.subject.replace(0, 3, "NIC");
  if (const Time latency = result.at("latency_s.mean").time(); latency > Time()) {
    story.rest = fmt::format(
        ", {}, holds requests back: without faults their mean latency would be {}.",
        bottleneck["cause"].text(), to_string(latency - result["lost_to_faults_s"].time()));
    return story;
  }
  story.rest =
      fmt::format(", {}{}, holds the step back through {}", fault.empty() ? "which " : "",
                  bottleneck["cause"].text(), phrase_on_path(result, bottleneck["part"].text()));
  if (!fault.empty() && !is_gpu && !fault.starts_with("link")) story.rest += " on " + where;
  story.rest += ".";

  const Data lost = result["lost_to_faults_s"];
  if (!fault.empty() && lost.present()) {
    story.more.push_back(fmt::format("Without faults the step would take {}, which is {} less.",
                                     to_string(result["step_time_s"].time() - lost.time()),
                                     percent_of_step(result, lost)));
  } else {
    story.more.push_back(fmt::format("That costs up to {} of the step, or {}.",
                                     percent_of_step(result, bottleneck["excess_s"]),
                                     to_string(bottleneck["excess_s"].time())));
  }
  return story;
}

std::string limit_of_part(Data result) {
  const Data bottleneck = result["bottleneck"];
  const std::string limit = bottleneck["link"].present() ? name_of_culprit(bottleneck)
                                                         : "latency or a copy rate, not by a link";
  if (bottleneck["op"].present()) {
    return fmt::format("The {} in rank {}'s group '{}' is limited by {}.", bottleneck["op"].text(),
                       bottleneck["rank"].text(), bottleneck["group"].text(), limit);
  }
  if (bottleneck["link"].present()) return fmt::format("It is limited by {}.", limit);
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
  const std::string part = spaced(bottleneck["part"].text());
  if (bottleneck["fault"].present())
    return bottleneck["fault"].text() + " " + bottleneck["cause"].text();
  if (bottleneck["gpu"].present()) return part + ", on " + bottleneck["gpu_name"].text();
  return bottleneck["link"].present() ? part + ", on " + bottleneck["link"].text() : part;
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
  Data next;
  for (const Data& other : path.items()) {
    if (other.key() != part && other.time() > next.time()) next = other;
  }
  if (next.time() > result["step_time_s"].time().scaled(least_share_told)) {
    story.more.push_back(fmt::format("Next comes {}, with {}.", phrase_on_path(result, next.key()),
                                     percent_of_step(result, next)));
  }
  return story;
}

std::string describe_resource(Data row) {
  constexpr auto titles = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"host", "the host"},
       {"nvlink", "NVLink"},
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
