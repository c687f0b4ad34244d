#pragma once

#include <string>
#include <string_view>

#include "base/words.h"
#include "formats/nnef/language/source.h"

namespace keener::nnef {

struct Token {
  enum class Kind { identifier, keyword, integer, scalar, string, symbol, end };

  Kind kind = Kind::end;
  /// A string's text includes its quotes, so it never equals a symbol or a keyword.
  Place place;

  [[nodiscard]] bool is(std::string_view text) const { return place.text == text; }
};

/// Cheap to copy, which is how a parser looks ahead.
class Lexer {
 public:
  /// Reads `part` of the source's text.
  Lexer(const Source& source, std::string_view part) : source_(&source), rest_(part) {}
  explicit Lexer(const Source& source) : Lexer(source, without_byte_order_mark(source.text)) {}

  Token next();
  /// Leaves all but the first character of `token`, the last one read, to be read again.
  void keep_first_character(const Token& token);

 private:
  Token take(Token::Kind kind, std::size_t length);
  Token take_number();
  Token take_string();
  [[noreturn]] void fail_on_character() const;

  const Source* source_;
  std::string_view rest_;
};

/// From the first token on.
std::string_view without_leading_blanks(std::string_view text);
bool is_keyword(std::string_view word);
bool is_word_character(char character);
/// What a string token stands for.
std::string unquoted(std::string_view token);

}  // namespace keener::nnef
