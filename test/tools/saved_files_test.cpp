// Every reader, on the fuzzer's seeds as people really save them.

#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>

#include <boost/algorithm/string/replace.hpp>

#include "test/fuzz/targets.hpp"
#include "test/support/testing.hpp"

namespace weft::tools {
namespace {

namespace fs = std::filesystem;
using boost::algorithm::replace_all_copy;

std::string bytes_of(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator(file), {}};
}

std::string seed(const std::string& name) {
  return bytes_of("test/fuzz/seeds/" + name);
}

/// Of ASCII text.
std::string utf16(const std::string& text, bool big_endian) {
  std::string bytes;
  for (const char c : text) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}

std::map<std::string, std::string> ways_to_save(const std::string& text) {
  const std::string windows = replace_all_copy(text, "\n", "\r\n");
  return {{"CRLF and a byte-order mark", "\xEF\xBB\xBF" + windows},
          {"UTF-16 from PowerShell", "\xFF\xFE" + utf16(windows, false)},
          {"UTF-16 with no mark", utf16(text, true)},
          {"little-endian UTF-16 with no mark", utf16(windows, false)},
          {"old Macintosh line ends", replace_all_copy(text, "\n", "\r")},
          {"blank lines", "\n \n" + text + "\n \n"},
          {"trailing spaces", replace_all_copy(text, "\n", " \t\n")}};
}

std::string outcome(std::string_view target, const std::string& bytes) {
  const test::TemporaryFolder folder;
  const std::string awkward = folder.path("données 測定 (2)");
  fs::create_directory(awkward);
  return fuzz::find_target(target).run(bytes, awkward);
}

TEST_CASE("every seed is read, and gives the same result however it was saved") {
  CHECK(std::distance(fs::directory_iterator("test/fuzz/seeds"), {}) ==
        std::ssize(fuzz::all_targets()));
  for (const fuzz::Target& target : fuzz::all_targets()) {
    for (const auto& entry : fs::directory_iterator(fs::path("test/fuzz/seeds") / target.name)) {
      const fs::path& path = entry.path();
      CAPTURE(path);
      const std::string clean = outcome(target.name, bytes_of(path));
      CHECK_FALSE(clean.empty());
      if (path.extension() == ".et") continue;  // binary
      for (const auto& way : ways_to_save(bytes_of(path))) {
        CAPTURE(way.first);
        CHECK(outcome(target.name, way.second) == clean);
      }
    }
  }
}

TEST_CASE("output that was captured in colour, or pasted from a web page, reads the same") {
  const std::string name = GENERATE(
      "measurements/nccl-tests.log", "osu/allreduce.log", "aicb/checkpoints.txt", "busbw/busbw.txt",
      "topology/ibnetdiscover.txt", "topology/nvidia-smi.txt", "msccl/all_reduce.xml");
  CAPTURE(name);
  const std::string target = name.substr(0, name.find('/'));
  const std::string clean = outcome(target, seed(name));
  CHECK(outcome(target, replace_all_copy(seed(name), "\n", "\x1b[0m\n\x1b[1;32m")) == clean);
  CHECK(outcome(target, replace_all_copy(seed(name), " ", "\u00a0")) == clean);
}

TEST_CASE("logs that each began with a byte-order mark can be joined") {
  const std::string log = seed("measurements/nccl-tests.log");
  const std::string marked = "\xEF\xBB\xBF" + log.substr(log.find("# nThread"));
  CHECK(outcome("measurements", marked + marked) ==
        outcome("measurements", marked) + outcome("measurements", marked));
}

TEST_CASE("a profile may name a kernel in Windows-1252") {
  const std::string profile = seed("kineto/ddp-rank0.json");
  CHECK(outcome("kineto", replace_all_copy(profile, "forward", "vorw\xE4rts")) ==
        outcome("kineto", profile));
  CHECK_THROWS_WITH(outcome("kineto", replace_all_copy(profile, "}\n  ]", "},\n  ]")),
                    says("a comma too many"));
}

}  // namespace
}  // namespace weft::tools
