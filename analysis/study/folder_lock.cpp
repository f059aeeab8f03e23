#include "analysis/study/folder_lock.hpp"

#include <cerrno>
#include <filesystem>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "core/errors.hpp"

namespace weft::analysis {
namespace {

/// Returns 0, or the error. A length of 0 reaches to the last byte.
int set_lock(int descriptor, int command, short type, FolderLock::Byte first, off_t length = 1) {
  struct flock range{
      .l_type = type, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(first), .l_len = length};
  while (fcntl(descriptor, command, &range) != 0) {
    if (errno != EINTR) return errno;
  }
  return 0;
}

}  // namespace

FolderLock::FolderLock(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), error);
  if (!error) {
    descriptor_ = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0) error.assign(errno, std::generic_category());
  }
  if (error) throw RunError(fmt::format("{}: cannot be written: {}", path, error.message()));
  works_ = set_lock(descriptor_, F_OFD_SETLKW, F_WRLCK, Byte::gate) == 0;
}

FolderLock::~FolderLock() {
  // Closing is not enough while another thread is starting a process, which has a copy.
  set_lock(descriptor_, F_OFD_SETLK, F_UNLCK, Byte::gate, 0);
  close(descriptor_);
}

bool FolderLock::try_alone(Byte byte) const {
  return !works_ || set_lock(descriptor_, F_OFD_SETLK, F_WRLCK, byte) == 0;
}

void FolderLock::share(Byte byte) const {
  set_lock(descriptor_, F_OFD_SETLKW, F_RDLCK, byte);
}

void FolderLock::release(Byte byte) const {
  set_lock(descriptor_, F_OFD_SETLK, F_UNLCK, byte);
}

}  // namespace weft::analysis
