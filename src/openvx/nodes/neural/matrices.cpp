// Transposition, matrix multiply and the fully connected layer.
#include <cstring>

#include "openvx/nodes/neural/operands.h"
#include "openvx/nodes/neural/product.h"

namespace keener::vx::neural {
namespace {

/// Two axes of a tensor that change places.
struct Swap {
  vx_size first = 0;
  vx_size second = 1;

  [[nodiscard]] Dims applied_to(Dims dims) const {
    std::swap(dims[first], dims[second]);
    return dims;
  }
};

void transpose_items(const Call& call, const Swap& swap, const void* input, void* output) {
  const Dims dims = swap.applied_to(dims_of(call, 0));
  Walk walk(dims_of(call, 0), dims);
  walk.swap_axes(swap.first, swap.second);
  const auto width = static_cast<int64_t>(dims[0]);
  const auto copy_rows = [&](auto bytes) {
    for_each_index(call.team, product_of(dims) / width, width, [&](int64_t row) {
      const auto* const source = static_cast<const char*>(input) + walk.start(row) * bytes;
      auto* const target = static_cast<char*>(output) + row * width * bytes;
      const int64_t step = walk.step() * bytes;
      for (int64_t x = 0; x < width; ++x) std::memcpy(target + x * bytes, source + x * step, bytes);
    });
  };
  // With a constant size, the copy of an item is one move.
  switch (const vx_size bytes = call.get<Tensor>(0).item_bytes()) {
    case 1: return copy_rows(std::integral_constant<vx_size, 1>());
    case 2: return copy_rows(std::integral_constant<vx_size, 2>());
    case 4: return copy_rows(std::integral_constant<vx_size, 4>());
    default: return copy_rows(bytes);
  }
}

/// A matrix as the product sees it, after any transposition.
struct Factor {
  Factor(const Call& call, int index, vx_bool transposed)
      : is_transposed(transposed != vx_false_e),
        columns(call.form(index).dims[is_transposed ? 1 : 0]),
        rows(call.form(index).dims[is_transposed ? 0 : 1]) {}

  [[nodiscard]] int64_t offset(int64_t row, int64_t column) const {
    return is_transposed ? column * rows + row : row * columns + column;
  }

  bool is_transposed;
  int64_t columns;
  int64_t rows;
};

/// How many of a fully connected layer's input dimensions are not those of a batch.
vx_size feature_rank(const Call& call) {
  const Form& input = call.form(0);
  const Form& weights = call.form(1);
  const vx_size output_rank = call.form(5).rank;
  if (weights.rank == 4) return 3;
  // Maps of one column and one channel fit both layouts, so the output's rank decides.
  const bool is_flat = input.dims[0] == weights.dims[0] && output_rank + 2 != input.rank;
  return is_flat || input.rank < 3 ? 1 : 3;
}

}  // namespace
}  // namespace keener::vx::neural

