#include "formats/nnef/ports.h"

#include "formats/nnef/language/tokens.h"

namespace keener::nnef {
namespace {

DataType type_named(const Place& name) {
  for (int code = 1; code <= static_cast<int>(DataType::boolean); ++code) {
    if (name_of(static_cast<DataType>(code)) == name.text) return static_cast<DataType>(code);
  }
  fail_at(name, "'{}' is not an element type", name.text);
}

}  // namespace

PortAliases parse_ports(const Source& source) {
  Tokens tokens(source);
  tokens.expect("version");
  if (!tokens.accept("1")) refuse_at(tokens.peek().place, "a later Keener wrote this; upgrade");
  tokens.expect(";");
  PortAliases aliases;
  while (tokens.peek().kind != Token::Kind::end) {
    PortAlias& alias = aliases[std::string(tokens.expect_identifier("an identifier").text)];
    tokens.expect(":");
    if (tokens.peek().kind != Token::Kind::string) tokens.fail_expecting("a name in quotes");
    alias.name = unquoted(tokens.take().text);
    tokens.expect(",");
    alias.type = type_named(tokens.expect_identifier("an element type"));
    tokens.expect(";");
  }
  return aliases;
}

std::string ports_text(const PortAliases& aliases) {
  std::string text = "# What Keener calls these inputs and outputs, and their types.\nversion 1;\n";
  for (const auto& [identifier, alias] : aliases) {
    text += identifier + ": '";
    for (const char character : alias.name) {
      text.append(character == '\'' || character == '\\' ? "\\" : "").push_back(character);
    }
    text += fmt::format("', {};\n", name_of(alias.type));
  }
  return text;
}

}  // namespace keener::nnef
