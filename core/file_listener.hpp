#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace weft::inline core {

enum class FileUse : std::uint8_t {
  /// A document names it as an input. It may be a folder or a prefix, and is not yet open.
  named,
  read,
  /// Told when the file is opened, and again just before it replaces an older one.
  written,
};

/// While it lives, it is told of every file that this thread is about to use, by a path whose links
/// are not yet followed. It may throw to prevent that. Listeners nest, and all are told.
class FileListener {
 public:
  using Callback = std::function<void(FileUse use, const std::string& path)>;

  /// Without a callback it hides this thread's files from the listeners around it, as suits the
  /// records that a command keeps for itself.
  explicit FileListener(Callback on_use = {});
  FileListener(const FileListener&) = delete;
  FileListener& operator=(const FileListener&) = delete;
  ~FileListener();

  static void tell(FileUse use, const std::string& path);

 private:
  Callback on_use_;
  FileListener* outer_;
};

}  // namespace weft::inline core
