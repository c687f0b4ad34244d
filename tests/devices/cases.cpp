#include "devices/cases.h"

#include <algorithm>
#include <iterator>

#include "devices/case_parts.h"
#include "ops/recurrence.h"

namespace keener::test {
namespace {

Shape any_batch(Random& random) {
  Shape batch(random.between(0, 2));
  for (int64_t& size : batch) size = random.between(1, 3);
  return batch;
}

Case matmul(Random& random) {
  const int64_t rows = any_size(random, 30);
  const int64_t depth = random.one_in(6) ? random.between(48, 110) : any_size(random, 40);
  const int64_t columns = any_size(random, 80);
  Shape left = any_batch(random);
  Shape right = random.one_in(2) ? Shape() : narrowed(random, left);
  Shape result = joined(left, {rows, columns});
  if (right == left) left = narrowed(random, left);
  left = joined(left, {rows, depth});
  if (result.size() == 2 && random.one_in(3)) {
    left = {depth};
    result = {columns};
  }
  Case made{
      "MatMul",
      {},
      {floats(left, random.one_in(8)), floats(joined(right, {depth, columns}), random.one_in(2))},
      sum_tolerance(depth)};
  add_epilogue(random, made, result, columns);
  return made;
}

Case attention(Random& random) {
  const Shape batch = any_batch(random);
  const int64_t queries = any_size(random, 30);
  const int64_t keys = random.one_in(4) ? 2 : any_size(random, 70);
  const int64_t depth = any_size(random, 20);
  Case made{"ScaledAttention",
            {{"scale", random.real(0.1F, 1)}, {"zero_masked_rows", random.between(0, 1)}},
            {floats(joined(batch, {queries, depth})),
             floats(joined(narrowed(random, batch), {depth, keys})),
             floats(joined(narrowed(random, batch), {keys, any_size(random, 40)}))},
            sum_tolerance(depth + keys)};
  if (random.one_in(5)) return made;
  Shape mask = joined(batch, {queries, keys});
  mask = narrowed(random, narrowed(random, mask));
  made.inputs.push_back(floats(mask, random.one_in(3)));
  made.inputs.back().is_mask = !random.one_in(3);
  return made;
}

/// How large a value in a program can be, and how far off.
struct Reach {
  double size = 1;
  double error = 0;
};

Reach reach_of(Function function, Reach x, Reach y) {
  // No function of one argument is steeper than this, or larger than 3 or its argument.
  constexpr double slope = 1.5;
  Reach result{std::max(x.size, 3.0), slope * x.error};
  if (function == Function::multiply || function == Function::prelu) {
    result = {x.size * y.size, x.error * y.size + y.error * x.size};
  } else if (function == Function::divide) {
    result = {2 * x.size, 2 * x.error};
  } else if (is_binary(function)) {
    result = {x.size + y.size, x.error + y.error};
  }
  return {result.size, result.error + 4 * epsilon * result.size};
}

Case chain(Random& random) {
  const Shape shape = random.one_in(12) ? Shape{2, 9000} : any_shape(random, random.between(0, 4));
  Case made{"Chain"};
  for (int64_t i = random.among({1, 2, 2, 3, kernels::max_program_inputs}); i > 0; --i) {
    made.inputs.push_back(floats(narrowed(random, shape), random.one_in(4)));
  }
  // The first input is the argument that must be small, or far from 0.
  made.inputs[0].low = 0.5F;
  std::vector<Reach> values(made.inputs.size());
  std::vector<Instruction> program(random.among({1, 2, 3, 5, kernels::max_program_length}));
  for (Instruction& line : program) {
    const int last = static_cast<int>(values.size()) - 1;
    const bool takes_two = random.one_in(2);
    do {
      line.formula = any_formula(random, static_cast<Function>(kernels::function_count));
    } while (is_binary(line.formula.function) != takes_two);
    const Function function = line.formula.function;
    line.x = is_singular(function) || function == Function::exp ? 0 : last;
    line.y = function == Function::divide ? 0 : static_cast<int>(random.between(0, last));
    if (values[line.x].size * values[line.y].size > 100) line.formula.function = Function::tanh;
    values.push_back(reach_of(line.formula.function, values[line.x], values[line.y]));
  }
  made.attributes = program_attributes(program);
  made.tolerance = values.back().error;
  return made;
}

Case copy(Random& random) {
  const DataType type = random.among({DataType::uint8, DataType::float16, DataType::float32,
                                      DataType::float32, DataType::int32, DataType::int64});
  Shape shape = any_shape(random, random.between(0, 5));
  if (random.one_in(3)) shape = {any_size(random, 2), any_size(random, 40), any_size(random, 40)};
  return {std::string(copy_op), {}, {{type, shape}}};
}

Case resize(Random& random) {
  Shape shape{random.between(1, 2), any_size(random, 35)};
  Shape sizes = shape;
  for (int64_t axis = random.between(1, 2); axis > 0; --axis) {
    shape.push_back(any_size(random, 8));
    sizes.push_back(random.one_in(3) ? shape.back() * random.between(1, 2) : any_size(random, 12));
  }
  const bool is_spatial = !random.one_in(10);
  if (!is_spatial) ++sizes[1];
  const std::string mode = random.among({"nearest", "linear", "cubic"});
  const std::string mapping =
      random.among({"half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"});
  Case made{"Resize",
            {{"mode", mode},
             {"coordinate_transformation_mode", mapping},
             {"antialias", mode == "nearest" ? 0 : random.between(0, 1)},
             {"exclude_outside", mode == "cubic" ? random.between(0, 1) : 0}},
            {floats(shape), {}, {}, parameter(Tensor::from({std::ssize(sizes)}, sizes))},
            mode == "nearest" ? 0 : sum_tolerance(16),
            is_spatial};
  made.inputs[0].is_mask = mode != "cubic" && random.one_in(5);
  return made;
}

Case softmax(Random& random) {
  const int64_t rank = random.between(1, 4);
  Case made{"Softmax",
            {{"axis", random.between(-rank, rank - 1)}},
            {floats(any_shape(random, rank))},
            sum_tolerance(0)};
  made.inputs[0].high = 8;
  made.inputs[0].is_mask = random.one_in(5);
  return made;
}

Case layer_norm(Random& random) {
  const Shape shape = any_shape(random, random.between(1, 4));
  const int64_t axis = random.between(0, std::ssize(shape) - 1);
  const Shape row(shape.begin() + axis, shape.end());
  // The root of epsilon bounds how much a row of equal values magnifies the error of its mean.
  const float least_spread = random.among({0.03F, 0.5F});
  Case made{"LayerNormalization",
            {{"axis", axis}, {"epsilon", least_spread * least_spread}},
            {floats(shape)},
            sum_tolerance(0) / least_spread,
            !random.one_in(8)};
  for (int64_t i = random.between(1, 2); i > 0; --i) {
    made.inputs.push_back(
        floats(narrowed(random, made.is_ordinary ? row : shape), random.one_in(2)));
  }
  return made;
}

Case reduction(Random& random) {
  const Shape shape = any_shape(random, random.between(1, 4));
  Case made{random.among({"ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin"}),
            {{"keepdims", random.between(0, 1)}, {"noop_with_empty_axes", random.between(0, 1)}},
            {floats(shape)}};
  Integers axes;
  int64_t terms = 1;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (random.one_in(2)) continue;
    axes.push_back(random.one_in(2) ? axis : axis - std::ssize(shape));
    terms *= shape[axis];
  }
  if (!axes.empty()) made.inputs.push_back(parameter(Tensor::from({std::ssize(axes)}, axes)));
  if (made.op == "ReduceMean") made.tolerance = sum_tolerance(0);
  if (made.op == "ReduceSum")
    made.tolerance = sum_tolerance(axes.empty() ? element_count(shape) : terms);
  return made;
}

Case recurrence(Random& random) {
  const int64_t cell = random.between(0, 2);
  const int64_t gates = std::array{1, 3, 4}[cell];
  const std::string direction = random.among({"forward", "reverse", "bidirectional"});
  const int64_t directions = direction == "bidirectional" ? 2 : 1;
  const int64_t steps = any_size(random, 4);
  const int64_t batch = any_size(random, 7);
  const int64_t hidden = any_size(random, 50);
  Case made{"Recurrence",
            {{"cell", std::array{"RNN", "GRU", "LSTM"}[cell]},
             {"direction", direction},
             {"linear_before_reset", random.between(0, 1)}},
            {floats({steps, batch, directions, gates * hidden}),
             floats({directions, gates * hidden, hidden}, true)},
            sum_tolerance(hidden)};
  // Larger weights would magnify each step's rounding in the next.
  made.inputs[RecurrenceInput::weights].low = -0.2F;
  made.inputs[RecurrenceInput::weights].high = 0.2F;
  Integers lengths(batch);
  for (int64_t& length : lengths) length = random.between(0, steps);
  const auto at_times = [&](const CaseInput& input) {
    made.inputs.push_back(random.one_in(2) ? input : CaseInput());
  };
  const bool has_reset_bias = cell == 1 && made.attributes.flag("linear_before_reset");
  at_times(has_reset_bias ? floats({directions, hidden}) : CaseInput());
  at_times(parameter(Tensor::from({batch}, lengths)));
  at_times(floats({batch, directions, hidden}));
  at_times(cell == 2 ? floats({batch, directions, hidden}) : CaseInput());
  return made;
}

Case cast(Random& random) {
  constexpr int64_t onnx_float32 = 1;
  constexpr int64_t onnx_float16 = 10;
  const bool widens = random.one_in(2);
  // Past the largest float16, or among its denormals.
  const float limit = random.among({1e5F, 1.0F, 1e-4F});
  return {"Cast",
          {{"to", widens ? onnx_float32 : onnx_float16}},
          {{.type = widens ? DataType::float16 : DataType::float32,
            .shape = any_shape(random, random.between(0, 4)),
            .low = -limit,
            .high = limit}}};
}

Shape any_images(Random& random) {
  return {random.between(1, 2), any_size(random, 40), any_size(random, 9), any_size(random, 9)};
}

Case grid_sample(Random& random) {
  const Shape images = any_images(random);
  Case made{"GridSample",
            {{"mode", random.among({"linear", "nearest", "cubic"})},
             {"padding_mode", random.among({"zeros", "border", "reflection"})},
             {"align_corners", random.between(0, 1)}},
            {floats(images), floats({images[0], any_size(random, 5), any_size(random, 5), 2})},
            sum_tolerance(0)};
  made.inputs[1].low = -2;
  made.inputs[1].high = 2;
  made.inputs[1].is_mask = random.one_in(10);
  return made;
}

Case roi_align(Random& random) {
  const Shape images = any_images(random);
  Integers sources(any_size(random, 6));
  for (int64_t& source : sources) source = random.between(0, images[0] - 1);
  Case made{"RoiAlign",
            {{"output_height", any_size(random, 4)},
             {"output_width", any_size(random, 4)},
             {"sampling_ratio", random.between(0, 2)},
             {"coordinate_transformation_mode", random.among({"half_pixel", "output_half_pixel"})}},
            {floats(images), floats({std::ssize(sources), 4}),
             parameter(Tensor::from({std::ssize(sources)}, sources))},
            sum_tolerance(0)};
  made.inputs[1].low = -2;
  made.inputs[1].high = 11;
  return made;
}

}  // namespace

std::vector<CaseFamily> case_families() {
  std::vector<CaseFamily> families{{"MatMul", 300, matmul, {Algorithm::direct, Algorithm::paired}},
                                   {"Attention", 160, attention},
                                   {"Chain", 600, chain},
                                   {"Copy", 800, copy},
                                   {"Resize", 200, resize},
                                   {"Softmax", 300, softmax},
                                   {"LayerNorm", 300, layer_norm},
                                   {"Reduction", 800, reduction},
                                   {"Cast", 200, cast},
                                   {"Recurrence", 100, recurrence},
                                   {"GridSample", 200, grid_sample},
                                   {"RoiAlign", 100, roi_align}};
  std::ranges::copy(window_families(), std::back_inserter(families));
  const std::vector<CaseFamily> narrow = narrow_families(families);
  families.insert(families.end(), narrow.begin(), narrow.end());
  return families;
}

}  // namespace keener::test
