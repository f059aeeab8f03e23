#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "core/progress.hpp"

namespace weft::analysis {

/// Tells a listener of work that comes in stages, each of unknown length. Whatever the listener
/// throws passes through, and so stops the work.
class ProgressMeter {
 public:
  explicit ProgressMeter(ProgressListener listener = {}) : listener_(std::move(listener)) {}

  /// `fraction` of all the work lies before this stage.
  void begin(std::string stage, double fraction) {
    stage_ = std::move(stage);
    fraction_ = fraction;
    tick();
  }

  /// Call it often within a stage.
  void tick() {
    if (listener_) listener_({fraction_, [this] { return stage_; }, ++ticks_});
  }

 private:
  ProgressListener listener_;
  std::string stage_;
  double fraction_ = 0;
  std::int64_t ticks_ = 0;
};

}  // namespace weft::analysis
