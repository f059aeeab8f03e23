#include "workload/training/read_layout.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "models/sharding/require_divides.hpp"
#include "workload/training/keys.hpp"

namespace weft::workload {

namespace {

/// Sites hold runs of ranks, so the dimension that crosses them is the one that varies slowest.
void order_across_sites(const Field& parallel, int sites, models::Layout& layout) {
  const auto& key = keys_of<ParallelKeys>().across_sites;
  std::optional<models::Dimension> across = key.read_if_given(parallel);
  if (sites == 1) return;
  if (across && layout.degree(*across) % sites != 0) {
    parallel[key].fail(fmt::format("{} is {}, which the job's {} sites do not divide",
                                   parallel[key].text(), layout.degree(*across), sites));
  }
  if (!across && layout.order == models::Layout().order && layout.pp > 1 &&
      layout.pp % sites != 0 && layout.dp % sites == 0)
    across = models::Dimension::dp;
  if (across)
    std::ranges::stable_partition(layout.order,
                                  [&](models::Dimension each) { return each != *across; });
}

}  // namespace

Type<models::Dimension> across_sites_type() {
  static constexpr std::array<std::string_view, 2> names{"pp", "dp"};
  return {type::one_of(names).traits, [](const Field& given) {
            return given.one_of(names) == 0 ? models::Dimension::pp : models::Dimension::dp;
          }};
}

Type<RankOrder> rank_order_type() {
  const auto dimensions =
      type::one_or_more(type::choice<models::Dimension>(models::dimension_names));
  Value usual = Value::list();
  for (const std::string_view name : models::dimension_names) usual.push(name);
  return {{form::list_of(type::one_of(models::dimension_names).traits.form), usual},
          [read = dimensions.read](const Field& given) {
            const std::vector<models::Dimension> named = read(given);
            RankOrder order = models::Layout().order;
            if (!std::ranges::is_permutation(named, order)) {
              given.fail("name each of tp, cp, dp and pp once, from the fastest-varying");
            }
            std::ranges::copy(named, order.begin());
            return order;
          }};
}

void read_layout(const Field& parallel, const topology::Cluster& cluster, TrainingJob& job) {
  const auto& keys = keys_of<ParallelKeys>();
  const models::Model& model = job.model;
  models::Layout& layout = job.layout;
  layout = {};
  keys.fill(parallel, layout);

  int left = cluster.gpus;
  model.check({models::Axis::tp, parallel[keys.tp], left, job});
  left /= layout.tp;
  models::require_divides(parallel[keys.pp], layout.pp, left,
                          fmt::format("the {} left of {} by tp={}", counted(left, "GPU"),
                                      with_commas(cluster.gpus), layout.tp));
  left /= layout.pp;
  models::require_divides(parallel[keys.cp], layout.cp, left,
                          fmt::format("the {} left of {} by tp={} and pp={}", counted(left, "GPU"),
                                      with_commas(cluster.gpus), layout.tp, layout.pp));
  layout.dp = left / layout.cp;
  if (keys.dp.read_if_given(parallel).value_or(layout.dp) != layout.dp) {
    parallel[keys.dp].fail(fmt::format("tp x cp x pp x dp must be the {}; use {} or leave it out",
                                       counted(cluster.gpus, "GPU"), layout.dp));
  }
  order_across_sites(parallel, cluster.sites.count, layout);
  if (layout.vp > 1 && layout.pp == 1)
    parallel[keys.vp].fail("interleaving needs pp above 1, as does dualpipe_v; use 1");
  if (std::int64_t{layout.pp} * layout.vp > model.layers + 2 + std::min(model.mtp_layers, 1)) {
    parallel[layout.vp > 1 ? keys.vp : keys.pp].fail(
        fmt::format("{} with an embedding and a loss cannot fill pp x vp = {} x {} chunks",
                    counted(model.layers, "layer"), layout.pp, layout.vp));
  }
  model.check({models::Axis::etp, parallel[keys.etp], layout.stage_ranks(), job});
  model.check({models::Axis::ep, parallel[keys.ep], layout.stage_ranks() / layout.etp, job});

  layout.ep_per_domain = models::expert_ranks_per_domain(layout, cluster);
}

}  // namespace weft::workload
