#pragma once

#include <vector>

#include "workload/traces/kineto/profile.hpp"
#include "workload/traces/recorded/recording.hpp"

namespace weft::workload::kineto {

/// A point at which the host and the GPU affect each other.
struct Moment {
  enum class Kind : std::uint8_t { launch, stream_wait, host_wait };
  Kind kind = Kind::launch;
  HostCall call;
  /// What the call launched, by start. A CUDA graph launches many things at once.
  std::vector<const GpuWork*> work;
  /// Whether it is a copy that returned only when it was done.
  bool blocks = false;

  [[nodiscard]] double time() const {
    return kind == Kind::host_wait ? call.span.end : call.span.start;
  }
};

/// The moments of all threads in order, from the start of the profile to the end of `step`.
std::vector<Moment> find_moments(const Profile& profile, Span step, recorded::Notes& notes);

}  // namespace weft::workload::kineto
