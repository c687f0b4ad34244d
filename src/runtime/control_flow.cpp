#include "runtime/control_flow.h"

#include <algorithm>

#include "base/copy.h"
#include "ops/axes.h"
#include "ops/control.h"
#include "ops/elements.h"
#include "ops/rules.h"

namespace keener {
namespace {

void require_array(const Tensor& value, std::string_view what) {
  if (!value || value.is_sequence()) reject("{} must be a tensor", what);
}

int64_t number_in(const Tensor& value, DataType type, std::string_view what) {
  if (value.type() != type || value.size() != 1) reject("{} must be one {}", what, name_of(type));
  return widen<int64_t>(value)[0];
}

bool is_true(const Tensor& value) {
  return number_in(value, DataType::boolean, "the condition") != 0;
}

/// Position `index` along `axis`, without that axis.
Layout layer_of(const Shape& shape, int64_t axis, int64_t index) {
  return without_axis(Layout::dense(shape).sliced(axis, index, 1), axis);
}

int64_t entry_of(const Integers& list, std::size_t index) {
  return index < list.size() ? list[index] : 0;
}

/// Runs a body again and again. Some of its outputs are its next inputs; the rest are gathered.
class Repetition {
 public:
  Repetition(const Node& node, const Program& program, std::span<const Tensor> inputs,
             Execution& execution)
      : node_(node),
        body_(*bodies_of(node).front().body),
        program_(program),
        own_inputs_(inputs.first(inputs.size() - body_.captures)),
        arguments_(body_.graph.inputs.size()),
        execution_(execution),
        holding_(execution) {
    std::ranges::copy_backward(inputs.last(body_.captures), arguments_.end());
  }

  std::vector<Tensor> loop() {
    // The body takes the trip's number, the condition and the state; it gives the last two.
    const std::size_t carried = own_inputs_.size() - 1;
    const int64_t trips = number_in(own_inputs_[0], DataType::int64, "the trip count");
    const bool has_condition = node_.attributes.flag("has_condition");
    std::ranges::copy(own_inputs_, arguments_.begin());
    gathered_.resize(body_.graph.outputs.size() - carried);
    for (int64_t trip = 0; trip < trips; ++trip) {
      const bool goes_on = is_true(arguments_[1]);
      if (has_condition && !goes_on) break;
      arguments_[0] = Tensor::from<int64_t>(scalar_shape(0), {trip});
      arguments_[1] = Tensor::from<bool>(scalar_shape(1), {goes_on});
      advance(std::span(arguments_).subspan(1, carried));
    }
    return with_stacks(std::span(arguments_).subspan(2, carried - 1));
  }

  std::vector<Tensor> scan() {
    const std::size_t carried =
        own_inputs_.size() - node_.attributes.get<int64_t>("num_scan_inputs");
    const std::span<const Tensor> scanned = own_inputs_.subspan(carried);
    const Integers directions = node_.attributes.integers("scan_input_directions");
    Integers axes = node_.attributes.integers("scan_input_axes");
    axes.resize(scanned.size());
    Dim common = Dim::unknown();
    for (std::size_t i = 0; i < scanned.size(); ++i) {
      require_array(scanned[i], "a scanned input");
      const Shape& shape = scanned[i].shape();
      axes[i] = normalize_axis(axes[i], std::ssize(shape));
      common = same_size(common, shape[axes[i]], "the lengths of the scanned inputs");
    }
    const int64_t length = common.number().value_or(0);

    std::ranges::copy(own_inputs_.first(carried), arguments_.begin());
    gathered_.resize(body_.graph.outputs.size() - carried);
    for (int64_t step = 0; step < length; ++step) {
      for (std::size_t i = 0; i < scanned.size(); ++i) {
        const int64_t index = entry_of(directions, i) != 0 ? length - 1 - step : step;
        arguments_[carried + i] =
            gather_elements(scanned[i], layer_of(scanned[i].shape(), axes[i], index));
      }
      advance(std::span(arguments_).first(carried));
    }
    return with_stacks(std::span(arguments_).first(carried));
  }

  std::vector<Tensor> map() {
    if (!own_inputs_[0].is_sequence()) reject("its first input must be a sequence");
    const std::size_t length = own_inputs_[0].items().size();
    for (const Tensor& input : own_inputs_) {
      if (input.is_sequence() && input.items().size() != length) {
        reject("its sequences have {} and {} items", length, input.items().size());
      }
    }
    gathered_.resize(body_.graph.outputs.size());
    for (std::size_t item = 0; item < length; ++item) {
      std::ranges::transform(own_inputs_, arguments_.begin(), [&](const Tensor& input) {
        return input.is_sequence() ? input.items()[item] : input;
      });
      advance({});
    }
    std::vector<Tensor> sequences;
    for (std::vector<Tensor>& items : gathered_) {
      const DataType type = items.empty() ? expected(sequences.size()).type() : items[0].type();
      sequences.push_back(Tensor::sequence(type, std::move(items)));
    }
    return sequences;
  }

