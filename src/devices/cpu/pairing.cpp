#include "devices/cpu/pairing.h"

#include "base/arithmetic.h"
#include "devices/cpu/tiling.h"

namespace keener::cpu {

Pairing::Pairing(const kernels::Kernels& kernels, const kernels::WeightBalance& weights)
    : kernels_(kernels),
      sizes_(weights),
      layer_floats_(2 * weights.columns + weights.depth),
      floats_(weights.layers * layer_floats_) {
  for (int64_t layer = 0; layer < weights.layers; ++layer) {
    if (!kernels_.balance_weights(layer_of(weights.panels, layer, floats_.data()))) {
      is_accurate_ = false;
    }
  }
}

void Pairing::restore(float* panels) const {
  std::vector<float> floats = floats_;
  for (int64_t layer = 0; layer < sizes_.layers; ++layer) {
    kernels_.restore_weights(layer_of(panels, layer, floats.data()));
  }
}

int64_t Pairing::scratch_floats(int64_t rows) const {
  return checked_multiply(rows, spread_stride(sizes_.depth) + balance_floats(1));
}

kernels::Windows Pairing::balance(const kernels::Windows& left, int64_t rows,
                                  float* scratch) const {
  const int64_t stride = spread_stride(sizes_.depth);
  auto* balances = reinterpret_cast<kernels::RowBalance*>(scratch + rows * stride);
  kernels_.balance_rows(left, rows, factors_of(0), {scratch, stride}, balances);
  return {
      .data = scratch, .pixel_stride = stride, .run_length = sizes_.depth, .balances = balances};
}

void Pairing::balance_stack(kernels::Output first, int64_t rows, int64_t layer_stride,
                            kernels::RowBalance* balances) const {
  for (int64_t layer = 0; layer < sizes_.layers; ++layer) {
    float* data = first.data + layer * layer_stride;
    kernels_.balance_rows({.data = data, .pixel_stride = first.stride, .run_length = sizes_.depth},
                          rows, factors_of(layer), {data, first.stride}, balances + layer * rows);
  }
}

kernels::ColumnBalances Pairing::columns_from(int64_t column) const {
  return {floats_.data() + column, floats_.data() + sizes_.columns + column};
}

kernels::WeightBalance Pairing::layer_of(float* panels, int64_t layer, float* all) const {
  kernels::WeightBalance weights = sizes_;
  weights.panels = panels;
  weights.layer = layer;
  weights.scales = all + layer * layer_floats_;
  weights.excesses = weights.scales + sizes_.columns;
  weights.factors = weights.excesses + sizes_.columns;
  return weights;
}

const float* Pairing::factors_of(int64_t layer) const {
  return floats_.data() + layer * layer_floats_ + 2 * sizes_.columns;
}

}  // namespace keener::cpu
