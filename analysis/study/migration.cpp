#include "analysis/study/migration.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "analysis/study/case_name.hpp"
#include "analysis/study/digest.hpp"
#include "analysis/study/former_scenario.hpp"
#include "core/field.hpp"
#include "core/file_listener.hpp"
#include "core/printable.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"
#include "core/whole_file.hpp"
#include "core/yaml.hpp"
#include "topology/import/import.hpp"
#include "workload/training/recipes.hpp"

namespace weft::analysis {
namespace {

namespace fs = std::filesystem;

/// The study's name in the title of the report, if there is one.
std::optional<std::string> name_in_report(const StudyFolder& folder) {
  if (!folder.has(report_file)) return std::nullopt;
  const std::string page = folder.read(report_file);
  constexpr std::string_view opening = "<title>";
  const std::size_t start = page.find(opening);
  const std::size_t end = page.find(" · weft sweep</title>", start);
  if (end == std::string::npos) return std::nullopt;
  std::string name = page.substr(start + opening.size(), end - start - opening.size());
  for (const char letter : {'<', '>', '"', '&'}) {
    boost::replace_all(name, fmt::format("&#{};", static_cast<int>(letter)),
                       std::string(1, letter));
  }
  return name;
}

std::set<std::string> stored_cases(const StudyFolder& folder) {
  std::set<std::string> stored;
  std::error_code ignored;  // no case has ended yet
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.path("cases"), ignored)) {
    if (entry.is_directory(ignored)) stored.insert("cases/" + entry.path().filename().string());
  }
  return stored;
}

/// The folders of the cases in results.csv, or without that, of all that are there.
std::set<std::string> listed_cases(const StudyFolder& folder) {
  std::set<std::string> listed;
  if (folder.has(results_file)) {
    const std::string table = folder.read(results_file);
    for (const std::string_view row : split(table, '\n')) {
      const std::string_view last = row.substr(row.rfind(',') + 1);
      if (last.starts_with("cases/")) listed.emplace(last);
    }
  }
  return listed.empty() ? stored_cases(folder) : listed;
}

/// digest_of_path, as it was.
class FormerDigests {
 public:
  const std::string& of(const fs::path& path) {
    std::string& digest = known_[path];
    if (!digest.empty()) return digest;
    NameHash hash;
    std::error_code ignored;
    if (fs::is_regular_file(path, ignored)) {
      std::ifstream file(path, std::ios::binary);
      std::string block(1U << 16U, '\0');
      while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
        hash.add(std::string_view(block).substr(0, file.gcount()));
      }
    } else {
      for (const fs::path& file : files_under(path))
        hash.add(file.filename().native()).add(of(file));
    }
    return digest = hash.hex();
  }

 private:
  std::map<fs::path, std::string> known_;
};

/// Whether a case has the same files as when it was stored, of those whose contents take the place
/// of their names in a resolved scenario, as a cluster file's do.
bool includes_the_same(const CaseOutcome& old, const CaseOutcome& now, const Value& stored,
                       FormerDigests& digests) {
  std::set<std::string> then;
  for (const Value& file : old.files.children()) then.insert(file.text());
  std::set<std::string> today;
  for (const Value& file : now.files.children()) today.insert(digests.of(file.key()));
  const auto is_among = [&stored](const std::set<std::string>& others, const Value& file,
                                  const std::string& digest) {
    return others.contains(digest) || names_file(stored, file.key());
  };
  return std::ranges::all_of(
             old.files.children(),
             [&](const Value& file) { return is_among(today, file, file.text()); }) &&
         std::ranges::all_of(now.files.children(), [&](const Value& file) {
           return is_among(then, file, digests.of(file.key()));
         });
}

/// Whether any of a case's files is another program's description of a cluster.
bool imports_topology(const CaseOutcome& outcome, const Value& stored) {
  const FileListener hidden;
  std::error_code ignored;  // the case says what is wrong with the path
  return std::ranges::any_of(outcome.files.children(), [&](const Value& file) {
    return !names_file(stored, file.key()) && fs::is_regular_file(file.key(), ignored) &&
           topology::is_foreign_topology(read_text_file(file.key()));
  });
}

