// Convolutions and pools that no kernel takes as they are, rewritten in terms of what kernels do.

#include <algorithm>

#include "passes/rewrite.h"
#include "support/guarded_random.h"

namespace keener {
namespace {

using test::Random;

enum class Filters { constant, computed };

/// Conv, ConvTranspose or a pool, on random settings.
Term any_window(GraphBuilder& g, Random& random, const std::string& name, int64_t axes,
                Filters source = Filters::constant) {
  const bool is_transposed = name == "ConvTranspose";
  const bool is_pool = name.ends_with("Pool");
  const bool tiles = random.one_in(3);
  const int64_t groups = random.between(1, 2);
  const int64_t inputs = random.between(1, 3);
  const int64_t outputs = random.between(1, 3);
  Shape input{random.between(1, 2), groups * inputs};
  Shape filters = is_transposed ? Shape{groups * inputs, outputs} : Shape{groups * outputs, inputs};
  Integers open_axes{0};
  Integers strides;
  Integers dilations;
  Integers output_padding;
  Integers pads(2 * axes);
  for (int64_t axis = 0; axis < axes; ++axis) {
    const int64_t kernel = filters.emplace_back(random.between(1, 3));
    input.push_back(random.between(5, 7));
    open_axes.push_back(2 + axis);
    strides.push_back(tiles ? kernel : random.between(1, 3));
    dilations.push_back(tiles ? 1 : random.between(1, 2));
    output_padding.push_back(tiles ? 0 : random.between(0, strides.back() - 1));
    for (const int64_t end : {axis, axes + axis}) {
      pads[end] = tiles ? 0 : random.between(0, kernel - 1);
    }
  }
  Attributes attributes{{"kernel_shape", Integers(filters.begin() + 2, filters.end())},
                        {"strides", strides},
                        {"dilations", dilations},
                        {"pads", pads}};
  const Term x = g.input(input, open_axes);
  if (is_pool) return op(name, {x}, attributes);
  attributes.set("group", groups);
  if (is_transposed) attributes.set("output_padding", output_padding);
  const Term bias = random.one_in(2) ? g.weights({groups * outputs}) : Term();
  return op(name,
            {x, source == Filters::constant ? g.weights(filters) : g.input(filters, {}), bias},
            attributes);
}

/// No node that slides a window keeps `rank` axes, and the values stay.
void expect_none_left(const std::string& name, int64_t axes, Filters source = Filters::constant) {
  for (int seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(name + ", seed " + std::to_string(seed));
    Random random(seed);
    GraphBuilder g(seed % 2 == 0 ? Sizes::fixed : Sizes::open);
    g.output(any_window(g, random, name, axes, source));
    Graph graph = g.graph();
    simplify(graph);
    EXPECT_TRUE(std::ranges::none_of(graph.nodes, [&](const Node& node) {
      return node.op == name && graph.values[node.outputs[0]].info.rank() == axes + 2;
    })) << outline(graph);
    EXPECT_TRUE(same_values(interpret(graph, g.samples()), interpret(g.graph(), g.samples())));
  }
}

TEST(SplitVolumes, LeavesOnlyPlanes) {
  for (const char* name : {"Conv", "MaxPool", "AveragePool"}) expect_none_left(name, 3);
}

TEST(UnfoldConvolutions, TakesComputedFiltersAndTransposedVolumes) {
  for (const int64_t axes : {1, 2, 3}) {
    expect_none_left("Conv", axes, Filters::computed);
    expect_none_left("ConvTranspose", axes, Filters::computed);
  }
  expect_none_left("ConvTranspose", 3);
}

TEST(UnfoldConvolutions, AnEmptyOutputPaddingIsNone) {
  GraphBuilder g;
  g.output(op("ConvTranspose", {g.input({1, 2, 5}), g.input({2, 3, 2}, {})},
              {{"output_padding", Integers()}}));
  Graph graph = g.graph();
  simplify(graph);
  EXPECT_EQ(std::ranges::count(graph.nodes, "ConvTranspose", &Node::op), 0);
  EXPECT_TRUE(same_values(interpret(graph, g.samples()), interpret(g.graph(), g.samples())));
}

TEST(UnfoldConvolutions, NearMisses) {
  expect_untouched(unfold_convolutions,
                   [](GraphBuilder& g) { return convolve(g.input({1, 2, 5, 5}), 2, 3); });
  expect_untouched(unfold_convolutions, [](GraphBuilder& g) {
    return op("Conv", {g.input({1, 1, 200}), g.input({1, 1, 100}, {})});
  });
  for (const Attributes& longer_than_its_taps :
       {Attributes{{"output_padding", Integers{1}}, {"dilations", Integers{2}}},
        Attributes{{"output_shape", Integers{9}}}}) {
    expect_untouched(unfold_convolutions, [&](GraphBuilder& g) {
      return op("ConvTranspose", {g.input({1, 2, 5}), g.input({2, 3, 2}, {})},
                longer_than_its_taps);
    });
  }
}

}  // namespace
}  // namespace keener
