#include "collectives/profile.hpp"

#include "core/field.hpp"

namespace weft {
namespace {

template <class T>
ByProtocol<T> by_protocol(const Field& section, T (Field::*read)() const) {
  section.allow_keys(protocol_names);
  return {(section["ll"].*read)(), (section["ll128"].*read)(), (section["simple"].*read)()};
}

}  // namespace

Profile read_profile(const Field& section) {
  section.allow_keys({"generation", "channels", "nvls_channels", "launch", "nvlink_hop",
                      "network_hop", "channel_rate", "copy_rate", "p2p_channel_rate",
                      "nvls_latency", "nvlink_efficiency", "network_efficiency", "nvls_efficiency",
                      "tree_network_efficiency"});
  const auto efficiency = [&section](std::string_view key) { return section[key].number(0.01, 1); };
  return {.generation = section["generation"].choice<Generation>(generation_names),
          .channels = section["channels"].integer(1, 64),
          .nvls_channels = section["nvls_channels"].integer(1, 64),
          .launch = section["launch"].time(),
          .nvlink_hop = by_protocol(section["nvlink_hop"], &Field::time),
          .network_hop = by_protocol(section["network_hop"], &Field::time),
          .channel_rate = by_protocol(section["channel_rate"], &Field::rate),
          .copy_rate = section["copy_rate"].rate(),
          .p2p_channel_rate = section["p2p_channel_rate"].rate(),
          .nvls_latency = section["nvls_latency"].time(),
          .nvlink_efficiency = efficiency("nvlink_efficiency"),
          .network_efficiency = efficiency("network_efficiency"),
          .nvls_efficiency = efficiency("nvls_efficiency"),
          .tree_network_efficiency = efficiency("tree_network_efficiency")};
}

}  // namespace weft
