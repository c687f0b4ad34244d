// The operators and built-in functions, on everything but tensors. Errors have no place yet.
#pragma once

#include <optional>
#include <string_view>

#include "formats/nnef/language/datum.h"
#include "formats/nnef/language/limits.h"
#include "formats/nnef/language/types.h"

namespace keener::nnef {

/// What a literal of that type stands for.
Datum parse_literal(Primitive type, std::string_view text);

/// As a literal that reads back as a scalar, if it is finite.
std::string scalar_text(float value);

/// It keeps count of the work, so that a short text cannot ask for endless time or memory.
class Calculator {
 public:
  void spend(int64_t steps);

  static Datum unary(std::string_view symbol, const Datum& operand);
  Datum binary(std::string_view symbol, const Datum& left, const Datum& right);
  Datum builtin(std::string_view name, const Datum& argument);
  static Datum item(const Datum& sequence, int64_t index);
  Datum range(const Datum& sequence, int64_t begin, std::optional<int64_t> end);
  /// Whether anything in it is Unknown.
  bool has_unknown(const Datum& datum);

 private:
  bool equal(const Datum& left, const Datum& right);
  template <typename Sequence>
  Datum lengthened(const Sequence& left, const Datum& right);

  int64_t steps_left_ = limits::steps;
};

}  // namespace keener::nnef
