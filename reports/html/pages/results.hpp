#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "reports/data.hpp"
#include "reports/html/bars.hpp"
#include "reports/html/page.hpp"
#include "reports/html/table.hpp"
#include "reports/text/setting_text.hpp"

// What the pages that show many results have in common.
namespace weft::reports::html {

/// A headline field of a result.
struct Metric {
  /// It may be dotted.
  std::string_view field;
  std::string_view title;

  [[nodiscard]] Unit unit() const { return unit_of_field(field.substr(0, field.find('.'))); }
  [[nodiscard]] std::optional<double> of(Data result) const { return result.at(field).number(); }
  bool operator==(const Metric&) const = default;
  /// Empty if the result lacks it.
  [[nodiscard]] std::string text(Data result) const;
};
inline constexpr Metric step_time{"step_time_s", "step time"};
inline constexpr Metric wall_time{"wall_time_s", "time to train"};
inline constexpr Metric campaign_goodput{"goodput", "goodput"};
inline constexpr Metric throughput{"tokens_per_s_per_gpu", "tokens/s per GPU"};
inline constexpr Metric mfu{"mfu", "MFU"};
inline constexpr Metric peak_memory{"peak_memory_bytes", "peak memory"};
inline constexpr Metric mean_flow_time{"mean_flow_time_s", "mean flow time"};
inline constexpr Metric cost{"cost", "cost"};
inline constexpr Metric mean_ttft{"ttft_s.mean", "mean TTFT"};
inline constexpr Metric tail_ttft{"ttft_s.p99", "TTFT p99"};
inline constexpr Metric mean_tpot{"tpot_s.mean", "mean TPOT"};
inline constexpr Metric tail_tpot{"tpot_s.p99", "TPOT p99"};
inline constexpr Metric mean_latency{"latency_s.mean", "mean latency"};
inline constexpr Metric output_rate{"output_tokens_per_s", "output tokens/s"};
inline constexpr Metric output_per_gpu{"output_tokens_per_s_per_gpu", "output tokens/s per GPU"};
inline constexpr Metric output_per_user{"output_tokens_per_s_per_user", "output tokens/s per user"};
inline constexpr Metric goodput{"goodput_per_s", "goodput/s"};
inline constexpr Metric token_cost{"cost_per_million_tokens", "cost of a million tokens"};
inline constexpr Metric power{"power_w", "power"};
inline constexpr Metric token_energy{"energy_per_token_j", "energy of a token"};
inline constexpr std::array metrics{
    wall_time, campaign_goodput, step_time, throughput,     mfu,     peak_memory, mean_flow_time,
    mean_ttft, tail_ttft,        mean_tpot, output_per_gpu, goodput, token_cost,  cost,
    power,     token_energy};

/// One of these if it is known, or else one that has the field for its title. `field` must outlive
/// it.
Metric metric_for(std::string_view field);

/// Cards for the fastest and the slowest of a sweep or a comparison that has one kind of work.
void add_ends(Data document, Page& page);

/// Makes the answer of a sweep or a comparison from its `findings`. `link` may give the place on
/// the page to which a name leads.
void conclude_findings(Data document, const std::function<std::string(std::size_t)>& link,
                       Page& page);

/// Append a heading, and a cell, for each metric and for a service's limits.
void add_metric_headings(std::vector<std::string>& headings);
void add_metric_cells(Data result, std::vector<Cell>& cells);

/// Flows, several jobs and a bare collective have no breakdown worth showing.
bool has_breakdown(Data result);
/// A result's step, or a service's mean request, in its parts.
Bar step_bar(const std::string& label, Data result, std::string_view parts = "breakdown_s");
/// The same, or its campaign if that is the measure.
Bar time_bar(const std::string& label, Data result, const Metric& measure, std::string_view parts);
/// How to read such bars, for the `result`s of these entries.
std::string guide_to_bars(std::span<const Data> entries);
/// Which part takes longest, as a sentence; nothing if the breakdown does not say.
Html largest_part(const std::string& whose, Data result);

/// The keys of the map `section` in any of the entries, in the order met.
std::vector<std::string> keys_in(std::span<const Data> entries, std::string_view section);

/// One choice of a layout search. A list, such as what is recomputed, reads "layernorm+mlp_act".
std::string choice_text(Data choice);
/// "tp 8 · pp 4 · micro-batch 2 · zero1", without what is 1 or none.
std::string layout_name(Data choices);

void warn_from(Data document, Page& page);

}  // namespace weft::reports::html
