#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/measurements/measurement.hpp"

namespace weft::analysis::measurements {

/// A file to read, with what a manifest says of it.
struct Input {
  std::string path;
  std::optional<collectives::Operation> operation;
  std::optional<int> ranks;
  Conditions conditions;
};

std::vector<Input> read_manifest(const std::string& path);

bool is_nccl_tests_log(std::string_view text);
void read_nccl_tests_log(std::string_view text, const Input& input, Measurements& out);

bool is_osu_log(std::string_view text);
void read_osu_log(std::string_view text, const Input& input, Measurements& out);

bool is_table(std::string_view text);
void read_table(std::string text, const Input& input, Measurements& out);

}  // namespace weft::analysis::measurements
