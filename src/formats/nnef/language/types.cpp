#include "formats/nnef/language/types.h"

#include <algorithm>
#include <array>

namespace keener::nnef {

std::string_view name_of(Primitive primitive) {
  constexpr std::array names{"integer", "scalar", "logical", "string", "?", ""};
  return names[static_cast<int>(primitive)];
}

bool Type::has_tensor() const {
  return is_tensor() || std::ranges::any_of(parts, &Type::has_tensor);
}

bool Type::is_generic() const {
  return primitive == Primitive::generic || std::ranges::any_of(parts, &Type::is_generic);
}

int Type::size() const {
  int count = 1;
  for (const Type& part : parts) count += part.size();
  return count;
}

Type Type::with_generic(Primitive actual) const {
  Type result{form, primitive == Primitive::generic ? actual : primitive};
  for (const Type& part : parts) result.parts.push_back(part.with_generic(actual));
  return result;
}

std::string Type::text() const {
  if (form == Form::primitive) return std::string(name_of(primitive));
  if (is_tensor()) return "tensor<" + std::string(name_of(primitive)) + ">";
  std::string list;
  for (const Type& part : parts) list += (list.empty() ? "" : ",") + part.text();
  return is_array() ? list + "[]" : "(" + list + ")";
}

bool can_cast(const Type& from, const Type& to) {
  switch (to.form) {
    case Type::Form::primitive: return from.is(to.primitive);
    case Type::Form::tensor:
      return (from.is_tensor() || from.form == Type::Form::primitive) &&
             from.primitive != Primitive::string &&
             (to.primitive == Primitive::any || to.primitive == from.primitive);
    case Type::Form::array:
      if (from.is_array() && from.parts.empty()) return true;
      break;
    case Type::Form::tuple: break;
  }
  return from.form == to.form && std::ranges::equal(from.parts, to.parts, can_cast);
}

std::optional<Type> common_type(const Type& left, const Type& right) {
  if (can_cast(right, left)) return left;
  if (can_cast(left, right)) return right;
  return std::nullopt;
}

std::optional<Primitive> deduce_generic(const Type& formal, const Type& actual) {
  if (formal.primitive == Primitive::generic) {
    return actual.primitive == Primitive::any ? std::nullopt : std::optional(actual.primitive);
  }
  if (formal.form != actual.form) return std::nullopt;
  for (std::size_t i = 0; i < std::min(formal.parts.size(), actual.parts.size()); ++i) {
    if (const auto found = deduce_generic(formal.parts[i], actual.parts[i])) return found;
  }
  return std::nullopt;
}

}  // namespace keener::nnef
