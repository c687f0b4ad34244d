#include "convert/script.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/words.h"
#include "convert/fragments.h"
#include "formats/nnef/erf.h"
#include "formats/nnef/language/calculator.h"
#include "formats/nnef/language/expression_parser.h"
#include "formats/nnef/language/lexer.h"
#include "formats/nnef/language/parser.h"
#include "formats/nnef/lower/builder.h"
#include "formats/nnef/tensor_file.h"
#include "ops/elements.h"

namespace keener::converter {
namespace {

/// It may become a file's name, and so is not too long for that.
std::string identifier_like(std::string_view name) {
  constexpr std::size_t longest = 200;
  std::string identifier(name.substr(0, longest));
  std::ranges::replace_if(identifier, std::not_fn(nnef::is_word_character), '_');
  const bool starts_well = !identifier.empty() && (identifier[0] < '0' || identifier[0] > '9');
  return (starts_well && !nnef::is_keyword(identifier) ? "" : "_") + identifier;
}

bool states_its_type(std::string_view operation) {
  return operation == "external" || operation == "variable" || operation == "cast";
}

void add_file(WrittenModel& model, std::string_view name, std::string contents) {
  model.files[std::string(name)] = std::make_shared<const std::string>(std::move(contents));
}

}  // namespace

Script::Script(const std::vector<Port>& inputs, const std::vector<Port>& outputs) {
  const std::vector<std::string> identifiers = name_ports(inputs);
  output_identifiers_ = name_ports(outputs);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Shape shape;
    for (const Dimension& axis : inputs[i].spec.shape.value()) shape.push_back(axis.size.value());
    inputs_.push_back(add(
        {"external", {}, "shape = " + list_text(shape), nnef::primitive_for(inputs[i].spec.type)}));
    tensors_.back().text = identifiers[i];
  }
}

std::string Script::unique(const std::string& wish) {
  std::string name = wish;
  while (!taken_.insert(lower_case(name)).second) {
    name = fmt::format("{}_{}", wish, ++counts_[wish + '_']);
  }
  return name;
}

std::vector<std::string> Script::name_ports(const std::vector<Port>& ports) {
  std::vector<std::string> identifiers;
  for (const auto& [spec, value] : ports) {
    if (spec.name.find_first_of("\r\n") != std::string::npos) {
      fail(ErrorKind::unsupported, "the name '{}' has a line break", spec.name);
    }
    const std::string& identifier = identifiers.emplace_back(unique(identifier_like(spec.name)));
    if (identifier != spec.name ||
        spec.type != nnef::data_type_for(nnef::primitive_for(spec.type))) {
      aliases_[identifier] = {spec.name, spec.type};
    }
  }
  return identifiers;
}

Term Script::variable(std::string_view name, const Tensor& contents, Primitive type) {
  const std::string identifier = unique(identifier_like(name.empty() ? "weights" : name));
  const Term term =
      add({"variable",
           {},
           fmt::format("shape = {}, label = '{}'", list_text(contents.shape()), identifier),
           type});
  tensors_.back().text = identifier;
  tensors_.back().contents = contents;
  return term;
}

Term Script::literal(const Tensor& element) {
  const Primitive type = nnef::primitive_for(element.type());
  std::string text = std::to_string(widen<int64_t>(element)[0]);
  if (type == Primitive::scalar) text = real_text(static_cast<float>(widen<double>(element)[0]));
  if (type == Primitive::logical) text = text == "0" ? "false" : "true";
  tensors_.push_back({std::move(text)});
  return {next_index() - 1, type};
}

Term Script::add(Statement statement) {
  const Term first{next_index(), statement.type};
  tensors_.resize(tensors_.size() + std::max(statement.array_length, 1),
                  {.statement = static_cast<int>(statements_.size())});
  statements_.push_back({std::move(statement), first.index});
  return first;
}

void Script::comment(Term term, std::string text) {
  tensors_[term.index].comment = std::move(text);
}

bool Script::can_quantize(Term term) const {
  const TensorEntry& tensor = tensors_[term.index];
  return tensor.text.empty() && tensor.quantization.empty();
}

void Script::quantize(Term term, std::string line) {
  tensors_[term.index].quantization = std::move(line);
}

std::vector<bool> Script::needed_statements(const std::vector<Term>& outputs) const {
  std::vector<bool> is_needed(statements_.size());
  const auto need = [&](const std::vector<Term>& terms) {
    for (const Term term : terms) {
      if (const int statement = tensors_[term.index].statement; statement >= 0) {
        is_needed[statement] = true;
      }
    }
  };
  need(inputs_);
  need(outputs);
  for (std::size_t i = statements_.size(); i-- > 0;) {
    if (is_needed[i]) need(statements_[i].statement.inputs);
  }
  return is_needed;
}

