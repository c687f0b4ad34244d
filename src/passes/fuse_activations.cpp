#include <cmath>
#include <numbers>

#include "ops/unary.h"
#include "passes/passes.h"
#include "passes/pattern.h"
#include "passes/shapes.h"

namespace keener {
namespace {

Pattern divided(const Pattern& value, double divisor) {
  return Pattern::either({value / divisor, value * (1 / divisor)});
}

/// x * gate / divisor, however it is bracketed.
Pattern gated(const Pattern& x, const Pattern& gate, double divisor) {
  return Pattern::either(
      {divided(x * gate, divisor), divided(x, divisor) * gate, x * divided(gate, divisor)});
}

Pattern tanh_gate(const Pattern& x) {
  constexpr double cubic = 0.044715;
  const double scale = std::sqrt(2 / std::numbers::pi);
  const Pattern cube = Pattern::either({{"Pow", {x, 3}}, x * x * x});
  const Pattern inner =
      Pattern::either({(x + Pattern::either({cube * cubic, x * cubic * x * x})) * scale,
                       x * scale * (x * cubic * x + 1)});
  return Pattern("Tanh", {inner}) + 1;
}

struct Spellings {
  Pattern x;
  Pattern slope;
  Pattern gelu = gated(x, Pattern("Erf", {divided(x, std::numbers::sqrt2)}) + 1, 2);
  Pattern gelu_tanh = gated(x, tanh_gate(x), 2);
  Pattern silu = x * Pattern("Sigmoid", {Pattern::either({x, x* slope})});
  Pattern mish = x * Pattern("Tanh", {{"Softplus", {x}}});
  Pattern hard_sigmoid{"HardSigmoid", {x}};
  Pattern hard_swish =
      Pattern::either({x * hard_sigmoid, gated(x, Pattern("Clip", {x + 3, 0, 6}), 6)});
  Pattern any = Pattern::either({gelu, gelu_tanh, silu, mish, hard_swish});

  [[nodiscard]] std::optional<Formula> formula(const Rewriter& graph, const Match& match) const {
    if (match[gelu] != no_value) return Formula{Function::gelu};
    if (match[gelu_tanh] != no_value) return Formula{Function::gelu_tanh};
    if (match[mish] != no_value) return Formula{Function::mish};
    if (match[silu] != no_value) {
      const std::optional<float> alpha = match[slope] == no_value ? 1 : graph.scalar(match[slope]);
      return alpha ? std::optional(Formula{Function::silu, *alpha}) : std::nullopt;
    }
    if (const Node* gate = graph.producer(match[hard_sigmoid])) {
      const Formula line = hard_sigmoid_formula(gate->attributes);
      if (!is_close(line.alpha, 1.0 / 6) || line.beta != 0.5F) return std::nullopt;
    }
    return Formula{Function::hard_swish};
  }
};

}  // namespace

void fuse_activations(Graph& graph) {
  static const Spellings spellings;
  Rewriter::apply(graph, [](Rewriter& rewriter, const Node& node) -> Rewriter::Replacement {
    if (node.op != "Mul" && node.op != "Div") return {};
    const ValueId output = node.outputs[0];
    const std::optional<Match> match = Match::find(rewriter, spellings.any, output);
    if (!match || !is_float32(rewriter.info(output))) return {};
    // A constant of one element can still add axes.
    const ValueId x = (*match)[spellings.x];
    if (rewriter.info(x).rank() != rewriter.info(output).rank()) return {};
    const std::optional<Formula> formula = spellings.formula(rewriter, *match);
    if (!formula) return {};
    return {rewriter.add("Chain", {x}, program_attributes({{*formula}}))};
  });
}

}  // namespace keener
