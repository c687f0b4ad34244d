// Whole graphs on OpenCL, against the interpreter.
#include <cmath>

#include "base/scratch.h"
#include "devices/opencl/on_opencl.h"
#include "devices/problem.h"
#include "ops/elements.h"
#include "runtime/random_graph.h"

namespace keener::test {
namespace {

using testing::ElementsAre;

testing::AssertionResult runs_right_on_opencl(const GraphBuilder& builder) {
  const Graph graph = builder.graph();
  return same_values(on_opencl(builder.graph()).run(feeds_of(builder)),
                     interpret(graph, builder.samples()))
         << graph_text(graph);
}

void expect_right_and_all_on_device(const GraphBuilder& builder) {
  EXPECT_TRUE(runs_right_on_opencl(builder));
  EXPECT_THAT(step_names(on_opencl(builder.graph()), feeds_of(builder)),
              testing::Each(testing::Not(testing::StartsWith("cpu"))));
}

TEST(OpenClGraphs, RandomOnes) {
  for (int seed = 0; seed < (is_on_oclgrind() ? 10 : 2) * rounds(); ++seed) {
    const Shape input{1 + seed % 3, 1 + (seed * 7 + 4) % 19, 2 + seed % 5, 2 + seed % 4};
    ASSERT_TRUE(runs_right_on_opencl(RandomGraph(seed, input, 8).builder())) << "seed " << seed;
  }
}

TEST(OpenClGraphs, MasksAndIndicesStayOnTheDevice) {
  GraphBuilder g;
  const Term x = g.input({3, 4, 5});
  const Term ids = g.input_like(Tensor::from({2, 2}, Integers{0, -1, 2, 1}));
  g.output(op("Gather", {x, ids}, {{"axis", int64_t{1}}}));
  g.output(op("GatherND", {x, ids}));
  g.output(op("GatherElements", {x, reshape(ids, {2, 1, 2})}, {{"axis", int64_t{2}}}));
  const Term is_inner = op("And", {op("Less", {x, g.filled({}, 1)}), op("Greater", {x, x * x})});
  g.output(op("Where", {is_inner, x, g.filled({5}, -INFINITY)}));
  g.output(ids * ids - ids);
  g.output(op("Pad", {x, g.list({0, 1, -1, 0, 2, 3}), g.filled({}, 7)}));
  g.output(op("Pad", {x, g.list({0, 1, 2, 0, 2, 3})}, {{"mode", "reflect"}}));
  g.output(op("Tile", {ids, g.list({2, 3})}));
  expect_right_and_all_on_device(g);
}

TEST(OpenClGraphs, AttentionCountsKeysThatComeAfterManyMaskedOnes) {
  constexpr int64_t keys = 150;
  Reals mask(keys, -std::numeric_limits<float>::infinity());
  std::fill(mask.end() - 10, mask.end(), 0);
  GraphBuilder g;
  g.output(op("ScaledAttention", {g.input({2, 3, 8}), g.input({2, 8, keys}), g.input({2, keys, 6}),
                                  g.input_like(list_of(mask))}));
  EXPECT_TRUE(runs_right_on_opencl(g));
}

TEST(OpenClGraphs, SlicesThatStartBetweenVectorsAreRead) {
  for (const int64_t first : {0, 1, 2, 4}) {
    GraphBuilder g;
    const Term rows =
        op("Slice", {g.input({9, 24}), g.constant(list_of(Integers{first})),
                     g.constant(list_of(Integers{first + 16})), g.constant(list_of(Integers{1}))});
    g.output(op("MatMul", {rows, g.weights({16, 8})}));
    EXPECT_TRUE(runs_right_on_opencl(g)) << first;
  }
}

TEST(OpenClGraphs, CastsSaturateAsOnTheCpu) {
  GraphBuilder g;
  const Term x = g.input_like(list_of(Reals{-1e30F, -129.9F, -0.9F, 0, 255.9F, 3e9F, 1e30F, NAN}));
  for (const DataType type :
       {DataType::int8, DataType::uint8, DataType::int32, DataType::int64, DataType::boolean}) {
    g.output(cast(x, type));
  }
  expect_right_and_all_on_device(g);
}

TEST(OpenClGraphs, FiltersMayBeInputs) {
  GraphBuilder g;
  const Term x = g.input({1, 4, 5, 5});
  const Attribute pads = Integers(4, 1);
  g.output(op("Conv", {x, g.input({3, 4, 3, 3})}, {{"pads", pads}}));
  g.output(op("Conv", {x, g.input({4, 1, 3, 3})}, {{"pads", pads}, {"group", int64_t{4}}}));
  expect_right_and_all_on_device(g);
}

TEST(OpenClGraphs, LightStepsJoinAnOperatorThatTheDeviceLacks) {
  GraphBuilder g;
  const auto product = [&](Term x) { return op("MatMul", {x, g.weights({8, 8})}); };
  const auto running_sum = [&](Term x) {
    return op("CumSum", {x, g.constant(Tensor::from({}, Integers{1}))});
  };
  g.output(product(running_sum(op("Tanh", {running_sum(product(g.input({2, 8})))}))));
  EXPECT_TRUE(runs_right_on_opencl(g));
  EXPECT_THAT(step_names(on_opencl(g.graph()), feeds_of(g)),
              ElementsAre("Upload", "MatMul", "Download", "cpu CumSum", "cpu Chain", "cpu CumSum",
                          "Upload", "MatMul", "Download"));
}

TEST(OpenClGraphs, AnIndexOutOfRangeIsAnErrorAndHarmsNothing) {
  GraphBuilder g;
  const Term ids = g.input_like(list_of(Integers{1, 4}));
  g.output(op("MatMul", {op("Gather", {g.weights({5, 3}), ids}), g.weights({3, 2})}));
  const LoadedModel model = on_opencl(g.graph());
  for (const int64_t index : {int64_t{5}, int64_t{-6}, (int64_t{1} << 32) + 1}) {
    EXPECT_THAT([&] { std::ignore = model.run({{"in0", list_of(Integers{0, index})}}); },
                refuses(Error::Kind::invalid_input, "an index is out of range"));
  }
  EXPECT_TRUE(same_values(model.run(feeds_of(g)), interpret(g.graph(), g.samples())));
}

TEST(OpenClGraphs, HalvesTakeHalfTheMemoryAndStayClose) {
  GraphBuilder g;
  const Term x = op("Relu", {convolve(g.input({1, 8, 6, 6}), 8, 16)});
  // The lowest float must not turn into an infinity, or its product with 0 into a NaN.
  const Term mask = g.input_like(list_of(Reals{0, 0, 0, 0, 0, -3.4e38F}));
  g.output(op("Softmax", {x + mask + mask * g.input_like(list_of(Reals{0}))}));
  const LoadedModel whole = on_opencl(g.graph());
  const LoadedModel halved = on_opencl(g.graph(), {.precision = "f16"});
  const Tensor found = halved.run(feeds_of(g))[0];
  const Tensor expected = interpret(g.graph(), g.samples())[0];
  EXPECT_TRUE(is_close(found, expected, 3e-3));
  EXPECT_FALSE(is_close(found, expected, 1e-6));
  EXPECT_EQ(halved.model().device().weight_bytes() * 2, whole.model().device().weight_bytes());
}

TEST(OpenClGraphs, AUsersKernelWorksOnTheDevice) {
  GraphBuilder g;
  g.output(convolve(op("Neg", {convolve(g.input({1, 3, 4, 4}), 3, 4, 1)}), 4, 2, 1));
  const Graph graph = with_kernel(g, {R"(
      kernel void negate(global const float* x, global float* y) {
        local float shared[16];
        shared[get_local_id(0)] = x[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        y[get_global_id(0) ^ 15] = -shared[15 - get_local_id(0)];
      })",
                                      "negate",
                                      {64},
                                      {16}});
  const LoadedModel model = on_opencl(graph);
  EXPECT_TRUE(same_values(model.run(feeds_of(g)), interpret(g.graph(), g.samples())));
  const std::vector<std::string> steps = step_names(model, feeds_of(g));
  EXPECT_EQ(std::ranges::count(steps, "CustomKernel"), 1);
  EXPECT_EQ(std::ranges::count(steps, "Download"), 1);
}

/// For the test that Oclgrind is on the watch.
TEST(UsersKernel, DISABLED_HasARace) {
  GraphBuilder g;
  g.output(op("Neg", {g.input({8})}));
  const std::string source = "kernel void k(global float* x, global float* y) { y[0] += x[0]; }";
  EXPECT_EQ(on_opencl(with_kernel(g, {source, "k"})).run(feeds_of(g)).size(), 1);
}

}  // namespace
}  // namespace keener::test
