#include "formats/nnef/language/checker.h"

#include <algorithm>
#include <unordered_set>

#include "formats/nnef/language/limits.h"
#include "formats/nnef/language/scope.h"
#include "formats/nnef/language/standard.h"

namespace keener::nnef {
namespace {

using NameSet = std::unordered_set<std::string_view>;

/// Calls `visit(identifier, its type)` for each identifier of an assignment's left side.
template <typename Visit>
void match_target(const Expression& target, const Type& type, const Visit& visit) {
  if (target.kind == Expression::Kind::identifier) return visit(target.place, type);
  const bool is_array = target.kind == Expression::Kind::array;
  const bool fits =
      is_array ? type.is_array() && (target.parts.empty() || !type.parts.empty())
               : type.form == Type::Form::tuple && type.parts.size() == target.parts.size();
  if (!fits) {
    fail_at(target.place, "this is {} of {}, but the right side gives {}",
            is_array ? "an array" : "a tuple", target.parts.size(), type.text());
  }
  for (std::size_t i = 0; i < target.parts.size(); ++i) {
    match_target(target.parts[i], type.parts[is_array ? 0 : i], visit);
  }
}

bool is_all_tensors(const Type& type) {
  return type.is_tensor() ||
         (!type.parts.empty() && std::ranges::all_of(type.parts, is_all_tensors));
}

void check_declaration(Fragment& fragment) {
  if (fragment.parameters.size() + fragment.results.size() > limits::nesting) {
    refuse_at(fragment.place, "a fragment is limited to {} parameters and results",
              limits::nesting);
  }
  const Fragments none;
  Scope names(none, &fragment);
  bool uses_generic = false;
  const auto declare = [&](const Parameter& parameter) {
    names.define(parameter.place, parameter.type);
    if (parameter.type.is_generic() && !fragment.is_generic) {
      fail_at(parameter.place, "its type has a '?', so the fragment needs '<?>' after its name");
    }
    uses_generic = uses_generic || parameter.type.is_generic();
  };
  bool has_attribute = false;
  for (Parameter& parameter : fragment.parameters) {
    declare(parameter);
    const Type& type = parameter.type;
    if (type.has_tensor() && !is_all_tensors(type)) {
      fail_at(parameter.place, "a tuple cannot mix tensors and attributes");
    }
    if (type.has_tensor() && has_attribute) {
      fail_at(parameter.place, "tensors must come before attributes");
    }
    has_attribute = has_attribute || !type.has_tensor();
    if (!parameter.fallback.is_given()) continue;
    const Type given = names.type_of(parameter.fallback);
    require_castable(given,
                     type.with_generic(deduce_generic(type, given).value_or(Primitive::scalar)),
                     parameter.fallback.place, "this default");
  }
  for (const Parameter& result : fragment.results) {
    declare(result);
    if (!is_all_tensors(result.type) || result.type.text().find("<>") != std::string::npos) {
      fail_at(result.place, "a result must be tensors of a stated type, not {}",
              result.type.text());
    }
  }
  if (fragment.is_generic && !uses_generic) {
    fail_at(fragment.place, "it is generic, but no parameter or result has a '?'");
  }
}

void check_body(Fragment& fragment, const Fragments& fragments) {
  Scope scope(fragments, &fragment);
  for (const Parameter& parameter : fragment.parameters) {
    scope.define(parameter.place, parameter.type);
  }
  for (auto& [target, value] : fragment.body) {
    match_target(target, scope.type_of(value), [&](const Place& name, const Type& type) {
      const auto result = std::ranges::find(fragment.results, name.text, &Parameter::name);
      if (result == fragment.results.end()) return scope.define(name, type);
      require_castable(type, result->type, name, "this result");
      scope.define(name, result->type);
    });
  }
  for (const Parameter& result : fragment.results) {
    if (scope.find(result.name()) == nullptr) {
      fail_at(result.place, "the result '{}' is never assigned", result.name());
    }
  }
}

NameSet distinct_names(const std::vector<Place>& names) {
  NameSet set;
  for (const Place& name : names) {
    if (!set.insert(name.text).second) fail_at(name, "'{}' is listed twice", name.text);
  }
  return set;
}

bool is_external(const Expression& expression) {
  return expression.kind == Expression::Kind::invocation && expression.text() == "external";
}

void refuse_inner_externals(const Expression& expression) {
  for (const Expression& part : expression.parts) {
    if (is_external(part)) fail_at(part.place, "'external' needs an assignment of its own");
    refuse_inner_externals(part);
  }
}

void check_graph(Document& document, Scope& scope) {
  const NameSet inputs = distinct_names(document.inputs);
  distinct_names(document.outputs);
  for (Assignment& assignment : document.body) {
    const bool is_fed = is_external(assignment.value);
    refuse_inner_externals(assignment.value);
    const auto define = [&](const Place& name, const Type& type) {
      if (!type.is_tensor()) {
        fail_at(
            name, "a name in the graph must stand for one tensor, not {}{}", type.text(),
            type.has_tensor() ? "; give each tensor a name" : "; make the tensor with constant()");
      }
      scope.define(name, type);
      if (is_fed && !inputs.contains(name.text)) {
        fail_at(name, "'{}' is external, but not among the graph's inputs", name.text);
      }
      if (!is_fed && inputs.contains(name.text)) {
        fail_at(name, "'{}' is an input of the graph, so it must come from external()", name.text);
      }
    };
    match_target(assignment.target, scope.type_of(assignment.value), define);
  }
  for (const auto* ports : {&document.inputs, &document.outputs}) {
    for (const Place& name : *ports) {
      if (scope.find(name.text) == nullptr) fail_at(name, "'{}' is never assigned", name.text);
    }
  }
}

void refuse_tensors_in(const Expression& argument) {
  if (argument.kind == Expression::Kind::invocation ||
      argument.kind == Expression::Kind::identifier) {
    fail_at(argument.place, "the arguments in this file must be constants");
  }
  std::ranges::for_each(argument.parts, refuse_tensors_in);
}

void check_quantizations(std::vector<Quantization>& lines, Scope& scope) {
  NameSet seen;
  for (auto& [tensor, invocation] : lines) {
    if (!seen.insert(tensor.text).second) fail_at(tensor, "'{}' has a line already", tensor.text);
    std::for_each(invocation.parts.begin() + 1, invocation.parts.end(), refuse_tensors_in);
    const Type result = scope.type_of_quantization(invocation);
    if (invocation.callee->is_standard && !invocation.text().ends_with("_quantize")) {
      fail_at(invocation.place, "'{}' is not a quantisation", invocation.text());
    }
    require_castable(result, *scope.find(tensor.text), invocation.place, "its result");
  }
}

}  // namespace

void check(Document& document) {
  Fragments fragments;
  for (Fragment& fragment : document.fragments) {
    if (find_standard_operation(fragment.name()) != nullptr) {
      fail_at(fragment.place, "'{}' is a standard operation; choose another name", fragment.name());
    }
    if (const auto [entry, is_new] = fragments.emplace(fragment.name(), &fragment); !is_new) {
      fail_at(fragment.place, "'{}' is already defined, at {}", fragment.name(),
              entry->second->place.position());
    }
    check_declaration(fragment);
  }
  for (Fragment& fragment : document.fragments) {
    if (!fragment.body.empty()) check_body(fragment, fragments);
  }
  Scope scope(fragments, nullptr);
  check_graph(document, scope);
  check_quantizations(document.quantizations, scope);
}

}  // namespace keener::nnef
