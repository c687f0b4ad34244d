#pragma once

#include <filesystem>
#include <system_error>
#include <utility>

namespace keener {

/// Where files wait until all of them are whole. Whatever is still there goes with the object.
class Staging {
 public:
  explicit Staging(std::filesystem::path path) : path_(std::move(path)) {}
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace keener
