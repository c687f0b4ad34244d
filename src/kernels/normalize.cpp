// Softmax and layer norm: a few passes over each row while it is in the first cache.
#include "kernels/finish.h"
#include "kernels/fold.h"
#include "simd/math.h"

namespace keener::kernels::KEENER_ISA {

namespace {

/// Each pass over a row ends in a long chain of dependent steps. Making a pass over several rows
/// before the next lets the CPU overlap those chains.
[[gnu::flatten]] void softmax_rows(const Softmax& problem, int64_t first, int64_t rows,
                                   Vec* per_row) {
  const int64_t count = problem.extent.columns;
  const Vec scale = splat(problem.scale);
  const Input input = advanced(problem.input, first, 0);
  const Input mask = advanced(problem.mask, first, 0);
  const Output output = advanced(problem.output, first, 0);

  const auto larger = [](Vec left, Vec right) { return maximum(left, right); };
  for (int64_t row = 0; row < rows; ++row) {
    const auto score = [&](int64_t index, auto part) {
      Vec value = load(input.data + row * input.stride + index, part) * scale;
      if (mask.data != nullptr) value += load(mask.data + row * mask.stride + index, part);
      store(output.data + row * output.stride + index, value, part);
      return value;
    };
    per_row[row] = across_lanes(fold_row(count, -infinity, score, larger), larger);
  }
  for (int64_t row = 0; row < rows; ++row) {
    float* values = output.data + row * output.stride;
    const Vec largest = per_row[row];
    per_row[row] = 1.0F / sum_row(count, [&](int64_t index, auto part) {
                     const Vec power =
                         exp2_of_negative((load(values + index, part) - largest) * log2_e);
                     store(values + index, power, part);
                     return power;
                   });
  }
  for (int64_t row = 0; row < rows; ++row) {
    float* values = output.data + row * output.stride;
    const Vec share = per_row[row];
    const bool is_zeroed = problem.zero_masked_rows && __builtin_isnan(share[0]) != 0;
    for_each_vector(count, [&](int64_t index, auto part) {
      store(values + index, is_zeroed ? Vec{} : load(values + index, part) * share, part);
    });
  }
}

/// Up to `lanes` rows that each fit a vector, as a detector's boxes or a few classes do. Turned on
/// their side, they need no steps across the lanes, which would take most of the time.
[[gnu::flatten]] void softmax_short_rows(const Softmax& problem, int64_t first, int64_t rows) {
  const int64_t count = problem.extent.columns;
  const Tail tail(count);
  const Input input = advanced(problem.input, first, 0);
  const Output output = advanced(problem.output, first, 0);
  Vec square[lanes];
  const auto for_each_before = [&](int64_t end, const auto& visit) {
    KEENER_UNROLL
    for (int i = 0; i < lanes; ++i) {
      if (i < end) visit(square[i], i);
    }
  };
  for_each_before(lanes, [&](Vec& row, int i) {
    row = i < rows ? load(input.data + i * input.stride, tail) * problem.scale : Vec{};
  });
  transpose_square(square);

  Vec largest = square[0];
  for_each_before(count, [&](Vec& scores, int /*column*/) { largest = maximum(scores, largest); });
  Vec total{};
  for_each_before(count, [&](Vec& scores, int /*column*/) {
    scores = exp2_of_negative((scores - largest) * log2_e);
    total += scores;
  });
  const Vec share = 1.0F / total;
  for_each_before(count, [&](Vec& powers, int /*column*/) { powers *= share; });

  transpose_square(square);
  for_each_before(rows,
                  [&](Vec& row, int i) { store(output.data + i * output.stride, row, tail); });
}

}  // namespace

void softmax(const Softmax& problem) {
  if (problem.extent.columns <= lanes && problem.mask.data == nullptr &&
      !problem.zero_masked_rows) {
    for (int64_t row = 0; row < problem.extent.rows; row += lanes) {
      softmax_short_rows(problem, row, lesser(lanes, problem.extent.rows - row));
    }
    return;
  }
  constexpr int rows_at_once = 8;
  Vec per_row[rows_at_once];
  for (int64_t row = 0; row < problem.extent.rows; row += rows_at_once) {
    softmax_rows(problem, row, lesser(rows_at_once, problem.extent.rows - row), per_row);
  }
}

[[gnu::flatten]] void layer_norm(const LayerNorm& problem) {
  const int64_t count = problem.extent.columns;
  const float share = 1.0F / static_cast<float>(count);
  const float* scale = problem.scale;
  const float* bias = problem.bias;
  for (int64_t row = 0; row < problem.extent.rows; ++row) {
    const float* input = problem.input.data + row * problem.input.stride;
    float* output = problem.output.data + row * problem.output.stride;
    // Measured from the first element, a flat row's mean is exact. Any error in it would be
    // magnified by such a row's large gain.
    const Vec origin = splat(input[0]);
    const Vec mean = origin + share * sum_row(count, [&](int64_t index, auto part) {
                                return load(input + index, part) - origin;
                              });
    // From the deviations: the mean of the squares would cancel when the mean is large.
    const Vec variance = share * sum_row(count, [&](int64_t index, auto part) {
                           const Vec deviation = load(input + index, part) - mean;
                           return deviation * deviation;
                         });
    const Vec gain = 1.0F / square_root(variance + problem.epsilon);
    for_each_vector(count, [&](int64_t index, auto part) {
      Vec value = (load(input + index, part) - mean) * gain;
      if (scale != nullptr) value *= load(scale + index, part);
      if (bias != nullptr) value += load(bias + index, part);
      store(output + index, value, part);
    });
  }
}

}  // namespace keener::kernels::KEENER_ISA
