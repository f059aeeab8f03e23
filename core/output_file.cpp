#include "core/output_file.hpp"

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <filesystem>
#include <optional>
#include <random>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "core/errors.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

/// A signal handler may neither lock nor see freed memory, so it finds the names of temporary
/// files in a list whose entries are reused and never removed.
struct Listing {
  enum class State : std::uint8_t { vacant, claimed, named };
  std::atomic<State> state = State::claimed;
  std::array<char, PATH_MAX> path{};
  Listing* next = nullptr;
};
std::atomic<Listing*> listings = nullptr;

Listing& claim_listing() {
  for (Listing* listing = listings; listing != nullptr; listing = listing->next) {
    auto vacant = Listing::State::vacant;
    if (listing->state.compare_exchange_strong(vacant, Listing::State::claimed)) return *listing;
  }
  auto* listing = new Listing{.next = listings};
  while (!listings.compare_exchange_weak(listing->next, listing)) {
  }
  return *listing;
}

/// A name that no other writer uses. Whatever still has that name at the end is removed.
class TemporaryName {
 public:
  explicit TemporaryName(const fs::path& folder) : listing_(&claim_listing()) {
    // Process ids repeat between containers and between hosts that share a folder.
    std::random_device random;
    const fs::path path = folder / fmt::format(".weft-{:08x}{:08x}.tmp", random(), random());
    listing_->path.fill('\0');
    path.native().copy(listing_->path.data(), listing_->path.size() - 1);
    listing_->state = Listing::State::named;
  }
  TemporaryName(const TemporaryName&) = delete;
  TemporaryName& operator=(const TemporaryName&) = delete;
  ~TemporaryName() {
    unlink(c_str());
    listing_->state = Listing::State::vacant;
  }

  [[nodiscard]] const char* c_str() const { return listing_->path.data(); }

 private:
  Listing* listing_;
};

/// The file that `path` leads to, whether or not it exists yet.
fs::path follow_links(fs::path path) {
  std::error_code ignored;  // opening the file reports it
  while (fs::is_symlink(path, ignored)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

/// The standard stream that is already writing to this file, as /dev/stdout is when redirected.
std::optional<int> standard_stream_to(const struct stat& file) {
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat other{};
    if (fstat(stream, &other) == 0 && other.st_dev == file.st_dev && other.st_ino == file.st_ino) {
      return stream;
    }
  }
  return std::nullopt;
}

}  // namespace

class OutputFile::Writer {
 public:
  explicit Writer(std::string path) : path_(std::move(path)) {
    // Level 3 compresses a trace about as fast as it is produced. T turns compression off.
    file_.reset(gzdopen(open_descriptor(), path_.ends_with(".gz") ? "wb3" : "wbT"));
    if (!file_) fail(ENOMEM);
    gzbuffer(file_.get(), 1U << 17U);
  }

  void write(std::string_view bytes) {
    ensure(file_ != nullptr, "nothing is written after a commit");
    if (gzfwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail(errno);
  }

  void commit() {
    ensure(file_ != nullptr, "a file is committed once");
    if (gzclose(file_.release()) != Z_OK) fail(errno);
    if (temporary_ && rename(temporary_->c_str(), target_.c_str()) != 0) fail(errno);
    temporary_.reset();
  }

 private:
  struct Close {
    void operator()(gzFile file) const { gzclose(file); }
  };

  int open_descriptor() {
    if (path_.empty()) throw RunError("an output file needs a name");
    if (path_.ends_with('/')) fail(EISDIR);
    struct stat old{};
    if (stat(path_.c_str(), &old) != 0) {
      if (errno != ENOENT) fail(errno);
      return open_temporary(0666);
    }
    if (const auto stream = standard_stream_to(old)) return checked(dup(*stream));
    if (!S_ISREG(old.st_mode)) return checked(open(path_.c_str(), O_WRONLY | O_CLOEXEC));

    // Renaming would get round the older file's permissions, and forget them.
    if (access(path_.c_str(), W_OK) != 0) fail(errno);
    const mode_t permissions = old.st_mode & 0777U;
    const int descriptor = open_temporary(permissions);
    fchmod(descriptor, permissions);  // undoes the umask, on file systems that have modes
    return descriptor;
  }

  int open_temporary(mode_t permissions) {
    target_ = follow_links(path_);
    const fs::path folder = target_.parent_path();
    std::error_code error;
    if (!folder.empty()) fs::create_directories(folder, error);
    if (error) fail(error.value());
    temporary_.emplace(folder);
    return checked(open(temporary_->c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions));
  }

  [[nodiscard]] int checked(int descriptor) const {
    if (descriptor < 0) fail(errno);
    return descriptor;
  }

  [[noreturn]] void fail(int error) const {
    throw RunError(fmt::format(
        "{}: cannot be written: {}", path_,
        error == EISDIR ? "it is a folder, not a file" : std::generic_category().message(error)));
  }

  std::string path_;
  fs::path target_;
  std::optional<TemporaryName> temporary_;
  std::unique_ptr<gzFile_s, Close> file_;
};

OutputFile::OutputFile(const std::string& path) : writer_(std::make_unique<Writer>(path)) {}

OutputFile::~OutputFile() = default;

void OutputFile::write(std::string_view bytes) {
  writer_->write(bytes);
}

void OutputFile::commit() {
  writer_->commit();
}

void discard_uncommitted_outputs() noexcept {
  for (const Listing* listing = listings; listing != nullptr; listing = listing->next) {
    if (listing->state == Listing::State::named) unlink(listing->path.data());
  }
}

}  // namespace weft
