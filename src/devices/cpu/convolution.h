// A convolution's geometry, and the algorithms that do it.
#pragma once

#include "devices/cpu/epilogue.h"
#include "devices/cpu/image.h"
#include "devices/cpu/implementation.h"
#include "devices/cpu/link.h"

namespace keener::cpu {

struct Convolution {
  Images input;
  Images output;
  /// Padding may be negative, which skips input.
  Window window;
  /// In the constant: group, filter row, filter column, input channel, output channel.
  Layout weights;

  [[nodiscard]] int64_t groups() const { return weights.shape[0]; }
  [[nodiscard]] int64_t taps() const { return weights.shape[1] * weights.shape[2]; }
  [[nodiscard]] int64_t group_inputs() const { return weights.shape[3]; }
  [[nodiscard]] int64_t group_outputs() const { return weights.shape[4]; }
};

inline constexpr std::size_t weights_input = 1;

Convolution convolution_of(const Workload& workload);
/// A MatMul by one constant matrix is a 1x1 convolution of one line, with a pixel for each row.
Convolution product_as_convolution(const Workload& workload);

/// The terms that Conv and ConvTranspose share.
std::optional<Terms> convolution_terms(const Workload& workload);

inline Finisher convolution_finisher(const Workload& workload) {
  return {workload, order_with_innermost(workload.outputs[0].layout.rank(), 1)};
}

// Direct: a matrix product over the windows where they lie. It takes any convolution.

ProductSize direct_extents(const Convolution& convolution);
Schedule guess_direct(const Convolution& convolution, const Machine& machine);
/// That with each tile, and paired where it can be.
std::vector<Schedule> direct_schedules(const Convolution& convolution, const Machine& machine);
/// The step does each of the parts in turn. They write disjoint pixels of the workload's output.
std::unique_ptr<Step> build_direct(const std::vector<Convolution>& parts,
                                   const BuildRequest& request);

// Depthwise: each channel has its own filter, or each group of fewer channels than a vector.

bool suits_depthwise(const Convolution& convolution, const Machine& machine);
Schedule guess_depthwise(const Convolution& convolution, const Machine& machine);
std::vector<Schedule> with_each_depthwise_tile(const Schedule& base);
std::unique_ptr<Step> build_depthwise(const Convolution& convolution, const BuildRequest& request);

// Winograd: 3x3 filters at stride 1, with 2.25 or 4 times fewer multiplications.

bool suits_winograd(const Convolution& convolution);
Schedule guess_winograd(const Convolution& convolution, const Machine& machine,
                        Algorithm algorithm);
/// An estimate for one image, in vector multiplications; `algorithm` may also be direct.
double estimate_3x3(const Convolution& convolution, const Machine& machine, Algorithm algorithm);
std::unique_ptr<Step> build_winograd(const Convolution& convolution, const BuildRequest& request);

}  // namespace keener::cpu
