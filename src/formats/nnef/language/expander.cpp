#include "formats/nnef/language/expander.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "formats/nnef/language/calculator.h"
#include "formats/nnef/language/scope.h"
#include "formats/nnef/language/standard.h"

namespace keener::nnef {
namespace {

/// The standard operation that an operator on tensors stands for.
const Fragment& operation_for(const Expression& expression) {
  const std::string_view symbol = expression.text();
  if (expression.kind == Expression::Kind::unary) {
    return *find_standard_operation(symbol == "-" ? "neg" : symbol == "!" ? "not" : "copy");
  }
  using Meaning = std::pair<std::string_view, std::string_view>;
  constexpr auto meanings = std::to_array<Meaning>({{"+", "add"},
                                                    {"-", "sub"},
                                                    {"*", "mul"},
                                                    {"/", "div"},
                                                    {"^", "pow"},
                                                    {"<", "lt"},
                                                    {"<=", "le"},
                                                    {">", "gt"},
                                                    {">=", "ge"},
                                                    {"==", "eq"},
                                                    {"!=", "ne"},
                                                    {"&&", "and"},
                                                    {"||", "or"}});
  return *find_standard_operation(std::ranges::find(meanings, symbol, &Meaning::first)->second);
}

std::string_view first_identifier(const Expression& target) {
  return target.parts.empty() ? target.text() : first_identifier(target.parts[0]);
}

/// Appends the numbers of nested arrays, which must be as long as `shape` says.
void flatten(const Datum& nest, std::span<const Datum> shape, Datum::Items& numbers) {
  if (shape.empty() && !nest.is<Datum::Items>()) return numbers.push_back(nest);
  if (shape.empty() || std::ssize(nest.items()) != shape[0].as<int64_t>()) {
    fail(ErrorKind::invalid_model, "the arrays of one tensor must be equally long");
  }
  for (const Datum& item : nest.items()) flatten(item, shape.subspan(1), numbers);
}

class Expander {
 public:
  explicit Expander(Backend& backend) : backend_(backend) {}

  /// Errors get their place here, so that the recursion needs no handlers and little stack.
  void run(const Document& document) {
    for (const Quantization& line : document.quantizations) {
      quantizations_[line.tensor.text] = &line.invocation;
    }
    try {
      Frame frame;
      for (const Assignment& assignment : document.body) {
        target_ = first_identifier(assignment.target);
        unpack(assignment.target, evaluate(assignment.value, frame), frame);
      }
    } catch (const Error& error) {
      throw Error(error.kind(), place_.annotated(error.what()) + callers_text());
    }
  }

 private:
  struct Frame {
    std::unordered_map<std::string_view, Datum> values;
    Primitive generic = Primitive::any;
  };

  [[nodiscard]] std::string callers_text() const {
    constexpr std::size_t innermost_shown = 3;
    std::string text;
    for (std::size_t i = callers_.size(); i-- > 0;) {
      if (i > 0 && callers_.size() - i > innermost_shown) {
        text += fmt::format("\n  and in {} more calls", i);
        i = 0;
      }
      text += fmt::format("\n  in '{}', called at {}", callers_[i]->text(),
                          callers_[i]->place.position());
    }
    return text;
  }

  void unpack(const Expression& target, const Datum& value, Frame& frame) {
    place_ = target.place;
    calculator_.spend(1);
    if (target.kind == Expression::Kind::identifier) {
      frame.values[target.text()] = value;
      if (callers_.empty()) define(target, frame);
      return;
    }
    if (!value.is<Unknown>() && value.items().size() != target.parts.size()) {
      fail(ErrorKind::invalid_model, "there are {} names here, but the right side gives {} items",
           target.parts.size(), value.items().size());
    }
    for (std::size_t i = 0; i < target.parts.size(); ++i) {
      unpack(target.parts[i], value.is<Unknown>() ? value : value.items()[i], frame);
    }
  }

  void define(const Expression& identifier, Frame& frame) {
    Datum& value = frame.values[identifier.text()];
    if (const auto line = quantizations_.find(identifier.text()); line != quantizations_.end()) {
      const Expression& site = *line->second;
      Datum::Items arguments = arguments_of(site, frame);
      for (std::size_t i = 0; i < arguments.size(); ++i) {
        if (site.callee->parameters[i].type.is_tensor() && arguments[i].is<Datum::Items>()) {
          arguments[i] = tensor_of(arguments[i], site.parts[i]);
        }
      }
      value = call(site, {*site.callee, arguments, site.primitive, target_, true});
    }
    place_ = identifier.place;
    value = backend_.define(identifier.text(), value);
  }

