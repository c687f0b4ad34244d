#include "devices/vta/link/workspace.h"

#include <gtest/gtest.h>

#include "devices/vta/programs.h"

namespace keener::vta {
namespace {

std::shared_ptr<Workspace> small_workspace() {
  return std::make_shared<Workspace>(
      open_local_link({.memory_bytes = test_memory_bytes}, best_kernels()));
}

TEST(VtaWorkspace, JoinsWhatIsFreedInAnyOrder) {
  const auto workspace = small_workspace();
  constexpr int64_t size = test_memory_bytes / 4;
  std::array<std::size_t, 3> order{0, 1, 2};
  do {
    std::array regions{workspace->allocate(size), workspace->allocate(size),
                       workspace->allocate(size)};
    EXPECT_EQ(regions[2]->address - regions[0]->address, 2 * size);
    EXPECT_THROW(workspace->allocate(size), Error);
    for (const std::size_t index : order) regions[index].reset();
    EXPECT_EQ(workspace->allocate(3 * size + size / 2)->address % 256, 0);
  } while (std::ranges::next_permutation(order).found);
}

TEST(VtaWorkspace, SharesEqualContentsAndGoesWithItsLastRegion) {
  auto workspace = small_workspace();
  const std::weak_ptr<Workspace> watched = workspace;
  auto region = workspace->share({1, 2, 3});
  EXPECT_EQ(workspace->share({1, 2, 3}), region);
  EXPECT_NE(workspace->share({1, 2, 4}), region);
  workspace.reset();
  EXPECT_FALSE(watched.expired());
  region.reset();
  EXPECT_TRUE(watched.expired());
}

}  // namespace
}  // namespace keener::vta
