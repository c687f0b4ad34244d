// Operators that only rearrange elements.
#include <algorithm>

#include "convert/rules.h"
#include "formats/nnef/lower/builder.h"
#include "ops/axes.h"
#include "ops/elements.h"
#include "ops/operator.h"
#include "ops/pad.h"

namespace keener::converter {
namespace {

Term in_shape(Site& site, const Shape& shape) {
  return site.shaped(0, shape, nnef::primitive_for(site.type(0)));
}

int64_t axis_of(const Site& site) {
  return normalize_axis(site.attributes().integer("axis", 0), site.rank(0));
}

Term write_reshape(Site& site) { return in_shape(site, site.result_shape()); }

Term write_transpose(Site& site) {
  AxisOrder reversed = row_major_order(site.rank(0));
  std::ranges::reverse(reversed);
  const Integers order = normalize_axes(site.attributes().integers("perm", reversed), site.rank(0));
  return site.call("transpose", {site.input(0)}, "axes = " + list_text(order));
}

Term write_concat(Site& site) {
  std::vector<Term> parts;
  for (std::size_t i = 0; i < site.node.inputs.size(); ++i) {
    if (element_count(site.shape(i)) > 0) parts.push_back(site.input(i));
  }
  return site.transcript.script.add({.operation = "concat",
                                     .inputs = parts,
                                     .attributes = fmt::format("axis = {}", axis_of(site)),
                                     .type = parts.front().type,
                                     .takes_array = true});
}

Term write_split(Site& site) {
  Integers sizes;
  for (const ValueId id : site.node.outputs) {
    sizes.push_back(site.transcript.shape_of(id)[axis_of(site)]);
  }
  const Term x = site.input(0);
  return site.transcript.script.add(
      {.operation = "split",
       .inputs = {x},
       .attributes = fmt::format("axis = {}, ratios = {}", axis_of(site), list_text(sizes)),
       .type = x.type,
       .array_length = static_cast<int>(sizes.size())});
}

/// The view rule has resolved all the ways in which ONNX gives a range.
Term write_slice(Site& site) {
  site.require_parameters();
  const Layout whole = Layout::dense(site.shape(0));
  const std::array shapes{site.result_shape()};
  const Layout part =
      operator_of(site.node).view({site.attributes(), site.parameters(), whole, shapes}).value()[0];
  Integers axes;
  Integers begins;
  Integers ends;
  Integers steps;
  for (int64_t axis = 0; axis < site.rank(0); ++axis) {
    const int64_t size = whole.shape[axis];
    const int64_t count = part.shape[axis];
    const int64_t step = count > 1 ? part.strides[axis] / whole.strides[axis] : 1;
    if (count == size && step == 1) continue;
    const int64_t begin = part.offset / whole.strides[axis] % size;
    const int64_t end = begin + (count - 1) * step + (step > 0 ? 1 : -1);
    axes.push_back(axis);
    begins.push_back(begin);
    ends.push_back(end < 0 ? -size - 1 : end);
    steps.push_back(step);
  }
  if (axes.empty()) return site.input(0);
  return site.call(
      "slice", {site.input(0)},
      fmt::format("axes = {}, begin = {}, end = {}{}", list_text(axes), list_text(begins),
                  list_text(ends),
                  steps == Integers(steps.size(), 1) ? "" : ", stride = " + list_text(steps)));
}

Term gathered(Site& site, Term x, int64_t axis, const Shape& shape, const Integers& positions) {
  const Tensor indices = converted(Tensor::from(shape, positions), DataType::int32);
  Script& script = site.transcript.script;
  return site.call_giving(
      x.type, "gather",
      {x, shape.empty() ? script.literal(indices)
                        : script.variable("indices", indices, Primitive::integer)},
      fmt::format("axis = {}", axis));
}

Term write_pad(Site& site) {
  enum : std::size_t { pads_input = 1, value_input, axes_input };
  const Shape shape = site.shape(0);
  const Integers pads = widen<int64_t>(site.parameter(pads_input));
  const Integers axes =
      site.has(axes_input)
          ? normalize_axes(widen<int64_t>(site.parameter(axes_input)), site.rank(0))
          : row_major_order(shape.size());
  const std::string_view mode = site.attributes().text("mode", "constant");
  std::vector<std::string> pairs(shape.size(), "(0, 0)");
  bool is_plain = mode != "wrap";
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const auto [least, most] = std::minmax(pads[i], pads[axes.size() + i]);
    pairs[axes[i]] = fmt::format("({}, {})", pads[i], pads[axes.size() + i]);
    // ONNX crops before it repeats, and reflects more than once.
    is_plain = is_plain && (mode == "constant" || (least >= 0 && most < shape[axes[i]]));
  }
  if (!is_plain) {
    const auto sources =
        pad_sources(site.attributes(), shape, site.result_shape(), site.parameters());
    Term x = site.input(0);
    for (int64_t axis = 0; axis < site.rank(0); ++axis) {
      if (sources[axis] == row_major_order(shape[axis])) continue;
      x = gathered(site, x, axis, {std::ssize(sources[axis])}, sources[axis]);
    }
    return x;
  }
  const float value =
      site.has(value_input) ? static_cast<float>(widen<double>(site.parameter(value_input))[0]) : 0;
  const Term x = site.scalars(0);
  if (std::isinf(value))
    site.caveat = "NNEF cannot spell infinity, so padding has the largest float";
  constexpr float largest = std::numeric_limits<float>::max();
  return site.call(
      "pad", {x},
      fmt::format("padding = [{}], {}", joined_by_commas(pairs),
                  mode == "constant" ? "value = " + real_text(std::clamp(value, -largest, largest))
                  : mode == "edge"   ? "border = 'replicate'"
                                     : "border = 'reflect'"));
}

Term write_repeat(Site& site) {
  Integers repeats = site.result_shape();
  const Shape shape = with_rank(site.shape(0), repeats.size());
  std::ranges::transform(repeats, shape, repeats.begin(), std::divides());
  const Term x = in_shape(site, shape);
  return shape == site.result_shape() ? x
                                      : site.call("tile", {x}, "repeats = " + list_text(repeats));
}

Term write_gather(Site& site) {
  const int64_t axis = axis_of(site);
  const Term x = site.input(0);
  if (const Tensor given = site.transcript.constant(site.node.inputs[1])) {
    Integers positions = widen<int64_t>(given);
    for (int64_t& position : positions) position = normalize_index(position, site.shape(0)[axis]);
    return gathered(site, x, axis, given.shape(), positions);
  }
  return site.call_giving(x.type, "gather", {x, site.input(1)}, fmt::format("axis = {}", axis));
}

constexpr auto shape_table = std::to_array<Rule>({
    {"Flatten Identity Reshape Squeeze Unsqueeze", write_reshape},
    {"Transpose", write_transpose},
    {"Concat", write_concat},
    {"Split", write_split},
    {"Slice", write_slice},
    {"Pad", write_pad},
    {"Expand Tile", write_repeat},
    {"Gather", write_gather},
});

}  // namespace

Rules shape_rules() { return shape_table; }

}  // namespace keener::converter
