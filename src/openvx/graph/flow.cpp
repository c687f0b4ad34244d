#include "openvx/graph/flow.h"

namespace keener::vx {

Flow::Flow(std::span<const std::shared_ptr<Node>> nodes) {
  for (const auto& node : nodes) list_uses(*node);
  connect();
  sort(nodes);
}

std::span<const Flow::Use> Flow::uses_of(const Node& node) const {
  const Range span = spans_.at(&node);
  return uses().subspan(span.begin, span.size());
}

void Flow::list_uses(Node& node) {
  const int64_t first = std::ssize(uses_);
  const std::vector<Slot>& slots = node.definition().slots;
  for (vx_uint32 index = 0; index < slots.size(); ++index) {
    Data* const data = node.touched(index);
    require(data != nullptr || slots[index].is_optional, VX_ERROR_NOT_SUFFICIENT,
            "{}: parameter {} is required", node.title(), index);
    if (data == nullptr) continue;
    require(!slots[index].is_output() || !data->is_read_only(), VX_ERROR_INVALID_PARAMETERS,
            "{}: parameter {} is an output, but is read-only", node.title(), index);
    uses_.push_back({&node, data, slots[index].is_output()});
  }
  spans_[&node] = {first, std::ssize(uses_)};
}

void Flow::connect() {
  struct Write {
    Use* use;
    Region region;
  };
  std::map<const Data*, std::vector<Write>> writes;
  for (Use& use : uses_) {
    if (!use.is_output) continue;
    for (Region& region : use.data->regions()) {
      std::vector<Write>& earlier = writes[region.root];
      for (const Write& other : earlier) {
        if (!other.region.overlaps(region)) continue;
        refuse(VX_ERROR_MULTIPLE_WRITERS, "{} and {} write the same data", other.use->node->title(),
               use.node->title());
      }
      earlier.push_back({&use, std::move(region)});
    }
  }
  for (const Use& use : uses_) {
    if (use.is_output) continue;
    bool is_written = false;
    for (const Region& region : use.data->regions()) {
      for (const Write& write : writes[region.root]) {
        if (!write.region.overlaps(region)) continue;
        write.use->readers.push_back(&use);
        is_written = true;
      }
    }
    require(is_written || !use.data->is_virtual(), VX_ERROR_INVALID_GRAPH,
            "{} reads {} that is virtual, and that no node writes", use.node->title(),
            kind_name(use.data->type()));
  }
}

void Flow::sort(std::span<const std::shared_ptr<Node>> nodes) {
  std::map<const Node*, int64_t> awaited;
  for (const Use& use : uses_) {
    for (const Use* reader : use.readers) ++awaited[reader->node];
  }
  // Depth first, so that data is used while it is in cache, and lives for a short time.
  std::vector<Node*> ready;
  for (const auto& node : nodes) {
    if (awaited[node.get()] == 0) ready.push_back(node.get());
  }
  std::ranges::reverse(ready);
  while (!ready.empty()) {
    order_.push_back(ready.back());
    ready.pop_back();
    for (const Use& use : uses_of(*order_.back())) {
      for (const Use* reader : use.readers) {
        if (--awaited[reader->node] == 0) ready.push_back(reader->node);
      }
    }
  }
  for (const auto& node : nodes) {
    require(awaited[node.get()] == 0, VX_ERROR_INVALID_GRAPH,
            "{} is in a cycle, or after one; a node cannot work in place", node->title());
  }
}

}  // namespace keener::vx
