// Softmax and local response normalisation, which weigh each item against its neighbours.
#include <VX/vx_khr_nn.h>

#include "openvx/nodes/neural/operands.h"

namespace keener::vx::neural {
namespace {

/// The items of `count` classes are `step` apart.
template <typename T>
void softmax_of(const T* input, T* output, int64_t count, int64_t step) {
  T largest = input[0];
  for (int64_t at = 0; at < count; ++at) largest = std::max(largest, input[at * step]);
  const auto weight = [&](int64_t at) {
    return std::exp(real_of(input[at * step]) - real_of(largest));
  };
  double sum = 0;
  for (int64_t at = 0; at < count; ++at) sum += weight(at);
  for (int64_t at = 0; at < count; ++at)
    output[at * step] = Policy().from_real<T>(weight(at) / sum);
}

/// The offsets within `reach` of `centre` that stay on an axis of `size` items.
Range offsets_around(int64_t centre, int64_t reach, int64_t size) {
  return {-std::min(reach, centre), std::min(reach + 1, size - centre)};
}

}  // namespace
}  // namespace keener::vx::neural

namespace keener::vx {

void check_softmax_layer(const Call& call, Wanted wanted) {
  neural::check_operand(call, 0, "input");
  neural::want(call, wanted, 1, neural::dims_of(call, 0));
}

void softmax_layer(const Call& call) {
  using namespace neural;
  const std::span<const vx_size> dims = call.form(0).sizes();
  const vx_size axis = dims.size() < 3 ? 0 : 2;
  const int64_t classes = dims[axis];
  const int64_t step = product_of(dims.first(axis));
  produce(call, 1, [&]<typename T>(const T* input, T* output) {
    for_each_index(call.team, product_of(dims) / classes, classes, [&](int64_t index) {
      const int64_t first = index / step * step * classes + index % step;
      softmax_of(input + first, output + first, classes, step);
    });
  });
}

void check_normalization_layer(const Call& call, Wanted wanted) {
  using namespace neural;
  check_maps(call);
  const auto size = call.value<vx_size>(2);
  require(size == 3 || size == 5 || size == 7, VX_ERROR_INVALID_VALUE,
          "the normalisation's size must be 3, 5 or 7, not {}", size);
  for (const auto& [index, name] : {std::pair{3, "alpha"}, {4, "beta"}, {5, "the bias"}}) {
    const double value = finite_value(call, index, name);
    require(value > 0, VX_ERROR_INVALID_VALUE, "{} must be positive, not {}", name, value);
  }
  want(call, wanted, 6, dims_of(call, 0));
}

void normalization_layer(const Call& call) {
  using namespace neural;
  const bool is_across = call.value<vx_enum>(1) == VX_NN_NORMALIZATION_ACROSS_MAPS;
  const auto size = static_cast<int64_t>(call.value<vx_size>(2));
  const int64_t channel_reach = is_across ? size / 2 : 0;
  const int64_t map_reach = is_across ? 0 : size / 2;
  const double alpha = double{call.value<vx_float32>(3)} / (is_across ? size : size * size);
  const double beta = call.value<vx_float32>(4);
  const double bias = call.value<vx_float32>(5);
  const std::span<const vx_size> dims = call.form(0).sizes();
  const int64_t width = dims[0];
  const int64_t height = dims[1];
  const int64_t channels = dims[2];
  produce(call, 6, [&]<typename T>(const T* input, T* output) {
    for_each_index(call.team, product_of(dims.subspan(1)), width * size, [&](int64_t row) {
      const Range maps = offsets_around(row / height % channels, channel_reach, channels);
      const Range rows = offsets_around(row % height, map_reach, height);
      for (int64_t x = 0; x < width; ++x) {
        const Range columns = offsets_around(x, map_reach, width);
        const T* const centre = input + row * width + x;
        double squares = 0;
        for (int64_t map = maps.begin; map < maps.end; ++map) {
          for (int64_t down = rows.begin; down < rows.end; ++down) {
            for (int64_t across = columns.begin; across < columns.end; ++across) {
              const double near = real_of(centre[(map * height + down) * width + across]);
              squares += near * near;
            }
          }
        }
        output[row * width + x] =
            Policy().from_real<T>(real_of(*centre) / std::pow(bias + alpha * squares, beta));
      }
    });
  });
}

}  // namespace keener::vx
