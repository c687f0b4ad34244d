// What an expression gives while a document is expanded.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace keener::nnef {

using std::int64_t;

/// What a Backend calls a tensor.
enum class TensorId : std::int32_t {};

/// All that follows from an operation whose meaning is not known: any number of tensors, in any
/// shapes. So the rest of a document can still be checked, and all its gaps found at once.
struct Unknown {};

/// A number or a truth value may stand where a tensor is wanted. Copies share strings and items.
class Datum {
 public:
  /// Of an array or a tuple.
  using Items = std::vector<Datum>;

  Datum() = default;
  explicit Datum(int64_t integer) : value_(integer) {}
  explicit Datum(double scalar) : value_(scalar) {}
  explicit Datum(bool logical) : value_(logical) {}
  explicit Datum(TensorId tensor) : value_(tensor) {}
  explicit Datum(std::string text) : value_(std::make_shared<const std::string>(std::move(text))) {}
  explicit Datum(Items items) : value_(std::make_shared<const Items>(std::move(items))) {}

  template <typename T>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<Stored<T>>(value_);
  }

  /// The checker has made sure of the type.
  template <typename T>
  [[nodiscard]] const T& as() const {
    if constexpr (std::is_same_v<Stored<T>, T>) {
      return std::get<T>(value_);
    } else {
      return *std::get<Stored<T>>(value_);
    }
  }

  [[nodiscard]] const Items& items() const { return as<Items>(); }

 private:
  template <typename T>
  using Stored = std::conditional_t<std::is_same_v<T, std::string> || std::is_same_v<T, Items>,
                                    std::shared_ptr<const T>, T>;

  std::variant<Unknown, int64_t, double, bool, TensorId, Stored<std::string>, Stored<Items>> value_;
};

}  // namespace keener::nnef
