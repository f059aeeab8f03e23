#include "analysis/study/folder.hpp"

#include <algorithm>
#include <filesystem>

#include <dirent.h>
#include <fmt/core.h>

#include "analysis/study/digest.hpp"
#include "analysis/study/searching.hpp"
#include "core/field.hpp"
#include "core/json.hpp"
#include "core/output_file.hpp"
#include "core/result_document.hpp"
#include "core/text_file.hpp"
#include "tools/workers/process.hpp"

namespace weft::analysis {
namespace {

namespace fs = std::filesystem;

/// Not hidden, so that it comes along when shards' folders are copied together.
constexpr std::string_view marker_file = "weft-sweep.yaml";
constexpr std::array<std::string_view, 4> names_in_use{"cases", "slurm", "results.csv",
                                                       "report.html"};
/// Written last: a case has ended if and only if it has one.
constexpr std::string_view record_file = "status.json";
constexpr std::string_view result_file = "result.json";
constexpr std::string_view scenario_file = "scenario.yaml";

bool is_there(const std::string& path) {
  std::error_code ignored;  // writing there reports it
  return fs::exists(fs::symlink_status(path, ignored));
}

void remove_file(const std::string& path) {
  std::error_code error;
  fs::remove(path, error);
  if (error) throw RunError(fmt::format("{}: cannot be removed: {}", path, error.message()));
}

/// Calls `visit` on a value and on all within it.
template <class Visit>
void walk(const Value& value, Visit visit) {
  visit(value);
  for (const Value& child : value.children()) walk(child, visit);
}

void add_content(const Value& document, Digest& digest) {
  walk(document, [&](const Value& value) {
    digest.add(&value == &document ? "" : value.key()).add(value.text());
    digest.add(value.is_scalar() ? 1 : static_cast<int>(value.kind())).add(value.children().size());
  });
}

std::string as_file_name(std::string text) {
  const auto unsafe = [](char c) {
    return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '_';
  };
  std::ranges::replace_if(text, unsafe, '-');
  text.erase(0, text.find_first_not_of('-'));
  return text.substr(0, 48);
}

std::string within(const std::string& folder, const std::string& path) {
  return path.starts_with(folder) ? path.substr(folder.size()) : path;
}

}  // namespace

std::string case_folder(const Case& chosen) {
  std::vector<Setting> settings = chosen.settings;
  std::ranges::sort(settings, {}, &Setting::key);
  Digest digest;
  std::string values;
  for (const Setting& setting : settings) {
    add_content(*setting.value, digest.add(setting.key));
    values += (values.empty() ? "" : "_") + one_line(*setting.value);
  }
  values = as_file_name(values);
  return fmt::format("cases/{}-{}", values.empty() ? "base" : values, digest.hex());
}

void write_file(const std::string& path, std::string_view content) {
  OutputFile file(path);
  file.write(content);
  file.commit();
}

StudyFolder::StudyFolder(const Study& study, std::string path)
    : study_(study),
      path_(std::move(path)),
      program_digest_(digest_of_path(tools::weft_program())) {}

std::string StudyFolder::path(std::string_view name) const {
  return (fs::path(path_) / name).string();
}

bool StudyFolder::has_cases() const {
  return is_there(path("cases"));
}

void StudyFolder::claim() const {
  const auto* const taken = std::ranges::find_if(
      names_in_use, [this](std::string_view name) { return is_there(path(name)); });
  // Asked second, since another shard may be claiming the folder right now.
  if (is_there(path(marker_file))) return;
  if (taken != names_in_use.end()) {
    throw InputError(fmt::format(
        "--out: {} was not written by a study; move it, or choose another folder", path(*taken)));
  }
  write_file(path(marker_file), "# This folder holds the output of `weft sweep`.\nversion: 1\n");
}

std::string StudyFolder::file_of(const Case& chosen, std::string_view name) const {
  return path(fmt::format("{}/{}", case_folder(chosen), name));
}

std::string StudyFolder::digest_of_inputs(const Case& chosen, const CaseOutcome& outcome) const {
  Value scenario;
  try {
    scenario = study_.scenario_of(chosen);
  } catch (const InputError& error) {
    scenario = study_.portable(error.what());  // which is then all that comes of the case
  }
  Digest digest;
  // The program as well as its version, which does not change when someone edits an algorithm.
  digest.add(weft_version()).add(program_digest_);
  add_content(scenario, digest);
  if (study_.search != nullptr) add_content(search_for(chosen, *study_.search), digest);
  walk(scenario, [&](const Value& value) {
    const Location& where = value.location();
    if (!where.source) return;
    // What a relative path means depends on the file that holds it.
    if (!outcome.files.children().empty()) {
      digest.add(within(study_.folder, fs::absolute(fs::path(where.source->folder) / "x")));
    }
    // An error quotes its line.
    if (outcome.status == CaseStatus::invalid) digest.add(study_.portable(where.describe()));
  });
  return digest.hex();
}

bool StudyFolder::holds(const Case& chosen) const {
  return is_there(file_of(chosen, record_file));
}

void StudyFolder::refresh(const Case& chosen) const {
  // NFS remembers that a file was absent until its folder is opened again.
  for (const std::string& folder : {path(""), path("cases"), path(case_folder(chosen))}) {
    if (DIR* opened = opendir(folder.c_str())) closedir(opened);
  }
}

void StudyFolder::forget(const Case& chosen) const {
  if (!is_there(path(case_folder(chosen)))) return;
  for (const auto name : {record_file, result_file, scenario_file})
    remove_file(file_of(chosen, name));
}

void StudyFolder::save(const Case& chosen, const CaseOutcome& outcome) const {
  Value record = Value::map();
  record.set("status", name_in(case_status_names, outcome.status));
  if (outcome.status != CaseStatus::ok) record.set("error", outcome.error);
  if (outcome.layout.is_map()) record.set("layout", outcome.layout);
  record.set("inputs", digest_of_inputs(chosen, outcome));
  Value& files = record.set("files", Value::map());
  for (const Value& file : outcome.files.children())
    files.set(within(study_.folder, file.key()), file);

  forget(chosen);
  if (!outcome.scenario_yaml.empty())
    write_file(file_of(chosen, scenario_file), outcome.scenario_yaml);
  if (!outcome.result_json.empty()) write_file(file_of(chosen, result_file), outcome.result_json);
  write_file(file_of(chosen, record_file), to_json(result_document(record, {})));
}

std::optional<CaseOutcome> StudyFolder::read_record(const Case& chosen) const {
  Value document = from_json(read_text_file(file_of(chosen, record_file)));
  const Field record(document);
  CaseOutcome outcome{.status = record["status"].choice<CaseStatus>(case_status_names),
                      .error = record["error"].or_else("").text(),
                      .layout = record["layout"].or_else(Value()).value(),
                      .files = record["files"].value()};
  if (record["inputs"].text() != digest_of_inputs(chosen, outcome)) return std::nullopt;
  for (const Field& file : record["files"].entries()) {
    if (file.text().empty() ||
        file.text() != digest_of_path(fs::path(study_.folder) / file.key())) {
      return std::nullopt;
    }
  }
  if (outcome.status != CaseStatus::ok) return outcome;
  if (!is_there(file_of(chosen, scenario_file))) return std::nullopt;
  outcome.result = from_json(read_text_file(file_of(chosen, result_file)));
  if (outcome.result.find("step_time_s") == nullptr) return std::nullopt;
  return outcome;
}

std::optional<CaseOutcome> StudyFolder::load(const Case& chosen) const {
  if (!holds(chosen)) return std::nullopt;
  try {
    return read_record(chosen);
  } catch (const InputError&) {
    return std::nullopt;  // damaged, as after a power cut, so the case is run again
  }
}

}  // namespace weft::analysis
