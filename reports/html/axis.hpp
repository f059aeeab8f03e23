#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "reports/html/format.hpp"
#include "reports/html/markup.hpp"

namespace weft::reports::html {

struct Tick {
  double value = 0;
  std::string label;
};

struct Axis {
  enum class Spacing : std::uint8_t {
    from_zero,
    fitted,       ///< Linear, over only the range of the values.
    logarithmic,  ///< Or `fitted`, if a value is not positive or the range is narrow.
    exact,        ///< From zero to the largest value, as for the time in a step.
  };

  std::string title;
  Unit unit = Unit::plain;
  Spacing spacing = Spacing::from_zero;
  /// In order. If empty, round values are chosen.
  std::vector<Tick> ticks;
};

/// An axis, fitted to the values that it must show.
class Scale {
 public:
  Scale(const Axis& axis, double least, double most);

  /// From 0 at the axis's start to 1 at its end.
  [[nodiscard]] double at(double value) const;
  [[nodiscard]] double low() const { return low_; }
  [[nodiscard]] double high() const { return high_; }
  [[nodiscard]] const std::vector<Tick>& ticks() const { return ticks_; }

  /// Grid lines and labels, for an SVG that is the plot's area.
  [[nodiscard]] Html along_bottom() const;
  [[nodiscard]] Html along_left() const;

 private:
  void choose_linear_ticks(Unit unit, bool widen);
  void choose_logarithmic_ticks(Unit unit);
  void pad(double share);

  double low_;
  double high_;
  bool logarithmic_;
  std::vector<Tick> ticks_;
};

/// A line between two points that are given as shares of the enclosing SVG.
Html segment(const std::string& classes, double x1, double y1, double x2, double y2);
/// Holds paths whose coordinates run to `width` and `height`, stretched over the enclosing SVG.
/// Text and markers stay outside it, and so keep their size on any screen.
Html stretched(double width, double height, const Html& paths);

}  // namespace weft::reports::html
