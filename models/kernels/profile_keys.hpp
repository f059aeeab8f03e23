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
  void add_figure(std::string_view name, double Profile::* member, double least, double most,
                  Basis basis, std::string_view help) {
    this->add(name, type::number(least, most).from(basis), help, member);
    figures_.push_back({name, member, least, most, false, help});
  }
  /// The member is in seconds. A fit stays within `most`, but a user need not.
  void add_time(std::string_view name, double Profile::* member, double most, Basis basis,
                std::string_view help) {
    const auto seconds = [](const Field& given) { return given.time().seconds(); };
    this->add(name, Type<double>{type::time().from(basis).traits, seconds}, help, member);
    figures_.push_back({name, member, 0, most, true, help});
  }

 private:
  std::vector<FittedParameter<Profile>> figures_;
};

/// The `compute` section. The GPU's preset gives every figure that a user leaves out.
struct ComputeKeys : ProfileKeys<GpuProfile> {
  ComputeKeys();

  Key<std::vector<std::string>> kernel_tables =
      add("kernel_tables", type::one_or_more(type::path()),
          "Tables of measured kernels. A row replaces the fitted time of its shape");
};

/// `workload.stack` as a map. Its preset gives every figure that a user leaves out.
struct StackKeys : ProfileKeys<StackProfile> {
  StackKeys();

  Key<const Preset*> preset;
};

/// A preset's name, or a map of StackKeys.
Type<StackProfile> stack_type();

}  // namespace weft::models
