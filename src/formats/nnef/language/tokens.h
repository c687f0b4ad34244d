// What the parsers of documents and of expressions share.
#pragma once

#include <string_view>

#include "formats/nnef/language/lexer.h"

namespace keener::nnef {

/// A text's tokens, with the next one in view.
class Tokens {
 public:
  explicit Tokens(const Source& source);

  [[nodiscard]] const Token& peek() const { return next_; }
  /// The token that many after the next.
  [[nodiscard]] Token peek(int ahead) const;
  [[nodiscard]] const Place& last() const { return last_; }

  Place take();
  /// Takes the next token if it is `text`.
  bool accept(std::string_view text);
  Place expect(std::string_view text);
  Place expect_identifier(std::string_view what);
  [[noreturn]] void fail_expecting(std::string_view what) const;

  /// Calls `parse_one` for each item between commas, up to and with `closer`.
  template <typename Parse>
  void list_until(std::string_view closer, const Parse& parse_one) {
    if (accept(closer)) return;
    do {
      parse_one();
    } while (accept(","));
    if (!accept(closer)) fail_expecting(fmt::format("',' or '{}'", closer));
  }

 private:
  Lexer lexer_;
  Token next_;
  Place last_;
};

/// Counts one level of recursion while it lives, and refuses too many.
class Nested {
 public:
  Nested(int& depth, const Place& place);
  Nested(const Nested&) = delete;
  Nested& operator=(const Nested&) = delete;
  ~Nested() { --depth_; }

 private:
  int& depth_;
};

}  // namespace keener::nnef
