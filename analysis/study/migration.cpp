#include "analysis/study/migration.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "analysis/study/case_name.hpp"
#include "analysis/study/digest.hpp"
#include "core/field.hpp"
#include "core/printable.hpp"
#include "core/text.hpp"
#include "core/yaml.hpp"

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
  if (!listed.empty()) return listed;
  std::error_code ignored;  // no case has ended yet
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.path("cases"), ignored)) {
    if (entry.is_directory(ignored)) listed.insert("cases/" + entry.path().filename().string());
  }
  return listed;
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

/// Paths in a resolved scenario are absolute, so `anywhere` lets them differ but for the last part.
bool say_the_same(const Value& a, const Value& b, bool anywhere) {
  if (a.kind() != b.kind() || a.children().size() != b.children().size()) return false;
  if (a.is_map()) {
    return std::ranges::all_of(a.children(), [&](const Value& entry) {
      const Value* other = b.find(entry.key());
      return other != nullptr && say_the_same(entry, *other, anywhere);
    });
  }
  if (a.is_list()) {
    return std::ranges::equal(a.children(), b.children(), [&](const Value& x, const Value& y) {
      return say_the_same(x, y, anywhere);
    });
  }
  return a.text() == b.text() ||
         (anywhere && a.text().starts_with('/') && b.text().starts_with('/') &&
          fs::path(a.text()).filename() == fs::path(b.text()).filename());
}

/// For a case that got no scenario. Reading cannot confirm that a search finds no valid layout.
bool is_refused_alike(const CaseOutcome& old, const CaseOutcome& now, const Study& study) {
  if (now.status == CaseStatus::ok) return study.search != nullptr;
  return now.status == old.status && study.portable(now.error) == old.error;
}

/// The cases whose results still hold, or nothing if one shows the folder to be another study's.
std::optional<FolderRecords> compare_cases(const StudyFolder& folder, const Study& study,
                                           CaseRunner& runner) {
  FolderRecords records;
  FormerDigests digests;
  const auto is_unchanged = [&](const Value& file) {
    return file.text() == digests.of(fs::path(study.folder) / file.key());
  };
  for (const Case& chosen : study.cases) {
    std::optional<CaseOutcome> old = folder.peek(chosen);
    if (!old) continue;
    const Value stored = folder.stored_scenario(chosen);
    CaseOutcome now =
        stored.is_map() ? runner.resolve(chosen, old->layout) : runner.run(chosen, Depth::read);
    const bool same_files = std::ranges::all_of(old->files.children(), is_unchanged);
    if (stored.is_map()) {
      // Other files in the same place were edited. In another place they are another study's.
      if (!say_the_same(stored, parse_yaml(now.scenario_yaml, {}), same_files)) return std::nullopt;
    } else if (!is_refused_alike(*old, now, study)) {
      continue;  // it has no result to lose
    }
    if (!same_files) continue;
    old->files = std::move(now.files);
    old->also_read = std::move(now.also_read);
    old->build_is_unknown = true;
    records.outdated.emplace_back(&chosen, std::move(*old));
  }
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

}  // namespace weft::analysis
