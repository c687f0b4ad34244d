// ScaledAttention: the choice between its algorithms, and the direct one. That is two products and
// the softmax between them. The scale and the mask are the first product's epilogue, and the scores
// are floats at any precision.
#include "devices/opencl/attention.h"

#include <algorithm>

#include "devices/opencl/product.h"
#include "devices/opencl/rows.h"

namespace keener::opencl {
namespace {

std::optional<Terms> attention_terms(const Workload& workload) {
  const std::optional<AxisOrder> order = attention_order(workload);
  if (!order || element_count(attention_scores_shape(workload)) > most_elements)
    return std::nullopt;
  Terms terms{.output_order = *order, .spaced_rows = true};
  require_contiguous_rows(workload, AttentionInput::queries, terms);
  return terms;
}

std::vector<Way> attention_ways(const Workload& workload, const Machine& machine) {
  const AttentionSize size(workload);
  // One schedule serves both products, so it is for the narrower and the shallower.
  Way direct = product_way(machine.hardware(),
                           {size.matrices, size.queries, std::min(size.keys, size.columns),
                            std::min(size.keys, size.depth)});
  std::erase_if(direct.knobs, [](const Knob& knob) { return knob.field == &Schedule::splits; });
  direct.guess.splits = 1;
  const std::optional<Way> streamed = streamed_attention_way(machine.hardware(), size);
  return streamed ? std::vector{*streamed, direct} : std::vector{direct};
}

void write_attention(Recipe& recipe) {
  if (recipe.schedule.algorithm == Algorithm::streamed) return add_streamed_attention(recipe);
  const Attributes& attributes = recipe.workload.attributes;
  const Shape shape = attention_scores_shape(recipe.workload);
  const std::size_t batch_axes = shape.size() - 2;
  const auto packed = [&](std::size_t input) {
    const Layout matrices = in_attention_batch(recipe, input).layout;
    return pack_input(recipe, input,
                      {matrices, batch_axes, panel_width(recipe, matrices.shape.back())});
  };

  const View scores = recipe.spare(ElementType::of(DataType::float32), shape);
  const View shares = recipe.spare(ElementType::of(DataType::float32), shape);
  add_product(recipe,
              {.left = in_attention_batch(recipe, AttentionInput::queries),
               .right = packed(AttentionInput::keys),
               .finish = {.output = scores,
                          .bias = recipe.input(AttentionInput::mask).broadcast_to(shape),
                          .batch_axes = batch_axes,
                          .scale = attributes.real("scale", 1)}},
              recipe.schedule);
  add_softmax(recipe, {scores, shares, std::ssize(shape) - 1, attributes.flag("zero_masked_rows")});
  add_product(recipe,
              {.left = shares,
               .right = packed(AttentionInput::values),
               .finish = {.output = recipe.output(), .batch_axes = batch_axes}},
              recipe.schedule);
}

}  // namespace

AttentionSize::AttentionSize(const Workload& workload) {
  const Shape scores = attention_scores_shape(workload);
  queries = scores.end()[-2];
  keys = scores.back();
  matrices = element_count(scores) / queries / keys;
  depth = workload.inputs[AttentionInput::queries].shape().back();
  columns = workload.outputs[0].shape().back();
}

View in_attention_batch(const Recipe& recipe, std::size_t input) {
  const View view = recipe.input(input);
  Shape shape = attention_scores_shape(recipe.workload);
  std::copy_n(view.layout.shape.end() - 2, 2, shape.end() - 2);
  return view.broadcast_to(shape);
}

const Implementation attention_implementation{attention_terms, attention_ways, write_attention};

}  // namespace keener::opencl
