#include "tools/cli/console.hpp"

#include <ostream>

#include <spdlog/logger.h>
#include <spdlog/sinks/ostream_sink.h>

#include "core/errors.hpp"

namespace weft {

using namespace std::chrono_literals;

Console::Console(std::ostream& out, std::ostream& err, bool err_is_terminal)
    : out_(out),
      err_(err),
      err_is_terminal_(err_is_terminal),
      log_(std::make_unique<spdlog::logger>(
          "weft", std::make_shared<spdlog::sinks::ostream_sink_mt>(err, true))),
      next_progress_(std::chrono::steady_clock::now() + 1s) {
  log_->set_pattern("%l: %v");
}

Console::~Console() {
  clear_progress();
}

void Console::print(std::string_view text) {
  clear_progress();
  if (!(out_ << text << std::flush)) throw RunError("cannot write to standard output");
}

void Console::note(const std::string& line) {
  clear_progress();
  err_ << line << '\n' << std::flush;
}

void Console::warn(const std::string& message) {
  if (!warned_.insert(message).second) return;
  clear_progress();
  log_->log(spdlog::level::warn, spdlog::string_view_t(message));
}

void Console::error(const std::string& message) {
  clear_progress();
  log_->log(spdlog::level::err, spdlog::string_view_t(message));
}

bool Console::wants_progress() const {
  return err_is_terminal_ && std::chrono::steady_clock::now() >= next_progress_;
}

void Console::show_progress(const std::string& line) {
  err_ << "\r\x1b[K" << line << std::flush;
  progress_shown_ = true;
  next_progress_ = std::chrono::steady_clock::now() + 200ms;
}

void Console::clear_progress() {
  if (progress_shown_) err_ << "\r\x1b[K" << std::flush;
  progress_shown_ = false;
}

}  // namespace weft
