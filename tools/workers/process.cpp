#include "tools/workers/process.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/errors.hpp"

namespace weft::tools {
namespace {

std::string& chosen_program() {
  static std::string path;
  return path;
}

template <class Call>
auto despite_signals(Call call) {
  auto outcome = call();
  while (outcome < 0 && errno == EINTR) outcome = call();
  return outcome;
}

[[noreturn]] void cannot_start(const std::string& program, int error) {
  throw RunError(
      fmt::format("{} cannot be started: {}", program, std::generic_category().message(error)));
}

}  // namespace

void Socket::reset(int descriptor) {
  if (descriptor_ >= 0) close(descriptor_);
  descriptor_ = descriptor;
}

bool Socket::send(std::string_view bytes) const {
  while (!bytes.empty()) {
    const auto sent = despite_signals(
        [&] { return ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL); });
    if (sent < 0) return false;
    bytes.remove_prefix(sent);
  }
  return true;
}

bool Socket::wait(std::chrono::milliseconds longest) const {
  pollfd watched{.fd = descriptor_, .events = POLLIN};
  return poll(&watched, 1, static_cast<int>(longest.count())) > 0;
}

bool Socket::receive(std::string& bytes) const {
  std::array<char, 1U << 15U> block{};
  const auto size = despite_signals([&] { return read(descriptor_, block.data(), block.size()); });
  if (size <= 0) return false;
  bytes.append(block.data(), size);
  return true;
}

Process::Process(std::vector<std::string> words, const std::vector<int>& shared) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    cannot_start(words.front(), errno);
  }
  socket_.reset(ends[0]);
  const Socket theirs(ends[1]);

  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  for (const int descriptor : shared)
    posix_spawn_file_actions_adddup2(&actions, ends[1], descriptor);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) {
    if (std::ranges::count(shared, stream) > 0) continue;
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  }
  const int error = posix_spawnp(&id_, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) cannot_start(words.front(), error);
}

Process::~Process() {
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  despite_signals([&] { return waitpid(id_, nullptr, 0); });
}

Ending Process::wait() {
  const int id = std::exchange(id_, 0);
  ensure(id != 0, "a process ends once");
  int status = 0;
  despite_signals([&] { return waitpid(id, &status, 0); });
  if (WIFSIGNALED(status)) return {.signal = WTERMSIG(status)};
  return {.exit_status = WEXITSTATUS(status)};
}

Printed run_program(std::vector<std::string> words) {
  Process process(std::move(words), {STDOUT_FILENO, STDERR_FILENO});
  Printed printed;
  while (process.socket().receive(printed.out)) {
  }
  const Ending ending = process.wait();
  printed.succeeded = ending.signal == 0 && ending.exit_status == 0;
  return printed;
}

std::string weft_program() {
  if (!chosen_program().empty()) return chosen_program();
  std::error_code error;
  const std::filesystem::path path = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) throw RunError("a study needs /proc/self/exe to start its cases: " + error.message());
  return path.string();
}

void set_weft_program(std::string path) {
  chosen_program() = std::move(path);
}

}  // namespace weft::tools
