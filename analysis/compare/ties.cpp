#include "analysis/compare/ties.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/compare/settings.hpp"
#include "core/dotted.hpp"
#include "core/text.hpp"

namespace weft::analysis {
namespace {

/// Repeats of one run differ by about so much.
constexpr double repeat_error = 0.01;

std::optional<double> number_in(const Value& result, const std::string& key) {
  const Value* found = find_dotted(result, key);
  return found != nullptr && found->is_scalar() ? to_number(found->text()) : std::nullopt;
}

}  // namespace

bool are_tied(const Value& first, const Value& second) {
  const auto share = [&](const std::string& key) {
    return show_setting(setting_of(*first.find("scenario"), key)) ==
           show_setting(setting_of(*second.find("scenario"), key));
  };
  const bool same_machine = share("cluster.preset");
  const std::string part = same_machine ? "step_time_error.layout" : "step_time_error.total";
  const std::optional<double> one = number_in(first, part);
  const std::optional<double> other = number_in(second, part);
  if (!one || !other) return false;
  // The same work on another network has the same errors, which then cancel.
  const double margin = same_machine && share("workload")
                            ? repeat_error
                            : std::max(repeat_error, std::hypot(*one, *other));
  const auto time_of = [](const Value& result) {
    return number_in(result, "step_time_s").value_or(0);
  };
  return std::max(time_of(first), time_of(second)) <=
         std::min(time_of(first), time_of(second)) * std::exp(margin);
}

}  // namespace weft::analysis
