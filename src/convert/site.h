// A graph's nodes on their way into a Script.
#pragma once

#include <map>
#include <tuple>

#include "base/error.h"
#include "convert/script.h"

namespace keener::converter {

/// What is known of a graph's values so far. Every shape is a list of numbers.
class Transcript {
 public:
  explicit Transcript(Graph& source);

  [[nodiscard]] Shape shape_of(ValueId id) const;
  /// False unless it is a constant.
  [[nodiscard]] Tensor constant(ValueId id) const;
  /// Null for inputs and constants.
  [[nodiscard]] const Node* producer(ValueId id) const { return producers_[id]; }

  /// The value as a tensor of that type, in a shape with as many elements.
  Term term(ValueId id, Primitive type, const Shape& shape);
  /// An integer may be held as a scalar, until something needs it as an integer.
  void set(ValueId id, Term term, bool is_shared);
  /// Whether one node alone reads the value, and no other value has its term.
  [[nodiscard]] bool is_private(ValueId id) const;

  Graph& graph;
  Script script;

 private:
  Term weights(ValueId id, Primitive type, const Shape& shape);

  std::vector<const Node*> producers_;
  std::vector<int> readers_;
  std::vector<Term> terms_;
  std::vector<bool> is_shared_;
  std::map<std::tuple<ValueId, Primitive, Shape>, Term> forms_;
};

/// One node, as its rule sees it. What NNEF cannot say is an `unsupported` Error.
class Site {
 public:
  Site(const Node& own, Transcript& whole)
      : node(own), transcript(whole), caveat(own.attributes.text("caveat", "")) {}

  [[nodiscard]] const Attributes& attributes() const { return node.attributes; }
  [[nodiscard]] bool has(std::size_t input) const { return node.input(input) != no_value; }
  [[nodiscard]] Shape shape(std::size_t input) const;
  [[nodiscard]] int64_t rank(std::size_t input) const { return std::ssize(shape(input)); }
  [[nodiscard]] DataType type(std::size_t input) const;
  [[nodiscard]] Shape result_shape() const { return transcript.shape_of(node.outputs[0]); }
  [[nodiscard]] DataType result_type() const;
  /// An input that NNEF takes as an attribute. False if it is left out.
  [[nodiscard]] Tensor parameter(std::size_t input) const;
  /// Throws unless every input after the first is a constant, or left out.
  void require_parameters() const;
  /// All the inputs that are constants, and false for the others.
  [[nodiscard]] std::vector<Tensor> parameters() const;

  /// In its own type.
  Term input(std::size_t index);
  Term scalars(std::size_t index) { return shaped(index, shape(index)); }
  Term shaped(std::size_t index, const Shape& shape, Primitive type = Primitive::scalar);
  /// Ready to broadcast to the result, as NNEF lines shapes up. One number becomes a literal.
  Term aligned(std::size_t index, Primitive type = Primitive::scalar);
  Term number(double value);

  /// The result has the type of the last input.
  Term call(std::string operation, std::vector<Term> inputs, std::string attributes = {});
  Term call_giving(Primitive type, std::string operation, std::vector<Term> inputs,
                   std::string attributes = {});

  const Node& node;
  Transcript& transcript;
  /// For the statements that follow. A rewording may have left one on the node.
  std::string caveat;
};

/// With axes of size 1 in front.
Shape with_rank(Shape shape, std::size_t rank);

template <typename... Values>
[[noreturn]] void cannot_express(fmt::format_string<Values...> format, Values&&... values) {
  fail(ErrorKind::unsupported, format, std::forward<Values>(values)...);
}

}  // namespace keener::converter
