#include "reports/text/collective_text.hpp"

#include <numeric>
#include <vector>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/text_table.hpp"
#include "reports/text/report_line.hpp"

namespace weft::reports {
namespace {

std::string in_gigabytes_per_second(Data rate) {
  return fmt::format("{:.2f}", rate.number_or_zero() / 1e9);
}

/// One row for each size, as nccl-tests prints them.
std::string table_of_sizes(Data result) {
  const std::vector<Data> rows = result["rows"].items();
  const bool has_shards = rows.front()["shard_bytes"].present();
  std::vector<std::string> headings{">size (B)", ">time (us)", ">algbw (GB/s)", ">busbw (GB/s)",
                                    "algorithm", "protocol",   ">channels"};
  if (has_shards) headings.insert(headings.begin() + 1, ">shard (B)");
  TextTable table(headings);
  bool switches_reduce = false;
  for (const Data& row : rows) {
    const std::string algorithm = row["algorithm"].text();
    std::vector<std::string> cells{row["bytes"].text(),
                                   in_microseconds(row["time_s"]),
                                   in_gigabytes_per_second(row["algbw_bytes_per_s"]),
                                   in_gigabytes_per_second(row["busbw_bytes_per_s"]),
                                   algorithm,
                                   row["protocol"].text(),
                                   row["channels"].text()};
    if (has_shards) cells.insert(cells.begin() + 1, row["shard_bytes"].text());
    table.add(std::move(cells));
    switches_reduce |= reduces_in_switches(algorithm);
  }
  if (!switches_reduce || result["details"]["operation"].text() != "all_reduce") return table.str();
  return table.str() +
         "# busbw counts a ring's bytes, so where switches reduce it can exceed the links' rate.\n"
         "# --explain gives the bytes on the wire.\n";
}

/// At each size, the result has a row for each algorithm, always in the same order.
std::string table_of_algorithms(Data result) {
  const std::vector<Data> rows = result["rows"].items();
  const std::vector<Data> sizes = result["details"]["chosen"].items();
  const std::size_t algorithms = rows.size() / sizes.size();
  std::vector<std::string> headings{">size (B)"};
  for (std::size_t i = 0; i < algorithms; ++i)
    headings.push_back(">" + rows[i]["algorithm"].text());
  headings.insert(headings.end(), {"fastest", "library's choice"});
  TextTable table(headings);
  for (auto row = rows.begin(); const Data& size : sizes) {
    std::vector<std::string> cells{size["bytes"].text()};
    for (std::size_t i = 0; i < algorithms; ++i)
      cells.push_back(in_microseconds((*row++)["time_s"]));
    cells.insert(cells.end(), {size["fastest"].text(), size["algorithm"].text()});
    table.add(std::move(cells));
  }

  std::string text;
  for (const Data& left_out : result["details"]["not_compared"].items()) {
    text +=
        fmt::format("# {} cannot run: {}\n", left_out["algorithm"].text(), left_out["why"].text());
  }
  text += "# time (us)\n" + table.str();
  for (const Data& crossover : result["crossovers"].items()) {
    text += fmt::format("# crossover: {} overtakes {} at {}\n", crossover["to"].text(),
                        crossover["from"].text(), to_string(crossover["bytes"].bytes()));
  }
  return text;
}

std::string table_of_candidates(Data explanation) {
  if (explanation["candidates"].items().empty()) {
    return "\n0 B: the library skips a collective of no bytes\n";
  }
  TextTable table({"  algorithm", "protocol", ">channels", ">steps", ">time (us)",
                   ">library expects", ">on NVLink", ">on a network link", "binding link",
                   ">busy"});
  for (const Data& candidate : explanation["candidates"].items()) {
    table.add({(candidate["chosen"].is_true() ? "* " : "  ") + candidate["algorithm"].text(),
               candidate["protocol"].text(), candidate["channels"].text(),
               candidate["steps"].text(), in_microseconds(candidate["time_s"]),
               in_microseconds(candidate["nccl_estimate_s"]),
               to_string(candidate["nvlink_bytes"].bytes()),
               to_string(candidate["network_bytes"].bytes()),
               candidate["binding_link"].present() ? candidate["binding_link"].text() : "-",
               fmt::format("{:.0f}%", 100 * candidate["binding_link_busy"].number_or_zero())});
  }
  const Data why = explanation["far_above_bound"];
  return fmt::format("\n{}: the bandwidth lower bound is {} us; * marks the choice\n{}{}{}",
                     to_string(explanation["bytes"].bytes()),
                     in_microseconds(explanation["lower_bound_s"]), table.str(),
                     describe_cut(explanation["cut"]),
                     why.present() ? fmt::format("  The chosen {}.\n", why.text()) : "");
}

std::string explain_candidates(Data result) {
  std::string text;
  for (const Data& size : result["explanations"].items()) text += table_of_candidates(size);
  std::string unable;
  for (const Data& entry : result["details"]["no_candidates"].items()) {
    unable +=
        fmt::format("{} is no candidate: {}\n", entry["algorithm"].text(), entry["why"].text());
  }
  return unable.empty() ? text : text + "\n" + unable;
}

}  // namespace

bool reduces_in_switches(std::string_view algorithm) {
  return algorithm.starts_with("nvls") || algorithm == "collnet";
}

std::string describe_cut(Data cut) {
  if (!cut.present()) return "";
  std::vector<std::string> links;
  for (const Data& tier : cut["links_by_tier"].items())
    links.push_back(counted(tier.integer(), tier.key() + " link"));
  const std::string ranks = cut["ranks"].text();
  const std::string first = (to_integer(ranks) ? "rank " : "ranks ") + ranks;
  const std::int64_t sets = cut["sets"].integer();
  return fmt::format("  The tightest cut parts {}: {} must cross {} of {} in all, such as {}.\n",
                     sets == 1 ? first + " from the rest"
                               : fmt::format("{} sets, such as {}", with_commas(sets), first),
                     to_string(cut["bytes"].bytes()), join(links, " and "),
                     to_string(cut["bandwidth_bytes_per_s"].rate()),
                     cut["first_links"].first().text());
}

std::string in_microseconds(Data seconds) {
  return seconds.present() ? fmt::format("{:.2f}", seconds.time() / 1_us) : "-";
}

std::string describe_collective(const Value& document) {
  const Data result(document);
  std::vector<int> ranks(result["ranks"].integer());
  std::iota(ranks.begin(), ranks.end(), 0);
  return fmt::format("# {} over ranks {}\n# {}\n", result["details"]["operation"].text(),
                     format_index_list(ranks), result["details"]["cluster"].text()) +
         (result["crossovers"].present() ? table_of_algorithms(result) : table_of_sizes(result)) +
         explain_candidates(result) + report_line(result);
}

}  // namespace weft::reports