  Datum tensor_of(const Datum& nest, const Expression& site) {
    place_ = start_of(site);
    calculator_.has_unknown(nest);  // counts its items
    Datum::Items shape;
    const Datum* first = &nest;
    for (; first->is<Datum::Items>(); first = first->items().data()) {
      if (first->items().empty()) fail(ErrorKind::invalid_model, "a tensor cannot be empty");
      shape.emplace_back(int64_t{std::ssize(first->items())});
    }
    Datum::Items numbers;
    flatten(nest, shape, numbers);
    const Primitive type = first->is<double>()    ? Primitive::scalar
                           : first->is<int64_t>() ? Primitive::integer
                                                  : Primitive::logical;
    const std::array arguments{Datum(std::move(shape)), Datum(std::move(numbers))};
    return *backend_.apply({*find_standard_operation("constant"), arguments, type, target_});
  }

  Datum evaluate(const Expression& expression, Frame& frame) {
    place_ = expression.place;
    calculator_.spend(1);
    if (++depth_ > limits::evaluation_depth) {
      fail(ErrorKind::unsupported, "calls and expressions nest deeper than the limit of {}",
           limits::evaluation_depth);
    }
    Datum result = evaluate_by_kind(expression, frame);
    --depth_;
    return result;
  }

  Datum evaluate_by_kind(const Expression& expression, Frame& frame) {
    using enum Expression::Kind;
    switch (expression.kind) {
      case literal:
        calculator_.spend(std::ssize(expression.text()) / characters_in_a_step);
        return parse_literal(expression.primitive, expression.text());
      case identifier:
        calculator_.spend(std::ssize(expression.text()) / characters_in_a_step);
        return frame.values.at(expression.text());
      case choice: {
        const Datum condition = evaluate(expression.parts[1], frame);
        if (condition.is<Unknown>()) return {};
        return evaluate(expression.parts[condition.as<bool>() ? 0 : 2], frame);
      }
      case comprehension: return comprehend(expression, frame);
      case invocation: {
        const Datum::Items arguments = arguments_of(expression, frame);
        const bool inherits = expression.primitive == Primitive::generic;
        return call(expression, {*expression.callee, arguments,
                                 inherits ? frame.generic : expression.primitive, target_});
      }
      default: {
        Datum::Items operands;
        for (const Expression& part : expression.parts) {
          // The ends of a range may be left out.
          operands.push_back(part.is_given() ? evaluate(part, frame) : Datum(false));
        }
        if (expression.kind == array || expression.kind == tuple) return Datum(std::move(operands));
        return operate(expression, operands);
      }
    }
  }

  Datum operate(const Expression& expression, const Datum::Items& operands) {
    using enum Expression::Kind;
    place_ = expression.place;
    if (std::ranges::any_of(operands, &Datum::is<Unknown>)) return {};
    const auto bound = [&](std::size_t i) {
      return operands[i].is<int64_t>() ? std::optional(operands[i].as<int64_t>()) : std::nullopt;
    };
    if (expression.kind == subscript) return Calculator::item(operands[0], *bound(1));
    if (expression.kind == range) {
      return calculator_.range(operands[0], bound(1).value_or(0), bound(2));
    }
    if (expression.kind == builtin) {
      return expression.text() == "shape_of" ? shape_of(operands[0])
                                             : calculator_.builtin(expression.text(), operands[0]);
    }
    if (std::ranges::any_of(operands, &Datum::is<TensorId>)) {
      return call(expression, {operation_for(expression), operands, Primitive::scalar, target_});
    }
    return expression.kind == unary
               ? Calculator::unary(expression.text(), operands[0])
               : calculator_.binary(expression.text(), operands[0], operands[1]);
  }

  Datum shape_of(const Datum& tensor) {
    Datum::Items sizes;
    if (tensor.is<TensorId>()) {
      for (const int64_t size : backend_.shape_of(tensor.as<TensorId>())) sizes.emplace_back(size);
    }
    calculator_.spend(std::ssize(sizes));
    return Datum(std::move(sizes));
  }

