#pragma once

#include <cstdint>

#include "formats/nnef/language/syntax.h"
#include "formats/nnef/language/tokens.h"

namespace keener::nnef {

inline constexpr std::string_view expressions_extension = "KHR_enable_operator_expressions";

/// Takes "integer", "scalar", "logical", "string" or "?", if that comes next.
std::optional<Primitive> accept_primitive(Tokens& tokens);

/// Parses both grammars. Until `enable_operators`, it refuses what the flat one lacks.
class ExpressionParser {
 public:
  explicit ExpressionParser(Tokens& tokens) : tokens_(tokens) {}

  void enable_operators() { has_operators_ = true; }

  /// The two sides of an assignment. Either may be a tuple without brackets.
  Expression target();
  Expression value();
  Expression invocation();
  /// Literals, in arrays and tuples.
  Expression constant();

 private:
  using Kind = Expression::Kind;

  Expression node(Kind kind, const Place& place, std::vector<Expression> parts = {});
  Expression bare_tuple(Expression (ExpressionParser::*item)());
  Expression target_item();
  Expression any();
  Expression binary(int least_precedence);
  Expression unary();
  Expression subscripted(Expression sequence);
  Expression primary();
  Expression literal(Primitive type, const Place& place);
  Expression bracketed();
  Expression comprehension(const Place& bracket);
  Expression named(std::string_view separator, Expression (ExpressionParser::*item)());
  Expression operand() { return binary(0); }
  [[nodiscard]] bool is_at_invocation() const;
  void require_operators(const Place& place, std::string_view what) const;

  Tokens& tokens_;
  bool has_operators_ = false;
  int depth_ = 0;
  std::int64_t count_ = 0;
};

}  // namespace keener::nnef
