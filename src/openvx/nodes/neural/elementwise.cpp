// The kernels that make each item from the items at the same place.
#include <VX/vx_khr_nn.h>

#include "openvx/nodes/neural/operands.h"

namespace keener::vx::neural {
namespace {

/// Either input is repeated along its dimensions of 1.
void check_broadcast(const Call& call, Wanted wanted, int output) {
  check_operand(call, 0, "first input");
  check_operand(call, 1, "second input");
  Dims dims = dims_of(call, 0);
  check_rank(call, 1, "second input", dims.size(), dims.size());
  for (vx_size axis = 0; axis < dims.size(); ++axis) {
    const vx_size other = call.form(1).dims[axis];
    require(dims[axis] == other || dims[axis] == 1 || other == 1, VX_ERROR_INVALID_DIMENSION,
            "in dimension {}, the inputs have sizes {} and {}, but must agree unless one is 1",
            axis, dims[axis], other);
    dims[axis] = std::max(dims[axis], other);
  }
  want(call, wanted, output, dims);
}

/// `combine(T, T)` returns a T.
template <typename Combine>
void combine_items(const Call& call, int output_index, const Combine& combine) {
  const Dims dims = dims_of(call, output_index);
  const Walk left_walk(dims_of(call, 0), dims);
  const Walk right_walk(dims_of(call, 1), dims);
  const auto width = static_cast<int64_t>(dims[0]);
  produce(call, output_index, [&]<typename T>(const T* first, T* output) {
    const auto second = items_of<T>(call, 1);
    for_each_index(call.team, product_of(dims) / width, width, [&](int64_t row) {
      const T* const left = first + left_walk.start(row);
      const T* const right = &second[right_walk.start(row)];
      const int64_t left_step = left_walk.step();
      const int64_t right_step = right_walk.step();
      for (int64_t x = 0; x < width; ++x) {
        output[row * width + x] = combine(left[x * left_step], right[x * right_step]);
      }
    });
  });
}

void add_items(const Call& call, int sign) {
  const Policy policy{call.value<vx_enum>(2)};
  combine_items(call, 3,
                [=]<typename T>(T left, T right) { return policy.fit<T>(left + sign * right); });
}

/// Applies `function` to the items of the first input, as real numbers. The output may be in
/// another format.
void map_reals(const Call& call, int output_index, const Policy& policy,
               const std::function<double(double)>& function) {
  const int64_t count = product_of(call.form(0).sizes());
  const auto map = [&]<typename In, typename Out>(const In* input, Out* output) {
    const auto mapped = [&](In item) { return policy.from_real<Out>(function(real_of(item))); };
    constexpr int64_t values = int64_t{1} << 8 * sizeof(In);
    // With more items than values, each value is worked out once.
    std::vector<Out> table(count > values ? values : 0);
    for_each_index(call.team, std::ssize(table), 1,
                   [&](int64_t bits) { table[bits] = mapped(static_cast<In>(bits)); });
    for_each_index(call.team, count, 1, [&](int64_t index) {
      const In item = input[index];
      output[index] = table.empty() ? mapped(item) : table[std::make_unsigned_t<In>(item)];
    });
  };
  call.get<Tensor>(output_index).write_dense([&](void* output) {
    with_format(call.form(0).item_type, [&]<typename In>(In) {
      with_format(call.form(output_index).item_type, [&]<typename Out>(Out) {
        map(items_of<In>(call, 0).get(), static_cast<Out*>(output));
      });
    });
  });
}

double activated(vx_enum function, double x, double a, double b) {
  switch (function) {
    case VX_NN_ACTIVATION_LOGISTIC: return 1 / (1 + std::exp(-x));
    case VX_NN_ACTIVATION_HYPERBOLIC_TAN: return a * std::tanh(b * x);
    case VX_NN_ACTIVATION_RELU: return std::max(x, 0.0);
    case VX_NN_ACTIVATION_BRELU: return std::min(a, std::max(x, 0.0));
    case VX_NN_ACTIVATION_SOFTRELU: return std::log1p(std::exp(x));
    case VX_NN_ACTIVATION_ABS: return std::abs(x);
    case VX_NN_ACTIVATION_SQUARE: return x * x;
    case VX_NN_ACTIVATION_SQRT: return std::sqrt(x);
    default: return a * x + b;
  }
}

}  // namespace
}  // namespace keener::vx::neural

namespace keener::vx {

void check_tensor_arithmetic(const Call& call, Wanted wanted) {
  neural::check_broadcast(call, wanted, 3);
}

void tensor_add(const Call& call) { neural::add_items(call, 1); }

void tensor_subtract(const Call& call) { neural::add_items(call, -1); }

void check_tensor_multiply(const Call& call, Wanted wanted) {
  const double scale = neural::finite_value(call, 2, "the scale");
  require(scale >= 0, VX_ERROR_INVALID_VALUE, "the scale is {}, but must not be negative", scale);
  neural::check_broadcast(call, wanted, 5);
}

void tensor_multiply(const Call& call) {
  using namespace neural;
  const double scale = call.value<vx_float32>(2);
  const Policy policy{call.value<vx_enum>(3), call.value<vx_enum>(4)};
  combine_items(call, 5, [=]<typename T>(T left, T right) {
    return policy.from_real<T>(real_of(left) * real_of(right) * scale);
  });
}

void check_tensor_look_up(const Call& call, Wanted wanted) {
  using namespace neural;
  check_operand(call, 0, "input");
  require(call.form(1).item_type == call.form(0).item_type, VX_ERROR_INVALID_TYPE,
          "the type of the look-up table must be that of the input");
  want(call, wanted, 2, dims_of(call, 0));
}

void tensor_look_up(const Call& call) {
  using namespace neural;
  const Lut& lut = call.get<Lut>(1);
  const int64_t offset = lut.offset();
  produce(call, 2, [&]<typename T>(const T* input, T* output) {
    const std::span<const T> table = lut.read<T>();
    for_each_index(call.team, product_of(call.form(0).sizes()), 1, [&](int64_t index) {
      output[index] = table[std::clamp<int64_t>(offset + input[index], 0, std::ssize(table) - 1)];
    });
  });
}

void check_tensor_convert_depth(const Call& call, Wanted wanted) {
  using namespace neural;
  check_operand(call, 0, "input");
  require(finite_value(call, 2, "the norm") != 0, VX_ERROR_INVALID_VALUE, "the norm must not be 0");
  finite_value(call, 3, "the offset");
  const vx_enum type = call.form(4).item_type;
  require(type != VX_TYPE_INVALID, VX_ERROR_INVALID_TYPE, "the output's type must be given");
  want(call, wanted, 4, dims_of(call, 0), type);
}

void tensor_convert_depth(const Call& call) {
  const double norm = call.value<vx_float32>(2);
  const double offset = call.value<vx_float32>(3);
  neural::map_reals(call, 4, {call.value<vx_enum>(1), VX_ROUND_POLICY_TO_ZERO},
                    [=](double x) { return (x - offset) / norm; });
}

void check_activation_layer(const Call& call, Wanted wanted) {
  using namespace neural;
  check_operand(call, 0, "input");
  finite_value(call, 2, "a");
  finite_value(call, 3, "b");
  want(call, wanted, 4, dims_of(call, 0));
}

void activation_layer(const Call& call) {
  const auto function = call.value<vx_enum>(1);
  const double a = call.value<vx_float32>(2);
  const double b = call.value<vx_float32>(3);
  neural::map_reals(call, 4, {}, [=](double x) { return neural::activated(function, x, a, b); });
}

}  // namespace keener::vx
