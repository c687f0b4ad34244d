#include "formats/nnef/language/lexer.h"

#include <algorithm>
#include <array>

namespace keener::nnef {
namespace {

bool is_digit(char character) { return character >= '0' && character <= '9'; }

std::size_t end_of_run(std::string_view text, std::size_t from, bool (*belongs)(char)) {
  while (from < text.size() && belongs(text[from])) ++from;
  return from;
}

bool has_any_at(std::string_view text, std::size_t position, std::string_view choices) {
  return position < text.size() && choices.find(text[position]) != std::string_view::npos;
}

}  // namespace

bool is_word_character(char character) {
  return is_digit(character) || character == '_' || (character >= 'a' && character <= 'z') ||
         (character >= 'A' && character <= 'Z');
}

bool is_keyword(std::string_view word) {
  constexpr auto keywords = std::to_array<std::string_view>(
      {"version", "extension", "graph", "fragment", "tensor", "integer", "scalar", "logical",
       "string", "shape_of", "length_of", "range_of", "for", "in", "yield", "if", "else", "true",
       "false"});
  return std::ranges::find(keywords, word) != keywords.end();
}

std::string_view without_leading_blanks(std::string_view text) {
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\v\f\r\n"), text.size()));
    if (!text.starts_with('#')) return text;
    text.remove_prefix(std::min(text.find_first_of("\f\r\n"), text.size()));
  }
}

std::string unquoted(std::string_view token) {
  const std::string escapable{token.front(), '\\'};
  const std::string_view inner = token.substr(1, token.size() - 2);
  std::string text;
  for (std::size_t i = 0; i < inner.size(); ++i) {
    if (inner[i] == '\\' && has_any_at(inner, i + 1, escapable)) ++i;
    text += inner[i];
  }
  return text;
}

Token Lexer::next() {
  rest_ = without_leading_blanks(rest_);
  if (rest_.empty()) return take(Token::Kind::end, 0);
  if (is_digit(rest_.front())) return take_number();
  if (has_any_at(rest_, 0, "'\"")) return take_string();
  if (const std::size_t length = end_of_run(rest_, 0, is_word_character)) {
    const bool is_reserved = is_keyword(rest_.substr(0, length));
    return take(is_reserved ? Token::Kind::keyword : Token::Kind::identifier, length);
  }
  for (const std::string_view pair : {"->", "<=", ">=", "==", "!=", "&&", "||"}) {
    if (rest_.starts_with(pair)) return take(Token::Kind::symbol, pair.size());
  }
  if (!has_any_at(rest_, 0, "()[]{}<>:=,;?+-*/^!")) fail_on_character();
  return take(Token::Kind::symbol, 1);
}

void Lexer::keep_first_character(const Token& token) {
  rest_ = {token.place.text.data() + 1, rest_.data() + rest_.size()};
}

Token Lexer::take(Token::Kind kind, std::size_t length) {
  const Token token{kind, {source_, rest_.substr(0, length)}};
  rest_.remove_prefix(length);
  return token;
}

Token Lexer::take_number() {
  const std::size_t whole = end_of_run(rest_, 0, is_digit);
  std::size_t length = whole;
  if (has_any_at(rest_, length, ".")) length = end_of_run(rest_, length + 1, is_digit);
  if (has_any_at(rest_, length, "eE")) {
    const std::size_t digits = length + (has_any_at(rest_, length + 1, "+-") ? 2 : 1);
    if (const std::size_t end = end_of_run(rest_, digits, is_digit); end > digits) length = end;
  }
  if (const std::size_t end = end_of_run(rest_, length, is_word_character); end > length) {
    fail_at({source_, rest_.substr(0, end)},
            "this is not a number, and a name cannot start with a digit");
  }
  return take(length == whole ? Token::Kind::integer : Token::Kind::scalar, length);
}

Token Lexer::take_string() {
  const std::string escapable{rest_.front(), '\\'};
  for (std::size_t i = 1; i < rest_.size() && !has_any_at(rest_, i, "\r\n"); ++i) {
    if (rest_[i] == rest_.front()) return take(Token::Kind::string, i + 1);
    if (rest_[i] == '\\' && has_any_at(rest_, i + 1, escapable)) ++i;
  }
  fail_at({source_, rest_.substr(0, 1)}, "this string does not end on its line");
}

void Lexer::fail_on_character() const {
  const Place place{source_, rest_.substr(0, 1)};
  const auto byte = static_cast<unsigned char>(rest_.front());
  if (byte == 0 || rest_.starts_with("\xff\xfe") || rest_.starts_with("\xfe\xff")) {
    fail_at(place, "this is not UTF-8 text (perhaps UTF-16); save the file as UTF-8");
  }
  if (byte > '~') {
    fail_at(place,
            "this character is not ASCII (perhaps a curly quote, a dash or a no-break "
            "space); only comments and strings may have those");
  }
  if (byte < ' ') fail_at(place, "unexpected control character 0x{:02x}", byte);
  if (byte == '.') fail_at(place, "unexpected '.'; a number starts with a digit, as in 0.5");
  fail_at(place, "unexpected character '{}'", rest_.front());
}

}  // namespace keener::nnef
