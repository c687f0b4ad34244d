#include "openvx/graph/node.h"

#include "openvx/graph/graph.h"
#include "openvx/objects/opencl.h"

namespace keener::vx {

void record_run(vx_perf_t& performance, int64_t start, int64_t end) {
  const vx_uint64 time = end - start;
  performance.tmp = time;
  performance.beg = start;
  performance.end = end;
  performance.sum += time;
  performance.min = performance.num == 0 ? time : std::min(performance.min, time);
  performance.max = std::max(performance.max, time);
  performance.avg = performance.sum / ++performance.num;
}

Binding::Binding(Data& data) : outermost_(share(data)) {
  while (const std::shared_ptr<Data> container = outermost_->container()) {
    const auto& items = container->items();
    path_.insert(path_.begin(), std::ranges::find(items, outermost_) - items.begin());
    outermost_ = container;
  }
}

Data* Binding::follow(std::size_t steps) const {
  Data* data = outermost_.get();
  for (const std::size_t index : std::span(path_).first(steps)) data = data->items()[index].get();
  return data;
}

Data* Binding::siblings() const {
  if (path_.empty() || path_.back() != 0) return nullptr;
  Data* const container = follow(path_.size() - 1);
  return container->type() != VX_TYPE_DELAY ? container : nullptr;
}

Node::Node(Graph& graph, std::shared_ptr<Kernel> kernel)
    : Reference(graph.context(), VX_TYPE_NODE),
      valid_rectangles(kernel->definition().slots.size()),
      graph_(&graph),
      kernel_(std::move(kernel)),
      bindings_(valid_rectangles.size()),
      is_replicated_(valid_rectangles.size()),
      local_bytes_(kernel_->hooks().local_bytes) {
  ++kernel_->nodes;
}

Graph& Node::graph() const {
  require(graph_ != nullptr, VX_ERROR_INVALID_NODE, "the node is no longer in a graph");
  return *graph_;
}

std::string Node::title() const {
  return name.empty() ? definition().name : fmt::format("'{}' ({})", name, definition().name);
}

Data* Node::touched(vx_uint32 index) const {
  return is_replicated_[index] != vx_false_e ? bindings_[index].siblings() : argument(index);
}

void Node::bind(vx_uint32 index, Data* data) {
  const Slot& slot = kernel_->slot(index);
  Graph& owner = graph();
  require(data != nullptr || slot.is_optional, VX_ERROR_INVALID_REFERENCE,
          "{}: parameter {} is required", title(), index);
  const Binding binding = data != nullptr ? Binding(*data) : Binding();
  if (data != nullptr) {
    require(slot.kind == data->type() || slot.kind == VX_TYPE_REFERENCE, VX_ERROR_INVALID_TYPE,
            "{}: parameter {} is {}, but must be {}", title(), index, kind_name(data->type()),
            kind_name(slot.kind));
    require(&data->context() == &context(), VX_ERROR_INVALID_SCOPE,
            "{}: parameter {} belongs to another context", title(), index);
  }
  require(is_replicated_[index] == vx_false_e ||
              (binding.siblings() != nullptr && binding.siblings()->items().size() == replicas_),
          VX_ERROR_INVALID_PARAMETERS, "{}: parameter {} must be the first of {} items", title(),
          index, replicas_);
  // The next frame in place of this one needs no new validation, nor a user kernel's set-up.
  const Data* const old = argument(index);
  const bool is_alike = old != nullptr && data != nullptr && !old->is_virtual() &&
                        !data->is_virtual() && old->form() == data->form() && !is_replicated();
  owner.note_change(is_alike ? Graph::Change::flow : Graph::Change::meaning);
  bindings_[index] = binding;
}

void Node::replicate(std::span<const vx_bool> flags) {
  require(flags.size() == bindings_.size(), VX_ERROR_INVALID_PARAMETERS,
          "{} has {} parameters, not {}", title(), bindings_.size(), flags.size());
  vx_size count = 0;
  for (vx_size index = 0; index < flags.size(); ++index) {
    if (flags[index] == vx_false_e) continue;
    const Data* const siblings = bindings_[index].siblings();
    require(siblings != nullptr, VX_FAILURE,
            "{}: parameter {} is not the first item of a pyramid or an object array", title(),
            index);
    require(count == 0 || count == siblings->items().size(), VX_FAILURE,
            "{}: the replicated parameters differ in their numbers of items", title());
    count = siblings->items().size();
  }
  for (vx_size index = 0; index < flags.size(); ++index) {
    require(count < 2 || flags[index] != vx_false_e || argument(index) == nullptr ||
                !definition().slots[index].is_output(),
            VX_FAILURE, "{}: every replica would write parameter {}", title(), index);
  }
  graph().note_change(Graph::Change::meaning);
  is_replicated_.assign(flags.begin(), flags.end());
  replicas_ = count;
}

std::vector<Call> Node::calls(Team& team) {
  std::vector<Call> all;
  for (vx_size replica = 0; replica < std::max<vx_size>(replicas_, 1); ++replica) {
    Call& call = all.emplace_back(Call{*this, {}, border_, team});
    for (vx_size index = 0; index < bindings_.size(); ++index) {
      Data* const data = touched(index);
      call.arguments.push_back(is_replicated_[index] != vx_false_e ? data->items()[replica].get()
                                                                   : data);
    }
  }
  return all;
}

std::vector<vx_reference> handles_of(std::span<Data* const> arguments) {
  std::vector<vx_reference> handles;
  for (Data* data : arguments) handles.push_back(data != nullptr ? data->handle() : nullptr);
  return handles;
}

vx_status Node::call_hook(vx_kernel_initialize_f hook) {
  if (hook == nullptr) return VX_SUCCESS;
  std::vector<Data*> arguments;
  for (const Binding& binding : bindings_) arguments.push_back(binding.get());
  is_in_hook_ = true;
  const vx_status status = hook(handle<vx_node>(), handles_of(arguments).data(), arguments.size());
  is_in_hook_ = false;
  return status;
}

void Node::initialize() {
  const auto provide_local_data = [&] {
    if (local_bytes_ == 0 || local_data_ != nullptr) return;
    own_local_data_.assign(local_bytes_ / sizeof(std::max_align_t) + 1, {});
    local_data_ = own_local_data_.data();
  };
  provide_local_data();
  const vx_status status = call_hook(kernel_->hooks().initialize);
  require(status == VX_SUCCESS, status, "its initializer has failed");
  is_initialized_ = true;
  // The hook may have asked for a size, and left the memory to us.
  provide_local_data();
}

void Node::deinitialize() {
  if (!std::exchange(is_initialized_, false)) return;
  const vx_status status = call_hook(kernel_->hooks().deinitialize);
  if (status != VX_SUCCESS) context().log(*this, status, "a node's deinitializer has failed");
  local_bytes_ = kernel_->hooks().local_bytes;
  local_data_ = nullptr;
}

void Node::assign_callback(vx_nodecomplete_f callback) {
  graph().note_change(Graph::Change::flow);
  callback_ = callback;
}

bool Node::resets_valid_rectangles() const {
  if (definition().nature != Definition::Nature::foreign) {
    return definition().nature == Definition::Nature::warping;
  }
  return std::ranges::count(valid_rectangles, nullptr) == std::ssize(valid_rectangles);
}

void Node::query(const Query& query) {
  switch (query.attribute) {
    case VX_NODE_STATUS: return query.answer<vx_status>(status_);
    case VX_NODE_PERFORMANCE: return query.answer<vx_perf_t>(performance);
    case VX_NODE_BORDER: return query.answer<vx_border_t>(border_);
    case VX_NODE_LOCAL_DATA_SIZE: return query.answer<vx_size>(local_bytes_);
    case VX_NODE_LOCAL_DATA_PTR: return query.answer<void*>(local_data_);
    case VX_NODE_PARAMETERS: return query.answer<vx_uint32>(bindings_.size());
    case VX_NODE_IS_REPLICATED: return query.answer<vx_bool>(is_replicated());
    case VX_NODE_REPLICATE_FLAGS: return query.answer_list<vx_bool>(is_replicated_);
    case VX_NODE_VALID_RECT_RESET: return query.answer<vx_bool>(resets_valid_rectangles());
    case VX_NODE_CL_COMMAND_QUEUE:
      require(kernel_->hooks().uses_opencl, VX_ERROR_NOT_SUPPORTED,
              "{}: its kernel has not set VX_KERNEL_USE_OPENCL", title());
      return query.answer<cl_command_queue>(context().opencl().queue.get());
    default: Reference::query(query);
  }
}

void Node::set(const Setting& setting) {
  if (setting.attribute == VX_NODE_BORDER) {
    require(!graph().is_running(), VX_ERROR_GRAPH_SCHEDULED, "the graph is running");
    const vx_border_t border = checked_border(setting);
    // A user kernel may have prepared for the former one.
    if (definition().nature == Definition::Nature::foreign)
      graph().note_change(Graph::Change::meaning);
    border_ = border;
    return;
  }
  const bool is_size = setting.attribute == VX_NODE_LOCAL_DATA_SIZE;
  if (!is_size && setting.attribute != VX_NODE_LOCAL_DATA_PTR) return Reference::set(setting);
  require(is_in_hook_ && kernel_->hooks().local_bytes == 0, VX_ERROR_NOT_SUPPORTED,
          "only a kernel without VX_KERNEL_LOCAL_DATA_SIZE can set local data, and only while its "
          "node is initialized or deinitialized");
  if (is_size) {
    local_bytes_ = setting.value<vx_size>();
  } else {
    local_data_ = setting.value<void*>();
  }
}

Parameter::Parameter(Kernel& kernel, std::shared_ptr<Node> node, vx_uint32 index)
    : Reference(kernel.context(), VX_TYPE_PARAMETER),
      kernel_(share(kernel)),
      node_(std::move(node)),
      index_(index) {
  std::ignore = kernel.slot(index);
}

Node& Parameter::node() const {
  require(node_ != nullptr, VX_ERROR_INVALID_PARAMETERS,
          "the parameter is a kernel's, not a node's");
  return *node_;
}

void Parameter::query(const Query& query) {
  const Slot& slot = kernel_->slot(index_);
  switch (query.attribute) {
    case VX_PARAMETER_INDEX: return query.answer<vx_uint32>(index_);
    case VX_PARAMETER_DIRECTION: return query.answer<vx_enum>(slot.direction);
    case VX_PARAMETER_TYPE: return query.answer<vx_enum>(slot.kind);
    case VX_PARAMETER_STATE:
      return query.answer<vx_enum>(slot.is_optional ? VX_PARAMETER_STATE_OPTIONAL
                                                    : VX_PARAMETER_STATE_REQUIRED);
    case VX_PARAMETER_META_FORMAT:
      return query.answer<vx_reference>(kernel_->meta_format(index_).handle());
    case VX_PARAMETER_REF: {
      Data* const data = node_ ? node_->argument(index_) : nullptr;
      query.answer<vx_reference>(data != nullptr ? data->handle() : nullptr);
      if (data != nullptr) data->retain();
      return;
    }
    default: Reference::query(query);
  }
}

}  // namespace keener::vx
