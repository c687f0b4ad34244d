#include "runtime/batch_slices.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "base/arithmetic.h"
#include "ops/coding.h"
#include "ops/operator.h"
#include "runtime/batch_axes.h"

namespace keener {
namespace {

/// The nodes that cut and join a batch. Plans refer to them, so they last.
struct BatchNodes {
  Node split;
  Node join;
};

const BatchNodes& batch_nodes(int64_t axis) {
  static const auto* const by_axis = [] {
    auto* nodes = new std::array<BatchNodes, max_rank>;  // Runs may outlast static destructors.
    for (int64_t i = 0; i < max_rank; ++i) {
      (*nodes)[i] = {{.op = "Split", .attributes = {{"axis", i}}},
                     {.op = "Concat", .attributes = {{"axis", i}}}};
    }
    return nodes;
  }();
  return (*by_axis)[axis];
}

class Slicer {
 public:
  Slicer(SizedGraph& graph, const Device& device, const ScheduleChoice& choose)
      : graph_(graph),
        device_(device),
        choose_(choose),
        axes_(graph),
        cache_bytes_(device.cache_bytes()),
        last_reader_(graph.values.size()) {
    for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
      for (const ValueId id : graph.nodes[index].inputs) {
        if (id != no_value) last_reader_[id] = index;
      }
    }
    for (const ValueId id : graph.outputs) last_reader_[id] = graph.nodes.size();
  }

  void slice() {
    std::vector<SizedNode> nodes = std::exchange(graph_.nodes, {});
    for (std::size_t begin = 0; begin < nodes.size();) {
      const Stretch stretch = stretch_from(nodes, begin);
      if (stretch.end - begin < 2) {
        graph_.nodes.push_back(std::move(nodes[begin++]));
        continue;
      }
      add_stretch(std::span(nodes).subspan(begin, stretch.end - begin), stretch);
      begin = stretch.end;
    }
  }

 private:
  struct Traffic {
    int64_t per_image = 0;
    int64_t shared = 0;
  };

  /// Nodes that are sliced together.
  struct Stretch {
    std::size_t end = 0;
    int64_t largest_image = 0;
    int64_t weight_bytes = 0;
  };

  void add_stretch(std::span<SizedNode> nodes, const Stretch& stretch) {
    const int64_t batch = axes_.batch_of(nodes.front());
    Workload workload{std::string(batch_slices_op),
                      {{"batch", batch},
                       {"layers", std::ssize(nodes)},
                       {"image_bytes", stretch.largest_image},
                       {"weight_bytes", stretch.weight_bytes}}};
    const Schedule schedule = choose_(device_, workload);
    const std::size_t first = graph_.nodes.size();
    if (schedule.block_rows < batch) {
      add_slices(nodes, stretch.end, ceil_div(batch, schedule.block_rows));
    } else {
      std::ranges::move(nodes, std::back_inserter(graph_.nodes));
    }
    for (SizedNode& node : std::span(graph_.nodes).subspan(first))
      node.decisions.push_back(graph_.decisions.size());
    graph_.decisions.push_back({std::move(workload), schedule});
  }

  /// It reaches to the last node that gains, over any between that merely allow it.
  [[nodiscard]] Stretch stretch_from(const std::vector<SizedNode>& nodes, std::size_t begin) const {
    Stretch stretch{.end = begin};
    if (!gains(nodes[begin])) return stretch;
    // Every slice reads the weights again, so they should fit the last cache, which is taken to be
    // this many times larger. Past that, the stretch ends where only one value would cross the cut.
    constexpr int64_t last_cache_ratio = 4;
    int64_t weight_bytes = 0;
    std::set<ValueId> live;
    for (std::size_t index = begin; index < nodes.size(); ++index) {
      const SizedNode& node = nodes[index];
      if (axes_.batch_of(node) != axes_.batch_of(nodes[begin]) || shares_any(node, live)) break;
      live.insert(node.outputs.begin(), node.outputs.end());
      for (const ValueId id : node.inputs) {
        if (id != no_value && last_reader_[id] == index) live.erase(id);
      }
      const Traffic traffic = traffic_of(node);
      weight_bytes = checked_add(weight_bytes, traffic.shared);
      if (!gains(node)) continue;
      stretch = {index + 1, std::max(stretch.largest_image, traffic.per_image), weight_bytes};
      if (weight_bytes > last_cache_ratio * cache_bytes_ && live.size() == 1) break;
    }
    return stretch;
  }

