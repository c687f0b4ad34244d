#pragma once

#include <cstddef>
#include <list>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace keener::onnx {

/// Bytes in parts, most of which are borrowed, so that weights are not copied.
class Rope {
 public:
  Rope() = default;
  Rope(Rope&&) = default;
  Rope& operator=(Rope&&) = default;

  void borrow(std::string_view bytes) {
    parts_.push_back(bytes);
    size_ += bytes.size();
  }
  void add(std::string bytes) { borrow(owned_.emplace_back(std::move(bytes))); }
  void add(Rope other) {
    for (const std::string_view part : other.parts_) borrow(part);
    owned_.splice(owned_.end(), other.owned_);
  }

  [[nodiscard]] std::span<const std::string_view> parts() const { return parts_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool is_all_borrowed() const { return owned_.empty(); }
  /// A copy, in one piece.
  [[nodiscard]] std::string joined() const {
    std::string bytes;
    for (const std::string_view part : parts_) bytes += part;
    return bytes;
  }

 private:
  std::vector<std::string_view> parts_;
  std::list<std::string> owned_;
  std::size_t size_ = 0;
};

}  // namespace keener::onnx
