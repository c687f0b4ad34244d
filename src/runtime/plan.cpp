#include "runtime/plan.h"

#include <algorithm>

#include "base/error.h"
#include "base/memory.h"
#include "runtime/batch_slices.h"
#include "runtime/fusion.h"
#include "runtime/places.h"
#include "runtime/reference_step.h"
#include "runtime/sides.h"
#include "runtime/transfer_step.h"

namespace keener {
namespace {

/// What a step's workload, addresses and geometry come to on the heap.
constexpr std::size_t typical_step_bytes = 2048;

Operand operand_at(const Place& place) {
  return {.type = place.type, .layout = {place.layout.shape, place.layout.strides}};
}

class Planner {
 public:
  Planner(const SizedGraph& graph, Device& device, const ScheduleChoice& choose,
          std::size_t memory_limit, Side ports)
      : graph_(graph),
        device_(device),
        choose_(choose),
        memory_limit_(memory_limit),
        ports_(ports),
        memory_(device.own_memory()),
        main_side_(memory_ != nullptr ? Side::device : Side::host),
        buffers_(memory_, ports),
        places_(graph, buffers_),
        dense_copies_(graph.values.size()) {}

  Plan plan() {
    const std::vector<Side> sides = memory_ != nullptr
                                        ? choose_sides(graph_, device_, ports_)
                                        : std::vector(graph_.nodes.size(), Side::host);
    for (const SizedNode& node : graph_.nodes) {
      const std::size_t first_step = plan_.steps.size();
      side_ = sides[&node - graph_.nodes.data()];
      with_context([&] { return node.node->describe(); }, [&] { add_node(node); });
      for (PlannedStep& step : std::span(plan_.steps).subspan(first_step))
        step.decisions = node.decisions;
    }
    side_ = ports_;
    for (const ValueId id : graph_.outputs) add_output(id);
    plan_.device_memory = memory_;
    buffers_.assign_addresses(plan_);
    return std::move(plan_);
  }

 private:
  [[nodiscard]] const Shape& shape_of(ValueId id) const { return graph_.values[id].shape; }

  void add_node(const SizedNode& node) {
    if (gives_no_elements(graph_, node)) {
      for (const ValueId id : node.outputs) {
        places_.set(id,
                    buffers_.add_temporary(graph_.values[id].type, Layout::dense(shape_of(id))));
      }
    } else if (!node.links.empty()) {
      add_pipeline(node);
    } else if (is_concatenation(node)) {
      add_concatenation(node);
    } else if (!add_view(node)) {
      add_computation(node);
    }
  }

  void add_concatenation(const SizedNode& node) {
    const ValueId whole = node.outputs[0];
    if (!places_.has(whole)) {
      const ValueId largest = std::ranges::max(
          node.inputs, {}, [&](ValueId id) { return element_count(shape_of(id)); });
      places_.allocate(whole,
                       {.output_order = places_.of(largest).layout.order(), .spaced_rows = true});
    }
    for (const Places::Part& part : places_.parts_of(node)) {
      const Place target = places_.in_whole(part);
      const Place& source = places_.of(part.value);
      if (source.buffer != target.buffer || source.layout != target.layout) {
        add_copy(node.node, source, target);
      }
    }
  }

  bool add_view(const SizedNode& node) {
    const auto view = operator_of(*node.node).view;
    if (view == nullptr) return false;
    std::vector<Tensor> known;
    std::vector<Shape> shapes;
    for (const ValueId id : node.inputs) {
      known.push_back(id == no_value ? Tensor() : graph_.values[id].known);
    }
    for (const ValueId id : node.outputs) shapes.push_back(shape_of(id));

    Place source = places_.of(node.inputs[0]);
    auto layouts = view({node.node->attributes, known, source.layout, shapes});
    if (!layouts) {
      // What strides cannot express here, they may on a dense copy.
      const Layout dense = Layout::dense(source.layout.shape);
      layouts = view({node.node->attributes, known, dense, shapes});
      if (!layouts) return false;
      source = copy_of(node.node, node.inputs[0], dense);
    }
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      places_.set(node.outputs[i], source.viewed_as(std::move((*layouts)[i])));
    }
    return true;
  }

  /// A node's workload, and where its inputs are.
  struct Binding {
    Workload workload;
    /// False where the step reads nothing.
    std::vector<Place> inputs;
    std::vector<std::shared_ptr<Constant>> constants;
  };

  void bind_input(Binding& binding, const SizedNode& node, std::size_t i,
                  const Place& place) const {
    binding.inputs[i] = place;
    binding.constants[i] = buffers_.constant_at(place);
    Operand& operand = binding.workload.inputs[i] = operand_at(place);
    operand.is_constant = binding.constants[i] != nullptr;
    if (operator_of(*node.node).parameters.contains(i))
      operand.value = graph_.values[node.inputs[i]].known;
  }

