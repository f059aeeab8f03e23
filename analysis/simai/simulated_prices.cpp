#include <algorithm>

#include "analysis/simai/prices.hpp"
#include "core/errors.hpp"
#include "core/field.hpp"
#include "simulation/simulate.hpp"
#include "workload/steps/writer.hpp"

namespace weft::analysis::simai {
namespace {

/// Every rank runs each of the collectives once.
workload::Workload each_once(const Prices& prices, const models::Layout& layout) {
  workload::GroupFamilies families(layout);
  workload::Program program;
  for (const auto& [collective, time] : prices) {
    program.blocks.front().push_back({.action = workload::op::Communicate{
                                          .group = families.index(collective.axis),
                                          .collective = {collective.operation, collective.size}}});
  }
  return {.programs = {std::move(program)},
          .program_of_rank = std::vector<int>(layout.ranks()),
          .groups = families.take()};
}

}  // namespace

Prices price_by_simulation(simulation::Scenario scenario, const workload::AicbFile& file,
                           const models::Layout& layout, std::vector<std::string>& warnings,
                           const ProgressListener& on_progress) {
  Prices prices = unpriced_collectives(file, layout);
  scenario.workload = each_once(prices, layout);
  const simulation::Result result =
      simulation::simulate(scenario, simulation::RunOptions::plain(on_progress));
  warnings.insert(warnings.end(), result.warnings.begin(), result.warnings.end());

  for (auto& price : prices) {
    const workload::AicbCollective& collective = price.first;
    const auto found =
        std::ranges::find_if(result.transfers, [&](const backends::TransferSummary& transfer) {
          return transfer.group == name_in(models::axis_names, collective.axis) &&
                 transfer.operation == to_string(collective.operation) &&
                 transfer.size == collective.size;
        });
    ensure(found != result.transfers.end(), "a result lists every collective that ran");
    price.second = found->time;
  }
  return prices;
}

}  // namespace weft::analysis::simai
