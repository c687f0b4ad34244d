// The sweep that every pass makes over a graph.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ops/operator.h"

namespace keener {

/// Shows a rule each node in order, with its outputs' shapes inferred. The rule may look back at
/// producers and add nodes. What then has no reader is dropped. The sweep is linear in the graph.
class Rewriter {
 public:
  /// The values that replace the node's outputs; none to leave it as it is. A rule that returns
  /// none adds nothing. If the first is a new node's, the rule is shown that node too.
  using Replacement = std::vector<ValueId>;
  using Rule = std::function<Replacement(Rewriter&, const Node&)>;

  static void apply(Graph& graph, const Rule& rule);

  /// The reference lasts until a value is added.
  [[nodiscard]] const Value& value(ValueId id) const { return graph_.values[id]; }
  [[nodiscard]] const ValueInfo& info(ValueId id) const { return value(id).info; }
  [[nodiscard]] std::vector<ValueId> graph_inputs() const;

  /// Null for inputs and constants.
  [[nodiscard]] const Node* producer(ValueId id) const;
  /// The producer, if it is an `op` and the value has no second reader.
  [[nodiscard]] const Node* sole_producer(ValueId id, std::string_view op) const;
  /// Graph outputs count too.
  [[nodiscard]] int reader_count(ValueId id) const { return links_[id].readers; }
  [[nodiscard]] bool is_made_before(ValueId first, ValueId second) const {
    return links_[first].producer < links_[second].producer;
  }

  /// Whether each input is a constant or left out.
  [[nodiscard]] bool reads_only_constants(const Node& node) const;
  /// False if it is absent or not a constant.
  [[nodiscard]] Tensor constant(ValueId id) const;
  /// The value of a float32 constant that has one element.
  [[nodiscard]] std::optional<float> scalar(ValueId id) const;

  /// Adds a node with one output, and returns that.
  ValueId add(std::string op, std::vector<ValueId> inputs, Attributes attributes = {});
  /// The same with several.
  std::vector<ValueId> add(Node node, std::size_t output_count);
  ValueId add_constant(Tensor tensor);
  ValueId add_constant(std::shared_ptr<Constant> constant);

  /// Puts an expansion of the node that is being shown in its place, if there is one. The Rule then
  /// returns no replacement, and is shown those nodes next.
  bool expand(const Node& node, void (*rule)(Expansion&));

 private:
  struct Links {
    int producer = -1;
    int readers = 0;
    ValueId replaced_by = no_value;
  };

  explicit Rewriter(Graph& graph);
  void visit(Node node, const Rule& rule);
  void count_reads(const Node& node);
  void append(Node node);
  void replace(int index, const Replacement& replacement, int first_new);
  std::vector<std::string> drop_if_unread(int index);
  [[nodiscard]] ValueId current(ValueId id) const;
  ValueId track(ValueId id);

  Graph& graph_;
  /// A deque, so that rules may hold references while they add. Dropped nodes have no operator.
  std::deque<Node> nodes_;
  std::vector<Links> links_;
  /// The nodes that are still to be visited, the next one last.
  std::vector<Node> pending_;
};

/// With `id` at `slot`. Any inputs that were missing before it are left out.
inline std::vector<ValueId> with_input(std::vector<ValueId> inputs, std::size_t slot, ValueId id) {
  if (inputs.size() <= slot) inputs.resize(slot + 1, no_value);
  inputs[slot] = id;
  return inputs;
}

}  // namespace keener
