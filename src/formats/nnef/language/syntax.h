// The tree of a document. It points into the text that it was parsed from.
#pragma once

#include <string_view>
#include <vector>

#include "formats/nnef/language/source.h"
#include "formats/nnef/language/types.h"

namespace keener::nnef {

struct Fragment;

struct Expression {
  /// The comments say what the parts are.
  enum class Kind {
    literal,
    identifier,
    array,
    tuple,
    unary,
    binary,
    subscript,      ///< The sequence and the index.
    range,          ///< The sequence, the beginning and the end.
    choice,         ///< The value if true, the condition, and the value if false.
    comprehension,  ///< Its iterators, the condition, and what it yields.
    builtin,
    invocation,  ///< Its arguments. The checker puts them in the order of the parameters.
    named,       ///< An argument or an iterator, with its value.
    absent,      ///< Stands for a part that is left out.
  };

  Kind kind = Kind::absent;
  /// Its literal, name, operator or opening bracket.
  Place place;
  std::vector<Expression> parts;
  /// A literal's type, or what "?" means in an invocation.
  Primitive primitive = Primitive::any;
  int height = 1;
  /// Set by the checker.
  const Fragment* callee = nullptr;

  [[nodiscard]] std::string_view text() const { return place.text; }
  [[nodiscard]] bool is_given() const { return kind != Kind::absent; }
};

struct Assignment {
  /// Identifiers, in arrays and tuples.
  Expression target;
  Expression value;
};

/// Or a result.
struct Parameter {
  Place place;
  Type type;
  Expression fallback;

  [[nodiscard]] std::string_view name() const { return place.text; }
};

struct Fragment {
  Place place;
  /// From "fragment" to its last token.
  std::string_view definition;
  bool is_generic = false;
  Primitive default_generic = Primitive::any;
  std::vector<Parameter> parameters;
  std::vector<Parameter> results;
  /// Empty for a standard operation, and for a custom one that is only declared.
  std::vector<Assignment> body;
  bool is_standard = false;

  [[nodiscard]] std::string_view name() const { return place.text; }
};

/// A line of graph.quant.
struct Quantization {
  /// The tensor's identifier, without its quotes.
  Place tensor;
  /// Its first argument is the tensor.
  Expression invocation;
};

struct Document {
  std::vector<Fragment> fragments;
  Place name;
  std::vector<Place> inputs;
  std::vector<Place> outputs;
  std::vector<Assignment> body;
  std::vector<Quantization> quantizations;
};

}  // namespace keener::nnef
