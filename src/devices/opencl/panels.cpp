#include "devices/opencl/panels.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/copy.h"

namespace keener::opencl {
namespace {

struct Packing {
  struct Move {
    Layout from;
    Layout to;
  };

  explicit Packing(const PanelForm& form) {
    // Matrices that repeat are packed once.
    Layout source = form.source;
    for (std::size_t axis = 0; axis < form.batch_axes; ++axis) {
      if (source.strides[axis] == 0) source.shape[axis] = 1;
    }
    // Both get an axis of panels, between those of the batch and those of the depth.
    const auto panel_axis = static_cast<int64_t>(form.batch_axes);
    const int64_t columns = source.shape.back();
    source.shape.insert(source.shape.begin() + panel_axis, ceil_div(columns, form.width));
    source.strides.insert(source.strides.begin() + panel_axis, form.width * source.strides.back());
    source.shape.back() = form.width;
    const Layout packed = Layout::dense(source.shape);
    size = packed.size();
    starts = axes_between(packed, 0, panel_axis)
                 .broadcast_to(axes_between(form.source, 0, panel_axis).shape);

    const auto add_move = [&](int64_t first_panel, int64_t panels, int64_t width) {
      const auto part = [&](const Layout& layout) {
        return layout.sliced(panel_axis, first_panel, panels)
            .sliced(std::ssize(layout.shape) - 1, 0, width);
      };
      if (panels > 0 && width > 0) moves.push_back({part(source), part(packed)});
    };
    add_move(0, columns / form.width, form.width);
    add_move(columns / form.width, 1, columns % form.width);
  }

  /// The whole panels, and the last if it is narrower.
  std::vector<Move> moves;
  Layout starts;
  int64_t size = 0;
};

}  // namespace

Panels pack_transformed(Recipe& recipe, std::size_t input, const PanelForm& form,
                        const Weights::Form& key,
                        const std::function<Tensor(const Tensor&)>& transform) {
  const Packing packing(form);
  Buffer buffer = recipe.weights.in_form(recipe.constant(input), key, [&](const Tensor& stored) {
    const Tensor source = transform(stored);
    Tensor packed(DataType::float32, {packing.size + form.zeros});
    std::ranges::fill(packed.values<float>(), 0.0F);
    for (const auto& [from, to] : packing.moves) {
      copy_elements(source.data(), from, packed.data(), to, sizeof(float));
    }
    return packed;
  });
  return {{.type = recipe.machine.stored(DataType::float32), .buffer = std::move(buffer)},
          packing.starts,
          form.width,
          packing.size};
}

Panels pack_input(Recipe& recipe, std::size_t input, const PanelForm& form) {
  if (recipe.constant(input)) {
    return pack_transformed(recipe, input, form, {form.source, form.width, form.zeros},
                            std::identity());
  }
  const Packing packing(form);
  const View source = recipe.input(input);
  const View packed = recipe.spare(source.array.type, {packing.size + form.zeros});
  for (const auto& [from, to] : packing.moves) add_copy(recipe, source.as(from), packed.as(to));
  if (form.zeros > 0) {
    add_elementwise(recipe, element_way(recipe.hardware(), form.zeros, 1).guess,
                    packed.as(packed.layout.sliced(0, packing.size, form.zeros)), {},
                    "STORE_ELEMENT(output, 0);");
  }
  return {packed.array, packing.starts, form.width, packing.size};
}

}  // namespace keener::opencl
