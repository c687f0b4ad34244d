#include "convert/to_nnef.h"

#include <algorithm>
#include <unordered_map>

#include "base/words.h"
#include "convert/expressible.h"
#include "convert/rules.h"
#include "formats/model_file.h"
#include "formats/nnef/lower/builder.h"
#include "ops/operator.h"

namespace keener::converter {
namespace {

const Rule* rule_for(std::string_view op) {
  static const auto by_operator = [] {
    std::unordered_map<std::string_view, const Rule*> map;
    for (const Rules table :
         {arithmetic_rules(), layer_rules(), quantized_rules(), shape_rules()}) {
      for (const Rule& rule : table) {
        for (const std::string_view name : split(rule.operators, " ")) map.emplace(name, &rule);
      }
    }
    return map;
  }();
  const auto found = by_operator.find(op);
  return found != by_operator.end() ? found->second : nullptr;
}

/// What the passes have left for a run, to save memory. Returns whether it was that.
bool fold_remainder(Transcript& transcript, const Node& node) {
  std::vector<Value>& values = transcript.graph.values;
  const auto is_constant = [&](ValueId id) { return id == no_value || values[id].constant; };
  const Operator& op = operator_of(node);
  if (op.infer == nullptr || op.is_impure || !std::ranges::all_of(node.inputs, is_constant))
    return false;
  std::vector<Tensor> inputs;
  for (const ValueId id : node.inputs) inputs.push_back(transcript.constant(id));
  const std::vector<Tensor> results = evaluate(node, inputs);
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (node.outputs[i] == no_value) continue;
    Value& value = values[node.outputs[i]];
    value = {values[node.inputs[0]].name, ValueInfo::of(results[i]),
             std::make_shared<Constant>(results[i])};
  }
  return true;
}

void write_node(Transcript& transcript, const Node& node) {
  const auto is_fixed = [&](ValueId id) {
    return id == no_value || has_fixed_shape(transcript.graph.values[id].info);
  };
  const bool has_rule = rule_for(node.op) != nullptr;
  if (!std::ranges::all_of(node.inputs, is_fixed) && has_rule)
    return;  // The cause is named already.
  const bool is_weights = holds_quantized_weights(transcript, node);
  if (!is_weights && fold_remainder(transcript, node)) return;
  if (!has_rule) cannot_express("no standard operation stands for it");
  if (!std::ranges::all_of(node.outputs, is_fixed)) cannot_express("its shape depends on data");
  for (const ValueId id : node.outputs) {
    if (element_count(transcript.shape_of(id)) == 0) cannot_express("NNEF has no empty tensors");
  }
  if (is_weights) return;

  const int first_new = transcript.script.next_index();
  Site site(node, transcript);
  Term term = rule_for(node.op)->write(site);
  if (term.index >= first_new) transcript.script.comment(term, shape_text(site.result_shape()));
  for (const ValueId id : node.outputs) {
    transcript.set(id, term, /*is_shared=*/term.index < first_new);
    ++term.index;
  }
}

void check_ports(Graph& graph) {
  if (graph.inputs.empty())
    fail(ErrorKind::unsupported, "NNEF cannot express a graph with no input");
  for (const auto& [spec, value] : graph.inputs) {
    if (spec.is_sequence || spec.is_optional || product(graph.values[value].info.shape) == 0) {
      fail(ErrorKind::unsupported, "NNEF cannot express input '{}', which is {}", spec.name,
           spec.is_sequence   ? "a sequence"
           : spec.is_optional ? "optional"
                              : "empty");
    }
  }
  for (auto& [spec, value] : graph.outputs) {
    const ValueInfo& info = graph.values[value].info;
    if (graph.values[value].constant && product(info.shape) == 0) {
      fail(ErrorKind::unsupported, "NNEF cannot express output '{}', which is empty", spec.name);
    }
    spec.type = info.type;
  }
}

}  // namespace

WrittenModel to_nnef(Graph graph, std::string_view name) {
  make_expressible(graph);
  check_ports(graph);
  Transcript transcript(graph);
  std::vector<Gap> gaps;
  for (const Node& node : graph.nodes) {
    try {
      write_node(transcript, node);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::unsupported) throw;
      const auto is_alike = [&](const Gap& gap) {
        return gap.op == node.op && gap.reason == error.what();
      };
      const auto alike = std::ranges::find_if(gaps, is_alike);
      Gap& gap = alike != gaps.end() ? *alike : gaps.emplace_back(Gap{node.op, error.what()});
      if (!node.origins.empty()) gap.nodes.push_back(node.origins.front());
    }
  }
  if (!gaps.empty()) fail(ErrorKind::unsupported, "NNEF cannot express:{}", gaps_text(gaps));

  std::vector<Term> outputs;
  for (const auto& [spec, value] : graph.outputs) {
    outputs.push_back(
        transcript.term(value, nnef::primitive_for(spec.type), transcript.shape_of(value)));
  }
  return transcript.script.finish(outputs, name);
}

}  // namespace keener::converter
