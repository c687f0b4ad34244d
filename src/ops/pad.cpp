// Operators that fill a tensor's edges or corners.

#include "ops/pad.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/copy.h"
#include "ops/axes.h"
#include "ops/elements.h"
#include "ops/expansion.h"
#include "ops/families.h"
#include "ops/rules.h"
#include "ops/take.h"

namespace keener {
namespace {

enum PadInput : std::size_t { pads_input = 1, value_input, padded_axes_input };

enum class PadMode { constant, edge, reflect, wrap };

PadMode pad_mode(const Attributes& attributes) {
  return static_cast<PadMode>(
      choice_of(attributes, "mode", {"constant", "edge", "reflect", "wrap"}));
}

Results infer_pad(const ShapeQuery& query) {
  const ValueInfo& input = query[0];
  pad_mode(query.attributes);
  if (query.has(value_input)) require_scalar_for(input, query[value_input], "the constant");
  const std::optional<Dims> pads = sizes_in(query[pads_input]);
  auto axes = query.has(padded_axes_input) ? integers_in(query[padded_axes_input])
                                           : row_major_order(input.rank());
  if (!pads || !axes) return single(input.type, unknown_dims(input.rank()));
  const std::size_t count = axes->size();
  if (pads->size() != 2 * count) reject("it has {} pads for {} axes", pads->size(), count);

  axes = normalize_axes(std::move(*axes), input.rank());
  Dims shape = input.shape;
  for (std::size_t i = 0; i < count; ++i) {
    Dim& size = shape[(*axes)[i]];
    size = size + (*pads)[i] + (*pads)[count + i];
  }
  return single(input.type, std::move(shape));
}

/// Negative pads crop first. What they leave of an axis moves from `source` to `target`.
struct Kept {
  int64_t source = 0;
  int64_t target = 0;
  int64_t size = 0;
};

std::vector<Kept> kept_parts(const Shape& shape, std::span<const Tensor> inputs) {
  std::vector<Kept> parts;
  for (const int64_t size : shape) parts.push_back({.size = size});
  const Integers pads = widen<int64_t>(inputs[pads_input]);
  const bool has_axes = inputs.size() > padded_axes_input && inputs[padded_axes_input];
  const Integers axes =
      has_axes ? widen<int64_t>(inputs[padded_axes_input]) : row_major_order(shape.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    Kept& part = parts[normalize_axis(axes[i], std::ssize(shape))];
    part.source = -std::clamp<int64_t>(pads[i], -part.size, 0);
    part.target = std::max<int64_t>(pads[i], 0);
    part.size -= part.source;
    part.size += std::clamp<int64_t>(pads[axes.size() + i], -part.size, 0);
  }
  return parts;
}

void pad_with_constant(const Call& call, const std::vector<Kept>& parts) {
  Tensor& output = call.outputs[0];
  if (call.has(value_input)) {
    fill_with(converted(call[value_input], output.type()), output);
  } else {
    std::memset(output.data(), 0, output.byte_size());
  }
  Layout from = Layout::dense(call[0].shape());
  Layout to = Layout::dense(output.shape());
  for (int64_t axis = 0; axis < std::ssize(parts); ++axis) {
    from = from.sliced(axis, parts[axis].source, parts[axis].size);
    to = to.sliced(axis, parts[axis].target, parts[axis].size);
  }
  copy_elements(call[0].data(), from, output.data(), to, size_of(output.type()));
}

/// The position in [0, size) whose element shows at `position`.
int64_t fold_position(int64_t position, int64_t size, PadMode mode) {
  if (position >= 0 && position < size) return position;
  if (mode == PadMode::edge || size == 1) return position < 0 ? 0 : size - 1;
  const int64_t period = mode == PadMode::wrap ? size : 2 * (size - 1);
  const int64_t phase = position - floor_div(position, period) * period;
  return phase < size ? phase : period - phase;
}

void compute_pad(const Call& call) {
  const Shape& shape = call[0].shape();
  if (pad_mode(call.attributes) == PadMode::constant) {
    return pad_with_constant(call, kept_parts(shape, call.inputs));
  }
  std::vector<Integers> sources =
      pad_sources(call.attributes, shape, call.outputs[0].shape(), call.inputs);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (sources[axis] == row_major_order(shape[axis])) sources[axis].clear();
  }
  take_along_axes(call[0], sources, call.outputs[0]);
}

Results infer_trilu(const ShapeQuery& query) {
  require_min_rank(query[0], 2, "the input");
  if (query.has(1)) {
    require_type(query[1], Types::indices);
    require_one_element(query[1], "the diagonal");
  }
  return single_like(query[0]);
}

void compute_trilu(const Call& call) {
  Tensor& output = call.outputs[0];
  copy_all(call[0], output);
  const auto [matrices, rows, columns] = AroundAxis::of(output.shape(), -2);
  const int64_t diagonal = call.has(1) ? std::clamp(widen<int64_t>(call[1])[0], -rows, columns) : 0;
  const bool upper = call.attributes.flag("upper", true);
  const std::size_t element_size = size_of(output.type());
  auto* line = static_cast<std::byte*>(output.data());
  for (int64_t matrix = 0; matrix < matrices; ++matrix) {
    for (int64_t row = 0; row < rows; ++row, line += columns * element_size) {
      const int64_t border = std::clamp<int64_t>(row + diagonal + (upper ? 0 : 1), 0, columns);
      const Range zeros = upper ? Range{0, border} : Range{border, columns};
      std::memset(line + zeros.begin * element_size, 0, zeros.size() * element_size);
    }
  }
}

/// Negative padding crops, and halving towards zero leaves the odd element at the end either way.
void expand_center_crop_pad(Expansion& node) {
  const Expr x = node[0];
  const Expr axes = node.list(
      normalize_axes(node.attributes().integers("axes", row_major_order(x.rank())), x.rank()));
  const Expr growth = node[1].cast(DataType::int64) - x.shape().then("Gather", {axes});
  const Expr before = growth / 2;
  node.give(0, x.then("Pad", {before.joined(0, {growth - before}), {}, axes}));
}

constexpr auto pad_family = std::to_array<Operator>({
    {.name = "Pad",
     .min_inputs = 2,
     .max_inputs = 4,
     .attributes = "mode",
     .parameters = {pads_input, padded_axes_input},
     .infer = infer_pad,
     .compute = compute_pad},
    {.name = "Trilu",
     .max_inputs = 2,
     .attributes = "upper",
     .infer = infer_trilu,
     .compute = compute_trilu},
    compound("CenterCropPad", expand_center_crop_pad, {2, 2}, "axes"),
});

}  // namespace

std::vector<Integers> pad_sources(const Attributes& attributes, const Shape& input,
                                  const Shape& output, std::span<const Tensor> inputs) {
  const std::vector<Kept> parts = kept_parts(input, inputs);
  const PadMode mode = pad_mode(attributes);
  std::vector<Integers> sources(parts.size());
  for (std::size_t axis = 0; axis < parts.size(); ++axis) {
    const auto [source, target, size] = parts[axis];
    if (size == 0 && mode != PadMode::constant) reject("axis {} has no elements to repeat", axis);
    for (int64_t position = -target; position < output[axis] - target; ++position) {
      const bool is_filled = mode == PadMode::constant && (position < 0 || position >= size);
      sources[axis].push_back(is_filled ? -1 : source + fold_position(position, size, mode));
    }
  }
  return sources;
}

Family pad_operators() { return pad_family; }

}  // namespace keener
