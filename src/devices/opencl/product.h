// Matrix products, which carry nearly all of a network's arithmetic.
#pragma once

#include "devices/opencl/finish.h"
#include "devices/opencl/panels.h"
#include "runtime/geometry.h"

namespace keener::opencl {

struct ProductSize {
  int64_t matrices = 1;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t depth = 1;
};

/// Way::cost of a kernel that only moves so many floats.
double kernel_cost(const Hardware& hardware, int64_t floats);
Way product_way(const Hardware& hardware, const ProductSize& size);

/// Of the output that a group makes.
inline int64_t block_height(const Schedule& schedule) {
  return schedule.group_rows * schedule.tile_rows;
}
inline int64_t block_width(const Schedule& schedule) {
  return schedule.group_columns * schedule.tile_columns;
}

/// How the recipe's schedule wants a right side of so many columns to be packed.
int64_t panel_width(const Recipe& recipe, int64_t columns);

struct Product {
  /// Matrices as in `finish`. With a window: the batch, images, lines, pixels and channels.
  View left;
  std::optional<Window> window;
  Panels right;
  Finish finish;
};

void add_product(Recipe& recipe, const Product& product, const Schedule& schedule);

/// INPUT_LINES, TAP_PIXELS, LINE_STRIDE and so on.
void define_window(KernelCall& call, const Window& window);
/// Passes images, lines, pixels and channels, with NAME_image, NAME_line and NAME_pixel.
void pass_images(KernelCall& call, const std::string& name, const View& images);

}  // namespace keener::opencl
