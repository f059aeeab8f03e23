#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace weft::analysis {

/// The value that one run has for one setting.
struct Level {
  /// Equal for equal values.
  std::size_t value = 0;
  /// Otherwise it is a default, which may follow from the other settings.
  bool stated = true;
};

struct TimedRun {
  std::size_t place = 0;
  double time = 0;
  /// One for each setting.
  std::span<const Level> levels;
};

/// What changing one setting does, judged only by runs that differ in nothing else.
struct Effect {
  /// More than one if they only ever change together.
  std::vector<std::size_t> settings;
  /// The places of the two runs between which it matters most.
  std::size_t faster = 0;
  std::size_t slower = 0;
  /// The ratio of their times.
  double most = 1;
  /// The least ratio for the same change, whatever the other settings are. It is below 1 where the
  /// change helps.
  double least = 1;
  /// How many pairs of runs make that change.
  int pairs = 0;
};

struct Effects {
  /// Largest first.
  std::vector<Effect> effects;
  /// Settings that vary, but never alone.
  std::vector<std::size_t> inseparable;
};

/// The runs must do the same work, in times above zero.
Effects effects_among(std::span<const TimedRun> runs);

}  // namespace weft::analysis
