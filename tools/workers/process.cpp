#include "tools/workers/process.hpp"

#include <csignal>
#include <iterator>
#include <mutex>
#include <utility>  // which Boost 1.74's Asio forgets

#include <boost/asio/io_context.hpp>
#include <boost/asio/local/connect_pair.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/version.hpp>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#if BOOST_VERSION >= 108600
#define BOOST_PROCESS_USE_STD_FS
#include <boost/process/v1/child.hpp>
#include <boost/process/v1/extend.hpp>
#include <boost/process/v1/io.hpp>
#include <boost/process/v1/posix.hpp>
namespace process = boost::process::v1;
#else
#include <boost/process/child.hpp>
#include <boost/process/extend.hpp>
#include <boost/process/io.hpp>
#include <boost/process/posix.hpp>
namespace process = boost::process;
#endif

#include "core/cbor.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace weft::tools {
namespace {

using LocalSocket = boost::asio::local::stream_protocol;

constexpr int child_descriptor = 3;

/// Boost opens descriptors that any child would inherit, so children are started one at a time.
std::mutex starting_mutex;

/// Unlike a pipe, a socket raises no SIGPIPE when its reader has died.
LocalSocket::socket unopened_socket() {
  static boost::asio::io_context shared;  // or each stream would open three more descriptors
  return LocalSocket::socket(shared);
}

[[noreturn]] void cannot_start(const std::string& program, std::string_view why) {
  throw RunError(fmt::format("{} cannot be started: {}", program, why));
}

}  // namespace

struct Channel::Stream : LocalSocket::iostream {
  Stream() : LocalSocket::iostream(unopened_socket()) {}
};

Channel::Channel(std::optional<int> descriptor) : stream_(std::make_unique<Stream>()) {
  boost::system::error_code ignored;  // then nothing can be sent or received
  if (descriptor) stream_->socket().assign(LocalSocket(), *descriptor, ignored);
}

Channel::~Channel() = default;

Channel Channel::to_parent() {
  return Channel(child_descriptor);
}

void Channel::give_up_at(std::chrono::steady_clock::time_point deadline) {
  stream_->expires_at(deadline);
}

bool Channel::send(const Value& message) {
  return !(*stream_ << to_cbor(message) << std::flush).fail();
}

std::optional<Value> Channel::receive() {
  return read_cbor(*stream_);
}

struct ChildProcess::Handle {
  process::child child;
};

ChildProcess::ChildProcess(const std::vector<std::string>& words) {
  const std::scoped_lock lock(starting_mutex);
  try {
    Channel theirs;
    auto& ours = channel_.stream_->socket();
    boost::asio::local::connect_pair(ours, theirs.stream_->socket());
    fcntl(ours.native_handle(), F_SETFD, FD_CLOEXEC);
    handle_ = std::make_unique<Handle>(Handle{process::child(
        words, (process::std_in < process::null), (process::std_out > process::null),
        process::posix::fd.bind(child_descriptor, theirs.stream_->socket().native_handle()),
        process::extend::on_exec_setup([](auto&) { prctl(PR_SET_PDEATHSIG, SIGKILL); }))});
  } catch (const std::runtime_error& error) {
    cannot_start(words.front(), error.what());
  }
}

ChildProcess::~ChildProcess() {
  if (!handle_) return;
  // Boost's own way leaves a zombie.
  signal(SIGKILL);
  std::error_code ignored;
  handle_->child.wait(ignored);
}

void ChildProcess::signal(int number) const {
  kill(handle_->child.id(), number);
}

Ending ChildProcess::wait() {
  ensure(handle_ != nullptr, "a process ends once");
  const std::unique_ptr<Handle> handle = std::move(handle_);
  std::error_code ignored;  // under a parent that ignores SIGCHLD, there is no status to be had
  handle->child.wait(ignored);
  const int status = handle->child.native_exit_code();
  if (WIFSIGNALED(status)) return {.signal = WTERMSIG(status)};
  return {.exit_status = WEXITSTATUS(status)};
}

Printed run_program(const std::vector<std::string>& words) {
  // Boost searches the PATH only with the help of a shared library.
  std::vector<std::string> command{"/usr/bin/env"};
  // Boost takes each word's first character, so an empty one is given its terminator.
  for (const std::string& word : words)
    command.push_back(word.empty() ? std::string(1, '\0') : word);
  const std::scoped_lock lock(starting_mutex);
  Printed printed;
  int status = 0;
  try {
    process::ipstream output;
    process::child child(command, (process::std_in < process::null),
                         ((process::std_out & process::std_err) > output));
    printed.out.assign(std::istreambuf_iterator<char>(output), {});
    child.wait();
    status = child.exit_code();
  } catch (const process::process_error& error) {
    cannot_start(words.front(), error.code().message());
  }
  constexpr int not_found = 127;
  if (status == not_found) cannot_start(words.front(), trim(split(printed.out, ':').back()));
  printed.succeeded = status == 0;
  return printed;
}

}  // namespace weft::tools
