#include "openvx/api/standard_node.h"

#include "openvx/graph/catalog.h"

namespace keener::vx {
namespace {

std::shared_ptr<Node> add_standard_node(Graph& graph, vx_enum id,
                                        std::span<const Argument> arguments) {
  const std::shared_ptr<Kernel> kernel = Catalog::of(graph.context()).numbered(id);
  std::shared_ptr<Node> node = graph.add_node(*kernel);
  try {
    for (vx_uint32 index = 0; index < arguments.size(); ++index) {
      node->bind(index, arguments[index].data(graph.context(), kernel->slot(index)).get());
    }
  } catch (...) {
    graph.remove_node(*node);
    throw;
  }
  return node;
}

}  // namespace

std::shared_ptr<Data> Argument::data(Context& context, const Slot& slot) const {
  if (handle_ != nullptr) return share(object<Data>(handle_));
  if (bytes_.data == nullptr) return nullptr;
  const vx_enum type = slot.accepted.front();
  if (slot.kind == VX_TYPE_SCALAR) return Scalar::of(context, type, bytes_.data, bytes_.size);
  const vx_size count = bytes_.size / context.size_of(type);
  auto array = make<Array>({context}, {VX_TYPE_ARRAY, type, count});
  array->append(count, bytes_.data, 0);
  return array;
}

vx_node standard_node(vx_graph graph, vx_enum kernel,
                      std::initializer_list<Argument> arguments) noexcept {
  return hand_out<vx_node, Graph>(
      graph, [&](Graph& owner) { return add_standard_node(owner, kernel, arguments); });
}

vx_status run_at_once(vx_context context, vx_enum kernel,
                      std::initializer_list<Argument> arguments) noexcept {
  return on<Context>(context, [&](Context& owner) {
    const auto graph = std::make_shared<Graph>(owner);
    add_standard_node(*graph, kernel, arguments)
        ->set({VX_NODE_BORDER, &owner.immediate_border, sizeof(vx_border_t)});
    graph->process();
  });
}

}  // namespace keener::vx
