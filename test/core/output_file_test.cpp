#include "core/output_file.hpp"

#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "core/errors.hpp"
#include "core/text_file.hpp"
#include "test/support/testing.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

void write_whole(const std::string& path, std::string_view content) {
  OutputFile file(path);
  file.write(content);
  file.commit();
}

std::ptrdiff_t files_in(const test::TemporaryFolder& folder) {
  return std::distance(fs::directory_iterator(folder.path()), fs::directory_iterator());
}

/// Stands in for a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : usual_handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &usual_);
    const rlimit lower{.rlim_cur = bytes, .rlim_max = usual_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &lower);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &usual_);
    std::signal(SIGXFSZ, usual_handler_);
  }

 private:
  void (*usual_handler_)(int);
  rlimit usual_{};
};

TEST_CASE("an output replaces an older file only when committed") {
  const test::TemporaryFolder folder;
  const std::string path = folder.write("out.txt", "old");
  const bool commit = GENERATE(false, true);
  {
    OutputFile file(path);
    file.write("new ");
    file.write("");
    file.write("text");
    CHECK(read_text_file(path) == "old");
    if (commit) file.commit();
  }
  CHECK(read_text_file(path) == (commit ? "new text" : "old"));
  CHECK(files_in(folder) == 1);
}

TEST_CASE("an output makes its folders") {
  const test::TemporaryFolder folder;
  write_whole(folder.path("a/b c/out.txt"), "text");
  CHECK(read_text_file(folder.path("a/b c/out.txt")) == "text");
}

TEST_CASE("an output that cannot be written is refused when it is opened") {
  const test::TemporaryFolder folder;
  const std::string file = folder.write("file", "");
  fs::create_directory(folder.path("folder"));
  fs::create_symlink("loop", folder.path("loop"));

  CHECK_THROWS_WITH(OutputFile(folder.path("folder")),
                    says("folder: cannot be written: it is a folder"));
  CHECK_THROWS_WITH(OutputFile(folder.path("new/")), says("it is a folder"));
  CHECK_THROWS_WITH(OutputFile(file + "/out.txt"), says("Not a directory"));
  CHECK_THROWS_AS(OutputFile(folder.path("loop")), RunError);
  CHECK_THROWS_AS(OutputFile(folder.path(std::string(300, 'x'))), RunError);
  CHECK_THROWS_AS(OutputFile(""), RunError);
  CHECK(files_in(folder) == 3);
}

TEST_CASE("an output that runs out of room fails, and leaves the older file") {
  const test::TemporaryFolder folder;
  const std::string path = folder.write("out.txt", "old");
  // The smaller size fails when it is committed, the larger as it is written.
  const std::string content(GENERATE(2'000, 2'000'000), 'x');
  const auto write_within_limit = [&] {
    const FileSizeLimit limit(1'000);
    write_whole(path, content);
  };
  CHECK_THROWS_WITH(write_within_limit(), says("out.txt: cannot be written: File too large"));
  CHECK(read_text_file(path) == "old");
  CHECK(files_in(folder) == 1);
}

TEST_CASE("a name ending in .gz is compressed, with no date or name inside") {
  const test::TemporaryFolder folder;
  const std::string path = folder.path("out.gz");
  const std::string content(100'000, 'x');
  write_whole(path, content);
  CHECK(fs::file_size(path) < 1'000);

  // RFC 1952: two magic bytes, the method, no flags and a time of zero.
  std::string bytes(8, '?');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  CHECK(bytes == std::string("\x1f\x8b\x08\0\0\0\0\0", 8));

  bytes.resize(content.size() + 1);
  gzFile file = gzopen(path.c_str(), "rb");
  bytes.resize(gzfread(bytes.data(), 1, bytes.size(), file));
  CHECK(gzclose(file) == Z_OK);
  CHECK(bytes == content);
}

TEST_CASE("an output goes through a symbolic link, even to a file not yet there") {
  const test::TemporaryFolder folder;
  fs::create_symlink("target", folder.path("link"));
  for (const char* content : {"first", "second"}) {
    write_whole(folder.path("link"), content);
    CHECK(fs::is_symlink(folder.path("link")));
    CHECK(read_text_file(folder.path("target")) == content);
  }
}

TEST_CASE("a new output follows the umask, and a replaced one keeps its permissions") {
  const test::TemporaryFolder folder;
  const std::string older = folder.write("older", "");
  fs::permissions(older, fs::perms{0604});
  const mode_t usual = umask(027);
  write_whole(folder.path("new"), "text");
  write_whole(older, "text");
  umask(usual);
  CHECK(fs::status(folder.path("new")).permissions() == fs::perms{0640});
  CHECK(fs::status(older).permissions() == fs::perms{0604});
}

TEST_CASE("a pipe is written to, not replaced") {
  const test::TemporaryFolder folder;
  const std::string path = folder.path("pipe");
  REQUIRE(mkfifo(path.c_str(), 0600) == 0);
  const int reader = open(path.c_str(), O_RDONLY | O_NONBLOCK);
  write_whole(path, "text");
  std::array<char, 8> received{};
  CHECK(read(reader, received.data(), received.size()) == 4);
  close(reader);
  CHECK(std::string_view(received.data()) == "text");
  CHECK(fs::is_fifo(path));
}

TEST_CASE("the files of a batch appear when the outermost batch is committed, or never") {
  const test::TemporaryFolder folder;
  const std::string older = folder.write("a", "old");
  const bool completes = GENERATE(false, true);
  {
    OutputBatch outer;
    write_whole(older, "new");
    {
      OutputBatch inner;
      write_whole(folder.path("b"), "new");
      inner.commit();
    }
    CHECK(read_text_file(older) == "old");
    CHECK_FALSE(fs::exists(folder.path("b")));
    if (completes) outer.commit();
  }
  CHECK(read_text_file(older) == (completes ? "new" : "old"));
  CHECK(files_in(folder) == (completes ? 2 : 1));
}

TEST_CASE("discarding removes the uncommitted outputs and no others") {
  const test::TemporaryFolder folder;
  OutputFile committed(folder.path("committed"));
  OutputFile first(folder.path("first"));
  const OutputFile second(folder.path("second"));
  committed.commit();
  CHECK(files_in(folder) == 3);
  discard_uncommitted_outputs();
  CHECK(files_in(folder) == 1);
  CHECK(fs::exists(folder.path("committed")));
  CHECK_THROWS_AS(first.commit(), RunError);
}

}  // namespace
}  // namespace weft
