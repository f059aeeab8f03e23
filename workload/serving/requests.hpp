#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/keys.hpp"
#include "core/units.hpp"

namespace weft::workload {

inline constexpr int max_requests = 10'000'000;
inline constexpr int max_request_tokens = 1 << 23;

struct Request {
  /// Unused in a closed loop.
  Time arrival;
  int input = 1;
  int output = 1;
  /// Its stretch of Requests::prefix_ids.
  int first_prefix = 0;
  int prefixes = 0;
};

/// In the order in which they are sent.
struct Requests {
  std::vector<Request> all;
  /// Of a closed loop, in which each answer sends the next request. Otherwise zero.
  int concurrency = 0;
  /// A prompt begins with pieces of `prefix_tokens` each. Prompts that have the same id in some
  /// place are the same up to the end of that piece.
  std::vector<std::int64_t> prefix_ids;
  int prefix_tokens = 0;
  std::vector<std::string> warnings;

  [[nodiscard]] std::span<const std::int64_t> prefixes_of(const Request& request) const {
    return std::span(prefix_ids).subspan(request.first_prefix, request.prefixes);
  }
  /// "2,000 requests at 20.1 a second, with 1,024 tokens in and 256 out on average".
  [[nodiscard]] std::string describe() const;
};

Type<Field> requests_type();
/// Draws them, or reads their trace.
Requests read_requests(const Field& section, std::uint64_t seed);

}  // namespace weft::workload
