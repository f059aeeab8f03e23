#include "analysis/study/folder.hpp"

#include <algorithm>
#include <filesystem>

#include <dirent.h>
#include <fmt/core.h>

#include "analysis/study/case_name.hpp"
#include "analysis/study/digest.hpp"
#include "analysis/study/searching.hpp"
#include "core/field.hpp"
#include "core/file_listener.hpp"
#include "core/json.hpp"
#include "core/result_document.hpp"
#include "core/text_file.hpp"
#include "core/whole_file.hpp"
#include "core/yaml.hpp"

namespace weft::analysis {
namespace {

namespace fs = std::filesystem;

std::string file_of(const Case& chosen, std::string_view name) {
  return fmt::format("{}/{}", case_folder(chosen), name);
}

/// Calls `visit` on a value and on all within it.
template <class Visit>
void walk(const Value& value, Visit visit) {
  visit(value);
  for (const Value& child : value.children()) walk(child, visit);
}

std::string within(const std::string& folder, const std::string& path) {
  return path.starts_with(folder) ? path.substr(folder.size()) : path;
}

CaseOutcome read_record(const Field& record) {
  return {.status = record["status"].choice<CaseStatus>(case_status_names),
          .error = record["error"].or_else("").text(),
          .layout = record["layout"].or_else(Value()).value(),
          .files = record["files"].value(),
          .also_read = record["also_read"].or_else(Value::list()).value()};
}

}  // namespace

std::string StudyFolder::path(std::string_view name) const {
  return (fs::path(path_) / name).string();
}

bool StudyFolder::has(std::string_view name) const {
  std::error_code ignored;  // writing there reports it
  return fs::exists(fs::symlink_status(path(name), ignored));
}

std::string StudyFolder::read(std::string_view name) const {
  const FileListener hidden;
  return read_text_file(path(name));
}

std::string StudyFolder::digest_of_inputs(const Case& chosen, const CaseOutcome& outcome) const {
  Value scenario;
  try {
    scenario = study_.scenario_of(chosen);
  } catch (const InputError& error) {
    scenario = study_.portable(error.what());  // which is then all that comes of the case
  }
  Digest digest;
  digest.add_content(scenario);
  if (study_.search != nullptr) digest.add_content(search_for(chosen, *study_.search));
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
  return has(file_of(chosen, case_record));
}

bool StudyFolder::has_only_errors() const {
  std::error_code ignored;  // it may have no cases
  bool any = false;
  for (const fs::directory_entry& entry : fs::directory_iterator(path("cases"), ignored)) {
    if (fs::exists(entry.path() / case_result, ignored)) return false;
    any = true;
  }
  return any;
}

void StudyFolder::refresh(std::string_view subfolder) const {
  // NFS remembers that a file was absent until its folder is opened again.
  fs::path folder = path_;
  for (const fs::path& part : fs::path(".") / subfolder) {
    if (DIR* opened = opendir((folder /= part).c_str())) closedir(opened);
  }
}

void StudyFolder::announce_rewrite(const Case& chosen) const {
  if (!has(case_folder(chosen))) return;
  for (const auto name : case_files) {
    const std::string file = file_of(chosen, name);
    if (has(file)) FileListener::tell(FileUse::written, path(file));
  }
}

void StudyFolder::forget(const Case& chosen) const {
  if (!has(case_folder(chosen))) return;
  announce_rewrite(chosen);  // so that all three go, or none
  for (const auto name : case_files) remove_file(path(file_of(chosen, name)));
}

void StudyFolder::forget_summaries() const {
  for (const auto name : {results_file, report_file}) remove_file(path(name));
}

void StudyFolder::save(const Case& chosen, const CaseOutcome& outcome) const {
  forget(chosen);
  if (!outcome.scenario_yaml.empty()) {
    write_file(path(file_of(chosen, case_scenario)), outcome.scenario_yaml);
  }
  if (!outcome.result_json.empty()) {
    write_file(path(file_of(chosen, case_result)), outcome.result_json);
  }
  save_record(chosen, outcome);
}

void StudyFolder::save_record(const Case& chosen, const CaseOutcome& outcome) const {
  Value record = Value::map();
  record.set("status", name_in(case_status_names, outcome.status));
  if (outcome.status != CaseStatus::ok) record.set("error", outcome.error);
  if (outcome.layout.is_map()) record.set("layout", outcome.layout);
  record.set("inputs", digest_of_inputs(chosen, outcome));
  record.set("build", outcome.build_is_unknown ? "unknown" : build_);
  Value& files = record.set("files", Value::map());
  for (const Value& file : outcome.files.children()) {
    files.set(within(study_.folder, file.key()), file);
  }
  Value& others = record.set("also_read", Value::list());
  for (const Value& file : outcome.also_read.children()) {
    others.push(within(study_.folder, file.text()));
  }
  write_file(path(file_of(chosen, case_record)), to_json(result_document(record, {})));
}

bool StudyFolder::has_same_files(const CaseOutcome& outcome) const {
  return std::ranges::all_of(outcome.files.children(), [this](const Value& file) {
    return !file.text().empty() &&
           file.text() == digest_of_path(fs::path(study_.folder) / file.key());
  });
}

std::optional<CaseOutcome> StudyFolder::read_current(const Case& chosen) const {
  Value document = from_json(read(file_of(chosen, case_record)));
  const Field record(document);
  CaseOutcome outcome = read_record(record);
  outcome.build_is_unknown = record["build"].text() == "unknown";
  if (!outcome.build_is_unknown && record["build"].text() != build_) return std::nullopt;
  if (record["inputs"].text() != digest_of_inputs(chosen, outcome)) return std::nullopt;
  if (!has_same_files(outcome)) return std::nullopt;
  if (outcome.status != CaseStatus::ok) return outcome;
  if (!has(file_of(chosen, case_scenario))) return std::nullopt;
  outcome.result = from_json(read(file_of(chosen, case_result)));
  if (outcome.result.find("step_time_s") == nullptr && outcome.result.find("ttft_s") == nullptr)
    return std::nullopt;
  return outcome;
}

std::optional<CaseOutcome> StudyFolder::load(const Case& chosen) const {
  if (!holds(chosen)) return std::nullopt;
  try {
    return read_current(chosen);
  } catch (const InputError&) {
    return std::nullopt;  // damaged, as after a power cut, so the case is run again
  }
}

std::optional<CaseOutcome> StudyFolder::peek(const Case& chosen) const {
  if (!holds(chosen)) return std::nullopt;
  try {
    Value document = from_json(read(file_of(chosen, case_record)));
    return read_record(Field(document));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

Value StudyFolder::stored_scenario(const Case& chosen) const {
  try {
    return parse_yaml(read(file_of(chosen, case_scenario)), {});
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace weft::analysis