  /// With the inputs as they lie. `piped` has no place.
  Binding bind(const SizedNode& node, ValueId piped = no_value) {
    const std::size_t count = node.inputs.size();
    Binding binding{{node.node->op, node.node->attributes, std::vector<Operand>(count)},
                    std::vector<Place>(count),
                    std::vector<std::shared_ptr<Constant>>(count)};
    for (std::size_t i = 0; i < count; ++i) {
      const ValueId id = node.inputs[i];
      if (id == no_value) continue;
      if (id == piped) {
        (binding.workload.inputs[i] = channels_last(id)).is_piped = true;
      } else {
        bind_input(binding, node, i, places_.of(id));
      }
    }
    for (const ValueId id : node.outputs) {
      binding.workload.outputs.push_back({graph_.values[id].type, Layout::dense(shape_of(id))});
    }
    return binding;
  }

  [[nodiscard]] Operand channels_last(ValueId id) const {
    const Shape& shape = shape_of(id);
    return {graph_.values[id].type, Layout::dense(shape, order_with_innermost(shape.size(), 1))};
  }

  /// Adds the copies that the terms ask for.
  void meet_terms(Binding& binding, const SizedNode& node, const Terms& terms) {
    for (std::size_t i = 0; i < binding.inputs.size(); ++i) {
      std::optional<Layout> wanted = i < terms.inputs.size() ? terms.inputs[i] : std::nullopt;
      const Layout& present = binding.inputs[i].layout;
      if (!wanted && !terms.packed.contains(i) && present.offset % terms.alignment != 0) {
        wanted = Layout::padded(present.shape, terms.output_order, terms.alignment);
      }
      if (wanted) {
        bind_input(binding, node, i, copy_of(node.node, node.inputs[i], *wanted, terms.alignment));
      }
      if (terms.packed.contains(i)) binding.inputs[i] = {};
    }
  }

  /// All but its schedule and step. It gives the outputs their places.
  PlannedStep place_operands(const SizedNode& node, Binding& binding, const Terms& terms) {
    PlannedStep planned{.node = node.node, .workload = std::move(binding.workload), .side = side_};
    planned.workload.outputs.clear();
    std::vector<Place> outputs;
    for (const ValueId id : node.outputs) {
      const bool is_first = id == node.outputs.front();
      places_.allocate(
          id, is_first ? terms : Terms{.output_order = row_major_order(shape_of(id).size())});
      planned.workload.outputs.push_back(operand_at(outputs.emplace_back(places_.of(id))));
    }
    address_operands(planned, binding.inputs, outputs);
    return planned;
  }

  /// For the step that is added next, after the transfers that it needs.
  void address_operands(PlannedStep& planned, std::span<const Place> inputs,
                        std::span<const Place> outputs) {
    // An output may be one part of a concatenation, of which the other side has written another.
    for (const std::span<const Place> places : {inputs, outputs}) {
      for (const Place& place : places) bring(place, planned.side, planned.node);
    }
    for (const std::span<const Place> places : {inputs, outputs}) {
      for (const Place& place : places) {
        planned.operands.push_back(place ? use(place, planned.side) : Address());
      }
    }
    for (const Place& place : outputs) buffers_.note_write(place, planned.side);
  }

  void bring(const Place& place, Side side, const Node* reader) {
    if (!place || !buffers_.is_stale(place, side)) return;
    const Place whole = buffers_.refresh(place);
    const std::string op(side == Side::device ? upload_op : download_op);
    PlannedStep planned{.node = reader,
                        .workload = {op, {}, {operand_at(whole)}, {operand_at(whole)}},
                        .schedule = {Algorithm::transfer},
                        .operands = {use(whole, other(side)), use(whole, side)},
                        .side = Side::device};
    planned.step = build_transfer_step(planned.workload);
    add_step(std::move(planned));
  }

  [[nodiscard]] Device& device_on(Side side) const {
    return side == main_side_ ? device_ : memory_->host();
  }

  /// Schedules are tuned for the plan's own device, so what it leaves to its host gets a guess.
  void build_step(PlannedStep& planned, Constants constants) {
    Device& device = device_on(planned.side);
    planned.is_tunable = planned.side == main_side_;
    planned.schedule = planned.is_tunable ? choose_(device, planned.workload)
                                          : device.best_guess(planned.workload);
    planned.step = device.build(planned.workload, planned.schedule, constants);
  }

  /// A step's tables can grow with its outputs, so the check of the whole plan would come late.
  void require_room_for_outputs(const SizedNode& node) const {
    for (const ValueId id : node.outputs) {
      const auto bytes = static_cast<std::size_t>(graph_.values[id].bytes());
      if (bytes > memory_limit_) fail_on_memory_limit(bytes, memory_limit_);
    }
  }

  void add_computation(const SizedNode& node) {
    require_room_for_outputs(node);
    Binding binding = bind(node);
    std::optional<Terms> offer = device_on(side_).terms(binding.workload);
    if (!offer && side_ == Side::device) {
      side_ = Side::host;
      offer = device_on(side_).terms(binding.workload);
    }
    const Terms& terms = offer ? *offer : reference_terms(binding.workload);
    meet_terms(binding, node, terms);
    PlannedStep planned = place_operands(node, binding, terms);
    if (offer) {
      build_step(planned, binding.constants);
    } else {
      planned.schedule = {Algorithm::reference};
      planned.step = build_reference_step(planned.workload);
    }
    add_step(std::move(planned));
  }

