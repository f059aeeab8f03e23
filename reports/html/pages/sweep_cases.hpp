#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "reports/html/pages/results.hpp"
#include "reports/service_data.hpp"

namespace weft::reports::html {

/// One case of a sweep, with what the findings say of it.
struct SweptCase {
  Data fields;
  std::size_t place = 0;
  /// Its place in the findings' `works`. Nothing if it has no result.
  std::optional<std::size_t> work;
  /// What its work is ranked by, and its own figure for that.
  Metric measure = step_time;
  double time = 0;
  /// Its time over that of the fastest at its work. Nothing if it is not ranked, or has no rival.
  std::optional<double> behind;
  bool is_fastest = false;
  bool is_slowest = false;
  bool too_large = false;
  bool falls_short = false;
  /// A large study has room for only some in its table and among its dots.
  bool is_listed = false;

  [[nodiscard]] Data result() const { return fields["result"]; }
  [[nodiscard]] std::string name() const { return fields["name"].text(); }
  [[nodiscard]] bool ran() const { return work.has_value(); }
  [[nodiscard]] bool is_sound() const { return ran() && !too_large && !falls_short; }
  [[nodiscard]] bool missed() const { return fields["missed"].first().present(); }
  /// "ok", "missed", "invalid" or "failed".
  [[nodiscard]] std::string status() const { return missed() ? "missed" : fields["status"].text(); }
  /// "does not fit", "falls short", or else a status other than "ok".
  [[nodiscard]] std::string remark() const;
  /// Among cases of one work, lower is better.
  [[nodiscard]] std::tuple<bool, bool, double> standing() const {
    return {!ran(), !is_sound(), time};
  }
};

using SweptCases = std::vector<const SweptCase*>;

/// The cases of a sweep's document. The page holds the details of those that it links to, so its
/// size is bounded as its tables and charts are.
class Sweep {
 public:
  explicit Sweep(Data sweep);

  Data document;
  std::vector<SweptCase> cases;
  /// Of the findings.
  std::vector<Data> works;
  /// The keys of each case's `settings`.
  std::vector<std::string> keys;

  [[nodiscard]] const SweptCase& at(Data place) const { return cases.at(place.integer()); }
  [[nodiscard]] SweptCases cases_of(Data work) const;
  /// The first few that have more than one case, which get charts of their own.
  [[nodiscard]] std::vector<Data> charted_works() const;

  /// "#case-3".
  std::string link(const SweptCase& each);
  /// Its name, as a link.
  Html linked_name(const SweptCase& each);
  Point point(const SweptCase& each, double x, std::optional<double> y);
  [[nodiscard]] const std::set<std::size_t>& linked() const { return linked_; }

 private:
  void read_work(std::size_t work);
  void choose_listed();

  std::set<std::size_t> linked_;
};

/// The charts that suit the number and the kinds of the settings.
void add_sweep_charts(Sweep& sweep, Page& page);
/// Nothing unless the study has a frontier with some case on it.
void add_sweep_frontier(Sweep& sweep, Page& page);
/// The kinds of work, if there are several, and what each setting does.
void add_findings_tables(Sweep& sweep, Page& page);
Html cases_table(Sweep& sweep);
/// A dialog for each case that has been linked to, which assets/cases.js opens.
Html case_details(const Sweep& sweep);

}  // namespace weft::reports::html
