#include "collectives/profile_keys.hpp"

#include <span>
#include <variant>

#include "collectives/built_in_profile.hpp"
#include "collectives/profile_migration.hpp"
#include "core/key_types.hpp"

namespace weft::collectives {
namespace {

constexpr auto engine_names = std::span(library_names).last<4>();
constexpr std::string_view pcie_name = "pcie";

// The type of a parameter's key follows from that of its place.

const Type<Time>& type_at(const Time* /*place*/) {
  static const Type<Time> time = type::time();
  return time;
}

const Type<Rate>& type_at(const Rate* /*place*/) {
  static const Type<Rate> rate_or_unlimited{
      {form::any_of({type::rate().traits.form, form::words({"unlimited"})})},
      [](const Field& given) {
        return given.text() == "unlimited" ? Rate::unlimited() : given.rate();
      }};
  return rate_or_unlimited;
}

const Type<double>& type_at(const double* /*place*/) {
  static const Type<double> share = type::number(0.01, 1);
  return share;
}

const Type<Bytes>& type_at(const Bytes* /*place*/) {
  static const Type<Bytes> size = type::size();
  return size;
}

/// A key for each of the parameters of `Costs`.
template <class Costs>
struct ParameterKeys : KeysOf<Costs> {
  ParameterKeys() {
    Costs costs;
    for (const Parameter& parameter : parameters_of(costs)) {
      const auto declare = [&](const auto* place) {
        auto type = type_at(place);
        this->add(parameter.key, std::move(type).from(parameter.basis), parameter.meaning);
      };
      std::visit(declare, parameter.place);
    }
  }

  [[nodiscard]] Costs read_costs(const Field& section) const {
    Costs costs = this->read(section);
    for (const Parameter& parameter : parameters_of(costs)) {
      read_parameter(section[parameter.key], parameter);
    }
    return costs;
  }
};

using NetworkKeys = ParameterKeys<NetworkCosts>;
using PcieKeys = ParameterKeys<PcieCosts>;
using EngineKeys = ParameterKeys<InferenceCosts>;

struct CalibratedKeys : KeysOf<CalibratedRange> {
  Key<int> ranks = add("ranks", type::integer(1).from(Basis::measured), "The largest group",
                       &CalibratedRange::ranks);
  Key<Bytes> size = add("size", type::size().from(Basis::measured), "The largest message",
                        &CalibratedRange::size);
};

Type<CalibratedRange> calibrated_type() {
  return {{form::section<CalibratedKeys>()},
          [](const Field& given) { return keys_of<CalibratedKeys>().read(given); }};
}

struct ProfileKeys : ParameterKeys<Profile> {
  ProfileKeys() {
    for (const std::string_view name : topology::transport_names) {
      add(name, type::section<NetworkKeys>(), "What NCCL achieves over this transport");
    }
    add(pcie_name, type::section<PcieKeys>(), "What changes where PCIe joins the GPUs of a node");
    for (const std::string_view name : engine_names) {
      add(name, type::section<EngineKeys>(), "The all-reduce kernels of this inference engine");
    }
  }

  Key<Generation> generation =
      add("generation", type::choice<Generation>(generation_names),
          "Which of NCCL's or RCCL's own tables applies. The ideal one has no overheads",
          &Profile::generation);
  Key<NcclRelease> nccl_release =
      add("nccl_release", type::choice<NcclRelease>(nccl_release_names),
          "The release of NCCL whose choices are made; 2.29.7 if left out", &Profile::nccl_release);
  Key<int> channels =
      add("channels", type::integer(1, 64), "Thread blocks for a collective in one NVLink domain",
          &Profile::channels);
  Key<int> nvls_channels =
      add("nvls_channels", type::integer(1, 64), "The same for NVLS", &Profile::nvls_channels);
  Key<CalibratedRange> calibrated =
      add("calibrated", calibrated_type(),
          "The range of the measurements behind the profile. A result beyond it says so",
          &Profile::calibrated);
};

}  // namespace

void read_parameter(const Field& given, const Parameter& parameter) {
  std::visit([&](auto* place) { *place = type_at(place).read(given); }, parameter.place);
}

Form profile_form() {
  return form::section<ProfileKeys>();
}

Profile read_profile(const Field& section, const topology::Cluster& cluster, Library library) {
  const std::string_view transport = name_in(topology::transport_names, cluster.transport);
  const std::string_view engine = name_in(library_names, engine_behind(library));

  migrate_profile(section, cluster);
  Value built_in = built_in_profile(cluster.preset);
  // The preset's figure is that of one measured server's sockets.
  if (cluster.socket_bandwidth) built_in.set_path("pcie.socket_rate", "unlimited");
  const auto drop_if_unused = [&](std::string_view name) {
    if (name != transport && name != engine && !section[name].present()) built_in.erase(name);
  };
  for (const std::string_view name : topology::transport_names) drop_if_unused(name);
  for (const std::string_view name : engine_names) drop_if_unused(name);
  const auto has_nvswitch = [](const topology::NodeRun& run) {
    return run.spec.nvlink == topology::NvlinkWiring::switched;
  };
  if (std::ranges::all_of(cluster.node_runs, has_nvswitch)) drop_if_unused(pcie_name);
  section.value().fill_from(built_in);

  // Every subsection that the user wrote is checked, even if it is not in use.
  Profile profile = keys_of<ProfileKeys>().read_costs(section);
  for (const std::string_view name : topology::transport_names) {
    if (name != transport && !section[name].present()) continue;
    const NetworkCosts costs = keys_of<NetworkKeys>().read_costs(section[name]);
    if (name == transport) profile.network = costs;
  }
  for (const std::string_view name : engine_names) {
    if (name != engine && !section[name].present()) continue;
    const InferenceCosts costs = keys_of<EngineKeys>().read_costs(section[name]);
    if (name == engine) profile.inference = costs;
  }
  if (section[pcie_name].present())
    profile.pcie = keys_of<PcieKeys>().read_costs(section[pcie_name]);
  return profile;
}

}  // namespace weft::collectives