std::string Script::write(const Entry& entry, WrittenModel& model, std::string& quantizations) {
  const auto& [statement, first_result] = entry;
  const std::string& operation = statement.operation;
  std::vector<std::string> results;
  for (TensorEntry& result :
       std::span(tensors_).subspan(first_result, std::max(statement.array_length, 1))) {
    if (result.text.empty()) result.text = unique(operation + std::to_string(++counts_[operation]));
    results.push_back(result.text);
    const bool is_quantized = !result.quantization.empty();
    if (is_quantized)
      quantizations += fmt::format("\"{}\": {};\n", result.text, result.quantization);
    if (!result.contents) continue;
    add_file(model, result.text + std::string(nnef::tensor_suffix),
             with_context([&] { return fmt::format("the constant '{}'", result.text); },
                          [&] { return nnef::tensor_file_of(result.contents, is_quantized); }));
  }
  if (!statement.caveat.empty() && std::ranges::count(model.caveats, statement.caveat) == 0) {
    model.caveats.push_back(statement.caveat);
  }
  std::vector<std::string> inputs;
  for (const Term term : statement.inputs) inputs.push_back(tensors_[term.index].text);
  const auto listed = [](const std::vector<std::string>& items, bool is_array) {
    return is_array ? '[' + joined_by_commas(items) + ']' : joined_by_commas(items);
  };
  const std::string& comment = tensors_[first_result].comment;
  return fmt::format(
      "    {} = {}{}({});{}\n", listed(results, statement.array_length > 0), operation,
      states_its_type(operation) ? fmt::format("<{}>", name_of(statement.type)) : "",
      joined_by_commas({listed(inputs, statement.takes_array), statement.attributes}),
      comment.empty() ? "" : "  # " + comment);
}

WrittenModel Script::finish(const std::vector<Term>& outputs, std::string_view graph_name) {
  std::vector<Term> named;
  for (const Term output : outputs) {
    const bool has_name = !tensors_[output.index].text.empty();
    named.push_back(has_name ? add({"copy", {output}, "", output.type}) : output);
    tensors_[named.back().index].text = output_identifiers_[named.size() - 1];
  }
  WrittenModel model;
  std::string body;
  std::string quantizations;
  std::set<std::string> operations;
  const std::vector<bool> is_needed = needed_statements(named);
  for (std::size_t i = 0; i < statements_.size(); ++i) {
    if (!is_needed[i]) continue;
    operations.insert(statements_[i].statement.operation);
    body += write(statements_[i], model, quantizations);
  }

  std::string text = "version 1.0;\n\n";
  if (const std::string fragments = definitions_of(operations); !fragments.empty()) {
    text += fmt::format("extension {};\nextension {};\n\n{}", nnef::fragments_extension,
                        nnef::expressions_extension, fragments);
  }
  if (text.find(nnef::erf_fragment) != std::string::npos) {
    model.caveats.push_back(fmt::format(
        "NNEF has no erf, so a fragment approximates it to within {:g}, plus rounding; Keener "
        "runs the real function in its place",
        nnef::erf_fragment_error));
  }
  std::vector<std::string> input_identifiers;
  for (const Term input : inputs_) input_identifiers.push_back(tensors_[input.index].text);
  text +=
      fmt::format("graph {}( {} ) -> ( {} )\n{{\n{}}}\n",
                  identifier_like(graph_name.empty() ? "network" : graph_name),
                  joined_by_commas(input_identifiers), joined_by_commas(output_identifiers_), body);
  add_file(model, nnef::graph_file, std::move(text));
  if (!quantizations.empty()) add_file(model, nnef::quantization_file, std::move(quantizations));
  if (!aliases_.empty()) add_file(model, nnef::ports_file, nnef::ports_text(aliases_));
  return model;
}

std::string joined_by_commas(const std::vector<std::string>& parts) {
  std::string text;
  for (const std::string& part : parts) {
    if (!part.empty()) text.append(text.empty() ? "" : ", ").append(part);
  }
  return text;
}

std::string list_text(std::span<const int64_t> numbers) {
  return fmt::format("[{}]", fmt::join(numbers, ", "));
}

std::string real_text(float number) {
  if (!std::isfinite(number)) fail(ErrorKind::unsupported, "NNEF cannot spell {}", number);
  return nnef::scalar_text(number);
}

}  // namespace keener::converter