namespace keener::vx {

void check_tensor_transpose(const Call& call, Wanted wanted) {
  const Form& input = call.form(0);
  const neural::Swap swap{call.value<vx_size>(2), call.value<vx_size>(3)};
  require(std::max(swap.first, swap.second) < input.rank, VX_ERROR_INVALID_VALUE,
          "the dimensions to swap are {} and {}, but the input has only {}", swap.first,
          swap.second, input.rank);
  const vx_int8 fixed_point = call.form(1).fixed_point;
  require(fixed_point == 0 || fixed_point == input.fixed_point, VX_ERROR_INVALID_FORMAT,
          "the fixed point of the output is {}, but that of the input is {}", fixed_point,
          input.fixed_point);
  wanted[1] = Form::of_tensor(swap.applied_to(neural::dims_of(call, 0)), input.item_type,
                              input.fixed_point);
}

void tensor_transpose(const Call& call) {
  const std::shared_ptr<const void> input = call.get<Tensor>(0).dense_input();
  call.get<Tensor>(1).write_dense([&](void* output) {
    neural::transpose_items(call, {call.value<vx_size>(2), call.value<vx_size>(3)}, input.get(),
                            output);
  });
}

void check_tensor_matrix_multiply(const Call& call, Wanted wanted) {
  using namespace neural;
  const auto settings = call.value<vx_tensor_matrix_multiply_params_t>(3);
  const auto checked = [&](int index, std::string_view name, vx_bool transposed) {
    check_operand(call, index, name);
    check_rank(call, index, name, 2, 2);
    return Factor(call, index, transposed);
  };
  const Factor left = checked(0, "first matrix", settings.transpose_input1);
  const Factor right = checked(1, "second matrix", settings.transpose_input2);
  require(left.columns == right.rows, VX_ERROR_INVALID_DIMENSION,
          "the first matrix has {} columns, but the second has {} rows", left.columns, right.rows);
  const Dims dims{static_cast<vx_size>(right.columns), static_cast<vx_size>(left.rows)};
  if (call.has(2)) {
    const Factor addend = checked(2, "third matrix", settings.transpose_input3);
    check_dims(call, 2, "third matrix", addend.is_transposed ? Swap().applied_to(dims) : dims);
  }
  want(call, wanted, 4, dims);
}

void tensor_matrix_multiply(const Call& call) {
  using namespace neural;
  const auto settings = call.value<vx_tensor_matrix_multiply_params_t>(3);
  const Factor left(call, 0, settings.transpose_input1);
  const Factor right(call, 1, settings.transpose_input2);
  std::optional<Factor> addend;
  if (call.has(2)) addend.emplace(call, 2, settings.transpose_input3);
  produce(call, 4, [&]<typename T>(const T* first, T* output) {
    const auto second = items_of<T>(call, 1);
    const auto third = items_of<T>(call, 2);
    std::vector<T> turned(left.is_transposed ? left.rows * left.columns : 0);
    if (left.is_transposed) transpose_items(call, {}, first, turned.data());
    const auto gather = [&](int64_t column, int16_t* items) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): they are numbers
      for (int64_t row = 0; row < right.rows; ++row) items[row] = second[right.offset(row, column)];
    };
    const auto finisher = [&](int64_t column) {
      return [&, column](int64_t row, int64_t sum) {
        if (addend) sum += third[addend->offset(row, column)] * unit<T>;
        output[row * right.columns + column] = Policy().from_products<T>(sum);
      };
    };
    multiply_out(call.team, {left.rows, right.columns, left.columns},
                 left.is_transposed ? turned.data() : first, gather, finisher);
  });
}

void check_fully_connected_layer(const Call& call, Wanted wanted) {
  using namespace neural;
  check_operand(call, 0, "input");
  check_operand(call, 1, "weights");
  const bool keeps_maps = call.form(1).rank == 4;
  if (keeps_maps) check_rank(call, 0, "input", 3);
  const Dims input = dims_of(call, 0);
  const auto batch = input.begin() + static_cast<std::ptrdiff_t>(feature_rank(call));
  const vx_size outputs = call.form(1).sizes().back();

  Dims weights(input.begin(), batch);
  if (!keeps_maps) weights = Dims(1, product_of(weights));
  weights.push_back(outputs);
  check_dims(call, 1, "weights", weights);
  if (call.has(2)) {
    check_operand(call, 2, "biases");
    check_dims(call, 2, "biases", {outputs});
  }
  Dims dims(batch - 1, input.end());
  dims.front() = outputs;
  want(call, wanted, 5, dims);
}

void fully_connected_layer(const Call& call) {
  using namespace neural;
  const Policy policy{call.value<vx_enum>(3), call.value<vx_enum>(4)};
  const auto outputs = static_cast<int64_t>(call.form(5).dims[0]);
  const int64_t depth = product_of(call.form(1).sizes()) / outputs;
  const int64_t batch = product_of(call.form(5).sizes()) / outputs;
  produce(call, 5, [&]<typename T>(const T* input, T* output) {
    const auto biases = items_of<T>(call, 2);
    const auto gather = [&](int64_t sample, int16_t* items) {
      std::copy_n(input + sample * depth, depth, items);
    };
    const auto finisher = [&](int64_t sample) {
      return [&, sample](int64_t row, int64_t sum) {
        if (biases) sum += biases[row] * unit<T>;
        output[sample * outputs + row] = policy.from_products<T>(sum);
      };
    };
    multiply_out(call.team, {outputs, batch, depth}, items_of<T>(call, 1).get(), gather, finisher);
  });
}

}  // namespace keener::vx