  Datum comprehend(const Expression& expression, Frame& frame) {
    const auto iterators = std::span(expression.parts).first(expression.parts.size() - 2);
    const Expression& condition = expression.parts[iterators.size()];
    Datum::Items arrays;
    for (const Expression& iterator : iterators) {
      if (arrays.emplace_back(evaluate(iterator.parts[0], frame)).is<Unknown>()) return {};
      place_ = iterator.place;
      if (arrays.back().items().size() != arrays[0].items().size()) {
        fail(ErrorKind::invalid_model, "this array has {} items, but the first has {}",
             arrays.back().items().size(), arrays[0].items().size());
      }
    }
    Datum::Items results;
    for (std::size_t position = 0; position < arrays[0].items().size(); ++position) {
      calculator_.spend(std::ssize(iterators));
      for (std::size_t i = 0; i < iterators.size(); ++i) {
        frame.values[iterators[i].text()] = arrays[i].items()[position];
      }
      const Datum is_kept = condition.is_given() ? evaluate(condition, frame) : Datum(true);
      if (is_kept.is<Unknown>()) return {};
      if (is_kept.as<bool>()) results.push_back(evaluate(expression.parts.back(), frame));
    }
    return Datum(std::move(results));
  }

  Datum::Items arguments_of(const Expression& site, Frame& frame) {
    Datum::Items arguments;
    for (std::size_t i = 0; i < site.parts.size(); ++i) {
      const Expression& given = site.parts[i];
      const Parameter& parameter = site.callee->parameters[i];
      if (!given.is_given() && parameter.type.is_generic()) check_default(site, parameter, frame);
      arguments.push_back(evaluate(given.is_given() ? given : parameter.fallback, frame));
    }
    return arguments;
  }

  /// A default has one type, whatever "?" stands for.
  void check_default(const Expression& site, const Parameter& parameter, const Frame& frame) {
    const Primitive generic = site.primitive == Primitive::generic ? frame.generic : site.primitive;
    Expression fallback = parameter.fallback;
    const Fragments none;
    if (can_cast(Scope(none, nullptr).type_of(fallback), parameter.type.with_generic(generic))) {
      return;
    }
    place_ = site.place;
    fail(ErrorKind::invalid_model, "the default of '{}' does not suit the type {}",
         parameter.name(), name_of(generic));
  }

  Datum call(const Expression& site, const Invocation& invocation) {
    place_ = site.place;
    if (std::optional<Datum> result = apply(site, invocation)) return *std::move(result);
    const Fragment& fragment = invocation.operation;
    if (fragment.body.empty()) {
      backend_.skip(invocation);
      return {};
    }
    if (std::ssize(callers_) == limits::call_depth) {
      fail(ErrorKind::unsupported, "fragments call each other deeper than the limit of {}",
           limits::call_depth);
    }
    Frame frame{.generic = invocation.generic};
    for (std::size_t i = 0; i < fragment.parameters.size(); ++i) {
      frame.values[fragment.parameters[i].name()] = invocation.arguments[i];
    }
    callers_.push_back(&site);
    for (const Assignment& assignment : fragment.body) {
      unpack(assignment.target, evaluate(assignment.value, frame), frame);
    }
    callers_.pop_back();
    Datum::Items results;
    for (const Parameter& result : fragment.results) results.push_back(frame.values[result.name()]);
    return results.size() == 1 ? results[0] : Datum(std::move(results));
  }

  std::optional<Datum> apply(const Expression& site, const Invocation& invocation) {
    if (++operations_ > limits::operations) {
      fail(ErrorKind::unsupported, "the graph expands past the limit of {} operations",
           limits::operations);
    }
    for (const Datum& argument : invocation.arguments) {
      if (calculator_.has_unknown(argument)) return std::nullopt;
    }
    try {
      std::optional<Datum> result = backend_.apply(invocation);
      if (result) calculator_.has_unknown(*result);  // counts its items
      return result;
    } catch (const ArgumentError& error) {
      const Expression& argument = site.parts.at(error.position());
      if (argument.is_given()) place_ = start_of(argument);
      throw;
    }
  }

  static constexpr int64_t characters_in_a_step = 32;

  Backend& backend_;
  Calculator calculator_;
  std::unordered_map<std::string_view, const Expression*> quantizations_;
  std::string_view target_;
  /// What an error is about. An exception leaves these two as they were.
  Place place_;
  std::vector<const Expression*> callers_;
  int depth_ = 0;
  int64_t operations_ = 0;
};

}  // namespace

void expand(const Document& document, Backend& backend) { Expander(backend).run(document); }

}  // namespace keener::nnef
