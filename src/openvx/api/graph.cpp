// The functions on graphs.
#include "openvx/api/boundary.h"

using namespace keener::vx;

vx_graph vxCreateGraph(vx_context context) {
  return hand_out<vx_graph, Context>(context,
                                     [](Context& owner) { return std::make_shared<Graph>(owner); });
}

vx_status vxQueryGraph(vx_graph graph, vx_enum attribute, void* ptr, vx_size size) {
  return query<Graph>(graph, {attribute, ptr, size});
}

vx_status vxSetGraphAttribute(vx_graph graph, vx_enum attribute, const void* ptr, vx_size size) {
  return set<Graph>(graph, {attribute, ptr, size});
}

vx_status vxReleaseGraph(vx_graph* graph) { return release<Graph>(graph); }

vx_status vxVerifyGraph(vx_graph graph) { return on<Graph>(graph, &Graph::verify); }

vx_bool vxIsGraphVerified(vx_graph graph) {
  vx_bool is_verified = vx_false_e;
  on<Graph>(graph, [&](const Graph& owner) { is_verified = vx_bool{owner.is_verified()}; });
  return is_verified;
}

vx_status vxProcessGraph(vx_graph graph) { return on<Graph>(graph, &Graph::process); }

vx_status vxScheduleGraph(vx_graph graph) { return on<Graph>(graph, &Graph::schedule); }

vx_status vxWaitGraph(vx_graph graph) { return on<Graph>(graph, &Graph::wait); }

vx_status vxAddParameterToGraph(vx_graph graph, vx_parameter parameter) {
  return on<Graph>(
      graph, [&](Graph& owner) { owner.add_parameter(optional_object<Parameter>(parameter)); });
}

vx_parameter vxGetGraphParameterByIndex(vx_graph graph, vx_uint32 index) {
  return hand_out<vx_parameter, Graph>(graph, [&](const Graph& owner) {
    const Parameter& added = owner.parameter(index);
    return std::make_shared<Parameter>(added.node().kernel(), share(added.node()), added.index());
  });
}

vx_status vxSetGraphParameterByIndex(vx_graph graph, vx_uint32 index, vx_reference value) {
  return on<Graph>(graph, [&](const Graph& owner) {
    const Parameter& added = owner.parameter(index);
    added.node().bind(added.index(), optional_object<Data>(value));
  });
}

vx_status vxRegisterAutoAging(vx_graph graph, vx_delay delay) {
  return on<Graph>(graph, [&](Graph& owner) { owner.age_after_each_run(object<Delay>(delay)); });
}
