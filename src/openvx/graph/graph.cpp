#include "openvx/graph/graph.h"

#include <set>

#include "base/trace_log.h"
#include "openvx/graph/validation.h"

namespace keener::vx {

/// While it lasts, nothing else may verify, run or change the graph, and its virtual objects are
/// open to its kernels.
class Graph::Turn {
 public:
  explicit Turn(Graph& graph) : graph_(graph) {
    require(!graph.is_busy_.exchange(true), VX_ERROR_GRAPH_SCHEDULED, "the graph is running");
    graph.scope_->is_open = true;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    graph_.scope_->is_open = false;
    graph_.is_busy_ = false;
  }

 private:
  Graph& graph_;
};

Graph::Graph(Context& context)
    : Reference(context, VX_TYPE_GRAPH), team_(ThreadPool::of_process().budget()) {}

Graph::~Graph() {
  if (scheduled_.valid()) scheduled_.wait();
  try {
    const Turn turn(*this);
    deinitialize();
  } catch (...) {
    const Failure failure = Failure::current();
    context().log(context(), failure.status(), failure.what());
  }
  for (const auto& node : nodes_) {
    node->leave_graph();
    node->release_all();
  }
}

void Graph::note_change(Change change) {
  require(!is_busy_, VX_ERROR_GRAPH_SCHEDULED, "the graph is running, and cannot change");
  plan_.reset();
  if (change == Change::meaning) state_ = VX_GRAPH_STATE_UNVERIFIED;
}

std::shared_ptr<Node> Graph::add_node(Kernel& kernel) {
  require(&kernel.context() == &context(), VX_ERROR_INVALID_SCOPE,
          "the kernel belongs to another context");
  require(kernel.is_finished(), VX_ERROR_INVALID_PARAMETERS, "'{}' is not finalized",
          kernel.definition().name);
  note_change(Change::meaning);
  return nodes_.emplace_back(std::make_shared<Node>(*this, share(kernel)));
}

void Graph::remove_node(Node& node) {
  note_change(Change::meaning);
  const std::shared_ptr<Node> removed = share(node);
  removed->deinitialize();
  removed->leave_graph();
  std::erase(nodes_, removed);
}

void Graph::add_parameter(Parameter* parameter) {
  require(parameter == nullptr || &parameter->node().graph() == this, VX_ERROR_INVALID_PARAMETERS,
          "the parameter belongs to another graph");
  parameters_.push_back(parameter != nullptr ? share(*parameter) : nullptr);
}

Parameter& Graph::parameter(vx_uint32 index) const {
  require(index < parameters_.size() && parameters_[index], VX_ERROR_INVALID_PARAMETERS,
          "the graph has no parameter {}", index);
  return *parameters_[index];
}

void Graph::age_after_each_run(Delay& delay) {
  require(&delay.context() == &context(), VX_ERROR_INVALID_SCOPE,
          "the delay belongs to another context");
  note_change(Change::flow);
  if (std::ranges::count(delays_, share(delay)) == 0) delays_.push_back(share(delay));
}

void Graph::deinitialize() {
  for (const auto& node : nodes_) node->deinitialize();
}

void Graph::validate() {
  const std::array in_use{InUse(*this), InUse(context())};
  state_ = VX_GRAPH_STATE_UNVERIFIED;
  plan_.reset();
  deinitialize();
  require(!nodes_.empty(), VX_ERROR_INVALID_GRAPH, "the graph has no nodes");
  const Flow flow(nodes_);
  std::set<std::shared_ptr<Data>> used;
  for (const Flow::Use& use : flow.uses()) {
    require(!use.data->is_virtual() || use.data->home().scope == scope_, VX_ERROR_INVALID_SCOPE,
            "{}: a parameter is a virtual object of another graph", use.node->title());
    // A level's size may have come from its pyramid's.
    const std::shared_ptr<Data> container = use.data->container();
    used.insert(container ? container : share(*use.data));
  }
  for (const auto& data : used) data->forget_inferred();
  for (Node* node : flow.order()) {
    node->blame([&] {
      for (const Call& call : node->calls(team_)) validate_call(call);
    });
  }
  for (Node* node : flow.order()) node->blame([&] { node->initialize(); });
  plan_ = std::make_unique<Plan>(flow, name, memory_);
  state_ = VX_GRAPH_STATE_VERIFIED;
}

void Graph::verify() {
  const Turn turn(*this);
  validate();
}

void Graph::prepare() {
  if (!is_verified()) validate();
  if (!plan_) plan_ = std::make_unique<Plan>(Flow(nodes_), name, memory_);
  state_ = VX_GRAPH_STATE_RUNNING;
}

void Graph::execute() {
  const std::array in_use{InUse(*this), InUse(context())};
  const int64_t start = trace_now();
  try {
    plan_->run(team_);
  } catch (...) {
    state_ = VX_GRAPH_STATE_ABANDONED;
    throw;
  }
  for (const auto& delay : delays_) delay->age();
  if (context().measures_performance) record_run(performance_, start, trace_now());
  state_ = VX_GRAPH_STATE_COMPLETED;
}

void Graph::process() {
  // Another thread may release the application's last reference.
  const std::shared_ptr<Graph> self = share(*this);
  const Turn turn(*this);
  prepare();
  execute();
}

void Graph::schedule() {
  auto turn = std::make_unique<Turn>(*this);
  prepare();
  scheduled_ = std::async(std::launch::async, [this, turn = std::move(turn)]() mutable {
    const std::unique_ptr<Turn> ending = std::move(turn);
    execute();
  });
}

void Graph::wait() {
  require(scheduled_.valid(), VX_FAILURE, "the graph has not been scheduled");
  scheduled_.get();
}

void Graph::query(const Query& query) {
  switch (query.attribute) {
    case VX_GRAPH_NUMNODES: return query.answer<vx_uint32>(nodes_.size());
    case VX_GRAPH_NUMPARAMETERS: return query.answer<vx_uint32>(parameters_.size());
    case VX_GRAPH_PERFORMANCE: return query.answer<vx_perf_t>(performance_);
    case VX_GRAPH_STATE: return query.answer<vx_enum>(state_);
    default: Reference::query(query);
  }
}

}  // namespace keener::vx
