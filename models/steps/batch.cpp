#include "models/steps/batch.hpp"

namespace weft::models {

double Batch::sequences() const {
  double total = 0;
  for (const Sequences& group : groups) total += group.count;
  return total;
}

double Batch::tokens() const {
  double total = 0;
  for (const Sequences& group : groups)
    total += static_cast<double>(group.count) * group.new_tokens;
  return total;
}

double Batch::decoded_tokens() const {
  double total = 0;
  for (const Sequences& group : groups) {
    if (group.decoding) total += static_cast<double>(group.count) * group.new_tokens;
  }
  return total;
}

}  // namespace weft::models
