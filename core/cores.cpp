#include "core/cores.hpp"

#include <algorithm>
#include <thread>

#include <sched.h>

namespace weft::inline core {

int available_cores() {
  cpu_set_t allowed{};
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  // The machine has more processors than the set can name.
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace weft::inline core
