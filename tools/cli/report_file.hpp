#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "core/output_file.hpp"
#include "tools/cli/command.hpp"

namespace weft {

Option report_option();

/// The file that --report names, if it is given. It is opened at once, so that a bad path is found
/// before the work, and appears only when it is written.
class ReportFile {
 public:
  /// `others` are the command's arguments that name files, and `outputs` any more that it
  /// writes. A report may replace none of them.
  ReportFile(const Arguments& arguments, std::initializer_list<const char*> others,
             const std::vector<std::string>& outputs = {});

  [[nodiscard]] bool wanted() const { return file_.has_value(); }
  /// Only if it is wanted.
  void write(const std::string& page);
  /// A line for the end of the command's text; empty if no report is wanted.
  [[nodiscard]] std::string mention() const;

 private:
  std::string path_;
  std::optional<OutputFile> file_;
};

/// "a.csv, b.csv and 3 more", without their folders.
std::string title_from_files(const std::vector<std::string>& paths);

}  // namespace weft
