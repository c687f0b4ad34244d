// Which files a model is read from.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <utility>

#include "base/file.h"

namespace keener {

/// While it lasts, it hears of the files that this thread's readers open.
class SourceLog {
 public:
  SourceLog() : outer_(std::exchange(innermost(), this)) {}
  SourceLog(const SourceLog&) = delete;
  SourceLog& operator=(const SourceLog&) = delete;
  ~SourceLog() { innermost() = outer_; }

  /// Call it before reading. `path` is as the model spells it, through any links.
  static void note(const std::filesystem::path& path) {
    if (innermost() != nullptr) innermost()->stamps_.try_emplace(path, stamp_of(path));
  }

  [[nodiscard]] const std::map<std::filesystem::path, std::string>& stamps() const {
    return stamps_;
  }

 private:
  static SourceLog*& innermost() {
    thread_local SourceLog* log = nullptr;
    return log;
  }

  SourceLog* outer_;
  std::map<std::filesystem::path, std::string> stamps_;
};

}  // namespace keener
