#include "analysis/simai/end_to_end.hpp"

#include <fmt/core.h>

#include "core/table.hpp"

namespace weft::analysis::simai {
namespace {

// Scripts find their columns by these, uneven as they are.
constexpr std::string_view summary_heading =
    "File name, Expose DP comm, Expose DP_EP comm, Expose TP comm, Expose_EP_comm, Expose_PP_comm, "
    "bubble time, total comp, total exposed comm, Total time\n";
constexpr std::string_view table_heading =
    "layer_name,Analytical_test,fwd compute,wg compute,ig compute,fwd exposed comm,wg exposed comm,"
    "ig exposed comm,fwd total comm,algbw,busbw,wg total comm,algbw,busbw,ig total "
    "comm,algbw,busbw\n";

std::string microseconds(Time time) {
  return fmt::format("{:.0f}", time / 1_us);
}

std::string gigabytes(Rate rate) {
  return fmt::format("{:.2f}", rate.bytes_per_second() / gigabyte);
}

std::string summary_line(const std::string& run_name, const Estimate& step) {
  std::string line;
  append_csv_cell(line, run_name);
  const Time total = step.total();
  for (const Time time : {step.dp, step.expert_dp, step.tp, step.ep, step.pp, step.bubble,
                          step.compute, step.exposed_collectives()}) {
    line += fmt::format(", {} ({:.2f}%)", microseconds(time),
                        total > Time() ? 100 * (time / total) : 0);
  }
  return line + ", " + microseconds(total) + "\n";
}

std::string table_line(const RowEstimate& row) {
  const std::array works{row.forward, row.weight_gradient, row.input_gradient};
  std::vector<std::string> cells{row.name, "Analytical_test"};
  for (const WorkEstimate& work : works) cells.push_back(microseconds(work.compute));
  for (const WorkEstimate& work : works) cells.push_back(microseconds(work.exposed));
  for (const WorkEstimate& work : works) {
    cells.insert(cells.end(), {microseconds(work.communication),
                               gigabytes(work.algorithm_bandwidth), gigabytes(work.bus_bandwidth)});
  }
  return csv_row(cells);
}

}  // namespace

std::string end_to_end_csv(const std::string& run_name, const Estimate& estimate) {
  std::string csv(summary_heading);
  csv += summary_line(run_name, estimate);
  csv += table_heading;
  for (const RowEstimate& row : estimate.rows) csv += table_line(row);
  return csv;
}

}  // namespace weft::analysis::simai
