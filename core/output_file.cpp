#include "core/output_file.hpp"

#include <atomic>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <mutex>
#include <optional>
#include <random>
#include <set>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "core/errors.hpp"
#include "core/file_listener.hpp"

namespace weft::inline core {
namespace {

namespace fs = std::filesystem;

/// A signal handler may neither lock nor see freed memory, so it finds the names of temporary
/// files in a list whose entries are reused, and never removed or resized.
struct Listing {
  std::atomic<bool> in_use = false;
  std::string path;
  Listing* next = nullptr;
  Listing* next_vacant = nullptr;
};
std::atomic<Listing*> listings = nullptr;
std::mutex vacancy_mutex;
Listing* first_vacant = nullptr;

Listing& enter_listing(const std::string& path) {
  const std::scoped_lock lock(vacancy_mutex);
  Listing* listing = first_vacant;
  if (listing != nullptr && listing->path.capacity() >= path.size()) {
    first_vacant = listing->next_vacant;
  } else {
    listings = listing = new Listing{.next = listings};
  }
  listing->path = path;
  listing->in_use = true;
  return *listing;
}

void vacate(Listing& listing) {
  const std::scoped_lock lock(vacancy_mutex);
  listing.in_use = false;
  listing.next_vacant = std::exchange(first_vacant, &listing);
}

/// Puts off this thread's signals while it lives.
class Uninterrupted {
 public:
  Uninterrupted() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual_);
  }
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted() { pthread_sigmask(SIG_SETMASK, &usual_, nullptr); }

 private:
  sigset_t usual_{};
};

thread_local OutputBatch* innermost_batch = nullptr;

[[noreturn]] void cannot_write(const std::string& path, int error) {
  throw RunError(fmt::format(
      "{}: cannot be written: {}", path,
      error == EISDIR ? "it is a folder, not a file" : std::generic_category().message(error)));
}

/// The file that `path` leads to, whether or not it exists yet.
fs::path follow_links(fs::path path) {
  std::error_code ignored;  // opening the file reports it
  while (fs::is_symlink(path, ignored)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

/// Follows links as far as the path exists. One that cannot be examined fails when it is opened.
fs::path resolved(const std::string& path) {
  std::error_code error;
  if (fs::status(path, error).type() == fs::file_type::none) return path;  // a loop of links
  const fs::path whole = fs::absolute(follow_links(path), error);
  const fs::path followed = fs::weakly_canonical(whole, error);
  return error ? whole.lexically_normal() : followed;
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

/// A temporary name beside the file that it will replace. Whatever has it at the end is removed.
class OutputBatch::Draft {
 public:
  explicit Draft(const std::string& path) : path_(path), target_(follow_links(path)) {
    const fs::path folder = fs::path(target_).parent_path();
    std::error_code error;
    if (!folder.empty()) fs::create_directories(folder, error);
    if (error) cannot_write(path_, error.value());
    // Process ids repeat between containers and between hosts that share a folder.
    std::random_device random;
    listing_ = &enter_listing(folder / fmt::format(".weft-{:08x}{:08x}.tmp", random(), random()));
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    unlink(name());
    vacate(*listing_);
  }

  [[nodiscard]] const char* name() const { return listing_->path.c_str(); }
  [[nodiscard]] const std::string& path() const { return path_; }
  void publish() const {
    if (rename(name(), target_.c_str()) != 0) cannot_write(path_, errno);
  }

 private:
  std::string path_;
  std::string target_;
  Listing* listing_ = nullptr;
};

OutputBatch::OutputBatch() : outer_(std::exchange(innermost_batch, this)) {}

OutputBatch::~OutputBatch() {
  innermost_batch = outer_;
}

void OutputBatch::commit() {
  std::set<fs::path> targets;
  for (const std::unique_ptr<Draft>& draft : drafts_) {
    FileListener::tell(FileUse::written, draft->path());
    if (drafts_.size() > 1 && !targets.insert(resolved(draft->path())).second) {
      throw InputError("two outputs name the same file, " + draft->path());
    }
  }
  const Uninterrupted all_or_none;
  for (std::unique_ptr<Draft>& draft : std::exchange(drafts_, {})) {
    if (outer_ != nullptr) {
      outer_->drafts_.push_back(std::move(draft));
    } else {
      draft->publish();
    }
  }
}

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
    if (!draft_) return;
    OutputBatch alone;
    alone.drafts_.push_back(std::move(draft_));
    alone.commit();
  }

 private:
  struct Close {
    void operator()(gzFile file) const { gzclose(file); }
  };

  int open_descriptor() {
    if (path_.empty()) throw RunError("an output file needs a name");
    if (path_.ends_with('/')) fail(EISDIR);
    FileListener::tell(FileUse::written, path_);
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
    draft_ = std::make_unique<OutputBatch::Draft>(path_);
    return checked(open(draft_->name(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions));
  }

  [[nodiscard]] int checked(int descriptor) const {
    if (descriptor < 0) fail(errno);
    return descriptor;
  }

  [[noreturn]] void fail(int error) const { cannot_write(path_, error); }

  std::string path_;
  std::unique_ptr<OutputBatch::Draft> draft_;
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

bool same_file(const std::string& a, const std::string& b) {
  std::error_code missing;
  if (fs::is_other(a, missing)) return false;
  return resolved(a) == resolved(b) || fs::equivalent(a, b, missing);
}

void discard_uncommitted_outputs() noexcept {
  for (const Listing* listing = listings; listing != nullptr; listing = listing->next) {
    if (listing->in_use) unlink(listing->path.c_str());
  }
}

}  // namespace weft::inline core
