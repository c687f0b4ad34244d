#include "formats/nnef/language/scope.h"

#include <algorithm>
#include <span>

#include "base/words.h"
#include "formats/nnef/language/limits.h"
#include "formats/nnef/language/operator_types.h"
#include "formats/nnef/language/standard.h"
#include "formats/nnef/language/suggestion.h"

namespace keener::nnef {
namespace {

std::size_t parameter_named(const Fragment& callee, const Place& name) {
  const auto found = std::ranges::find(callee.parameters, name.text, &Parameter::name);
  if (found != callee.parameters.end()) return found - callee.parameters.begin();
  std::vector<std::string_view> names;
  for (const Parameter& parameter : callee.parameters) names.push_back(parameter.name());
  fail_at(name, "'{}' has no parameter '{}'{}", callee.name(), name.text,
          suggestion(name.text, names));
}

/// Leaves one argument for each parameter, absent where the default holds.
void order_arguments(Expression& invocation, const Fragment& callee) {
  std::vector<Expression> ordered(callee.parameters.size());
  bool has_named = false;
  std::size_t position = 0;
  for (Expression& argument : invocation.parts) {
    if (argument.kind == Expression::Kind::named) {
      has_named = true;
      Expression& slot = ordered[parameter_named(callee, argument.place)];
      if (slot.is_given()) fail_at(argument.place, "'{}' is given twice", argument.text());
      slot = std::move(argument.parts[0]);
      continue;
    }
    const Place& place = start_of(argument);
    if (has_named) fail_at(place, "an argument without a name cannot follow a named one");
    if (position == ordered.size()) {
      fail_at(place, "too many arguments: '{}' takes {}", callee.name(), ordered.size());
    }
    if (const Parameter& parameter = callee.parameters[position]; !parameter.type.has_tensor()) {
      fail_at(place, "only tensors go by position; write '{} = ' before this", parameter.name());
    }
    ordered[position++] = std::move(argument);
  }
  for (std::size_t i = 0; i < ordered.size(); ++i) {
    if (ordered[i].is_given() || callee.parameters[i].fallback.is_given()) continue;
    fail_at(invocation.place, "'{}' needs the argument '{}'", callee.name(),
            callee.parameters[i].name());
  }
  invocation.parts = std::move(ordered);
}

Type innermost(const Type& type) {
  return type.is_array() && !type.parts.empty() ? innermost(type.parts[0]) : type;
}

}  // namespace

const Place& start_of(const Expression& expression) {
  using enum Expression::Kind;
  const Expression::Kind kind = expression.kind;
  const bool is_infix = kind == binary || kind == subscript || kind == range || kind == choice;
  return is_infix ? start_of(expression.parts[0]) : expression.place;
}

void require_castable(const Type& from, const Type& to, const Place& place, std::string_view what) {
  if (can_cast(from, to)) return;
  std::string_view hint;
  if (innermost(from).is(Primitive::integer) && innermost(to).primitive == Primitive::scalar) {
    hint = "; write 1.0 for 1";
  } else if (from.is_array() && !from.has_tensor() && to.is_tensor()) {
    hint = "; make the tensor with constant()";
  }
  fail_at(place, "{} must be {}, not {}{}", what, to.text(), from.text(), hint);
}

void Scope::define(const Place& name, Type type) {
  const auto [entry, is_new] = definitions_.emplace(name.text, Definition{name, std::move(type)});
  if (!is_new) {
    fail_at(name, "'{}' is already defined, at {}", name.text, entry->second.place.position());
  }
}

const Type* Scope::find(std::string_view name) const {
  const auto found = definitions_.find(name);
  return found != definitions_.end() ? &found->second.type : nullptr;
}

Type Scope::type_of(Expression& expression) {
  Type type = unlimited_type_of(expression);
  // Each line can double a tuple's type.
  if (type.size() > limits::nesting) {
    refuse_at(expression.place, "a type is limited to {} parts", limits::nesting);
  }
  return type;
}

Type Scope::type_of_quantization(Expression& invocation) {
  return type_of_invocation(invocation, /*arrays_are_tensors=*/true);
}

Type Scope::unlimited_type_of(Expression& expression) {
  using enum Expression::Kind;
  std::vector<Expression>& parts = expression.parts;
  switch (expression.kind) {
    case identifier: return type_of_identifier(expression);
    case array: return type_of_array(expression);
    case tuple: {
      Type type{.form = Type::Form::tuple};
      for (Expression& part :
           std::span(parts).first(std::min<std::size_t>(parts.size(), limits::nesting))) {
        type.parts.push_back(type_of(part));
      }
      return type;
    }
    case unary: return unary_type(expression.place, type_of(parts[0]));
    case binary: {
      const Type left = type_of(parts[0]);
      return binary_type(expression.place, left, type_of(parts[1]));
    }
    case subscript:
    case range: return type_of_subscript(expression);
    case choice: return type_of_choice(expression);
    case comprehension: return type_of_comprehension(expression);
    case builtin: return builtin_type(expression.place, type_of(parts[0]));
    case invocation: return type_of_invocation(expression, /*arrays_are_tensors=*/false);
    default: return Type::of(expression.primitive);
  }
}

void Scope::require_primitive(Expression& expression, Primitive wanted, std::string_view what) {
  if (!expression.is_given()) return;
  require_castable(type_of(expression), Type::of(wanted), start_of(expression), what);
}

Type Scope::type_of_identifier(const Expression& identifier) const {
  if (const Type* type = find(identifier.text())) return *type;
  std::vector<std::string_view> names;
  for (const auto& [name, definition] : definitions_) names.push_back(name);
  fail_at(identifier.place, "'{}' is not defined{}", identifier.text(),
          suggestion(identifier.text(), names));
}

Type Scope::type_of_array(Expression& array) {
  if (array.parts.empty()) return {.form = Type::Form::array};
  Type item = type_of(array.parts[0]);
  for (Expression& part : std::span(array.parts).subspan(1)) {
    const Type next = type_of(part);
    std::optional<Type> common = common_type(item, next);
    if (!common) {
      fail_at(start_of(part), "an array's items need one type, but this is {} after {}",
              next.text(), item.text());
    }
    item = *std::move(common);
  }
  return Type::array_of(std::move(item));
}

Type Scope::type_of_subscript(Expression& subscript) {
  Type sequence = type_of(subscript.parts[0]);
  for (Expression& index : std::span(subscript.parts).subspan(1)) {
    require_primitive(index, Primitive::integer, "an index");
  }
  const bool is_range = subscript.kind == Expression::Kind::range;
  if (sequence.is(Primitive::string) || (sequence.is_array() && is_range)) return sequence;
  if (sequence.is_array() && !sequence.parts.empty()) return sequence.parts[0];
  if (sequence.form != Type::Form::tuple) {
    fail_at(subscript.place, "{} has no items{}", sequence.text(),
            sequence.is_tensor() ? " to subscript; use slice()" : "");
  }
  const Expression& index = subscript.parts[1];
  const bool is_literal = !is_range && index.kind == Expression::Kind::literal;
  const std::int64_t position = is_literal ? whole_number(index.text()).value_or(-1) : -1;
  if (position < 0 || position >= std::ssize(sequence.parts)) {
    fail_at(subscript.place, "this tuple's index must be a literal from 0 to {}",
            sequence.parts.size() - 1);
  }
  return sequence.parts[position];
}

Type Scope::type_of_choice(Expression& choice) {
  const Type first = type_of(choice.parts[0]);
  const Type condition = type_of(choice.parts[1]);
  if (!condition.is(Primitive::logical)) {
    fail_at(start_of(choice.parts[1]), "a condition must be logical, not {}{}", condition.text(),
            condition.is_tensor() ? "; use select()" : "");
  }
  const Type second = type_of(choice.parts[2]);
  if (std::optional<Type> common = common_type(first, second)) return *std::move(common);
  fail_at(choice.place, "both sides need one type, but are {} and {}", first.text(), second.text());
}

Type Scope::type_of_comprehension(Expression& comprehension) {
  const auto iterators = std::span(comprehension.parts).first(comprehension.parts.size() - 2);
  std::vector<Type> items;
  for (Expression& iterator : iterators) {
    const Type source = type_of(iterator.parts[0]);
    if (!source.is_array() || source.parts.empty()) {
      fail_at(start_of(iterator.parts[0]), "'for' needs an array of items, not {}", source.text());
    }
    items.push_back(source.parts[0]);
  }
  for (std::size_t i = 0; i < items.size(); ++i) define(iterators[i].place, items[i]);
  require_primitive(comprehension.parts[iterators.size()], Primitive::logical, "a condition");
  Type item = type_of(comprehension.parts.back());
  for (const Expression& iterator : iterators) definitions_.erase(iterator.text());
  return Type::array_of(std::move(item));
}

const Fragment& Scope::callee_of(const Expression& invocation) const {
  const std::string_view name = invocation.text();
  if (owner_ != nullptr && (name == "external" || name == "variable" || name == "update")) {
    fail_at(invocation.place, "'{}' belongs in the graph, and not in a fragment", name);
  }
  if (const Fragment* standard = find_standard_operation(name)) return *standard;
  if (const auto own = fragments_.find(name); own != fragments_.end()) return *own->second;
  std::vector<std::string_view> names;
  for (const auto& [other, fragment] : fragments_) names.push_back(other);
  for (const Fragment& standard : standard_operations()) names.push_back(standard.name());
  fail_at(invocation.place, "'{}' is neither a standard operation nor a fragment of this file{}",
          name, suggestion(name, names));
}

Primitive Scope::generic_of(const Expression& invocation,
                            const std::vector<Type>& arguments) const {
  const Fragment& callee = *invocation.callee;
  Primitive generic = invocation.primitive;
  if (!callee.is_generic) {
    if (generic == Primitive::any) return generic;
    fail_at(invocation.place, "'{}' is not generic, so it takes no type", callee.name());
  }
  for (std::size_t i = 0; i < arguments.size() && generic == Primitive::any; ++i) {
    generic = deduce_generic(callee.parameters[i].type, arguments[i]).value_or(generic);
  }
  if (generic == Primitive::any) generic = callee.default_generic;
  if (generic == Primitive::any) {
    fail_at(invocation.place, "the arguments leave the type open; write {}<scalar> or the like",
            callee.name());
  }
  if (generic == Primitive::generic && (owner_ == nullptr || !owner_->is_generic)) {
    fail_at(invocation.place, "'?' has a meaning only in a generic fragment");
  }
  if (generic == Primitive::string) fail_at(invocation.place, "a tensor cannot hold strings");
  return generic;
}

Type Scope::type_of_invocation(Expression& invocation, bool arrays_are_tensors) {
  const Fragment& callee = callee_of(invocation);
  invocation.callee = &callee;
  order_arguments(invocation, callee);
  std::vector<Type> arguments;
  for (std::size_t i = 0; i < invocation.parts.size(); ++i) {
    const Type type = type_of(invocation.parts[i]);
    const bool is_tensor = arrays_are_tensors && callee.parameters[i].type.is_tensor();
    arguments.push_back(is_tensor ? innermost(type) : type);
  }
  const Primitive generic = invocation.primitive = generic_of(invocation, arguments);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Parameter& parameter = callee.parameters[i];
    if (!invocation.parts[i].is_given()) continue;
    require_castable(arguments[i], parameter.type.with_generic(generic),
                     start_of(invocation.parts[i]),
                     fmt::format("the argument '{}' of '{}'", parameter.name(), callee.name()));
  }
  Type results{.form = Type::Form::tuple};
  for (const Parameter& result : callee.results) {
    results.parts.push_back(result.type.with_generic(generic));
  }
  return results.parts.size() == 1 ? results.parts[0] : results;
}

}  // namespace keener::nnef
