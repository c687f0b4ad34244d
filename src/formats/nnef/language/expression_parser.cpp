#include "formats/nnef/language/expression_parser.h"

#include <algorithm>
#include <array>

#include "formats/nnef/language/limits.h"

namespace keener::nnef {
namespace {

constexpr int power_precedence = 5;

/// -1 for what is not a binary operator. Those of one precedence group from the left.
int precedence_of(const Token& token) {
  constexpr auto precedences =
      std::to_array<std::pair<std::string_view, int>>({{"in", 0},
                                                       {"&&", 1},
                                                       {"||", 1},
                                                       {"<", 2},
                                                       {"<=", 2},
                                                       {">", 2},
                                                       {">=", 2},
                                                       {"==", 2},
                                                       {"!=", 2},
                                                       {"+", 3},
                                                       {"-", 3},
                                                       {"*", 4},
                                                       {"/", 4},
                                                       {"^", power_precedence}});
  for (const auto& [symbol, precedence] : precedences) {
    if (token.is(symbol)) return precedence;
  }
  return -1;
}

std::optional<Primitive> primitive_named(const Token& token) {
  using enum Primitive;
  for (const Primitive primitive : {integer, scalar, logical, string, generic}) {
    if (token.is(name_of(primitive))) return primitive;
  }
  return std::nullopt;
}

std::optional<Primitive> type_of_literal(const Token& token) {
  if (token.kind == Token::Kind::integer) return Primitive::integer;
  if (token.kind == Token::Kind::scalar) return Primitive::scalar;
  if (token.kind == Token::Kind::string) return Primitive::string;
  if (token.is("true") || token.is("false")) return Primitive::logical;
  return std::nullopt;
}

/// Braces would copy whole trees.
template <typename... Parts>
std::vector<Expression> moved(Parts&... parts) {
  std::vector<Expression> list;
  (list.push_back(std::move(parts)), ...);
  return list;
}

void require_constant(const Expression& expression) {
  using enum Expression::Kind;
  if (expression.kind != literal && expression.kind != array && expression.kind != tuple) {
    fail_at(expression.place, "only literals can stand here");
  }
  std::ranges::for_each(expression.parts, require_constant);
}

}  // namespace

std::optional<Primitive> accept_primitive(Tokens& tokens) {
  const std::optional<Primitive> primitive = primitive_named(tokens.peek());
  if (primitive) tokens.take();
  return primitive;
}

Expression ExpressionParser::node(Kind kind, const Place& place, std::vector<Expression> parts) {
  Expression result{kind, place, std::move(parts)};
  for (const Expression& part : result.parts) {
    result.height = std::max(result.height, part.height + 1);
  }
  // A long sum nests without any recursion of the parser's.
  if (result.height > limits::nesting) {
    refuse_at(place, "nesting is limited to {} levels", limits::nesting);
  }
  if (++count_ > limits::expressions) {
    refuse_at(place, "a file is limited to {} expressions; store large constants as variables",
              limits::expressions);
  }
  return result;
}

void ExpressionParser::require_operators(const Place& place, std::string_view what) const {
  if (!has_operators_) {
    fail_at(place, "{} needs 'extension {};' after the version", what, expressions_extension);
  }
}

Expression ExpressionParser::bare_tuple(Expression (ExpressionParser::*item)()) {
  const Place start = tokens_.peek().place;
  std::vector<Expression> items;
  do {
    items.push_back((this->*item)());
  } while (tokens_.accept(","));
  return items.size() == 1 ? std::move(items[0]) : node(Kind::tuple, start, std::move(items));
}

Expression ExpressionParser::target() { return bare_tuple(&ExpressionParser::target_item); }

Expression ExpressionParser::target_item() {
  const Place start = tokens_.peek().place;
  const Nested nested(depth_, start);
  if (tokens_.accept("(")) {
    Expression inner = target();
    tokens_.expect(")");
    return inner;
  }
  if (!tokens_.accept("[")) {
    return node(Kind::identifier, tokens_.expect_identifier("a name to assign to"));
  }
  std::vector<Expression> items;
  tokens_.list_until("]", [&] { items.push_back(target_item()); });
  return node(Kind::array, start, std::move(items));
}

Expression ExpressionParser::value() {
  if (has_operators_) return bare_tuple(&ExpressionParser::any);
  Expression result = is_at_invocation() ? invocation() : any();
  if (result.kind == Kind::array) {
    // tract takes one for a tensor, which no extension allows.
    fail_at(result.place,
            "an array is no tensor; make one with constant(shape = ..., value = ...)");
  }
  if (result.kind != Kind::invocation) {
    require_operators(result.place, "assigning anything but an operation's result");
  }
  if (precedence_of(tokens_.peek()) >= 0) require_operators(tokens_.peek().place, "an operator");
  return result;
}

Expression ExpressionParser::constant() {
  Expression result = any();
  require_constant(result);
  return result;
}

Expression ExpressionParser::any() {
  const Nested nested(depth_, tokens_.peek().place);
  Expression first = operand();
  if (!tokens_.accept("if")) return first;
  const Place keyword = tokens_.last();
  require_operators(keyword, "'if'");
  Expression condition = operand();
  tokens_.expect("else");
  Expression second = any();
  return node(Kind::choice, keyword, moved(first, condition, second));
}

Expression ExpressionParser::binary(int least_precedence) {
  Expression left = unary();
  while (precedence_of(tokens_.peek()) >= least_precedence) {
    const int precedence = precedence_of(tokens_.peek());
    const Place symbol = tokens_.take();
    require_operators(symbol, "an operator");
    Expression right = binary(precedence + 1);
    left = node(Kind::binary, symbol, moved(left, right));
  }
  return left;
}

Expression ExpressionParser::unary() {
  const Token first = tokens_.peek();
  if (!first.is("-") && !first.is("+") && !first.is("!")) return subscripted(primary());
  const Nested nested(depth_, tokens_.take());
  // As in mathematics, -x ^ 2 is -(x ^ 2).
  Expression inner = binary(power_precedence);
  const bool is_number =
      inner.kind == Kind::literal && !inner.text().starts_with('-') &&
      (inner.primitive == Primitive::integer || inner.primitive == Primitive::scalar);
  if (first.is("-") && is_number) {
    inner.place.text = {first.place.text.data(), inner.text().data() + inner.text().size()};
    return inner;
  }
  require_operators(first.place, "an operator");
  return node(Kind::unary, first.place, moved(inner));
}

Expression ExpressionParser::subscripted(Expression sequence) {
  while (tokens_.accept("[")) {
    const Place bracket = tokens_.last();
    require_operators(bracket, "a subscript");
    Expression begin = tokens_.peek().is(":") ? Expression() : any();
    if (tokens_.accept(":")) {
      Expression end = tokens_.peek().is("]") ? Expression() : any();
      sequence = node(Kind::range, bracket, moved(sequence, begin, end));
    } else {
      sequence = node(Kind::subscript, bracket, moved(sequence, begin));
    }
    tokens_.expect("]");
  }
  return sequence;
}

bool ExpressionParser::is_at_invocation() const {
  if (tokens_.peek().kind != Token::Kind::identifier) return false;
  const Token second = tokens_.peek(1);
  return second.is("(") ||
         (second.is("<") && primitive_named(tokens_.peek(2)) && tokens_.peek(3).is(">"));
}

Expression ExpressionParser::primary() {
  const Token token = tokens_.peek();
  if (const auto type = type_of_literal(token)) return literal(*type, tokens_.take());
  if (token.is("(") || token.is("[")) return bracketed();
  if (is_at_invocation()) {
    require_operators(token.place, "a call within an expression");
    return invocation();
  }
  const bool is_builtin = token.kind == Token::Kind::keyword &&
                          (primitive_named(token) || token.place.text.ends_with("_of"));
  if (!is_builtin) return node(Kind::identifier, tokens_.expect_identifier("an expression"));
  require_operators(tokens_.take(), "a built-in function");
  tokens_.expect("(");
  Expression argument = any();
  tokens_.expect(")");
  return node(Kind::builtin, token.place, moved(argument));
}

Expression ExpressionParser::literal(Primitive type, const Place& place) {
  Expression result = node(Kind::literal, place);
  result.primitive = type;
  return result;
}

Expression ExpressionParser::bracketed() {
  const Place bracket = tokens_.take();
  const bool is_array = bracket.text == "[";
  if (is_array && tokens_.accept("for")) return comprehension(bracket);
  if (!is_array && tokens_.peek().is(")")) tokens_.fail_expecting("an expression");
  std::vector<Expression> items;
  tokens_.list_until(is_array ? "]" : ")", [&] { items.push_back(any()); });
  if (!is_array && items.size() == 1) return std::move(items[0]);
  return node(is_array ? Kind::array : Kind::tuple, bracket, std::move(items));
}

Expression ExpressionParser::named(std::string_view separator,
                                   Expression (ExpressionParser::*item)()) {
  const Place name = tokens_.expect_identifier("a name");
  const Nested nested(depth_, name);
  tokens_.expect(separator);
  Expression inner = (this->*item)();
  return node(Kind::named, name, moved(inner));
}

Expression ExpressionParser::comprehension(const Place& bracket) {
  require_operators(tokens_.last(), "'for'");
  std::vector<Expression> parts;
  do {
    // An 'if' here starts the comprehension's condition.
    parts.push_back(named("in", &ExpressionParser::operand));
  } while (tokens_.accept(","));
  parts.push_back(tokens_.accept("if") ? any() : Expression());
  tokens_.expect("yield");
  parts.push_back(any());
  tokens_.expect("]");
  return node(Kind::comprehension, bracket, std::move(parts));
}

Expression ExpressionParser::invocation() {
  const Place name = tokens_.expect_identifier("an operation");
  std::optional<Primitive> generic;
  if (tokens_.accept("<")) {
    generic = accept_primitive(tokens_);
    if (!generic) tokens_.fail_expecting("a type");
    tokens_.expect(">");
  }
  tokens_.expect("(");
  std::vector<Expression> arguments;
  tokens_.list_until(")", [&] {
    const bool has_name = tokens_.peek().kind == Token::Kind::identifier && tokens_.peek(1).is("=");
    arguments.push_back(has_name ? named("=", &ExpressionParser::any) : any());
  });
  Expression result = node(Kind::invocation, name, std::move(arguments));
  result.primitive = generic.value_or(Primitive::any);
  return result;
}

}  // namespace keener::nnef
