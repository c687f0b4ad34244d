#include "devices/opencl/product.h"

#include <algorithm>
#include <numeric>

#include "base/arithmetic.h"

namespace keener::opencl {
namespace {

/// What divides the distance between any two rows.
int64_t common_stride(const Layout& matrices) {
  int64_t common = 0;
  for (std::size_t axis = 0; axis + 1 < matrices.rank(); ++axis) {
    if (matrices.shape[axis] > 1) common = std::gcd(common, matrices.strides[axis]);
  }
  return common;
}

void add_sums(Recipe& recipe, const Product& product, const Schedule& schedule,
              const Finish& finish, int64_t split_depth) {
  const auto& [left, window, right, whole] = product;
  KernelCall call("product", schedule.vector, group_size(schedule));
  call.use("tile")
      .use("product_block")
      .use(schedule.block_depth > 0 ? "product_staged" : "product_direct");
  if (window) {
    const Layout& layout = left.layout;
    pass_images(call, "left", left.as(axes_between(layout, 1, layout.rank())));
    call.define_offsets("left_batch", axes_between(layout, 0, 1)).define("left_column", 1);
    define_window(call, *window);
  } else {
    pass_matrices(call, "left", left, whole.batch_axes);
    call.define("TAP_LINES", 1).define("TAP_PIXELS", 1);
  }
  call.pass("right", right.array)
      .define_offsets("right_batch", right.starts)
      .define("PANEL_WIDTH", right.width)
      .define("LEFT_STRIDES", common_stride(left.layout))
      .define_flag("IS_WINDOW", window.has_value())
      .define("ZEROS", window ? right.first_zero : 0)
      .define("CHANNELS", left.layout.shape.back())
      .define("COLUMNS", whole.columns())
      .define("TILE_ROWS", schedule.tile_rows)
      .define("TILE_VECTORS", schedule.tile_columns / schedule.vector)
      .define("GROUP_ROWS", schedule.group_rows)
      .define("GROUP_COLUMNS", schedule.group_columns)
      .define("GROUP_DEPTH", schedule.group_depth)
      .define("STAGE_DEPTH", schedule.block_depth)
      .define("SPLITS", finish.matrices() / whole.matrices())
      .define("SPLIT_DEPTH", split_depth);
  finish.pass_to(call);
  const int64_t blocks = ceil_div(whole.rows(), block_height(schedule)) *
                         ceil_div(whole.columns(), block_width(schedule));
  recipe.add(call, finish.matrices() * blocks, whole.rows());
}

}  // namespace

int64_t panel_width(const Recipe& recipe, int64_t columns) {
  const Schedule& schedule = recipe.schedule;
  if (!recipe.hardware().has_near_local_memory) return block_width(schedule);
  // A GPU is as fast with whole rows, and then nearly all schedules share one form of the weights.
  constexpr int64_t usual_vector = 4;
  return round_up(columns, std::max(schedule.vector, usual_vector));
}

void add_product(Recipe& recipe, const Product& product, const Schedule& schedule) {
  const Finish& whole = product.finish;
  const Window window = product.window.value_or(Window());
  const int64_t depth =
      window.vertical.kernel * window.horizontal.kernel * product.left.layout.shape.back();
  // A split is whole stages.
  const int64_t split_depth =
      round_up(ceil_div(depth, schedule.splits), std::max<int64_t>(schedule.block_depth, 1));
  const int64_t splits = ceil_div(depth, split_depth);
  if (splits == 1) return add_sums(recipe, product, schedule, whole, depth);

  const View partials = recipe.spare(ElementType::of(DataType::float32),
                                     {whole.matrices() * splits, whole.rows(), whole.columns()});
  add_sums(recipe, product, schedule, {.output = partials, .batch_axes = 1}, split_depth);
  const Schedule adding =
      element_way(recipe.hardware(), whole.output.layout.size(), whole.columns()).guess;
  KernelCall call("add_splits", adding.vector, adding.group_rows);
  call.pass("partials", partials.array).define("ROWS", whole.rows()).define("SPLITS", splits);
  whole.pass_to(call);
  add_for_each_vector(recipe, call, whole.matrices() * whole.rows(), whole.columns());
}

void define_window(KernelCall& call, const Window& window) {
  for (const auto& [unit, axis] :
       {std::pair("LINE", window.vertical), std::pair("PIXEL", window.horizontal)}) {
    call.define(fmt::format("INPUT_{}S", unit), axis.input)
        .define(fmt::format("OUTPUT_{}S", unit), axis.output)
        .define(fmt::format("TAP_{}S", unit), axis.kernel)
        .define(fmt::format("{}_STRIDE", unit), axis.stride)
        .define(fmt::format("{}_DILATION", unit), axis.dilation)
        .define(fmt::format("{}_PAD", unit), axis.pad_begin);
  }
}

void pass_images(KernelCall& call, const std::string& name, const View& images) {
  const Layout& layout = images.layout;
  const auto stride = [&](int axis) { return layout.shape[axis] == 1 ? 0 : layout.strides[axis]; };
  call.pass(name, images.first())
      .define(name + "_image", stride(0))
      .define(name + "_line", stride(1))
      .define(name + "_pixel", stride(2));
}

}  // namespace keener::opencl
