#include "models/sharding/read_layout.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "core/text.hpp"

namespace weft::models {
namespace {

void read_order(const Field& parallel, Layout& layout) {
  Value usual = Value::list();
  for (const std::string_view name : dimension_names) usual.push(name);
  const Field field = parallel["order"].or_else(usual);
  const auto order = read_set<Dimension>(field, dimension_names);
  if (!std::ranges::is_permutation(order, layout.order)) {
    field.fail("name each of tp, cp, dp and pp once, from the fastest-varying");
  }
  std::ranges::copy(order, layout.order.begin());
}

void read_expert_degrees(const Field& parallel, const Model& model, Layout& layout) {
  if (!model.experts) {
    for (const char* key : {"ep", "etp"}) {
      if (parallel[key].integer(1) > 1) parallel[key].fail(model.name + " has no experts; use 1");
    }
    return;
  }
  const int ranks = layout.stage_ranks();
  require_divides(parallel["etp"], layout.etp, std::gcd(ranks, model.experts->ffn),
                  fmt::format("both a stage's {} and the experts' width of {}",
                              counted(ranks, "GPU"), model.experts->ffn));
  require_divides(parallel["ep"], layout.ep, std::gcd(ranks / layout.etp, model.experts->count),
                  fmt::format("both the {} experts and the {} that pp and etp leave",
                              model.experts->count, counted(ranks / layout.etp, "GPU")));
}

}  // namespace

int expert_ranks_per_domain(const Layout& layout, const topology::Cluster& cluster) {
  const int domain = cluster.gpus_per_node * cluster.nodes_per_domain;
  if (cluster.gpus <= domain) return layout.ep;
  const int neighbours = std::gcd(domain, layout.pp > 1 ? layout.stride(Dimension::pp) : 0);
  return std::gcd(layout.ep, neighbours / std::gcd(neighbours, layout.etp));
}

void require_divides(const Field& field, std::int64_t value, std::int64_t whole,
                     const std::string& what, std::int64_t factor) {
  if (whole % (value * factor) == 0) return;
  std::vector<std::string> nearest;
  if (whole % factor == 0) {
    const std::int64_t room = whole / factor;
    std::int64_t below = std::min(value, room);
    while (room % below != 0) --below;
    nearest.push_back(std::to_string(below));
    for (std::int64_t above = value; above <= std::min(room, 64 * value); ++above) {
      if (room % above != 0) continue;
      nearest.push_back(std::to_string(above));
      break;
    }
  }
  field.fail(fmt::format("{}={} does not divide {}{}", field.key(), value, what,
                         nearest.empty() ? "" : "; try " + join(nearest, " or ")));
}

Layout read_layout(const Field& section, const Model& model, const topology::Cluster& cluster) {
  const Field parallel =
      section.section("parallel", {"tp", "cp", "dp", "pp", "vp", "ep", "etp", "order"});
  const auto degree = [&](std::string_view key) {
    return parallel[key].or_else(1).integer(1, topology::Cluster::max_gpus);
  };
  Layout layout{.tp = degree("tp"),
                .cp = degree("cp"),
                .pp = degree("pp"),
                .vp = degree("vp"),
                .ep = degree("ep"),
                .etp = degree("etp")};
  read_order(parallel, layout);

  int left = cluster.gpus;
  const int heads = model.key_value_heads();
  require_divides(parallel["tp"], layout.tp, std::gcd(left, heads),
                  fmt::format("both the {} and the {} {}heads", counted(left, "GPU"), heads,
                              heads < model.heads ? "key/value " : ""));
  left /= layout.tp;
  require_divides(parallel["pp"], layout.pp, left,
                  fmt::format("the {} left of {} by tp={}", counted(left, "GPU"),
                              with_commas(cluster.gpus), layout.tp));
  left /= layout.pp;
  require_divides(parallel["cp"], layout.cp, left,
                  fmt::format("the {} left of {} by tp={} and pp={}", counted(left, "GPU"),
                              with_commas(cluster.gpus), layout.tp, layout.pp));
  layout.dp = left / layout.cp;
  if (parallel["dp"].present() && degree("dp") != layout.dp) {
    parallel["dp"].fail(fmt::format("tp x cp x pp x dp must be the {}; use {} or leave it out",
                                    counted(cluster.gpus, "GPU"), layout.dp));
  }
  if (layout.vp > 1 && layout.pp == 1) parallel["vp"].fail("interleaving needs pp above 1; use 1");
  if (std::int64_t{layout.pp} * layout.vp > model.layers + 2) {
    parallel[layout.vp > 1 ? "vp" : "pp"].fail(
        fmt::format("{} with an embedding and a loss cannot fill pp x vp = {} x {} chunks",
                    counted(model.layers, "layer"), layout.pp, layout.vp));
  }
  read_expert_degrees(parallel, model, layout);

  layout.ep_per_domain = expert_ranks_per_domain(layout, cluster);
  layout.shared_embedding = layout.pp > 1 && (model.tied_embeddings || model.mtp_layers > 0);
  return layout;
}

}  // namespace weft::models
