#include "api/commands/report_file.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "core/result_document.hpp"
#include "core/text.hpp"

namespace weft::api {

Option report_option() {
  return Option::output("--report", "FILE",
                        "Write a page with charts and tables, as one offline HTML file");
}

ReportFile::ReportFile(const Request& request) : path_(request.text("--report")) {
  if (!request.has("--report")) return;
  if (path_.empty()) throw InputError("--report: name a file, such as report.html");
  file_.emplace(path_);
}

void ReportFile::write(const std::string& page) {
  file_.value().write(page);
  file_.value().commit();
}

void ReportFile::mention_in(Value& document) const {
  if (wanted()) details_of(document).set("report", path_);
}

std::string title_from_files(const std::vector<std::string>& paths) {
  constexpr std::size_t most_named = 3;
  std::vector<std::string> names;
  for (const std::string& path : paths) {
    if (names.size() < most_named) names.push_back(std::filesystem::path(path).filename());
  }
  const std::size_t more = paths.size() - names.size();
  return join(names) + (more > 0 ? fmt::format(" and {} more", more) : "");
}

}  // namespace weft::api
