#pragma once

#include <cstdint>
#include <string>

namespace weft::analysis {

/// Locks on single bytes of an empty file. They hold between threads, processes and the clients of
/// a network file system, and end with this object or with its process.
class FolderLock {
 public:
  enum class Byte : std::uint8_t {
    /// Held alone, for the moment that it takes to read and change the folder's owner.
    gate,
    /// Shared by all that are using the folder.
    use,
    /// Held by the run that will write results.csv.
    summary,
  };

  /// Makes the file and its folder if need be, and waits for the gate. Throws RunError.
  explicit FolderLock(const std::string& path);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

  /// False on a file system without locks, where every attempt seems to succeed.
  [[nodiscard]] bool works() const { return works_; }
  /// False if anyone else holds the byte.
  [[nodiscard]] bool try_alone(Byte byte) const;
  /// Also gives up holding it alone.
  void share(Byte byte) const;
  void release(Byte byte) const;

 private:
  int descriptor_ = -1;
  bool works_ = false;
};

}  // namespace weft::analysis
