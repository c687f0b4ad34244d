#include "openvx/graph/plan.h"

#include <set>

#include "api/step_label.h"
#include "openvx/graph/validation.h"
#include "openvx/objects/opencl.h"

namespace keener::vx {
namespace {

using Nature = Definition::Nature;
/// For each living node, the last node of its step.
using Leaders = std::map<const Node*, Node*>;

bool is_dead(const Node& node, const Flow& flow, const Leaders& leaders) {
  if (node.definition().nature == Nature::foreign || node.callback() != nullptr) return false;
  const auto is_living = [&](const Flow::Use* reader) { return leaders.contains(reader->node); };
  return std::ranges::none_of(flow.uses_of(node), [&](const Flow::Use& use) {
    return use.is_output &&
           (!use.data->is_virtual() || std::ranges::any_of(use.readers, is_living));
  });
}

bool works_on_rows(const Node& node) { return node.definition().rows && !node.is_replicated(); }

/// The step that reads all of this node's outputs, if it can compute them band by band.
Node* step_to_join(const Node& node, const Flow& flow, const Leaders& leaders) {
  if (!works_on_rows(node) || node.callback() != nullptr) return nullptr;
  Node* leader = nullptr;
  for (const Flow::Use& use : flow.uses_of(node)) {
    if (!use.is_output) continue;
    if (!use.data->is_virtual() || use.data->type() != VX_TYPE_IMAGE) return nullptr;
    for (const Flow::Use* reader : use.readers) {
      const auto found = leaders.find(reader->node);
      if (found == leaders.end()) continue;
      if (reader->data != use.data || !works_on_rows(*reader->node) ||
          reader->node->definition().nature == Nature::warping ||
          (leader != nullptr && leader != found->second)) {
        return nullptr;
      }
      leader = found->second;
    }
  }
  return leader;
}

/// Calls `visit(use)` for what a step reads from others, and what it leaves to them.
template <typename Visit>
void for_each_outer_use(std::span<Node* const> nodes, const Flow& flow, const Visit& visit) {
  std::set<const Data*> inner;
  for (const Node* node : nodes) {
    for (const Flow::Use& use : flow.uses_of(*node)) {
      if (use.is_output && node != nodes.back()) inner.insert(use.data);
      if (!inner.contains(use.data)) visit(use);
    }
  }
}

void reset_output(Data& output) {
  if (output.type() == VX_TYPE_IMAGE) {
    auto& image = static_cast<Image&>(output);
    image.mark_written(image.bounds());
  }
  if (output.type() == VX_TYPE_ARRAY && output.is_virtual()) static_cast<Array&>(output).clear();
  for (const auto& item : output.items()) reset_output(*item);
}

void run_whole(const Call& call) {
  const Definition& definition = call.node.definition();
  for (int index = 0; index < std::ssize(call.arguments); ++index) {
    if (call.has(index) && definition.slots[index].is_output()) {
      reset_output(*call.arguments[index]);
    }
  }
  definition.run(call);
}

bool uses_graphs_team(const Node& node) {
  const Nature nature = node.definition().nature;
  return nature == Nature::pure || nature == Nature::warping;
}

bool reads_scalars(const Node& node) {
  return std::ranges::any_of(node.definition().slots, [](const Slot& slot) {
    return slot.kind == VX_TYPE_SCALAR && !slot.is_output();
  });
}

}  // namespace

Plan::Plan(const Flow& flow, const std::string& name, Memory& memory) : memory_(memory) {
  form_steps(flow);
  share_memory(flow);
  label_steps(flow, name);
}

Plan::~Plan() {
  for (const auto& block : sharing_) block->borrow(nullptr);
}

void Plan::form_steps(const Flow& flow) {
  // Each node adds to the rows that bands repeat and to their memory, and saves ever less.
  constexpr int most_joined = 11;
  Leaders leaders;
  std::map<const Node*, int> joined;
  for (auto node = flow.order().rbegin(); node != flow.order().rend(); ++node) {
    if (is_dead(**node, flow, leaders)) continue;
    Node* const leader = step_to_join(**node, flow, leaders);
    leaders[*node] = leader != nullptr && ++joined[leader] <= most_joined ? leader : *node;
  }
  // A step runs where its last node would. Nothing is written twice, so the others can wait.
  std::map<const Node*, Step> forming;
  for (Node* node : flow.order()) {
    const auto leader = leaders.find(node);
    if (leader == leaders.end()) continue;
    forming[leader->second].nodes.push_back(node);
    if (leader->second == node) steps_.push_back(std::move(forming[node]));
  }
}

void Plan::share_memory(const Flow& flow) {
  struct Life {
    std::shared_ptr<Block> block;
    Range steps;
    bool can_share = true;
  };
  std::vector<Life> lives;
  std::map<const Block*, std::size_t> life_of;
  for (int64_t step = 0; step < std::ssize(steps_); ++step) {
    for_each_outer_use(steps_[step].nodes, flow, [&](const Flow::Use& use) {
      if (!use.data->is_virtual()) return;
      const vx_enum kind = use.data->type();
      for (const auto& block : use.data->blocks()) {
        const auto [entry, is_new] = life_of.emplace(block.get(), lives.size());
        if (is_new) lives.push_back({block, {step, step}});
        Life& life = lives[entry->second];
        life.steps.end = step + 1;
        // Small objects have defaults to keep, and an OpenCL kernel's data may never be here.
        life.can_share &=
            !use.node->kernel().hooks().uses_opencl &&
            (kind == VX_TYPE_IMAGE || kind == VX_TYPE_PYRAMID || kind == VX_TYPE_TENSOR);
      }
    });
  }
  // Buffers by the step from which they are free again; and then, once it has come, by size.
  std::multimap<int64_t, std::pair<vx_size, std::shared_ptr<void>>> busy;
  Buffers free;
  Buffers former = std::exchange(memory_.buffers, {});
  for (const Life& life : lives) {
    if (!life.can_share) continue;
    while (!busy.empty() && busy.begin()->first <= life.steps.begin) {
      free.insert(busy.extract(busy.begin()).mapped());
    }
    auto fitting = free.lower_bound(life.block->size());
    if (fitting == free.end()) {
      const vx_size size = life.block->size();
      const auto kept = former.extract(size);
      fitting = free.emplace(size, kept ? kept.mapped() : allocate_pages(size));
      memory_.buffers.insert(*fitting);
    }
    sharing_.push_back(life.block);
    life.block->borrow(fitting->second);
    busy.emplace(life.steps.end, *fitting);
    free.erase(fitting);
  }
}

void Plan::label_steps(const Flow& flow, const std::string& name) {
  TraceLog* const log = TraceLog::of_process();
  if (log == nullptr) return;
  for (Step& step : steps_) {
    const Node& last = *step.nodes.back();
    if (last.definition().nature == Nature::model) continue;
    const std::string device = last.kernel().hooks().uses_opencl ? "opencl" : "cpu";
    StepLabel label{.model = name.empty() ? "an OpenVX graph" : name,
                    .index = &step - steps_.data(),
                    .schedule = step.nodes.size() > 1 ? "in bands" : "",
                    .device = device,
                    .wanted_device = device,
                    .threads = ThreadPool::of_process().budget()};
    for (const Node* node : step.nodes) {
      const std::string& kernel = node->definition().name;
      label.op += (label.op.empty() ? "" : "+") + kernel.substr(kernel.rfind('.') + 1);
      label.nodes.push_back(node->name.empty() ? kernel : node->name);
    }
    for_each_outer_use(step.nodes, flow, [&](const Flow::Use& use) {
      const Form& form = use.data->form();
      if (use.is_output && form.width > 0)
        label.shape = fmt::format("{}x{}", form.width, form.height);
      // Of a user kernel, we cannot tell how much it touches.
      if (last.definition().nature == Nature::foreign) return;
      for (const auto& block : use.data->blocks())
        label.bytes += static_cast<double>(block->size());
    });
    step.label = add_step_label(*log, label);
  }
}

void Plan::run_step(const Step& step, Team& team) {
  std::vector<Call> calls;
  for (Node* node : step.nodes) {
    for (Call& call : node->calls(team)) {
      if (uses_graphs_team(*node) && reads_scalars(*node))
        node->blame([&] { validate_call(call); });
      calls.push_back(std::move(call));
    }
  }
  if (step.nodes.size() > 1) return run_in_bands(calls, memory_.workspace);
  Node& node = *step.nodes.front();
  for (const Call& call : calls) {
    if (node.definition().rows) {
      run_in_bands({&call, 1}, memory_.workspace);
    } else {
      node.blame([&] { run_whole(call); });
    }
  }
}

void Plan::settle_imported_memory() const {
  for (const Step& step : steps_) {
    for (const Node* node : step.nodes) {
      for (vx_uint32 index = 0; index < node->definition().slots.size(); ++index) {
        if (node->touched(index) == nullptr) continue;
        for (const auto& block : node->touched(index)->blocks()) block->settle();
      }
    }
  }
}

void Plan::run(Team& team) {
  settle_imported_memory();
  std::optional<Team::Lease> lease;
  for (const Step& step : steps_) {
    Node& last = *step.nodes.back();
    // A model takes its own threads, and ours should not spin while the application's code runs.
    if (!uses_graphs_team(last)) {
      lease.reset();
    } else if (!lease) {
      lease.emplace(team, ThreadPool::of_process());
    }
    const int64_t start = trace_now();
    run_step(step, team);
    if (last.kernel().hooks().uses_opencl) {
      opencl::check(opencl::library().clFlush(last.context().opencl().queue.get()),
                    "start the queue");
    }
    const int64_t end = trace_now();
    if (step.label != 0) {
      TraceLog::of_process()->add({TraceKind::step, step.label, start, end, {-1}});
    }
    if (last.context().measures_performance) {
      for (Node* node : step.nodes) record_run(node->performance, start, end);
    }
    if (last.callback() == nullptr) continue;
    lease.reset();
    if (last.callback()(last.handle<vx_node>()) != VX_ACTION_CONTINUE) {
      refuse(VX_ERROR_GRAPH_ABANDONED, "{}: its callback has abandoned the graph", last.title());
    }
  }
  settle_imported_memory();
}

}  // namespace keener::vx
