// What becomes of QuantizeLinear and DequantizeLinear.
#include "ops/elements.h"
#include "passes/rewrite.h"

namespace keener {
namespace {

/// Scales are powers of two, so that no rewrite changes how a value rounds.
struct Levels {
  float scale = 0x1p-5F;
  int zero = 100;
  DataType type = DataType::uint8;
};

Term converted_by(const std::string& name, Term x, Levels levels) {
  GraphBuilder& g = *x.builder;
  return op(name, {x, g.filled({}, levels.scale),
                   g.constant(converted(Tensor::from<int>({}, {levels.zero}), levels.type))});
}
Term to_bytes(Term x, Levels levels = {}) { return converted_by("QuantizeLinear", x, levels); }
Term from_bytes(Term x, Levels levels = {}) { return converted_by("DequantizeLinear", x, levels); }
Term through_bytes(Term x, Levels levels = {}) { return from_bytes(to_bytes(x, levels), levels); }

Term byte_weights(GraphBuilder& g, const Shape& shape) {
  return g.constant(converted(g.random_tensor(shape, 127), DataType::int8));
}

/// With a scale for each of four places along `axis`.
Term scaled_bytes(GraphBuilder& g, const Shape& shape, int64_t axis) {
  const Term scales = g.constant(list_of<float>({0x1p-9F, 0x1p-10F, 0x1p-8F, 0x1p-9F}));
  return op("DequantizeLinear", {byte_weights(g, shape), scales}, {{"axis", axis}});
}

Term coded_image(GraphBuilder& g, Levels levels = {}) {
  return through_bytes(g.input({2, 4, 4, 4}), levels);
}
Term coded_rows(GraphBuilder& g) { return through_bytes(g.input({3, 4})); }

Term quantized_layer(Term x, int64_t axis = 0) {
  GraphBuilder& g = *x.builder;
  return op("Conv", {x, scaled_bytes(g, {4, 4, 3, 3}, axis), g.filled({4}, 0.25)},
            {{"pads", Integers(4, 1)}});
}

Term max_pooled(Term x) { return op("MaxPool", {x}, {{"kernel_shape", Integers{2, 2}}}); }

TEST(Quantized, AResidualBlockStaysInBytes) {
  for (const Levels levels : {Levels(), Levels{.zero = -7, .type = DataType::int8}}) {
    expect_rewritten(simplify,
                     "QuantizeLinear QuantizedConv(clamp) QuantizedConv(residual,clamp) MaxPool "
                     "Flatten DequantizeLinear",
                     [&](GraphBuilder& g) {
                       const Term x = coded_image(g, levels);
                       const Term inner = through_bytes(op("Relu", {quantized_layer(x)}), levels);
                       const Term sum = through_bytes(quantized_layer(inner), levels) + x;
                       const Term pooled = max_pooled(through_bytes(op("Relu", {sum}), levels));
                       return op("Flatten", {through_bytes(pooled, levels)});
                     });
  }
}

TEST(Quantized, ARoundingThatAnotherNodeSeesStays) {
  expect_rewritten(simplify, "QuantizeLinear QuantizedConv DequantizeLinear QuantizedChain(add)",
                   [](GraphBuilder& g) {
                     const Term x = coded_image(g);
                     return g.output(through_bytes(quantized_layer(x))) + x;
                   });
  expect_rewritten(
      simplify, "QuantizeLinear QuantizedConv QuantizedChain(clamp)", [](GraphBuilder& g) {
        return op("Relu", {from_bytes(to_bytes(quantized_layer(coded_image(g))), {.zero = 90})});
      });
}

TEST(Quantized, ScalesMustRunAlongTheOutputChannels) {
  expect_rewritten(simplify, "QuantizeLinear DequantizeLinear Conv",
                   [](GraphBuilder& g) { return quantized_layer(coded_image(g), 1); });
  for (const int64_t axis : {0, 1}) {
    const auto outline_if = [](bool fuses) {
      return fuses ? "QuantizeLinear QuantizedMatMul" : "QuantizeLinear DequantizeLinear MatMul";
    };
    expect_rewritten(simplify, outline_if(axis == 1), [&](GraphBuilder& g) {
      return op("MatMul", {coded_rows(g), scaled_bytes(g, {4, 4}, axis)});
    });
    expect_rewritten(simplify, outline_if(axis == 0), [&](GraphBuilder& g) {
      return op("MatMul", {coded_rows(g), transpose(scaled_bytes(g, {4, 4}, axis), {1, 0})});
    });
  }
}

TEST(Quantized, WeightsAloneBecomeFloats) {
  expect_rewritten(simplify, "Conv",
                   [](GraphBuilder& g) { return quantized_layer(g.input({2, 4, 4, 4})); });
}

TEST(Quantized, IntegerSumsTakeInTheirScaleAndBias) {
  const auto sums = [](GraphBuilder& g) {
    const Term bytes = to_bytes(g.input({4, 4}));
    return cast(op("QuantizedMatMul", {bytes, byte_weights(g, {4, 4})}), DataType::float32);
  };
  expect_rewritten(simplify, "QuantizeLinear Reshape QuantizedMatMul", [&](GraphBuilder& g) {
    const Term floats = sums(g);
    return floats * g.input({1, 4}, {}) + g.weights({4});
  });
  expect_rewritten(simplify, "QuantizeLinear QuantizedMatMul Chain(multiply)",
                   [&](GraphBuilder& g) {
                     const Term floats = sums(g);
                     return floats * g.input({4, 1}, {});
                   });
}

TEST(Quantized, AProductOfActivationsIsInIntegersOnlyIfItsResultIsQuantized) {
  const auto scores = [](GraphBuilder& g) {
    const Term left = coded_image(g);
    return op("MatMul", {left, coded_image(g, {.scale = 0x1p-6F, .zero = 3})});
  };
  expect_rewritten(simplify, "QuantizeLinear QuantizeLinear QuantizedMatMul",
                   [&](GraphBuilder& g) { return to_bytes(scores(g)); });
  expect_rewritten(
      simplify, "QuantizeLinear DequantizeLinear QuantizeLinear DequantizeLinear MatMul", scores);
}

TEST(Quantized, OnlyThePartsOfAConcatenationThatDifferAreRecoded) {
  expect_rewritten(simplify, "QuantizeLinear QuantizeLinear QuantizedChain(identity) Concat",
                   [](GraphBuilder& g) {
                     const Term same = coded_image(g);
                     return to_bytes(concat({same, coded_image(g, {.scale = 0x1p-6F})}, 1));
                   });
}

TEST(Quantized, PartsOfASplitStayBytes) {
  expect_rewritten(simplify, "QuantizeLinear Split Concat", [](GraphBuilder& g) {
    const std::vector<Term> parts = split(coded_image(g), {1, 2, 1}, 1);
    return to_bytes(concat({parts[2], parts[0]}, 1));
  });
}

TEST(Quantized, FunctionsAndAveragesReadAndWriteBytes) {
  expect_rewritten(simplify, "QuantizeLinear QuantizedChain(sigmoid) QuantizedAveragePool",
                   [](GraphBuilder& g) {
                     const Term x = through_bytes(op("Sigmoid", {coded_image(g)}));
                     return to_bytes(op("AveragePool", {x}, {{"kernel_shape", Integers{2, 2}}}));
                   });
}

TEST(Quantized, AGuardAgainstNanGoesIfTheLowestLevelIsZero) {
  const auto guarded = [](GraphBuilder& g, int zero) {
    const Term roots = op("Sqrt", {g.input({3, 4})});
    return to_bytes(op("Where", {op("IsNaN", {roots}), g.filled({}, 0), roots}), {.zero = zero});
  };
  expect_rewritten(keep_bytes, "Sqrt QuantizeLinear",
                   [&](GraphBuilder& g) { return guarded(g, 0); });
  expect_untouched(keep_bytes, [&](GraphBuilder& g) { return guarded(g, 1); });
}

TEST(Quantized, ANegativeScaleKeepsItsPoolInFloats) {
  expect_untouched(keep_bytes,
                   [](GraphBuilder& g) { return max_pooled(coded_image(g, {.scale = -0x1p-5F})); });
}

}  // namespace
}  // namespace keener
