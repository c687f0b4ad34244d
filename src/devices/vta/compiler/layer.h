// Every workload that the card takes, in one form: a window that slides over images.
#pragma once

#include "devices/vta/compiler/ending.h"
#include "devices/vta/isa.h"
#include "runtime/geometry.h"

namespace keener::vta {

/// Channels lie side by side, in blocks of `lanes`. These count such blocks.
struct ImageStrides {
  int64_t image = 0;
  int64_t line = 0;
  int64_t pixel = 0;
};

struct Layer {
  enum class Kind {
    /// A convolution; or a matrix product, as one line with a pixel for each row.
    product,
    /// A product whose every tap has the identity matrix as its weights.
    average,
    maximum,
    /// Its window is one pixel, and it only has an Ending.
    elementwise,
  };

  Kind kind = Kind::product;
  int64_t images = 1;
  Window window;
  int64_t input_channels = 0;
  int64_t output_channels = 0;
  int64_t groups = 1;
  /// Weights less their zero point may not fit a byte. They are then a sum of up to so many that
  /// do.
  int64_t most_terms = 1;

  /// For each block of outputs: the first of the `depth` blocks of inputs that it reads.
  std::vector<int64_t> first_inputs;
  int64_t depth = 0;

  /// Nothing for a maximum, and where the output is the sums themselves.
  std::optional<Ending> ending;
  bool writes_sums = false;
  std::optional<std::size_t> residual_input;

  /// These mean something only once the terms are met.
  ImageStrides input;
  ImageStrides residual;
  ImageStrides output;
  /// Sums leave a byte at a time, for four planes of so many blocks.
  int64_t plane_blocks = 0;

  Terms terms;

  /// Nothing if the card cannot do it.
  static std::optional<Layer> of(const Workload& workload);

  [[nodiscard]] bool multiplies() const { return kind == Kind::product || kind == Kind::average; }
  [[nodiscard]] int64_t output_blocks() const { return std::ssize(first_inputs); }
  [[nodiscard]] int64_t taps() const { return window.vertical.kernel * window.horizontal.kernel; }
};

}  // namespace keener::vta
