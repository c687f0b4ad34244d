#include "formats/nnef/language/parser.h"

#include "formats/nnef/language/expression_parser.h"
#include "formats/nnef/language/limits.h"

namespace keener::nnef {
namespace {

class DocumentParser {
 public:
  explicit DocumentParser(const Source& source) : tokens_(source) {}

  Document document() {
    version();
    while (tokens_.accept("extension")) extensions();
    Document document;
    while (tokens_.peek().is("fragment")) document.fragments.push_back(fragment());
    tokens_.expect("graph");
    document.name = tokens_.expect_identifier("the graph's name");
    document.inputs = identifiers();
    tokens_.expect("->");
    document.outputs = identifiers();
    if (document.outputs.empty()) fail_at(tokens_.last(), "a graph needs an output");
    document.body = body();
    if (!is_at_end()) tokens_.fail_expecting("the end of the file");
    return document;
  }

  std::vector<Fragment> fragments() {
    has_fragments_ = true;
    expressions_.enable_operators();
    std::vector<Fragment> list;
    while (!is_at_end()) list.push_back(fragment());
    return list;
  }

  std::vector<Quantization> quantizations() {
    expressions_.enable_operators();
    std::vector<Quantization> lines;
    while (!is_at_end()) {
      if (tokens_.peek().kind != Token::Kind::string) {
        tokens_.fail_expecting("a tensor's identifier in quotes");
      }
      Place tensor = tokens_.take();
      tensor.text = tensor.text.substr(1, tensor.text.size() - 2);
      tokens_.expect(":");
      Expression invocation = expressions_.invocation();
      tokens_.expect(";");
      invocation.parts.insert(invocation.parts.begin(), {Expression::Kind::identifier, tensor});
      lines.push_back({tensor, std::move(invocation)});
    }
    return lines;
  }

 private:
  [[nodiscard]] bool is_at_end() const { return tokens_.peek().kind == Token::Kind::end; }

  void version() {
    if (!tokens_.accept("version")) tokens_.fail_expecting("'version 1.0;'");
    if (tokens_.peek().kind != Token::Kind::scalar) tokens_.fail_expecting("a version such as 1.0");
    if (!tokens_.peek().is("1.0")) {
      refuse_at(tokens_.peek().place, "this version is not supported; Keener reads NNEF 1.0");
    }
    tokens_.take();
    tokens_.expect(";");
  }

  void extensions() {
    do {
      const Place name = tokens_.expect_identifier("an extension's name");
      if (name.text == fragments_extension) {
        has_fragments_ = true;
      } else if (name.text == expressions_extension) {
        expressions_.enable_operators();
      } else {
        refuse_at(name, "the extension '{}' is not supported; only {} and {} are", name.text,
                  fragments_extension, expressions_extension);
      }
      // The grammar has no commas here, but Khronos's tools write them.
    } while (tokens_.accept(",") || tokens_.peek().kind == Token::Kind::identifier);
    tokens_.expect(";");
  }

  std::vector<Place> identifiers() {
    std::vector<Place> names;
    tokens_.expect("(");
    tokens_.list_until(")", [&] { names.push_back(tokens_.expect_identifier("a name")); });
    return names;
  }

  std::vector<Assignment> body() {
    std::vector<Assignment> assignments;
    tokens_.expect("{");
    do {
      if (is_at_end()) tokens_.fail_expecting("'}'");
      Expression target = expressions_.target();
      tokens_.expect("=");
      assignments.push_back({std::move(target), expressions_.value()});
      tokens_.expect(";");
    } while (!tokens_.accept("}"));
    return assignments;
  }

  Fragment fragment() {
    const Place keyword = tokens_.expect("fragment");
    if (!has_fragments_) {
      fail_at(keyword, "a fragment needs 'extension {};' after the version", fragments_extension);
    }
    Fragment result{.place = tokens_.expect_identifier("the fragment's name")};
    if (tokens_.accept("<")) {
      result.is_generic = true;
      tokens_.expect("?");
      if (tokens_.accept("=")) {
        if (tokens_.peek().is("?")) tokens_.fail_expecting("a type");
        result.default_generic = primitive();
      }
      tokens_.expect(">");
    }
    tokens_.expect("(");
    tokens_.list_until(")", [&] {
      Parameter& added = result.parameters.emplace_back(parameter());
      if (tokens_.accept("=")) added.fallback = expressions_.constant();
    });
    tokens_.expect("->");
    tokens_.expect("(");
    tokens_.list_until(")", [&] { result.results.push_back(parameter()); });
    if (result.results.empty()) fail_at(tokens_.last(), "a fragment needs a result");
    if (!tokens_.accept(";")) result.body = body();
    result.definition = {keyword.text.data(), tokens_.last().text.data() + 1};
    return result;
  }

  Parameter parameter() {
    const Place name = tokens_.expect_identifier("a name");
    tokens_.expect(":");
    type_parts_ = 0;
    return {name, type()};
  }

  Primitive primitive() {
    const std::optional<Primitive> result = accept_primitive(tokens_);
    if (!result) tokens_.fail_expecting("a type");
    return *result;
  }

  void count_type_part() {
    if (++type_parts_ > limits::nesting) {
      refuse_at(tokens_.peek().place, "a type is limited to {} parts", limits::nesting);
    }
  }

  Type type() {
    count_type_part();
    Type result;
    if (tokens_.accept("tensor")) {
      tokens_.expect("<");
      if (tokens_.peek().is("string")) fail_at(tokens_.take(), "a tensor cannot hold strings");
      result = Type::tensor_of(accept_primitive(tokens_).value_or(Primitive::any));
      tokens_.expect(">");
    } else if (tokens_.accept("(")) {
      result.form = Type::Form::tuple;
      tokens_.list_until(")", [&] { result.parts.push_back(type()); });
      if (result.parts.size() < 2) fail_at(tokens_.last(), "a tuple needs two items or more");
    } else {
      result = Type::of(primitive());
    }
    while (tokens_.accept("[")) {
      count_type_part();
      tokens_.expect("]");
      result = Type::array_of(std::move(result));
    }
    return result;
  }

  Tokens tokens_;
  ExpressionParser expressions_{tokens_};
  bool has_fragments_ = false;
  int type_parts_ = 0;
};

}  // namespace

Document parse_document(const Source& source) { return DocumentParser(source).document(); }

std::vector<Quantization> parse_quantizations(const Source& source) {
  return DocumentParser(source).quantizations();
}

std::vector<Fragment> parse_fragments(const Source& source) {
  return DocumentParser(source).fragments();
}

}  // namespace keener::nnef
