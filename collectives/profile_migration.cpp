#include "collectives/profile_migration.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"

namespace weft::collectives {
namespace {

/// `post` was charged for each peer, and for each message as if a proxy had only one connection. A
/// third of it gives about the same times on the two to four that a proxy usually serves.
Value split_post(Time post) {
  Value costs = Value::map();
  costs.set("peer", to_exact_string(post));
  for (const char* key : {"message", "ll_message"})
    costs.set(key, to_exact_string(post.scaled(1.0 / 3)));
  return costs;
}

/// `tree_efficiency` was a share of a NIC, or of 50 GB/s of several. Those carry two channels, one
/// of each tree: three streams of an inner node's, and one of a leaf's.
Value fork_rate_for(double share, const topology::Cluster& cluster) {
  if (share == 1) return "unlimited";
  const double nics = std::max(1.0, 1.0 * cluster.nics_per_node / cluster.gpus_per_node);
  const Rate path = std::min(cluster.nic_bandwidth * nics, 50_GBps);
  return fmt::format("{:.6g}GB/s", path * share / 4 / 1_GBps);
}

}  // namespace

void migrate_profile(const Field& section, const topology::Cluster& cluster) {
  if (!section.is_map()) return;
  // A key that is given, as by `--set` beside a stored file, counts for more than a converted one.
  Value converted = Value::map();
  for (const std::string_view name : topology::transport_names) {
    const Field transport = section[name];
    if (!transport.is_map()) continue;
    if (const Field post = transport["post"]; post.present()) {
      converted.set(name, split_post(post.time()));
      transport.value().erase("post");
    }
    const Field efficiency = transport["tree_efficiency"];
    if (!efficiency.present()) continue;
    const double share = efficiency.number(0.01, 1);
    if (name == name_in(topology::transport_names, cluster.transport))
      converted.set("fork_rate", fork_rate_for(share, cluster));
    transport.value().erase("tree_efficiency");
  }
  section.value().fill_from(converted);
}

}  // namespace weft::collectives
