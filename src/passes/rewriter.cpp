#include "passes/rewriter.h"

#include <algorithm>
#include <utility>

#include "ops/expansion.h"

namespace keener {

Rewriter::Rewriter(Graph& graph) : graph_(graph), links_(graph.values.size()) {
  for (const Node& node : graph.nodes) count_reads(node);
  for (const Port& output : graph.outputs) ++links_[output.value].readers;
  for (std::size_t id = 0; id < links_.size(); ++id) {
    if (links_[id].readers == 0) graph.values[id].constant.reset();
  }
}

void Rewriter::apply(Graph& graph, const Rule& rule) {
  Rewriter rewriter(graph);
  std::vector<Node>& pending = rewriter.pending_ = std::exchange(graph.nodes, {});
  std::ranges::reverse(pending);
  while (!pending.empty()) {
    Node node = std::move(pending.back());
    pending.pop_back();
    rewriter.visit(std::move(node), rule);
  }
  for (Port& output : graph.outputs) output.value = rewriter.current(output.value);
  for (Node& node : rewriter.nodes_) {
    if (!node.op.empty()) graph.nodes.push_back(std::move(node));
  }
}

void Rewriter::visit(Node node, const Rule& rule) {
  for (ValueId& id : node.inputs) id = current(id);
  append(std::move(node));
  int index = static_cast<int>(nodes_.size()) - 1;
  drop_if_unread(index);
  while (!nodes_[index].op.empty()) {
    const int first_new = static_cast<int>(nodes_.size());
    const Replacement replacement = rule(*this, nodes_[index]);
    if (replacement.empty()) return;
    replace(index, replacement, first_new);
    if (replacement[0] == no_value || links_[replacement[0]].producer < first_new) return;
    index = links_[replacement[0]].producer;
  }
}

void Rewriter::count_reads(const Node& node) {
  for (const ValueId id : node.inputs) {
    if (id != no_value) ++links_[id].readers;
  }
}

bool Rewriter::expand(const Node& node, void (*rule)(Expansion&)) {
  std::vector<Node> nodes = expansion_of(node, graph_, rule);
  track(no_value);
  if (nodes.empty()) return false;
  for (const Node& added : nodes) count_reads(added);
  std::move(nodes.rbegin(), nodes.rend(), std::back_inserter(pending_));

  // Its outputs are now theirs.
  const int index = static_cast<int>(nodes_.size()) - 1;
  for (const ValueId id : std::exchange(nodes_[index].outputs, {})) {
    if (id != no_value) links_[id].producer = -1;
  }
  drop_if_unread(index);
  return true;
}

void Rewriter::append(Node node) {
  if (std::ranges::any_of(node.outputs,
                          [&](ValueId id) { return id != no_value && !info(id).is_known(); })) {
    std::vector<const ValueInfo*> inputs;
    for (const ValueId id : node.inputs) inputs.push_back(id == no_value ? nullptr : &info(id));
    std::vector<ValueInfo> outputs = infer_outputs(node, inputs);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (node.outputs[i] != no_value) graph_.values[node.outputs[i]].info = std::move(outputs[i]);
    }
  }
  for (const ValueId id : node.outputs) {
    if (id != no_value) links_[id].producer = static_cast<int>(nodes_.size());
  }
  nodes_.push_back(std::move(node));
}

void Rewriter::replace(int index, const Replacement& replacement, int first_new) {
  for (std::size_t i = 0; i < replacement.size(); ++i) {
    const ValueId old = nodes_[index].outputs[i];
    if (old == no_value) continue;
    links_[old].replaced_by = replacement[i];
    links_[replacement[i]].readers += std::exchange(links_[old].readers, 0);
    if (value(replacement[i]).name.empty()) graph_.values[replacement[i]].name = value(old).name;
  }
  std::vector<std::string> origins = drop_if_unread(index);
  if (first_new == std::ssize(nodes_)) return;
  for (int added = first_new; added + 1 < std::ssize(nodes_); ++added) {
    nodes_[added].origins = origins;
  }
  nodes_.back().origins = std::move(origins);
}

/// Returns the origins of all that went, in the graph's order. Dequantisations come last, since a
/// layer is known by its first name.
std::vector<std::string> Rewriter::drop_if_unread(int index) {
  std::vector<std::pair<bool, int>> dropped;
  for (std::vector<int> pending{index}; !pending.empty();) {
    const int next = pending.back();
    pending.pop_back();
    Node& node = nodes_[next];
    const auto is_read = [&](ValueId id) { return id != no_value && reader_count(id) > 0; };
    if (node.op.empty() || std::ranges::any_of(node.outputs, is_read)) continue;
    dropped.emplace_back(node.op == "DequantizeLinear", next);
    node.op.clear();
    for (const ValueId id : node.inputs) {
      if (id == no_value || --links_[id].readers > 0) continue;
      graph_.values[id].constant.reset();
      if (links_[id].producer >= 0) pending.push_back(links_[id].producer);
    }
  }

  std::ranges::sort(dropped);
  std::vector<std::string> origins;
  for (const auto& [comes_last, gone] : dropped) {
    // A node that absorbs its readers one by one comes first. Its growing list is moved whole.
    if (origins.empty()) origins.swap(nodes_[gone].origins);
    for (std::string& name : std::exchange(nodes_[gone].origins, {})) {
      if (origins.back() != name) origins.push_back(std::move(name));
    }
  }
  return origins;
}

ValueId Rewriter::current(ValueId id) const {
  while (id != no_value && links_[id].replaced_by != no_value) id = links_[id].replaced_by;
  return id;
}

ValueId Rewriter::track(ValueId id) {
  links_.resize(graph_.values.size());
  return id;
}

std::vector<ValueId> Rewriter::graph_inputs() const {
  std::vector<ValueId> ids;
  for (const Port& input : graph_.inputs) ids.push_back(input.value);
  return ids;
}

const Node* Rewriter::producer(ValueId id) const {
  return id != no_value && links_[id].producer >= 0 ? &nodes_[links_[id].producer] : nullptr;
}

const Node* Rewriter::sole_producer(ValueId id, std::string_view op) const {
  const Node* node = producer(id);
  return node != nullptr && node->op == op && reader_count(id) == 1 ? node : nullptr;
}

bool Rewriter::reads_only_constants(const Node& node) const {
  return std::ranges::all_of(node.inputs,
                             [&](ValueId id) { return id == no_value || value(id).constant; });
}

Tensor Rewriter::constant(ValueId id) const {
  return id != no_value && value(id).constant ? value(id).constant->load() : Tensor();
}

std::optional<float> Rewriter::scalar(ValueId id) const {
  if (id == no_value) return std::nullopt;
  const Tensor& tensor = info(id).tensor;
  if (tensor.type() != DataType::float32 || tensor.size() != 1) return std::nullopt;
  return tensor.values<float>()[0];
}

ValueId Rewriter::add(std::string op, std::vector<ValueId> inputs, Attributes attributes) {
  return add({std::move(op), std::move(inputs), {}, std::move(attributes)}, 1).front();
}

std::vector<ValueId> Rewriter::add(Node node, std::size_t output_count) {
  count_reads(node);
  node.outputs.resize(output_count);
  for (ValueId& id : node.outputs) id = track(graph_.add_value(""));
  append(std::move(node));
  return nodes_.back().outputs;
}

ValueId Rewriter::add_constant(Tensor tensor) {
  return add_constant(std::make_shared<Constant>(std::move(tensor)));
}

ValueId Rewriter::add_constant(std::shared_ptr<Constant> constant) {
  return track(graph_.add_constant("", std::move(constant)));
}

}  // namespace keener