 private:
  /// Some exporters declare a loop's scalars as lists of one.
  [[nodiscard]] Shape scalar_shape(std::size_t input) const {
    const auto& declared = body_.graph.inputs[input].spec.shape;
    return declared && declared->size() == 1 ? Shape{1} : Shape();
  }

  void advance(std::span<Tensor> state) {
    std::vector<Tensor> results = program_.run(arguments_, execution_);
    std::ranges::move(std::span(results).first(state.size()), state.begin());
    for (std::size_t i = 0; i < gathered_.size(); ++i) {
      Tensor& layer = results[state.size() + i];
      require_array(layer, "what each step adds to an output");
      holding_.add(layer);
      gathered_[i].push_back(std::move(layer));
    }
  }

  /// No elements, in the type and shape that gathered output `index` would have had. Sizes that
  /// only a run could tell are 0.
  [[nodiscard]] Tensor expected(std::size_t index) const {
    const std::size_t output = body_.graph.outputs.size() - gathered_.size() + index;
    const TensorSpec& declared = body_.graph.outputs[output].spec;
    DataType type = declared.type != DataType::undefined ? declared.type : DataType::float32;
    Shape shape;
    if (output < program_.outputs().size() && program_.outputs()[output].info.is_known()) {
      type = program_.outputs()[output].info.type;
      for (const Dim& size : program_.outputs()[output].info.shape) {
        shape.push_back(size.number().value_or(0));
      }
    } else if (declared.shape) {
      for (const Dimension& size : *declared.shape) shape.push_back(size.size.value_or(0));
    }
    return Tensor::borrow(type, shape, nullptr);
  }

  [[nodiscard]] Tensor stack(std::size_t index) const {
    const std::vector<Tensor>& layers = gathered_[index];
    const Tensor first = layers.empty() ? expected(index) : layers.front();
    Shape shape = first.shape();
    const int64_t axis = normalize_axis(
        entry_of(node_.attributes.integers("scan_output_axes"), index), std::ssize(shape) + 1);
    const bool is_reversed =
        entry_of(node_.attributes.integers("scan_output_directions"), index) != 0;
    shape.insert(shape.begin() + axis, std::ssize(layers));
    execution_.require_room(first.byte_size() * layers.size());

    Tensor whole(first.type(), shape);
    for (int64_t step = 0; step < shape[axis]; ++step) {
      const Tensor& layer = layers[is_reversed ? shape[axis] - 1 - step : step];
      if (layer.type() != first.type() || layer.shape() != first.shape()) {
        reject("an output of its body changes from {} {} to {} {}", name_of(first.type()),
               shape_text(first.shape()), name_of(layer.type()), shape_text(layer.shape()));
      }
      copy_elements(layer.data(), Layout::dense(layer.shape()), whole.data(),
                    layer_of(shape, axis, step), size_of(whole.type()));
    }
    return whole;
  }

  [[nodiscard]] std::vector<Tensor> with_stacks(std::span<const Tensor> state) const {
    std::vector<Tensor> outputs(state.begin(), state.end());
    for (std::size_t index = 0; index < gathered_.size(); ++index) outputs.push_back(stack(index));
    return outputs;
  }

  const Node& node_;
  const Body& body_;
  const Program& program_;
  std::span<const Tensor> own_inputs_;
  std::vector<Tensor> arguments_;
  /// For each output of the body that is no state: what each step gave.
  std::vector<std::vector<Tensor>> gathered_;
  Execution& execution_;
  Execution::Holding holding_;
};

}  // namespace

std::vector<Tensor> run_control_flow(const Node& node,
                                     std::span<const std::unique_ptr<Program>> bodies,
                                     std::span<const Tensor> inputs, Execution& execution) {
  if (node.op == "If") {
    const std::size_t branch = is_true(inputs[0]) ? 0 : 1;
    const Range captures = bodies_of(node)[branch].captures;
    return bodies[branch]->run(inputs.subspan(captures.begin, captures.size()), execution);
  }
  Repetition repetition(node, *bodies.front(), inputs, execution);
  if (node.op == "Loop") return repetition.loop();
  return node.op == "Scan" ? repetition.scan() : repetition.map();
}

}  // namespace keener
