#pragma once

#include <string>
#include <vector>

#include "core/key_types.hpp"
#include "models/kernels/profiles.hpp"

namespace weft::models {

/// The keys of a profile, some of which are figures that calibration may fit.
template <class Profile>
class ProfileKeys : public KeysOf<Profile> {
 public:
  [[nodiscard]] std::span<const FittedParameter<Profile>> figures() const { return figures_; }

 protected:
  /// A fit stays within `limits`.
  void add_fitted(std::string_view name, double Profile::* member, Type<double> type,
                  FigureUnit unit, std::array<double, 2> limits, std::string_view help) {
    figures_.push_back({name, member, limits[0], limits[1], unit, type.read});
    this->add(name, std::move(type), help, member);
  }

  void add_figure(std::string_view name, double Profile::* member, double least, double most,
                  Basis basis, std::string_view help) {
    add_fitted(name, member, type::number(least, most).from(basis), {}, {least, most}, help);
  }

  /// The member is in seconds. A fit stays within `most`, but a user need not.
  void add_time(std::string_view name, double Profile::* member, double most, Basis basis,
                std::string_view help) {
    const auto seconds = [](const Field& given) { return given.time().seconds(); };
    add_fitted(name, member, {type::time().from(basis).traits, seconds}, {"us", 1e-6}, {0, most},
               help);
  }

 private:
  std::vector<FittedParameter<Profile>> figures_;
};

/// The `compute` section. The GPU's preset gives every figure that a user leaves out.
struct ComputeKeys : ProfileKeys<GpuProfile> {
  ComputeKeys();
  void add_inference();
  void add_power();
  void add_errors();

  Key<std::vector<std::string>> kernel_tables =
      add("kernel_tables", type::one_or_more(type::path()),
          "Tables of measured kernels. A row replaces the fitted time of its shape");
};

/// `workload.stack` as a map. Its preset gives every figure that a user leaves out.
struct StackKeys : ProfileKeys<StackProfile> {
  StackKeys();
  void add_habits();
  void add_costs();

  Key<const Preset*> preset;
};

/// Reads the preset that a section names, by itself or under `key`, and leaves the section a map.
const Preset& read_preset_section(const Field& section, const Key<const Preset*>& key,
                                  const PresetShelf& shelf);

/// A preset's name, or a map of StackKeys.
Type<StackProfile> stack_type();

}  // namespace weft::models
