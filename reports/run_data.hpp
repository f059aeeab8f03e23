#pragma once

#include <cstdint>
#include <string_view>

#include "reports/data.hpp"

namespace weft::reports {

/// The result document of a run, with what both its summary and its page ask of it.
class RunData : public Data {
 public:
  explicit RunData(const Value& document)
      : Data(document), step_time_(Data(document)["step_time_s"].time()) {}

  [[nodiscard]] Time step_time() const { return step_time_; }
  [[nodiscard]] double share_of_step(Time time) const {
    return step_time_ > Time() ? time / step_time_ : 0;
  }
  [[nodiscard]] bool is_training() const { return (*this)["mfu"].present(); }
  [[nodiscard]] bool has_jobs() const { return (*this)["jobs"].present(); }
  [[nodiscard]] std::int64_t flows() const { return (*this)["details"]["flows"].integer(); }
  /// Flows and several jobs have no one rank whose step tells the story.
  [[nodiscard]] bool has_breakdown() const {
    return step_time_ > Time() && flows() == 0 && !has_jobs();
  }
  /// The time that a part of the breakdown adds to the step, and the time that it does not.
  [[nodiscard]] Time exposed(std::string_view part) const {
    return (*this)["breakdown_s"][part].time();
  }
  [[nodiscard]] Time hidden(std::string_view part) const {
    return (*this)["details"]["hidden_s"][part].time();
  }
  /// Absent if no stage allocates anything.
  [[nodiscard]] Data fullest_stage() const;

 private:
  Time step_time_;
};

}  // namespace weft::reports
