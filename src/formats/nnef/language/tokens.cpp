#include "formats/nnef/language/tokens.h"

#include "formats/nnef/language/limits.h"

namespace keener::nnef {

Tokens::Tokens(const Source& source) : lexer_(source) {
  if (source.text.size() > limits::text_bytes) {
    fail(ErrorKind::unsupported, "{}: it is larger than the limit of {} MiB", source.name,
         limits::text_bytes >> 20);
  }
  next_ = lexer_.next();
}

Token Tokens::peek(int ahead) const {
  Lexer scout = lexer_;
  Token token = next_;
  for (int i = 0; i < ahead; ++i) token = scout.next();
  return token;
}

Place Tokens::take() {
  last_ = next_.place;
  next_ = lexer_.next();
  return last_;
}

bool Tokens::accept(std::string_view text) {
  if (!next_.is(text)) return false;
  take();
  return true;
}

Place Tokens::expect(std::string_view text) {
  // As in "bias: tensor<scalar>=0.0".
  if (text == ">" && next_.is(">=")) {
    lexer_.keep_first_character(next_);
    next_.place.text.remove_suffix(1);
  }
  if (next_.is(text)) return take();
  if (text != ";") fail_expecting(fmt::format("'{}'", text));
  // The next token is mostly on another line, which is not the one to mend.
  fail_at({last_.source, last_.text.substr(last_.text.size())}, "expected ';' after this");
}

Place Tokens::expect_identifier(std::string_view what) {
  if (next_.kind != Token::Kind::identifier) fail_expecting(what);
  return take();
}

void Tokens::fail_expecting(std::string_view what) const {
  if (next_.kind == Token::Kind::end) {
    const Place end = last_.source != nullptr
                          ? Place{last_.source, last_.text.substr(last_.text.size())}
                          : next_.place;
    fail_at(end, "expected {}, but the file ends", what);
  }
  if (next_.kind == Token::Kind::string) fail_at(next_.place, "expected {}, not a string", what);
  fail_at(next_.place, "expected {}, not {}'{:.60}'", what,
          next_.kind == Token::Kind::keyword ? "the keyword " : "", next_.place.text);
}

Nested::Nested(int& depth, const Place& place) : depth_(depth) {
  if (depth_ == limits::nesting) refuse_at(place, "nesting is limited to {} levels", depth_);
  ++depth_;
}

}  // namespace keener::nnef
