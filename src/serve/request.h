// An inference and its answer, whichever protocol carries them.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "keener/tensor.h"
#include "serve/clock.h"

namespace keener::serve {

/// A parameter's value; nothing for a kind that no parameter has.
using Parameter = std::variant<std::monostate, bool, std::int64_t, std::uint64_t, std::string_view>;

struct Request {
  struct Input {
    std::string name;
    DataType type = DataType::undefined;
    Shape shape;
    /// Absent until its elements have been read.
    Tensor tensor;
    /// Over HTTP: they follow the JSON, and take so many bytes.
    std::optional<std::uint64_t> binary_bytes;

    void set_type(std::string_view datatype);
    void set_parameter(std::string_view key, const Parameter& value);
    /// Throws on a shape that no tensor could have.
    [[nodiscard]] std::size_t byte_size() const;
    /// Throws unless its shape and type take so many.
    void require_bytes(std::uint64_t count) const;
  };

  struct Output {
    std::string name;
    /// If above 0, the answer is so many of the best classes.
    std::uint64_t classes = 0;
    std::optional<bool> is_binary;

    void set_parameter(std::string_view key, const Parameter& value);
  };

  std::string id;
  std::vector<Input> inputs;
  /// None means all.
  std::vector<Output> outputs;
  bool outputs_are_binary = false;
  /// 0 means the model's usual one.
  std::uint64_t priority = 0;
  std::optional<Duration> timeout;

  /// Unknown parameters are ignored, as the protocol has it, unless ignoring would mislead.
  void set_parameter(std::string_view key, const Parameter& value);
};

/// Throws if a list of inputs, outputs or parameters is too long.
void limit_list(std::size_t length, std::string_view what);

struct Reply {
  struct Output {
    std::string_view name;
    Shape shape;
    /// Absent for a classification, which has `texts`.
    Tensor tensor;
    std::vector<std::string> texts;
    bool is_binary = false;

    [[nodiscard]] std::string_view datatype() const;
  };

  std::string_view model;
  std::string_view version;
  std::string_view id;
  std::vector<Output> outputs;
  Duration time_in_queue{};
  Duration time_running{};
};

/// As a BYTES tensor travels: each after its length, in four bytes.
std::string length_prefixed(const std::vector<std::string>& texts);

}  // namespace keener::serve
