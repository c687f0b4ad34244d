// Convolution and pooling are given no stride: it follows from the sizes of input and output.
#pragma once

#include <VX/vx_khr_nn.h>

#include "openvx/nodes/neural/operands.h"

namespace keener::vx::neural {

/// Along the width or the height.
struct Sliding {
  int64_t padded_input;
  int64_t window;
  int64_t output;
  /// A vx_nn_rounding_type_e.
  vx_enum rounding;
};

/// The least stride that gives the output's size. Refuses sizes that none gives.
inline int64_t stride_of(const Sliding& sliding, int axis) {
  const auto [input, window, output, rounding] = sliding;
  const char* const name = axis == 0 ? "width" : "height";
  const bool rounds_up = rounding == VX_NN_DS_SIZE_ROUNDING_CEILING;
  require(rounds_up || rounding == VX_NN_DS_SIZE_ROUNDING_FLOOR, VX_ERROR_INVALID_VALUE,
          "{:#x} is no way to round the output's size", rounding);
  require(window <= input, VX_ERROR_INVALID_DIMENSION,
          "the window's {} of {} exceeds the padded input's {}", name, window, input);
  const int64_t travel = input - window;
  const int64_t stride = rounds_up && output > 1
                             ? std::max<int64_t>(ceil_div(travel, output - 1), 1)
                             : travel / output + 1;
  require((rounds_up ? ceil_div(travel, stride) : travel / stride) + 1 == output,
          VX_ERROR_INVALID_DIMENSION,
          "no stride gives an output {} of {} from a padded input of {} and a window of {}", name,
          output, input, window);
  return stride;
}

}  // namespace keener::vx::neural
