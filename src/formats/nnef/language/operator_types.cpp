#include "formats/nnef/language/operator_types.h"

namespace keener::nnef {
namespace {

bool is_numeric(const Type& type) {
  return type.is(Primitive::integer) || type.is(Primitive::scalar);
}

bool is_sequence(const Type& type) { return type.is_array() || type.is(Primitive::string); }

bool is_arithmetic(std::string_view symbol) {
  return symbol.find_first_of("+-*/^") != std::string_view::npos;
}

bool is_connective(std::string_view symbol) { return symbol == "&&" || symbol == "||"; }

std::optional<Type> type_on_tensors(std::string_view symbol, const Type& left, const Type& right) {
  const Type operand =
      Type::tensor_of(is_connective(symbol) ? Primitive::logical : Primitive::scalar);
  if (symbol == "in" || !can_cast(left, operand) || !can_cast(right, operand)) return std::nullopt;
  return is_arithmetic(symbol) ? operand : Type::tensor_of(Primitive::logical);
}

bool can_compare(std::string_view symbol, const Type& left, const Type& right) {
  if (left.has_tensor() || right.has_tensor()) return false;
  if (symbol == "in") return common_type(Type::array_of(left), right).has_value();
  if (!common_type(left, right)) return false;
  if (is_connective(symbol)) return left.is(Primitive::logical);
  return symbol == "==" || symbol == "!=" || is_numeric(left);
}

std::optional<Type> type_on_attributes(std::string_view symbol, const Type& left,
                                       const Type& right) {
  if (!is_arithmetic(symbol)) {
    if (!can_compare(symbol, left, right)) return std::nullopt;
    return Type::of(Primitive::logical);
  }
  if (symbol == "*" && is_sequence(left) && right.is(Primitive::integer)) return left;
  if (is_numeric(left) || (symbol == "+" && is_sequence(left))) return common_type(left, right);
  return std::nullopt;
}

}  // namespace

Type unary_type(const Place& symbol, const Type& operand) {
  const Primitive item = symbol.text == "!" ? Primitive::logical : Primitive::scalar;
  if (can_cast(operand, Type::tensor_of(item)) || (symbol.text != "!" && is_numeric(operand))) {
    return operand;
  }
  fail_at(symbol, "'{}' cannot take {}", symbol.text, operand.text());
}

Type binary_type(const Place& symbol, const Type& left, const Type& right) {
  const std::optional<Type> result = left.is_tensor() || right.is_tensor()
                                         ? type_on_tensors(symbol.text, left, right)
                                         : type_on_attributes(symbol.text, left, right);
  if (result) return *result;
  const auto mixes = [](const Type& whole, const Type& real) {
    return whole.is(Primitive::integer) && real.primitive == Primitive::scalar;
  };
  fail_at(symbol, "'{}' cannot take {} and {}{}", symbol.text, left.text(), right.text(),
          mixes(left, right) || mixes(right, left) ? "; write 1.0 for 1, or use scalar()" : "");
}

Type builtin_type(const Place& name, const Type& argument) {
  const Type integer = Type::of(Primitive::integer);
  if (name.text == "shape_of") {
    if (can_cast(argument, Type::tensor_of(Primitive::any))) return Type::array_of(integer);
  } else if (name.text.ends_with("_of")) {
    if (is_sequence(argument)) return name.text == "length_of" ? integer : Type::array_of(integer);
  } else if (argument.form == Type::Form::primitive) {
    for (const auto result : {Primitive::scalar, Primitive::logical, Primitive::string}) {
      if (name.text == name_of(result)) return Type::of(result);
    }
    return Type::of(Primitive::integer);
  } else if (argument.is_tensor()) {
    fail_at(name, "{0}() cannot take a tensor; use cast<{0}>()", name.text);
  }
  fail_at(name, "{}() cannot take {}", name.text, argument.text());
}

}  // namespace keener::nnef
