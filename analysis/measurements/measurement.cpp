#include "analysis/measurements/measurement.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/measurements/formats.hpp"
#include "core/errors.hpp"
#include "core/file_kind.hpp"
#include "core/lines.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"

namespace weft::analysis {
namespace {

using measurements::Input;

bool is_manifest(std::string_view path, std::string_view text) {
  if (path.ends_with(".yaml") || path.ends_with(".yml") || trim(text).starts_with('{')) return true;
  return std::ranges::any_of(split(text, '\n'),
                             [](std::string_view line) { return line.starts_with("files:"); });
}

void read_file(std::string text, const Input& input, Measurements& out) {
  const std::size_t before = out.rows.size();
  text = as_plain_text(std::move(text));
  if (measurements::is_nccl_tests_log(text)) {
    read_nccl_tests_log(text, input, out);
  } else if (measurements::is_osu_log(text)) {
    read_osu_log(text, input, out);
  } else if (measurements::is_table(text)) {
    read_table(std::move(text), input, out);
  } else {
    refuse_known_kind(text, input.path, "a table or log of collectives");
    throw InputError(fmt::format(
        "{}: {}; expected the output of nccl-tests or OSU with its header, an aiconfigurator "
        "table, or a table with the columns collective, ranks, bytes and time_us",
        input.path, trim(text).empty() ? "is empty" : "is in no known format"));
  }
  if (out.rows.size() == before) {
    throw InputError(input.path +
                     ": has a header but no rows that can be read; did the run fail at its start?");
  }
  for (std::size_t i = before; i < out.rows.size(); ++i) {
    if (out.rows[i].size == Bytes()) out.rows[i].excluded = "of no bytes, so nothing was sent";
  }
  const auto added = std::span(out.rows).subspan(before);
  if (std::ranges::none_of(added, &std::string::empty, &Measurement::refusal))
    throw InputError(added.front().refusal);
}

}  // namespace

std::string Measurement::where() const {
  return fmt::format("{}:{}", file, line);
}

Measurements read_measurements(std::span<const std::string> paths) {
  Measurements all = read_measurements_and_refusals(paths);
  for (const Measurement& row : all.rows) {
    if (!row.refusal.empty()) throw InputError(row.refusal);
  }
  return all;
}

Measurements read_measurements_and_refusals(std::span<const std::string> paths) {
  Measurements all;
  for (const std::string& path : paths) {
    std::string text = read_text_file(path);
    if (trim(text).starts_with('{') && text.find("files") == std::string::npos)
      refuse_known_kind(text, path, "a table or log of collectives");
    if (!is_manifest(path, text)) {
      read_file(std::move(text), {.path = path}, all);
      continue;
    }
    for (const Input& input : measurements::read_manifest(path)) {
      read_file(read_text_file(input.path), input, all);
    }
  }
  return all;
}

}  // namespace weft::analysis
