#include "analysis/serving/layouts.hpp"

#include <algorithm>

namespace weft::analysis {
namespace {

std::vector<int> given_or_doublings(const std::vector<int>& given, int most) {
  std::vector<int> degrees = given;
  for (int degree = 1; given.empty() && degree <= most; degree *= 2) degrees.push_back(degree);
  return degrees;
}

void add_pool_settings(const PoolChoice& pool, const std::string& section, Value& settings) {
  settings.set(section + ".replicas", pool.replicas);
  settings.set(section + ".parallel.tp", pool.layout.tp);
  settings.set(section + ".parallel.pp", pool.layout.pp);
  settings.set(section + ".parallel.attention_dp", pool.layout.attention_dp);
  settings.set(section + ".parallel.ep", pool.layout.ep);
}

}  // namespace

Value Deployment::settings() const {
  Value all = Value::map();
  all.set("workload.gpus", gpus());
  add_pool_settings(main, "workload", all);
  if (prefill.replicas > 0) add_pool_settings(prefill, "workload.prefill", all);
  return all;
}

Value Deployment::applied_to(Value scenario) const {
  if (prefill.replicas == 0) scenario.find("workload")->erase("prefill");
  const Value all = settings();
  for (const Value& setting : all.children()) scenario.set_path(setting.key(), setting);
  return scenario;
}

std::vector<ReplicaLayout> replica_layouts(const LayoutBounds& bounds,
                                           const SearchSettings& settings) {
  constexpr int most_tp = 16;
  constexpr int most_pp = 8;
  std::vector<ReplicaLayout> layouts;
  for (const int tp : given_or_doublings(settings.tp, std::min(bounds.neighbours, most_tp))) {
    for (const int pp : given_or_doublings(settings.pp, most_pp)) {
      for (const int ep : given_or_doublings(settings.ep, bounds.has_experts ? bounds.gpus : 1)) {
        // Experts are all cut, or all whole; and attention is divided in one way only.
        const bool is_usual = ep == 1 || ep == tp || tp == 1;
        const bool is_asked = !settings.ep.empty() && !settings.tp.empty();
        if (1.0 * pp * std::max(tp, ep) <= bounds.gpus && (is_usual || is_asked))
          layouts.push_back({tp, pp, std::max(1, ep / tp), ep});
      }
    }
  }
  std::ranges::sort(layouts, {},
                    [](const ReplicaLayout& layout) { return std::pair(layout.gpus(), layout); });
  layouts.erase(std::unique(layouts.begin(), layouts.end()), layouts.end());
  return layouts;
}

}  // namespace weft::analysis