  [[nodiscard]] const Shape& shape_of(ValueId id) const { return graph_.values[id].shape; }

  /// Whether every slice of the node would need the whole of one of `values`.
  [[nodiscard]] bool shares_any(const SizedNode& node, const std::set<ValueId>& values) const {
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (values.contains(node.inputs[i]) && !axes_.is_sliced(node, i)) return true;
    }
    return false;
  }

  [[nodiscard]] Traffic traffic_of(const SizedNode& node) const {
    const auto bytes_of = [&](ValueId id) { return graph_.values[id].bytes(); };
    const int64_t batch = axes_.batch_of(node);
    Traffic traffic{.per_image = bytes_of(node.outputs[0]) / batch};
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] == no_value) continue;
      if (axes_.is_sliced(node, i)) {
        traffic.per_image = checked_add(traffic.per_image, bytes_of(node.inputs[i]) / batch);
      } else {
        traffic.shared = checked_add(traffic.shared, bytes_of(node.inputs[i]));
      }
    }
    return traffic;
  }

  [[nodiscard]] bool gains(const SizedNode& node) const {
    const int64_t batch = operator_of(*node.node).view == nullptr ? axes_.batch_of(node) : 0;
    if (batch < 2) return false;
    const auto [per_image, shared] = traffic_of(node);
    if (per_image <= cache_bytes_ / batch) return false;
    // Each slice reads the weights again. A product hides that behind this many rows.
    constexpr int64_t enough_rows = 96;
    const Shape& output = shape_of(node.outputs[0]);
    const bool hides_weights = plain_op(node.node->op) == "MatMul" &&
                               element_count(output) / output.back() >= batch * enough_rows;
    return hides_weights || per_image / 2 > shared;
  }

  /// New values for the slices of `whole`.
  std::vector<ValueId> add_parts(ValueId whole, int64_t slices) {
    std::vector<ValueId> parts;
    for (int64_t slice = 0; slice < slices; ++slice) {
      SizedValue part{graph_.values[whole].type, shape_of(whole)};
      int64_t& size = part.shape[axes_.axis_of(whole)];
      size = even_part(size, slices, slice).size();
      parts.push_back(static_cast<ValueId>(graph_.values.size()));
      graph_.values.push_back(std::move(part));
    }
    return parts;
  }

  /// Adds `nodes` once for each slice. `end` is the index of the node after them.
  void add_slices(std::span<const SizedNode> nodes, std::size_t end, int64_t slices) {
    std::map<ValueId, std::vector<ValueId>> parts;
    for (const SizedNode& node : nodes) {
      for (std::size_t i = 0; i < node.inputs.size(); ++i) {
        const ValueId id = node.inputs[i];
        if (!axes_.is_sliced(node, i) || parts.contains(id)) continue;
        graph_.nodes.push_back(
            {&batch_nodes(axes_.axis_of(id)).split, {id}, parts[id] = add_parts(id, slices)});
      }
      for (const ValueId id : node.outputs) parts[id] = add_parts(id, slices);
    }
    for (int64_t slice = 0; slice < slices; ++slice) {
      for (const SizedNode& node : nodes) {
        SizedNode& part = graph_.nodes.emplace_back(node);
        for (std::size_t i = 0; i < node.inputs.size(); ++i) {
          if (axes_.is_sliced(node, i)) part.inputs[i] = parts[node.inputs[i]][slice];
        }
        for (ValueId& id : part.outputs) id = parts[id][slice];
      }
    }
    for (const SizedNode& node : nodes) {
      for (const ValueId id : node.outputs) {
        if (last_reader_[id] >= end)
          graph_.nodes.push_back({&batch_nodes(axes_.axis_of(id)).join, parts[id], {id}});
      }
    }
  }

  SizedGraph& graph_;
  const Device& device_;
  const ScheduleChoice& choose_;
  BatchAxes axes_;
  int64_t cache_bytes_;
  std::vector<std::size_t> last_reader_;
};

}  // namespace

void slice_batches(SizedGraph& graph, const Device& device, const ScheduleChoice& choose) {
  Slicer(graph, device, choose).slice();
}

}  // namespace keener
