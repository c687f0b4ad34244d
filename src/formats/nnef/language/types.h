// The language's types, and the casts that it makes unasked.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace keener::nnef {

/// `generic` is written "?", and `any` is what "tensor<>" holds.
enum class Primitive { integer, scalar, logical, string, generic, any };

struct Type {
  enum class Form { primitive, tensor, array, tuple };

  Form form = Form::primitive;
  /// Of a primitive or a tensor.
  Primitive primitive = Primitive::any;
  /// A tuple's items, or an array's one. The literal [] has none.
  std::vector<Type> parts;

  static Type of(Primitive primitive) { return {Form::primitive, primitive}; }
  static Type tensor_of(Primitive primitive) { return {Form::tensor, primitive}; }
  static Type array_of(Type item) { return {Form::array, Primitive::any, {std::move(item)}}; }

  [[nodiscard]] bool is(Primitive other) const {
    return form == Form::primitive && primitive == other;
  }
  [[nodiscard]] bool is_tensor() const { return form == Form::tensor; }
  [[nodiscard]] bool is_array() const { return form == Form::array; }
  [[nodiscard]] bool has_tensor() const;
  [[nodiscard]] bool is_generic() const;
  /// Itself and all its parts.
  [[nodiscard]] int size() const;
  /// With `actual` in place of "?".
  [[nodiscard]] Type with_generic(Primitive actual) const;
  [[nodiscard]] std::string text() const;
};

std::string_view name_of(Primitive primitive);

bool can_cast(const Type& from, const Type& to);
std::optional<Type> common_type(const Type& left, const Type& right);
/// What "?" in `formal` stands for in `actual`, if that says.
std::optional<Primitive> deduce_generic(const Type& formal, const Type& actual);

}  // namespace keener::nnef
