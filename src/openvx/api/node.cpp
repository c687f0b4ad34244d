// The functions on nodes and their parameters.
#include "openvx/api/boundary.h"

using namespace keener::vx;

vx_node vxCreateGenericNode(vx_graph graph, vx_kernel kernel) {
  return hand_out<vx_node, Graph>(
      graph, [&](Graph& owner) { return owner.add_node(object<Kernel>(kernel)); });
}

vx_status vxQueryNode(vx_node node, vx_enum attribute, void* ptr, vx_size size) {
  return query<Node>(node, {attribute, ptr, size});
}

vx_status vxSetNodeAttribute(vx_node node, vx_enum attribute, const void* ptr, vx_size size) {
  return set<Node>(node, {attribute, ptr, size});
}

vx_status vxSetNodeTarget(vx_node node, vx_enum target_enum, const char* target_string) {
  return on<Node>(node,
                  [&](const Node& /*any*/) { require_known_target(target_enum, target_string); });
}

vx_status vxAssignNodeCallback(vx_node node, vx_nodecomplete_f callback) {
  return on<Node>(node, [&](Node& subject) { subject.assign_callback(callback); });
}

vx_nodecomplete_f vxRetrieveNodeCallback(vx_node node) {
  vx_nodecomplete_f callback = nullptr;
  on<Node>(node, [&](const Node& subject) { callback = subject.callback(); });
  return callback;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the standard fixes the types.
vx_status vxReplicateNode(vx_graph graph, vx_node first_node, vx_bool replicate[],
                          vx_uint32 number_of_parameters) {
  return on<Graph>(graph, [&](const Graph& owner) {
    Node& node = object<Node>(first_node);
    require(&node.graph() == &owner, VX_FAILURE, "the node belongs to another graph");
    node.replicate({given(replicate), number_of_parameters});
  });
}

vx_status vxRemoveNode(vx_node* node) {
  return on<Node>(node != nullptr ? *node : nullptr, [&](Node& subject) {
    const std::shared_ptr<Node> kept = share(subject);
    subject.graph().remove_node(subject);
    if (subject.count() > 0) subject.release();
    *node = nullptr;
  });
}

vx_status vxReleaseNode(vx_node* node) { return release<Node>(node); }

vx_parameter vxGetParameterByIndex(vx_node node, vx_uint32 index) {
  return hand_out<vx_parameter, Node>(node, [&](Node& owner) {
    return std::make_shared<Parameter>(owner.kernel(), share(owner), index);
  });
}

vx_status vxSetParameterByIndex(vx_node node, vx_uint32 index, vx_reference value) {
  return on<Node>(node, [&](Node& subject) { subject.bind(index, optional_object<Data>(value)); });
}

vx_status vxSetParameterByReference(vx_parameter parameter, vx_reference value) {
  return on<Parameter>(parameter, [&](const Parameter& subject) {
    subject.node().bind(subject.index(), optional_object<Data>(value));
  });
}

vx_status vxQueryParameter(vx_parameter parameter, vx_enum attribute, void* ptr, vx_size size) {
  return query<Parameter>(parameter, {attribute, ptr, size});
}

vx_status vxReleaseParameter(vx_parameter* param) { return release<Parameter>(param); }
