#include "devices/cpu/packing.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "devices/cpu/vector_copy.h"

namespace keener::cpu {
namespace {

/// One panel's elements, in their tensor and in the packed form.
struct PanelLayouts {
  Layout source;
  Layout packed;
  int64_t padded_width;
};

template <typename Visit>
void for_each_panel(const Panels& form, const Visit& visit) {
  const int64_t last_axis = std::ssize(form.source.shape) - 1;
  for (int64_t column = 0; column < form.columns(); column += form.width) {
    const int64_t columns = std::min(form.width, form.columns() - column);
    const Layout source = form.source.sliced(last_axis, column, columns);
    Shape padded = source.shape;
    padded.back() = round_up(columns, form.lanes);
    Layout packed = Layout::dense(padded).sliced(last_axis, 0, columns);
    packed.strides.front() = form.matrix_size();
    packed.offset = column * form.depth();
    visit(PanelLayouts{source, packed, padded.back()});
  }
}

Tensor unpack(const PackedWeights::Right& right, const Panels& form, const Shape& shape) {
  const float* packed = right.panels.get();
  std::vector<float> plain;
  if (right.pairing) {
    plain.assign(packed, packed + form.matrix_size());
    right.pairing->restore(plain.data());
    packed = plain.data();
  }
  Tensor tensor(DataType::float32, shape);
  for_each_panel(form, [&](const PanelLayouts& panel) {
    copy_elements(packed, panel.packed, tensor.data(), panel.source, sizeof(float));
  });
  return tensor;
}

}  // namespace

int64_t Panels::matrix_size() const { return depth() * round_up(columns(), lanes); }

void pack_matrix(const kernels::Kernels& kernels, const float* source, int64_t depth_stride,
                 int64_t column_stride, kernels::Extent extent, int64_t panel_width,
                 float* packed) {
  for (int64_t column = 0; column < extent.columns; column += panel_width) {
    const int64_t columns = std::min(panel_width, extent.columns - column);
    const float* first = source + column * column_stride;
    const kernels::Output panel{packed + column * extent.rows, round_up(columns, kernels.lanes)};
    if (column_stride == 1 || columns == 1) {
      kernels.map({}, {first, depth_stride}, {}, panel, {extent.rows, columns});
    } else {
      kernels.transpose({first, column_stride}, panel, {columns, extent.rows});
    }
  }
}

PackedWeights::Key PackedWeights::key_of(const std::shared_ptr<Constant>& constant,
                                         const Panels& form, Algorithm algorithm) {
  const Layout& source = form.source;
  return {constant, source.shape, source.strides, source.offset, form.width, algorithm};
}

PackedWeights::Right PackedWeights::prepared(const std::shared_ptr<float>& panels,
                                             const Panels& form, Algorithm algorithm,
                                             int64_t layers, int64_t depth) const {
  if (!is_paired(algorithm)) return {panels};
  const kernels::WeightBalance weights{.panels = panels.get(),
                                       .layers = layers,
                                       .depth = depth,
                                       .columns = round_up(form.columns(), form.lanes),
                                       .panel_width = form.width};
  const auto pairing = std::make_shared<Pairing>(kernels_, weights);
  if (pairing->is_accurate()) return {panels, pairing};
  // A schedule knows no weights, and may come from another model. Its tile serves plain ones too.
  pairing->restore(panels.get());
  return {panels};
}

PackedWeights::Floats PackedWeights::panels(const std::shared_ptr<Constant>& constant,
                                            const Panels& form) {
  return product(constant, form, Algorithm::direct).panels;
}

PackedWeights::Right PackedWeights::product(const std::shared_ptr<Constant>& constant,
                                            const Panels& form, Algorithm algorithm) {
  Right& kept = packed_[key_of(constant, form, algorithm)];
  if (kept.panels) return kept;

  const Tensor tensor = constant->load();
  const std::shared_ptr<float> packed = allocate<float>(form.source.shape[0] * form.matrix_size());
  for_each_panel(form, [&](const PanelLayouts& panel) {
    VectorCopy(kernels_, panel.source, panel.packed, sizeof(float))
        .copy_all(tensor.data(), packed.get());
  });
  const Right right = prepared(packed, form, algorithm, 1, form.depth());
  if (form.source.size() == element_count(tensor.shape())) {
    constant->replace_source(
        [right, form, shape = tensor.shape()] { return unpack(right, form, shape); });
  }
  return kept = right;
}

PackedWeights::Right PackedWeights::winograd(const std::shared_ptr<Constant>& constant,
                                             const Panels& form, Algorithm algorithm) {
  Right& kept = packed_[key_of(constant, form, algorithm)];
  if (kept.panels) return kept;

  const int side = winograd_side(algorithm);
  constexpr int64_t taps = 9;
  const int64_t positions = int64_t{side + 2} * (side + 2);
  const int64_t channels = form.depth() / taps;
  const Tensor tensor = constant->load();
  const std::shared_ptr<float> packed = allocate<float>(form.matrix_size() / taps * positions);
  std::vector<float> panel_taps;
  float* next = packed.get();
  for_each_panel(form, [&](PanelLayouts panel) {
    const int64_t tap_size = channels * panel.padded_width;
    panel_taps.assign(taps * tap_size, 0);
    panel.packed.offset = 0;
    VectorCopy(kernels_, panel.source, panel.packed, sizeof(float))
        .copy_all(tensor.data(), panel_taps.data());
    kernels_.winograd_weights(side, panel_taps.data(), next, tap_size);
    next += positions * tap_size;
  });
  return kept = prepared(packed, form, algorithm, positions, channels);
}

PackedWeights::Floats PackedWeights::depthwise(const std::shared_ptr<Constant>& constant,
                                               const Panels& form) {
  Floats& kept = packed_[key_of(constant, form, Algorithm::depthwise)].panels;
  if (kept) return kept;

  const int64_t size = form.columns();
  const int64_t taps = form.depth() / size;
  const int64_t channels = form.source.shape[0] * size;
  const int64_t padded = round_up(channels, form.lanes);
  const Tensor dense = gather_elements(constant->load(), form.source);
  const float* weight = dense.values<float>().data();
  const std::shared_ptr<float> packed = allocate<float>(size * taps * padded);
  for (int64_t first = 0; first < channels; first += size) {
    for (int64_t tap = 0; tap < taps; ++tap) {
      for (int64_t input = 0; input < size; ++input) {
        for (int64_t output = 0; output < size; ++output) {
          const int64_t turn = output >= input ? output - input : output - input + size;
          packed.get()[(turn * taps + tap) * padded + first + input] = *weight++;
        }
      }
    }
  }
  return kept = packed;
}

}  // namespace keener::cpu
