#include "formats/nnef/reader.h"

#include <algorithm>
#include <deque>
#include <unordered_set>

#include "formats/nnef/custom.h"
#include "formats/nnef/erf.h"
#include "formats/nnef/language/checker.h"
#include "formats/nnef/language/lexer.h"
#include "formats/nnef/language/parser.h"
#include "formats/nnef/lower/operations.h"
#include "formats/nnef/lower/quantization.h"
#include "formats/nnef/ports.h"
#include "formats/nnef/state.h"
#include "formats/nnef/variables.h"

namespace keener::nnef {
namespace {

/// By its tokens, so that spaces and comments do not matter.
bool is_our_erf(const Fragment& fragment) {
  const Source ours{"", erf_fragment};
  Lexer expected(ours);
  Lexer found(*fragment.place.source, fragment.definition);
  while (true) {
    const Token token = expected.next();
    if (!found.next().is(token.place.text)) return false;
    if (token.kind == Token::Kind::end) return true;
  }
}

void add_updated_names(const Expression& expression, std::unordered_set<std::string_view>& names) {
  if (expression.kind == Expression::Kind::invocation && expression.text() == "update") {
    names.insert(expression.parts[0].text());
  }
  for (const Expression& part : expression.parts) add_updated_names(part, names);
}

TensorSpec spec_with_shape(std::string name, DataType type, const Shape& shape) {
  TensorSpec spec{std::move(name), type, std::vector<Dimension>()};
  for (const int64_t size : shape) spec.shape->push_back({size});
  return spec;
}

class GraphMaker : public Backend {
 public:
  GraphMaker(const Document& document, PortAliases aliases, Variables& variables,
             std::span<const CustomOperator> operators)
      : document_(document),
        aliases_(std::move(aliases)),
        variables_(variables),
        operators_(operators) {
    for (const Assignment& assignment : document.body)
      add_updated_names(assignment.value, updated_);
    for (const Fragment& fragment : document.fragments) {
      if (is_our_erf(fragment)) erf_ = &fragment;
    }
  }

  std::optional<Datum> apply(const Invocation& invocation) override {
    builder_.work_on(invocation.target);
    std::optional<Datum> result = lower(invocation);
    builder_.flush();
    return result;
  }

  void skip(const Invocation& invocation) override {
    const std::string_view name = invocation.operation.name();
    if (invocation.operation.is_standard || custom_operator_for(invocation) != nullptr) return;
    const auto [entry, is_new] = gap_places_.try_emplace(name, result_.gaps.size());
    if (is_new) result_.gaps.push_back({std::string(name), "it is declared without a body"});
    result_.gaps[entry->second].nodes.emplace_back(invocation.target);
  }

  Shape shape_of(TensorId tensor) override {
    return nnef::shape_of(builder_.tensor(Datum(tensor)));
  }

  Datum define(std::string_view identifier, const Datum& tensor) override {
    if (tensor.is<Unknown>()) return tensor;
    builder_.work_on(identifier);
    const Expr given = builder_.tensor(tensor);
    Expr value = variables_.with_real_values(given);
    if (const auto key = variable_keys_.find(identifier); key != variable_keys_.end()) {
      if (updated_.contains(identifier)) value = state_.read(key->second, value);
    }
    std::string& name = result_.graph.values[value.id()].name;
    if (name.empty()) name = identifier;
    values_[identifier] = value;
    return datum_of(value);
  }

  ModelFile finish() {
    Graph& graph = result_.graph;
    std::vector<Port> inputs;
    for (const Place& name : document_.inputs) {
      if (const auto found = inputs_.find(name.text); found != inputs_.end()) {
        inputs.push_back(graph.inputs[found->second]);
      }
    }
    graph.inputs = std::move(inputs);
    for (const Place& name : document_.outputs) add_output(name.text);
    builder_.flush();
    forget_unread_constants();
    result_.metadata.graph_name = document_.name.text;
    return std::move(result_);
  }

 private:
  [[nodiscard]] const CustomOperator* custom_operator_for(const Invocation& invocation) const {
    const auto found =
        std::ranges::find(operators_, invocation.operation.name(), &CustomOperator::name);
    return found != operators_.end() ? &*found : nullptr;
  }

  [[nodiscard]] PortAlias alias_of(std::string_view identifier, DataType type) const {
    const auto found = aliases_.find(identifier);
    // If the graph has been edited since, it has the last word.
    const bool holds =
        found != aliases_.end() && primitive_for(found->second.type) == primitive_for(type);
    return holds ? found->second : PortAlias{std::string(identifier), type};
  }

