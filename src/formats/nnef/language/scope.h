// The types of a body's identifiers, and of the expressions over them.
#pragma once

#include <string_view>
#include <unordered_map>

#include "formats/nnef/language/syntax.h"

namespace keener::nnef {

using Fragments = std::unordered_map<std::string_view, const Fragment*>;

class Scope {
 public:
  /// `owner` is null for the graph.
  Scope(const Fragments& fragments, const Fragment* owner) : fragments_(fragments), owner_(owner) {}

  /// Throws if the name is taken.
  void define(const Place& name, Type type);
  /// Null if it is not defined.
  [[nodiscard]] const Type* find(std::string_view name) const;

  /// Checks the expression, and binds its invocations to their fragments.
  Type type_of(Expression& expression);
  /// The same for a line of graph.quant, in which nested arrays stand for tensors.
  Type type_of_quantization(Expression& invocation);

 private:
  struct Definition {
    Place place;
    Type type;
  };

  Type unlimited_type_of(Expression& expression);
  Type type_of_identifier(const Expression& identifier) const;
  Type type_of_array(Expression& array);
  Type type_of_subscript(Expression& subscript);
  Type type_of_choice(Expression& choice);
  Type type_of_comprehension(Expression& comprehension);
  Type type_of_invocation(Expression& invocation, bool arrays_are_tensors);
  Primitive generic_of(const Expression& invocation, const std::vector<Type>& arguments) const;
  const Fragment& callee_of(const Expression& invocation) const;
  void require_primitive(Expression& expression, Primitive wanted, std::string_view what);

  const Fragments& fragments_;
  const Fragment* owner_;
  std::unordered_map<std::string_view, Definition> definitions_;
};

/// Throws, and says that `what` must be a `to`, unless `from` can be cast to that.
void require_castable(const Type& from, const Type& to, const Place& place, std::string_view what);

/// Where an argument's value starts.
const Place& start_of(const Expression& expression);

}  // namespace keener::nnef
