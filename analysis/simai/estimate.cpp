#include "analysis/simai/estimate.hpp"

namespace weft::analysis::simai {
namespace {

workload::AicbWork stage_transfer(const workload::AicbFile& file) {
  return {.collective = workload::AicbCollective{collectives::Operation::sendrecv, models::Axis::pp,
                                                 file.stage_transfer}};
}

bool runs_on(const workload::AicbWork& work, models::Axis axis) {
  return work.collective && work.collective->axis == axis;
}

WorkEstimate estimate_work(const workload::AicbWork& work, const models::Layout& layout,
                           const Prices& prices, double hidden) {
  if (!work.collective || !workload::moves_data(work, layout)) return {.compute = work.compute};
  const auto [operation, axis, size] = *work.collective;
  const Time time = prices.at(*work.collective);
  const Rate rate(time > Time() ? size.real() / time.seconds() : 0);
  return {work.compute, time, time.scaled(1 - hidden), rate,
          rate * collectives::bus_factor(operation, layout.group_size(axis))};
}

}  // namespace

Prices unpriced_collectives(const workload::AicbFile& file, const models::Layout& layout) {
  Prices prices;
  const auto note = [&](const workload::AicbWork& work) {
    if (work.collective && workload::moves_data(work, layout)) prices.try_emplace(*work.collective);
  };
  for (const workload::AicbRow& row : file.rows) {
    note(row.forward);
    note(row.input_gradient);
    note(row.weight_gradient);
  }
  note(stage_transfer(file));
  return prices;
}

Estimate estimate_step(const workload::AicbFile& file, const models::Layout& layout,
                       const Prices& prices, const Overlaps& overlaps) {
  Estimate step;
  Time in_pipeline;
  for (const workload::AicbRow& row : file.rows) {
    // The forward collective's group decides for the input gradient's too.
    const bool experts = runs_on(row.forward, models::Axis::ep);
    const double hidden = experts ? overlaps.ep : overlaps.tp;
    const WorkEstimate forward = estimate_work(row.forward, layout, prices, hidden);
    const WorkEstimate input = estimate_work(row.input_gradient, layout, prices, hidden);
    const WorkEstimate weight = estimate_work(row.weight_gradient, layout, prices, overlaps.dp);
    step.rows.push_back({row.name, forward, weight, input});

    const Time compute = forward.compute + input.compute + weight.compute;
    step.compute += compute;
    (experts ? step.ep : step.tp) += forward.exposed + input.exposed;
    (runs_on(row.weight_gradient, models::Axis::expert_dp) ? step.expert_dp : step.dp) +=
        weight.exposed;
    if (row.name != "embedding_layer") {
      in_pipeline += compute + forward.communication + input.communication;
    }
  }
  // Every layer counts as a chunk of an interleaved schedule, with a transfer each way.
  const double passes = static_cast<double>(file.micro_batches) * file.layers_per_stage;
  step.bubble = in_pipeline.scaled((file.pp - 1) / passes);
  step.pp =
      estimate_work(stage_transfer(file), layout, prices, overlaps.pp).exposed.scaled(2 * passes);
  return step;
}

}  // namespace weft::analysis::simai
