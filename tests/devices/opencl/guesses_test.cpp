// The guesses for GPUs that the tests do not have.
#include <gtest/gtest.h>

#include "devices/opencl/product.h"

namespace keener::opencl {
namespace {

TEST(ProductGuess, IsLegalAndStagedOnSmallGpusToo) {
  for (const int64_t largest_group : {64, 256, 1024}) {
    const Hardware gpu{.compute_units = 8,
                       .largest_group = largest_group,
                       .local_bytes = 16 << 10,
                       .has_near_local_memory = true};
    for (const int64_t rows : {1, 7, 512, 100'000}) {
      for (const int64_t columns : {1, 3, 24, 512}) {
        for (const int64_t depth : {1, 27, 4608}) {
          const Way way = product_way(gpu, {1, rows, columns, depth});
          SCOPED_TRACE(shape_text(Shape{largest_group, rows, columns, depth}));
          EXPECT_TRUE(is_among({&way, 1}, gpu, way.guess)) << schedule_text(way.guess);
          EXPECT_GT(way.guess.block_depth, 0);
        }
      }
    }
  }
}

}  // namespace
}  // namespace keener::opencl
