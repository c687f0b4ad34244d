// One call of an operation, as its lowering sees it.
#pragma once

#include "formats/nnef/language/expander.h"
#include "formats/nnef/lower/builder.h"

namespace keener::nnef {

/// Arguments go by the names in language/standard.cpp, and have the types that it gives them.
class Arguments {
 public:
  Arguments(const Invocation& invocation, Builder& builder)
      : invocation_(invocation), builder_(builder) {}

  [[nodiscard]] Builder& builder() const { return builder_; }
  [[nodiscard]] std::string_view operation() const { return invocation_.operation.name(); }
  /// What "?" stands for.
  [[nodiscard]] DataType generic_type() const { return data_type_for(invocation_.generic); }

  [[nodiscard]] bool has(std::string_view name) const;
  [[nodiscard]] const Datum& operator[](std::string_view name) const;
  [[nodiscard]] Expr tensor(std::string_view name) const { return builder_.tensor((*this)[name]); }
  [[nodiscard]] std::vector<Expr> tensors(std::string_view name) const;
  /// Ready to broadcast against each other.
  [[nodiscard]] std::vector<Expr> aligned(std::initializer_list<std::string_view> names) const;
  [[nodiscard]] int64_t integer(std::string_view name) const { return (*this)[name].as<int64_t>(); }
  [[nodiscard]] double real(std::string_view name) const { return (*this)[name].as<double>(); }
  [[nodiscard]] bool flag(std::string_view name) const { return (*this)[name].as<bool>(); }
  [[nodiscard]] Integers integers(std::string_view name) const;

  /// Positive numbers: `count` of them, if that is given.
  [[nodiscard]] Integers sizes(std::string_view name, std::optional<int64_t> count = {}) const;
  [[nodiscard]] int64_t axis(std::string_view name, int64_t rank) const;
  /// Each at most once.
  [[nodiscard]] Integers axes(std::string_view name, int64_t rank) const;
  /// The position of a string among `choices`.
  [[nodiscard]] int choice(std::string_view name, std::span<const std::string_view> choices) const;

  /// The caret shows that argument.
  template <typename... Values>
  [[noreturn]] void reject(std::string_view name, fmt::format_string<Values...> format,
                           Values&&... values) const {
    throw ArgumentError(position_of(name), fmt::vformat(format, fmt::make_format_args(values...)));
  }

 private:
  [[nodiscard]] std::size_t position_of(std::string_view name) const;

  const Invocation& invocation_;
  Builder& builder_;
};

}  // namespace keener::nnef