  void add_pipeline(const SizedNode& node) {
    require_room_for_outputs(node);
    Binding whole{{.op = std::string(pipeline_op)}};
    Terms terms;
    ValueId piped = no_value;
    for (const SizedNode& link : node.links) {
      Binding own = bind(link, piped);
      terms =
          device_.link_terms(own.workload).value();  // NOLINT(*-optional-access): it has said so.
      meet_terms(own, link, terms);
      for (std::size_t i = 0; i < own.inputs.size(); ++i) {
        if (own.workload.inputs[i].is_piped) continue;
        whole.workload.inputs.push_back(own.workload.inputs[i]);
        whole.inputs.push_back(own.inputs[i]);
        whole.constants.push_back(own.constants[i]);
      }
      piped = link.outputs[0];
      own.workload.outputs = {channels_last(piped)};
      whole.workload.links.push_back(std::move(own.workload));
    }
    PlannedStep planned = place_operands(node, whole, terms);
    planned.workload.links.back().outputs = planned.workload.outputs;
    for (const SizedNode& link : node.links) planned.links.push_back(link.node);
    build_step(planned, whole.constants);
    add_step(std::move(planned));
  }

  /// The value in another dense or padded layout. Nodes that want the same one share it.
  Place copy_of(const Node* reader, ValueId id, const Layout& layout, int64_t alignment = 1) {
    Place& copy = dense_copies_[id];
    if (!copy || copy.layout != layout) {
      const Place& source = places_.of(id);
      copy = buffers_.add_temporary(source.type, layout, alignment);
      add_copy(reader, source.viewed_as(source.layout.broadcast_to(layout.shape)), copy);
    }
    return copy;
  }

  void add_output(ValueId id) {
    const std::size_t index = plan_.outputs.size();
    const Place& place = places_.of(id);
    plan_.outputs.push_back({place.type, shape_of(id)});
    if (place.layout.size() == 0) return;
    Place output = place;
    if (!buffers_.move_to_output(place, index)) {
      output = buffers_.add_temporary(place.type, Layout::dense(shape_of(id)));
      buffers_.move_to_output(output, index);
      add_copy(nullptr, place, output);
    }
    bring(output, ports_, nullptr);
  }

  /// The device copies what it has, so that only the result crosses; and what it is about to read.
  [[nodiscard]] Side side_for_copy(const Workload& copy, const Place& source,
                                   const Place& target) const {
    if (memory_ == nullptr || !device_.terms(copy)) return Side::host;
    if (buffers_.is_stale(target, Side::device)) return Side::host;
    const bool is_there =
        buffers_.is_stale(target, Side::host) || buffers_.is_stale(source, Side::host);
    return is_there ? Side::device : side_;
  }

  void add_copy(const Node* node, const Place& source, const Place& target) {
    PlannedStep planned{
        .node = node,
        .workload = {std::string(copy_op), {}, {operand_at(source)}, {operand_at(target)}}};
    planned.side = side_for_copy(planned.workload, source, target);
    address_operands(planned, {&source, 1}, {&target, 1});
    build_step(planned, {});
    add_step(std::move(planned));
  }

  /// The address of an operand of the step that is added next.
  Address use(const Place& place, Side side) {
    return buffers_.use(place, plan_.steps.size(), side);
  }

  void add_step(PlannedStep planned) {
    plan_.own_bytes +=
        typical_step_bytes * (1 + planned.links.size()) + planned.step->table_bytes();
    plan_.scratch_bytes = std::max(plan_.scratch_bytes, planned.step->scratch_bytes());
    plan_.steps.push_back(std::move(planned));
  }

  const SizedGraph& graph_;
  Device& device_;
  const ScheduleChoice& choose_;
  std::size_t memory_limit_;
  Side ports_;
  DeviceMemory* memory_;
  /// Where the device works, and where the node at hand is to.
  Side main_side_;
  Side side_ = Side::host;
  Plan plan_;
  Buffers buffers_;
  Places places_;
  std::vector<Place> dense_copies_;
};

}  // namespace

std::vector<std::string> PlannedStep::origins() const {
  if (links.empty()) return node != nullptr ? node->origins : std::vector<std::string>();
  std::vector<std::string> names;
  for (const Node* link : links)
    names.insert(names.end(), link->origins.begin(), link->origins.end());
  return names;
}

std::string PlannedStep::describe() const {
  return node != nullptr ? node->describe() : "an output";
}

Plan make_plan(SizedGraph graph, Device& device, const ScheduleChoice& choose,
               std::size_t memory_limit, Side ports) {
  // Both trade the size of steps for the use of caches, which suits only a CPU.
  if (device.own_memory() == nullptr) {
    slice_batches(graph, device, choose);
    form_pipelines(graph, device, choose);
  }
  Plan plan = Planner(graph, device, choose, memory_limit, ports).plan();
  plan.decisions = std::move(graph.decisions);
  for (const Decision& decision : plan.decisions)
    plan.own_bytes += typical_step_bytes * decision.workload.links.size();
  return plan;
}

}  // namespace keener
