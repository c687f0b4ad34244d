#include "runtime/sides.h"

#include <algorithm>
#include <optional>

#include "ops/coding.h"

namespace keener {
namespace {

/// A flow network, for the least cut between two of its vertices.
class Network {
 public:
  static constexpr int unlimited = INT32_MAX / 2;

  explicit Network(std::size_t vertices) : edges_of_(vertices) {}

  void connect(std::size_t from, std::size_t to, int capacity) {
    edges_of_[from].push_back(edges_.size());
    edges_.push_back({to, capacity});
    edges_of_[to].push_back(edges_.size());
    edges_.push_back({from, 0});
  }

  /// For each vertex: it is on the source's side of the least cut that is nearest the source.
  std::vector<bool> cut(std::size_t source, std::size_t sink) {
    while (true) {
      std::vector<bool> is_reached(edges_of_.size());
      std::vector<std::size_t> reached_by(edges_of_.size());
      std::vector<std::size_t> frontier{source};
      is_reached[source] = true;
      for (std::size_t next = 0; next < frontier.size() && !is_reached[sink]; ++next) {
        for (const std::size_t index : edges_of_[frontier[next]]) {
          const Edge& edge = edges_[index];
          if (edge.room == 0 || is_reached[edge.to]) continue;
          is_reached[edge.to] = true;
          reached_by[edge.to] = index;
          frontier.push_back(edge.to);
        }
      }
      if (!is_reached[sink]) return is_reached;
      for (std::size_t at = sink; at != source; at = edges_[reached_by[at] ^ 1].to) {
        --edges_[reached_by[at]].room;
        ++edges_[reached_by[at] ^ 1].room;
      }
    }
  }

 private:
  struct Edge {
    std::size_t to;
    int room;
  };

  /// Each beside its reverse.
  std::vector<Edge> edges_;
  std::vector<std::vector<std::size_t>> edges_of_;
};

/// Nothing if either will do.
std::optional<Side> required_side(const SizedGraph& graph, const SizedNode& node,
                                  const Device& device) {
  const std::string& op = node.node->op;
  if (op == "Concat" || gives_no_elements(graph, node)) return std::nullopt;
  if (!device.terms(dense_workload(graph, node))) {
    return operator_of(*node.node).view != nullptr ? std::nullopt : std::optional(Side::host);
  }
  const bool is_heavy = plain_op(op).starts_with("Conv") || plain_op(op) == "MatMul" ||
                        op == "ScaledAttention" || op == "CustomKernel";
  return is_heavy ? std::optional(Side::device) : std::nullopt;
}

}  // namespace

std::vector<Side> choose_sides(const SizedGraph& graph, const Device& device, Side ports) {
  const std::size_t count = graph.nodes.size();
  std::vector<std::optional<Side>> required;
  required.reserve(count);
  for (const SizedNode& node : graph.nodes) required.push_back(required_side(graph, node, device));
  std::vector<Side> sides(count, Side::device);
  if (std::ranges::count(required, Side::host) == 0) return sides;

  // A value is an edge of capacity 1, which all that touch it can enter and leave. So it counts
  // once however many read it on the far side.
  const PerSide<std::size_t> terminals{count, count + 1};
  Network network(count + 2 + 2 * graph.values.size());
  const auto entry_of = [&](ValueId id) { return count + 2 + 2 * static_cast<std::size_t>(id); };
  const auto touch = [&](std::size_t vertex, std::span<const ValueId> ids) {
    for (const ValueId id : ids) {
      if (id == no_value || graph.values[id].constant || graph.values[id].known) continue;
      network.connect(vertex, entry_of(id), Network::unlimited);
      network.connect(entry_of(id) + 1, vertex, Network::unlimited);
    }
  };
  const auto vertex_of = [&](std::size_t i) { return required[i] ? terminals[*required[i]] : i; };
  for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
    network.connect(entry_of(id), entry_of(id) + 1, 1);
  }
  touch(terminals[ports], graph.inputs);
  touch(terminals[ports], graph.outputs);
  for (std::size_t i = 0; i < count; ++i) {
    touch(vertex_of(i), graph.nodes[i].inputs);
    touch(vertex_of(i), graph.nodes[i].outputs);
  }
  const std::vector<bool> is_on_host = network.cut(terminals.host, terminals.device);
  for (std::size_t i = 0; i < count; ++i) {
    if (is_on_host[vertex_of(i)]) sides[i] = Side::host;
  }
  return sides;
}

}  // namespace keener
