// Activations, and the lowering and merging of element-wise nodes.

#include <numbers>

#include "kernels/function.h"
#include "passes/rewrite.h"

namespace keener {
namespace {

using std::numbers::sqrt2;
constexpr double tanh_scale = 0.7978845608;
constexpr double cubic = 0.044715;

using Spelling = std::function<Term(Term x)>;

Build of_input(const Spelling& spelling) {
  return [=](GraphBuilder& g) { return spelling(g.input({3, 8}) * 2); };
}

Term erf_gate(Term x) { return op("Erf", {x / sqrt2}) + 1; }
Term tanh_gate(Term inner) { return op("Tanh", {inner}) + 1; }
Term sigmoid(Term x) { return op("Sigmoid", {x}); }
Term power(Term x, double exponent) { return op("Pow", {x, x.builder->filled({}, exponent)}); }
Term clip(Term x, double low, double high) {
  return op("Clip", {x, x.builder->filled({}, low), x.builder->filled({}, high)});
}

void expect_fused(const std::string& function, const std::vector<Spelling>& spellings) {
  for (std::size_t i = 0; i < spellings.size(); ++i) {
    SCOPED_TRACE(i);
    expect_rewritten(fuse_activations, "Mul Chain(" + function + ")", of_input(spellings[i]));
  }
}

void expect_missed(const std::vector<Spelling>& spellings) {
  for (std::size_t i = 0; i < spellings.size(); ++i) {
    SCOPED_TRACE(i);
    expect_untouched(fuse_activations, of_input(spellings[i]));
  }
}

TEST(FuseActivations, Gelu) {
  expect_fused("gelu", {
                           [](Term x) { return x * erf_gate(x) * 0.5; },
                           [](Term x) { return erf_gate(x) * x / 2; },
                           [](Term x) { return x * 0.5 * erf_gate(x); },
                           [](Term x) { return x * (erf_gate(x) * 0.5); },
                           [](Term x) { return x * (op("Erf", {x * 0.707107}) + 1) * 0.5; },
                           [](Term x) { return x.builder->filled({1}, 0.5) * (x * erf_gate(x)); },
                       });
  expect_missed({
      [](Term x) { return x * erf_gate(x) * 0.501; },
      [](Term x) { return x * (op("Erf", {x / 1.41}) + 1) * 0.5; },
      [](Term x) { return x * (op("Erf", {x / sqrt2}) + 2) * 0.5; },
      [](Term x) { return x * (op("Erf", {x.builder->filled({}, sqrt2) / x}) + 1) * 0.5; },
      [](Term x) { return x * erf_gate(x.builder->input({3, 8})) * 0.5; },
      [](Term x) { return x * x.builder->output(erf_gate(x)) * 0.5; },
      [](Term x) { return x * erf_gate(x) * x.builder->filled({1, 1, 1}, 0.5); },
      [](Term x) { return x * erf_gate(x) * x.builder->filled({8}, 0.5); },
      [](Term x) {
        return x * erf_gate(x) * x.builder->input_like(Tensor::from<float>({}, {0.5}));
      },
      [](Term x) {
        const Term gate = erf_gate(x);
        return x * gate * 0.5 + gate;
      },
  });
}

TEST(FuseActivations, GeluByTanh) {
  expect_fused(
      "gelu_tanh",
      {
          [](Term x) { return x * 0.5 * tanh_gate((x + power(x, 3) * cubic) * tanh_scale); },
          [](Term x) { return x * 0.5 * tanh_gate((x + x * x * x * cubic) * tanh_scale); },
          [](Term x) { return x * tanh_gate((x + x * cubic * x * x) * tanh_scale) * 0.5; },
          [](Term x) { return x * 0.5 * tanh_gate(x * tanh_scale * (x * cubic * x + 1)); },
      });
  expect_missed({
      [](Term x) { return x * 0.5 * tanh_gate((x + power(x, 2) * cubic) * tanh_scale); },
      [](Term x) { return x * 0.5 * tanh_gate((x + power(x, 3) * 0.045) * tanh_scale); },
      [](Term x) { return x * 0.5 * tanh_gate((x + power(x, 3) * cubic) * 0.8); },
      [](Term x) { return x * 0.5 * tanh_gate((x - power(x, 3) * cubic) * tanh_scale); },
  });
}

TEST(FuseActivations, Mish) {
  expect_fused("mish", {[](Term x) { return x * op("Tanh", {op("Softplus", {x})}); }});
  expect_missed({
      [](Term x) { return x * op("Tanh", {op("Softplus", {x * 2})}); },
      [](Term x) { return x * op("Softplus", {op("Tanh", {x})}); },
  });
}

TEST(FuseActivations, Silu) {
  expect_fused("silu", {
                           [](Term x) { return x * sigmoid(x); },
                           [](Term x) { return sigmoid(x) * x; },
                           [](Term x) { return x * sigmoid(x * 1.702); },
                           [](Term x) { return x * sigmoid(x.builder->filled({}, -2) * x); },
                       });
  expect_missed({
      [](Term x) { return x / sigmoid(x); },
      [](Term x) { return x * sigmoid(x * x); },
      [](Term x) { return x * sigmoid(x.builder->input({3, 8})); },
      [](Term x) { return x * sigmoid(x * x.builder->weights({8})); },
      [](Term x) { return x * sigmoid(x * x.builder->filled({1, 1, 1}, 2)); },
      [](Term x) { return x * x.builder->output(sigmoid(x)); },
      [](Term x) {
        const Term wide = cast(x, DataType::float64);
        return wide * sigmoid(wide);
      },
  });
}

TEST(FuseActivations, HardSwish) {
  expect_fused("hard_swish",
               {
                   [](Term x) { return x * op("HardSigmoid", {x}, {{"alpha", 1.0F / 6}}); },
                   [](Term x) { return x * clip(x + 3, 0, 6) / 6; },
                   [](Term x) { return x * (clip(x + 3, 0, 6) * (1.0 / 6)); },
               });
  expect_missed({
      [](Term x) { return x * op("HardSigmoid", {x}); },
      [](Term x) { return x * op("HardSigmoid", {x}, {{"alpha", 1.0F / 6}, {"beta", 0.4F}}); },
      [](Term x) { return x * clip(x + 3, 0, 5) / 6; },
      [](Term x) { return x * clip(x + 3, 0.001, 6) / 6; },
      [](Term x) { return x * clip(x + 2, 0, 6) / 6; },
      [](Term x) { return x * op("Clip", {x + 3, x.builder->filled({}, 0)}) / 6; },
  });
}

TEST(LowerElementwise, EachOperatorBecomesItsFunction) {
  using Names = std::vector<std::pair<std::string, std::string>>;
  for (const auto& names : Names{{"Abs", "abs"},
                                 {"Elu", "elu"},
                                 {"Selu", "elu"},
                                 {"Mish", "mish"},
                                 {"Erf", "erf"},
                                 {"Exp", "exp"},
                                 {"Gelu", "gelu"},
                                 {"HardSigmoid", "hard_sigmoid"},
                                 {"HardSwish", "hard_swish"},
                                 {"LeakyRelu", "leaky_relu"},
                                 {"Neg", "negate"},
                                 {"Reciprocal", "reciprocal"},
                                 {"Relu", "clamp"},
                                 {"Sigmoid", "sigmoid"},
                                 {"Sqrt", "sqrt"},
                                 {"Swish", "silu"},
                                 {"Tanh", "tanh"}}) {
    expect_rewritten(lower_elementwise, "Chain(" + names.second + ")",
                     [&](GraphBuilder& g) { return op(names.first, {g.input({3, 8})}); });
  }
  for (const auto& names : Names{{"Add", "add"},
                                 {"Div", "divide"},
                                 {"Max", "maximum"},
                                 {"Min", "minimum"},
                                 {"Mul", "multiply"},
                                 {"PRelu", "prelu"},
                                 {"Sub", "subtract"}}) {
    const std::string chain = "Chain(" + names.second + ")";
    expect_rewritten(lower_elementwise, chain, [&](GraphBuilder& g) {
      return op(names.first, {g.input({3, 8}), g.weights({8})});
    });
    expect_rewritten(lower_elementwise, chain, [&](GraphBuilder& g) {
      return op(names.first, std::vector(2, g.input({3, 8})));
    });
  }
}

TEST(LowerElementwise, KeepsAttributesAndBounds) {
  const auto expect = [](const std::string& outline, const Spelling& spelling) {
    expect_rewritten(lower_elementwise, outline,
                     [&](GraphBuilder& g) { return spelling(g.input({3, 8})); });
  };
  expect("Chain(leaky_relu)", [](Term x) { return op("LeakyRelu", {x}, {{"alpha", 0.3F}}); });
  expect("Chain(silu)", [](Term x) { return op("Swish", {x}, {{"alpha", 1.702F}}); });
  expect("Chain(gelu_tanh)", [](Term x) { return op("Gelu", {x}, {{"approximate", "tanh"}}); });
  expect("Chain(clamp)", [](Term x) { return op("Clip", {x, {}, x.builder->filled({}, 1)}); });
  expect("Chain(clamp)", [](Term x) { return clip(x, 1, -1); });
  expect("Chain(multiply)", [](Term x) { return power(x, 2); });
  expect("Chain(multiply,multiply)", [](Term x) { return power(x, 3); });
  expect("Chain(reciprocal)", [](Term x) { return power(x, -1); });
  expect("Chain(elu)", [](Term x) { return op("Selu", {x}, {{"alpha", 2.0F}, {"gamma", 3.0F}}); });
  expect("Chain(multiply) ReduceSum", [](Term x) { return op("ReduceSumSquare", {x}); });
  expect("Chain(multiply) ReduceSum Chain(sqrt)",
         [](Term x) { return op("ReduceL2", {x, x.builder->list({1})}); });
  expect("ReduceMax Chain(subtract) Chain(exp) ReduceSum Chain(log) Chain(subtract)",
         [](Term x) { return op("LogSoftmax", {x}, {{"axis", 0}}); });
  expect("", [](Term x) { return op("Max", {x}); });
  expect("Chain(minimum) Chain(minimum)",
         [](Term x) { return op("Min", {x, x.builder->weights({2, 1, 1}), x}); });
}

TEST(LowerElementwise, NearMisses) {
  for (const Spelling& spelling : std::vector<Spelling>{
           [](Term x) { return power(x, 5); },
           [](Term x) { return op("Pow", {x, x.builder->filled({1, 1, 1}, 2)}); },
           [](Term x) { return op("Pow", {x, x.builder->input({})}); },
           [](Term x) { return op("Clip", {x, x.builder->input({})}); },
           [](Term x) { return op("Relu", {cast(x, DataType::float64)}); },
           [](Term x) { return op("Abs", {cast(x, DataType::int32)}); },
       }) {
    expect_untouched(lower_elementwise, [&](GraphBuilder& g) { return spelling(g.input({3, 8})); });
  }
}

TEST(MergeChains, JoinsNeighbours) {
  expect_rewritten(simplify, "Chain(exp,subtract,divide)", [](GraphBuilder& g) {
    const Term x = g.input({3, 8});
    return x / (g.weights({8}) - op("Exp", {x}));
  });
  expect_rewritten(simplify, "Chain(tanh,exp,subtract)", [](GraphBuilder& g) {
    const Term first = op("Exp", {g.input({3, 8})});
    return first - op("Tanh", {g.input({3, 8})});
  });
  expect_rewritten(simplify, "Chain(exp,multiply)", [](GraphBuilder& g) {
    const Term inner = op("Exp", {g.input({3, 8})});
    return inner * inner;
  });
}

TEST(MergeChains, NearMisses) {
  expect_rewritten(simplify, "Chain(exp) Chain(abs)", [](GraphBuilder& g) {
    return op("Abs", {g.output(op("Exp", {g.input({3, 8})}))});
  });
  // Merged, the exponential would be computed again for every column.
  expect_rewritten(simplify, "Chain(exp) Chain(add)",
                   [](GraphBuilder& g) { return op("Exp", {g.input({3, 1})}) + g.input({3, 8}); });
  expect_rewritten(simplify, "Chain(exp) Chain(add)",
                   [](GraphBuilder& g) { return op("Exp", {g.input({8})}) + g.input({3, 8}); });
}

TEST(MergeChains, StaysWithinTheKernelsLimits) {
  GraphBuilder g;
  Term x = g.input({3, 8});
  for (int i = 0; i < 20; ++i) x = x - g.input({3, 8});
  for (int i = 0; i < 40; ++i) x = op("Tanh", {x});
  g.output(x);
  Graph graph = g.graph();
  simplify(graph);
  EXPECT_LE(graph.nodes.size(), 6U);
  for (const Node& node : graph.nodes) {
    EXPECT_LE(std::ssize(node.inputs), kernels::max_program_inputs);
    EXPECT_LE(std::ssize(node.attributes.integers("functions")), kernels::max_program_length);
  }
  EXPECT_TRUE(same_values(interpret(graph, g.samples()), interpret(g.graph(), g.samples())));
}

}  // namespace
}  // namespace keener
