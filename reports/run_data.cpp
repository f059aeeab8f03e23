#include "reports/run_data.hpp"

namespace weft::reports {

Data RunData::fullest_stage() const {
  Data fullest;
  for (const Data& stage : (*this)["stages"].items()) {
    if (stage["peak_memory_bytes"].bytes() > fullest["peak_memory_bytes"].bytes()) fullest = stage;
  }
  return fullest;
}

}  // namespace weft::reports
