#include "models/blocks/dispatch.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

namespace weft::models {
namespace {

/// Box and Muller's transform, as the standard distributions differ between libraries.
double draw_normal(std::mt19937_64& random) {
  const auto uniform = [&] { return std::ldexp(static_cast<double>(random() >> 11U) + 1, -53); };
  const double radius = std::sqrt(-2 * std::log(uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

/// That none of `draws` from `all`, without replacement, is among `some`.
double chance_to_miss(double some, double all, int draws) {
  double missed = 1;
  for (int i = 0; i < draws && missed > 0; ++i) missed *= std::max(0.0, all - some - i) / (all - i);
  return missed;
}

/// The logarithm of the number of ways to choose.
double log_ways(int all, int chosen) {
  if (chosen > all) return -std::numeric_limits<double>::infinity();
  double sum = 0;
  for (int i = 0; i < chosen; ++i) sum += std::log(static_cast<double>(all - i) / (i + 1));
  return sum;
}

void copy_rows(LayerBuilder& builder, const std::string& name, double bytes) {
  const auto run = [&](const std::string& title) {
    return builder.maker().streaming(title, KernelKind::routing, bytes, 2);
  };
  builder.add(Module{.forward = run(name), .backward = run(name + " grad"), .scratch = bytes});
}

/// Without padding, the host must learn how many tokens each expert gets before it can go on.
Steps count_tokens(const StepMaker& maker) {
  return maker.execution().routing.capacity_factor > 0 ? Steps() : maker.sync("count tokens");
}

}  // namespace

double RoutedTokens::places_reached(int places) const {
  const double in_group = static_cast<double>(experts) / groups;
  const double offered = in_group * groups_per_token;
  const auto reach = [&](double offered_there) {
    return 1 - chance_to_miss(offered_there, offered, top_k);
  };
  if (places >= groups)
    return places * reach(static_cast<double>(experts) / places) * groups_per_token / groups;
  // A place holds several groups, of which any number may be chosen.
  const int own = groups / places;
  double reached = 0;
  for (int chosen = 1; chosen <= std::min(own, groups_per_token); ++chosen) {
    const double ways = log_ways(own, chosen) + log_ways(groups - own, groups_per_token - chosen) -
                        log_ways(groups, groups_per_token);
    reached += std::exp(ways) * reach(chosen * in_group);
  }
  return places * reached;
}

double RoutedTokens::rows_sent(const ExpertRouting& routing) const {
  const double choices = count * top_k;
  const double factor = routing.capacity_factor;
  return factor > 0 ? experts * std::ceil(factor * choices / experts) : choices;
}

double RoutedTokens::rows_here(const Execution& execution, const ExpertLoad& load) const {
  const double share = load.shares.empty() ? 1 : load.shares[load.position];
  return rows_sent(execution.routing) * share * execution.layout.etp;
}

std::vector<double> draw_expert_shares(int experts, const Execution& execution) {
  const ExpertRouting& routing = execution.routing;
  const int members = execution.layout.ep;
  if (routing.skew == 0 || members == 1) return {};
  std::mt19937_64 random(routing.seed);
  std::vector<double> shares(members);
  for (int expert = 0; expert < experts; ++expert) {
    shares[expert / (experts / members)] += std::exp(routing.skew * draw_normal(random));
  }
  const double mean = std::accumulate(shares.begin(), shares.end(), 0.0) / members;
  for (double& share : shares) share /= mean;
  return shares;
}

Steps move_tokens(StepMaker& maker, const std::string& name, const RoutedTokens& tokens,
                  const ExpertLoad& load, Way way) {
  const Layout& layout = maker.execution().layout;
  const ExpertRouting& routing = maker.execution().routing;
  const std::vector<double>& shares = load.shares;
  const double row = tokens.width * (way == Way::out ? routing.dispatch_bytes : 2);
  const auto start = [&](Axis axis, double bytes, const std::vector<double>& weights) {
    return maker.start_uneven(name, axis, {bytes, weights, way == Way::out});
  };
  if (routing.dispatcher == Dispatcher::alltoall) {
    return start(Axis::ep, tokens.rows_sent(routing) * row, shares) + maker.finish(Axis::ep);
  }
  if (tokens.low_latency) {
    return start(Axis::ep_low_latency, tokens.rows_sent(routing) * row, shares) +
           maker.finish(Axis::ep_low_latency);
  }
  // A token crosses the network once for each domain that it visits, and is fanned out there.
  const int size = layout.ep_per_domain;
  const int domains = layout.ep / size;
  std::vector<double> of_domain;
  std::vector<double> in_own_domain;
  for (int first = 0; first < std::ssize(shares); first += size) {
    const auto begin = shares.begin() + first;
    of_domain.push_back(std::accumulate(begin, begin + size, 0.0) / size);
    if (first / size == load.position / size) in_own_domain.assign(begin, begin + size);
  }
  const double bytes = tokens.count * row;
  return start(Axis::ep_rail, bytes * tokens.places_reached(domains), of_domain) +
         start(Axis::ep_domain, bytes * tokens.places_reached(layout.ep), in_own_domain) +
         maker.finish(Axis::ep_rail) + maker.finish(Axis::ep_domain);
}

void add_dispatch(LayerBuilder& builder, const RoutedTokens& tokens, Way way) {
  const Execution& execution = builder.execution();
  const Layout& layout = execution.layout;
  const bool out = way == Way::out;
  const bool direct = execution.routing.dispatcher == Dispatcher::alltoall;
  const double rows = tokens.rows_here(execution, builder.expert_load());
  const auto copy = [&](const char* name, double from, double to) {
    copy_rows(builder, name, 2 * tokens.width * (from + to));
  };
  const auto move = [&](const char* name, Way which) {
    return move_tokens(builder.maker(), name, tokens, builder.expert_load(), which);
  };
  const auto sort_own = [&] {
    if (!direct) return;
    copy(out ? "permute" : "unpermute", tokens.count, tokens.rows_sent(execution.routing));
  };
  const auto sort_received = [&] {
    if (direct && (layout.ep == tokens.experts || layout.ep * layout.etp == 1)) return;
    const double distinct = tokens.places_reached(layout.ep) / tokens.top_k;
    copy(out ? "group by expert" : "ungroup", direct ? rows : rows * distinct, rows);
  };
  const auto share = [&](collectives::Operation operation) {
    builder.exchange("expert tokens", Axis::etp, operation, 2 * rows * tokens.width);
  };
  if (out) {
    sort_own();
    builder.add(Module{.forward = count_tokens(builder.maker()) + move("dispatch", Way::out),
                       .backward = move("dispatch grad", Way::back)});
    share(collectives::Operation::all_gather);
    sort_received();
  } else {
    sort_received();
    share(collectives::Operation::reduce_scatter);
    builder.add(
        Module{.forward = move("combine", Way::back), .backward = move("combine grad", Way::out)});
    sort_own();
  }
}

}  // namespace weft::models