/// Reads a case today, and judges whether its stored scenario came from the same words.
std::optional<CaseOutcome> resolve_if_alike(const Case& chosen, const CaseOutcome& old,
                                            const Study& study, CaseRunner& runner,
                                            FormerScenario former, FormerDigests& digests) {
  CaseOutcome now = runner.resolve(chosen, old.layout);
  if (now.unknown_key || !includes_the_same(old, now, former.stored, digests)) return std::nullopt;
  former.written = study.scenario_of(chosen);
  former.today = now.scenario_yaml.empty() ? former.written : parse_yaml(now.scenario_yaml, {});
  former.cluster_is_imported = imports_topology(now, former.stored);
  if (!is_from_same_words(former)) return std::nullopt;
  return now;
}

/// For a case that got no scenario. Reading cannot confirm that a search finds no valid layout.
bool is_refused_alike(const CaseOutcome& old, const CaseOutcome& now, const Study& study) {
  if (now.status == CaseStatus::ok) return study.search != nullptr;
  return now.status == old.status && study.portable(now.error) == old.error;
}

/// The cases whose results still hold, or nothing if one shows the folder to be another study's.
std::optional<FolderRecords> compare_cases(const StudyFolder& folder, const Study& study,
                                           CaseRunner& runner) {
  FolderRecords records{.from_release1 = true};
  FormerDigests digests;
  const auto is_unchanged = [&](const Value& file) {
    return file.text() == digests.of(fs::path(study.folder) / file.key());
  };
  const Value* name = study.file->find("recipe");
  const Value recipe = name != nullptr ? workload::find_recipe(name->text()).scenario : Value();
  // What was refused then may be accepted now, or refused in other words.
  decltype(records.outdated) unconfirmed;
  bool any_confirmed = false;
  for (const Case& chosen : study.cases) {
    std::optional<CaseOutcome> old = folder.peek(chosen);
    if (!old) continue;
    const bool same_files = std::ranges::all_of(old->files.children(), is_unchanged);
    const FormerScenario former{
        .stored = folder.stored_scenario(chosen), .recipe = recipe, .same_files = same_files};
    const bool has_scenario = former.stored.is_map();
    std::optional<CaseOutcome> now =
        has_scenario ? resolve_if_alike(chosen, *old, study, runner, former, digests)
                     : runner.run(chosen, Depth::read);
    if (!now) return std::nullopt;
    any_confirmed = any_confirmed || has_scenario;
    if (!same_files) continue;
    const bool confirmed = has_scenario || is_refused_alike(*old, *now, study);
    old->files = std::move(now->files);
    old->also_read = std::move(now->also_read);
    old->build_is_unknown = true;
    (confirmed ? records.outdated : unconfirmed).emplace_back(&chosen, std::move(*old));
  }
  if (any_confirmed) std::ranges::move(unconfirmed, std::back_inserter(records.outdated));
  return records;
}

}  // namespace

FolderRecords migrate_folder(const StudyFolder& folder, const Study& study, const Owner& candidate,
                             CaseRunner& runner) {
  Value record = parse_yaml(folder.read(owner_file), {.name = folder.path(owner_file)});
  if (Field(record)["version"].integer(1) > 1) return {read_owner(std::move(record))};

  const std::optional<std::string> name = name_in_report(folder);
  std::set<std::string> strangers = listed_cases(folder);
  for (const Case& each : study.cases) strangers.erase(case_folder(each));
  if (name.value_or(study.name()) == study.name() && strangers.empty()) {
    if (std::optional<FolderRecords> records = compare_cases(folder, study, runner)) {
      records->owner = candidate;
      return std::move(*records);
    }
  }
  return {{.description = fmt::format(
               "{} as Weft 1.0.0 ran it, whose cases differ, as they would after an edit",
               printable(name.value_or("a study")))}};
}

void keep_former_results(const StudyFolder& folder) {
  std::vector<fs::path> names{results_file, report_file};
  for (const std::string& each : stored_cases(folder)) {
    for (const std::string_view name : case_files) names.push_back(fs::path(each) / name);
  }
  for (const fs::path& name : names) {
    const std::string copy = fs::path(former_results) / name;
    // A copy from a run that was stopped here is the older one.
    if (!folder.has(name.native()) || folder.has(copy)) continue;
    std::ifstream file(folder.path(name.native()), std::ios::binary);
    if (!file) throw RunError(printable(folder.path(name.native())) + ": cannot be read");
    write_file(folder.path(copy), std::string(std::istreambuf_iterator<char>(file), {}));
  }
}

}  // namespace weft::analysis
