// MatMul. One matrix on the right multiplies all the rows of the batch as one product.
#include "ops/matmul.h"

#include "devices/opencl/product.h"

namespace keener::opencl {
namespace {

constexpr std::size_t right_input = 1;

Layout with_unit_axis(Layout layout, int64_t axis) {
  layout.shape.insert(layout.shape.begin() + axis, 1);
  layout.strides.insert(layout.strides.begin() + axis, 0);
  return layout;
}

/// A vector is one row on the left and one column on the right.
class Operands {
 public:
  explicit Operands(const Workload& workload)
      : left_(workload.inputs[0].layout),
        right_(workload.inputs[right_input].layout),
        shape_(as_result(workload.outputs[0].layout).shape) {}

  [[nodiscard]] Layout as_result(Layout layout) const {
    if (right_.rank() == 1) layout = with_unit_axis(layout, std::ssize(layout.shape));
    if (left_.rank() == 1) layout = with_unit_axis(layout, std::ssize(layout.shape) - 1);
    return layout;
  }

  [[nodiscard]] std::size_t batch_axes() const { return right_.rank() > 2 ? shape_.size() - 2 : 0; }

  [[nodiscard]] Layout left() const {
    Shape shape = shape_;
    shape.back() = depth();
    return left_.broadcast_to(shape);
  }

  [[nodiscard]] Layout right() const {
    Shape shape(shape_.begin(), shape_.begin() + static_cast<int64_t>(batch_axes()));
    shape.insert(shape.end(), {depth(), shape_.back()});
    return (right_.rank() == 1 ? with_unit_axis(right_, 1) : right_).broadcast_to(shape);
  }

  [[nodiscard]] ProductSize size() const {
    const int64_t matrices = element_count(std::span(shape_).first(batch_axes()));
    return {matrices, element_count(shape_) / matrices / shape_.back(), shape_.back(), depth()};
  }

 private:
  [[nodiscard]] int64_t depth() const { return left_.shape.back(); }

  const Layout& left_;
  const Layout& right_;
  Shape shape_;
};

std::optional<Terms> matmul_terms(const Workload& workload) {
  const Shape& shape = workload.outputs[0].shape();
  const Operand& right = workload.inputs[right_input];
  const bool residual_widens_result =
      matmul_shape(to_dims(workload.inputs[0].shape()), to_dims(right.shape())) != to_dims(shape);
  if (residual_widens_result || right.layout.size() > most_elements / 4) return std::nullopt;
  Terms terms{.output_order = row_major_order(shape.size()), .spaced_rows = true};
  require_contiguous_rows(workload, 0, terms);
  if (right.is_constant) terms.packed = {right_input};
  return terms;
}

std::vector<Way> matmul_ways(const Workload& workload, const Machine& machine) {
  return {product_way(machine.hardware(), Operands(workload).size())};
}

void write_matmul(Recipe& recipe) {
  const Operands operands(recipe.workload);
  const PanelForm form{operands.right(), operands.batch_axes(),
                       panel_width(recipe, operands.size().columns)};
  const int64_t last_axis = std::ssize(recipe.workload.outputs[0].shape()) - 1;
  add_product(
      recipe,
      {.left = recipe.input(0).as(operands.left()),
       .right = pack_input(recipe, right_input, form),
       .finish = Finish::of(recipe, last_axis, operands.batch_axes(),
                            [&](const Layout& layout) { return operands.as_result(layout); })},
      recipe.schedule);
}

}  // namespace

const Implementation matmul_implementation{matmul_terms, matmul_ways, write_matmul};

}  // namespace keener::opencl