  std::optional<Datum> lower(const Invocation& given) {
    const Fragment& operation = given.operation;
    if (given.is_annotation && operation.is_standard) {
      const Arguments line(given, builder_);
      return datum_of(variables_.holds_codes(line.tensor("x")) ? decoded(line) : annotated(line));
    }
    Datum::Items arguments;
    for (const Datum& argument : given.arguments) arguments.push_back(with_real_values(argument));
    const Invocation invocation{operation, arguments, given.generic, given.target};
    const Arguments call(invocation, builder_);
    if (const CustomOperator* custom = custom_operator_for(invocation)) {
      return call_custom_operator(invocation, *custom, builder_);
    }
    if (&operation == erf_) return datum_of(call.tensor("x").then("Erf"));
    if (!operation.is_standard) return std::nullopt;
    if (operation.name() == "external") return datum_of(add_input(call, given.target));
    if (operation.name() == "update") return datum_of(state_.update(call));
    if (operation.name() == "variable") {
      const Expr value = variables_.load(call);
      variable_keys_[given.target] = variables_.key_of(value);
      return datum_of(value);
    }
    Datum::Items results;
    for (const Expr& result : find_operation(operation.name())->lower(call)) {
      results.push_back(datum_of(result));
    }
    const bool is_single = operation.results.size() == 1 && operation.results[0].type.is_tensor();
    return is_single ? results[0] : Datum(std::move(results));
  }

  /// For a variable that is used within the expression that makes it.
  Datum with_real_values(const Datum& argument) {
    if (argument.is<TensorId>()) {
      return datum_of(variables_.with_real_values(builder_.tensor(argument)));
    }
    if (!argument.is<Datum::Items>()) return argument;
    Datum::Items items;
    for (const Datum& item : argument.items()) items.push_back(with_real_values(item));
    return Datum(std::move(items));
  }

  Expr add_input(const Arguments& call, std::string_view identifier) {
    const Shape shape = call.sizes("shape");
    element_count(shape);
    const auto [name, type] = alias_of(identifier, call.generic_type());
    inputs_[identifier] = result_.graph.inputs.size();
    return builder_.value(result_.graph.add_input(spec_with_shape(name, type, shape)))
        .cast(call.generic_type());
  }

  void add_output(std::string_view identifier) {
    Graph& graph = result_.graph;
    const auto found = values_.find(identifier);
    if (found == values_.end()) {
      graph.outputs.push_back({{std::string(identifier)}, graph.add_value("")});
      return;
    }
    builder_.work_on(identifier);
    const auto [name, type] = alias_of(identifier, found->second.type());
    Expr value = found->second.cast(type);
    if (graph.outputs.empty()) value = state_.commit_before(value);
    graph.outputs.push_back({spec_with_shape(name, type, nnef::shape_of(value)), value.id()});
  }

  /// Reshaping leaves the first form of a weight behind, which must never be loaded.
  void forget_unread_constants() {
    Graph& graph = result_.graph;
    std::vector<bool> is_read(graph.values.size());
    for (const Port& output : graph.outputs) is_read[output.value] = true;
    for (const Node& node : graph.nodes) {
      for (const ValueId id : node.inputs) {
        if (id != no_value) is_read[id] = true;
      }
    }
    for (std::size_t id = 0; id < is_read.size(); ++id) {
      if (!is_read[id]) graph.values[id].constant.reset();
    }
  }

  const Document& document_;
  PortAliases aliases_;
  Variables& variables_;
  std::span<const CustomOperator> operators_;
  const Fragment* erf_ = nullptr;
  std::unordered_set<std::string_view> updated_;

  ModelFile result_{.has_abstract_types = true};
  Builder builder_{result_.graph};
  State state_{builder_};
  std::unordered_map<std::string_view, Expr> values_;
  std::unordered_map<std::string_view, std::string> variable_keys_;
  std::unordered_map<std::string_view, std::size_t> inputs_;
  std::unordered_map<std::string_view, std::size_t> gap_places_;
};

/// A model's text files, which must outlive all that is parsed from them.
class Texts {
 public:
  explicit Texts(Container& container) : container_(container) {}

  /// Null if there is none of that name.
  const Source* open(std::string_view name) {
    std::optional<Member> member = container_.find(std::string(name));
    if (!member) return nullptr;
    paths.push_back(member->path);
    const Member& kept = members_.emplace_back(*std::move(member));
    return &sources_.emplace_back(Source{kept.path, kept.bytes});
  }

  std::vector<std::filesystem::path> paths;

 private:
  Container& container_;
  std::deque<Member> members_;
  std::deque<Source> sources_;
};

}  // namespace

Reading read(Container& container, std::span<const CustomOperator> operators, Weights weights) {
  Texts texts(container);
  const Source* graph = texts.open(graph_file);
  if (graph == nullptr) fail(ErrorKind::invalid_model, "the model has no {}", graph_file);
  Document document = parse_document(*graph);
  if (const Source* lines = texts.open(quantization_file)) {
    document.quantizations = parse_quantizations(*lines);
  }
  check(document);
  const Source* ports = texts.open(ports_file);

  Variables variables(container, weights);
  GraphMaker maker(document, ports != nullptr ? parse_ports(*ports) : PortAliases(), variables,
                   operators);
  expand(document, maker);
  Reading reading{maker.finish(), std::move(texts.paths)};
  reading.model.lacks_weights = variables.are_absent();
  std::ranges::copy(variables.files(), std::back_inserter(reading.files));
  return reading;
}

}  // namespace keener::nnef
