#pragma once

// What a command returns. Its entries are the JSON fields, and one more: `details` holds whatever
// else the summary and the page need, and is never shown as JSON.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.hpp"

namespace weft::inline core {

std::string_view weft_version();

/// The entries of `fields`, with those that every JSON document has.
Value result_document(const Value& fields, const std::vector<std::string>& warnings);
std::vector<std::string> warnings_of(const Value& document);

/// A map, made if it is absent.
Value& details_of(Value& document);
Value without_details(Value document);

/// These are the command line's exit statuses.
enum class Status : std::uint8_t { ok = 0, run_failed = 1, bad_input = 2, study_failed = 3 };

/// For a command that failed, yet has a result to show.
struct Failure {
  Status status = Status::ok;
  std::vector<std::string> errors;
};
void record_failure(Value& document, const Failure& failure);
Failure failure_of(const Value& document);

}  // namespace weft::inline core
