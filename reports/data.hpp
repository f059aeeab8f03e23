#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/units.hpp"
#include "core/value.hpp"

namespace weft::reports {

/// A place in a result's JSON document. Results differ in which fields they have, and a page shows
/// those that are there, so an absent field reads as empty.
class Data {
 public:
  Data() = default;
  explicit Data(const Value& value) : value_(&value) {}

  [[nodiscard]] bool present() const {
    return value_ != nullptr && value_->kind() != Value::Kind::null;
  }
  /// Which must be present.
  [[nodiscard]] const Value& value() const { return *value_; }
  [[nodiscard]] const std::string& key() const { return value_->key(); }

  Data operator[](std::string_view key) const;
  /// Through several maps, as in "ttft_s.p99".
  [[nodiscard]] Data at(std::string_view dotted_key) const;
  /// The items of a list, or the entries of a map.
  [[nodiscard]] std::vector<Data> items() const;
  /// Absent if there are no items.
  [[nodiscard]] Data first() const;
  /// A list or a map is written on one line.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::optional<double> number() const;
  [[nodiscard]] double number_or_zero() const { return number().value_or(0); }
  [[nodiscard]] bool is_true() const { return text() == "true"; }
  [[nodiscard]] bool is_false() const { return text() == "false"; }
  /// The text of each item.
  [[nodiscard]] std::vector<std::string> texts() const;

  // These are zero if it is absent. Documents hold seconds, bytes and bytes per second.
  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] Time time() const { return Time::from_seconds(number_or_zero()); }
  [[nodiscard]] Bytes bytes() const { return Bytes(integer()); }
  [[nodiscard]] Rate rate() const { return Rate(number_or_zero()); }

 private:
  const Value* value_ = nullptr;
};

}  // namespace weft::reports
