// The choice of instruction set, and the life of packed weights.
#include <gmock/gmock.h>

#include <cstdlib>
#include <numeric>

#include "devices/cpu/cpu_device.h"
#include "keener/error.h"

namespace keener::cpu {
namespace {

using testing::ElementsAreArray;
using testing::HasSubstr;

/// The first of `names` that this CPU can run, or else the portable set.
std::string first_supported(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    for (const auto* const* set = kernels::supported_kernels(); *set != nullptr; ++set) {
      if (name == (*set)->name) return name;
    }
  }
  return "portable";
}

TEST(ChooseKernels, TakesTheBestSetUpToTheCap) {
  const std::vector<std::vector<std::string>> families{
      {"avx512bf16", "avx512vnni", "avx512", "avxvnni", "avx2", "portable"},
      {"neondot", "neon", "portable"}};
  for (const std::vector<std::string>& family : families) {
    for (auto cap = family.begin(); cap != family.end(); ++cap) {
      EXPECT_EQ(choose_kernels(*cap).name, first_supported({cap, family.end()})) << *cap;
    }
  }
}

TEST(ChooseKernels, TakesTheBestOfAllWithoutACap) {
  const auto* const* best = kernels::supported_kernels();
  while (best[1] != nullptr) ++best;
  EXPECT_EQ(&choose_kernels(""), *best);
}

TEST(ChooseKernels, NamesAnUnknownCap) {
  EXPECT_THAT([] { choose_kernels("avx3"); },
              testing::ThrowsMessage<Error>(HasSubstr("KEENER_ISA is 'avx3'")));
}

TEST(Machine, ObeysTheEnvironment) {
  setenv("KEENER_ISA", "portable", 1);
  const Machine machine = Machine::detect(3);
  unsetenv("KEENER_ISA");
  EXPECT_STREQ(machine.kernels->name, "portable");
  EXPECT_EQ(machine.threads, 3);
  EXPECT_THAT(make_device(machine)->target().fingerprint, HasSubstr("portable"));
}

TEST(PackedWeights, ReplaceTheConstantRestoreItAndAreShared) {
  const Shape shape{5, 37};
  std::vector<float> values(element_count(shape));
  std::iota(values.begin(), values.end(), 0.5F);
  const auto product_of = [&](int64_t rows) {
    return Workload{"MatMul",
                    {},
                    {{DataType::float32, Layout::dense({rows, shape[0]})},
                     {DataType::float32, Layout::dense(shape), true}},
                    {{DataType::float32, Layout::dense({rows, shape[1]})}}};
  };
  for (const auto* const* set = kernels::supported_kernels(); *set != nullptr; ++set) {
    SCOPED_TRACE((*set)->name);
    auto storage = std::make_shared<std::vector<float>>(values);
    const std::vector<std::shared_ptr<Constant>> constants{
        nullptr,
        std::make_shared<Constant>(Tensor(DataType::float32, shape, {storage, storage->data()}))};
    auto device = make_device({*set, 1, 1 << 20});
    device->build(product_of(1), device->best_guess(product_of(1)), constants);
    EXPECT_EQ(storage.use_count(), 1) << "the weights are held twice";

    const std::size_t bytes = device->weight_bytes();
    EXPECT_GE(bytes, values.size() * sizeof(float));
    device->build(product_of(50), device->best_guess(product_of(50)), constants);
    EXPECT_EQ(device->weight_bytes(), bytes);

    device.reset();
    const Tensor restored = constants[1]->load();
    EXPECT_EQ(restored.shape(), shape);
    EXPECT_THAT(values, ElementsAreArray(restored.values<float>().data(), restored.size()));
  }
}

}  // namespace
}  // namespace keener::cpu
