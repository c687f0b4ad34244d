// The fused layers that ONNX Runtime's optimiser leaves in models, taken apart again. Keener's own
// passes then fuse them its way.

#include <algorithm>
#include <array>

#include "ops/expansion.h"
#include "ops/families.h"
#include "ops/rules.h"

namespace keener {
namespace {

Expr plus(const Expr& x, const Expr& optional) { return optional ? x + optional : x; }

void expand_gelu(Expansion& node) { node.give(0, plus(node[0], node[1]).then("Gelu")); }

void expand_fast_gelu(Expansion& node) {
  node.give(0, plus(node[0], node[1]).then("Gelu", {}, {{"approximate", "tanh"}}));
}

void expand_quick_gelu(Expansion& node) {
  node.give(0, node[0].then("Swish", {}, {{"alpha", node.attributes().real("alpha", 1.702F)}}));
}

void expand_bias_add(Expansion& node) { node.give(0, node[0] + node[1] + node[2]); }

Expr activated(const Expr& x, std::string_view name, Attributes parameters) {
  constexpr std::array known{"Elu",      "HardSigmoid", "HardSwish",      "LeakyRelu",
                             "Relu",     "Selu",        "Sigmoid",        "Softplus",
                             "Softsign", "Tanh",        "ThresholdedRelu"};
  if (name.empty()) return x;
  if (name == "Clip") {
    return x.then("Clip", {x.scalar(parameters.get<float>("alpha")),
                           x.scalar(parameters.get<float>("beta"))});
  }
  if (std::ranges::count(known, name) == 0) {
    fail(ErrorKind::unsupported, "the activation '{}' is not supported", name);
  }
  return x.then(std::string(name), {}, std::move(parameters));
}

void expand_fused_conv(Expansion& node) {
  Attributes window = node.attributes();
  window.erase("activation");
  window.erase("activation_params");
  Attributes parameters;
  if (const auto* list = node.attributes().find<Reals>("activation_params")) {
    if (!list->empty()) parameters.set("alpha", list->front());
    if (list->size() > 1) parameters.set("beta", (*list)[1]);
  }
  const Expr sum = plus(node[0].then("Conv", {node[1], node[2]}, window), node[3]);
  node.give(0, activated(sum, node.attributes().text("activation", ""), parameters));
}

/// `side` is "A" or "B".
Expr arranged_operand(const Expr& x, const Attributes& attributes, const std::string& side) {
  Integers order = row_major_order(x.rank());
  if (x.rank() < 2) return x;
  if (attributes.flag("transBatch" + side))
    std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
  if (attributes.flag("trans" + side)) std::swap(order.back(), order[order.size() - 2]);
  return x.transposed(order);
}

Expr alpha_product(Expansion& node) {
  const Attributes& attributes = node.attributes();
  return arranged_operand(node[0], attributes, "A")
             .then("MatMul", {arranged_operand(node[1], attributes, "B")}) *
         attributes.real("alpha", 1);
}

void expand_fused_matmul(Expansion& node) { node.give(0, alpha_product(node)); }

void expand_fused_gemm(Expansion& node) {
  const Attributes& attributes = node.attributes();
  Attributes parameters;
  for (const std::string name : {"alpha", "beta", "gamma"}) {
    if (const auto* value = attributes.find<float>("activation_" + name))
      parameters.set(name, *value);
  }
  const Expr sum =
      plus(alpha_product(node), node[2] ? node[2] * attributes.real("beta", 1) : Expr());
  node.give(0, activated(sum, attributes.text("activation", ""), parameters));
}

Attributes epsilon_attribute(const Expansion& node) {
  return {{"epsilon", node.attributes().real("epsilon", 1e-12F)}};
}

constexpr std::size_t sum_output = 3;

void expand_skip_layer_norm(Expansion& node) {
  const Expr sum = plus(node[0], node[4]) + node[1];
  node.give(0, sum.then("LayerNormalization", {node[2], node[3]}, epsilon_attribute(node)));
  node.give(sum_output, sum);
}

void expand_skip_rms_norm(Expansion& node) {
  const Expr sum = plus(node[0], node[3]) + node[1];
  node.give(0, sum.then("RMSNormalization", {node[2]}, epsilon_attribute(node)));
  node.give(sum_output, sum);
}

void expand_embed_layer_norm(Expansion& node) {
  enum : std::size_t { ids, segments, words, places, segment_table, scale, bias, mask, positions };
  const Expr tokens = node.input(ids, 2, "the token numbers");
  Expr sum = node[words].then("Gather", {tokens}) +
             node[places].then("Gather",
                               {node[positions] ? node[positions] : node.count_to(tokens.size(1))});
  if (node[segments]) sum = sum + node[segment_table].then("Gather", {node[segments]});
  node.give(0, sum.then("LayerNormalization", {node[scale], node[bias]}, epsilon_attribute(node)));
  const Expr is_word = node[mask]
                           ? node[mask].then("Equal", {node[mask].scalar(1)}).cast(DataType::int32)
                           : tokens.cast(DataType::int32) * 0;
  node.give(1, is_word.reduced("ReduceSum", {1}, false));
  node.give(2, sum);
}

constexpr std::string_view product_attributes = "alpha transA transB transBatchA transBatchB";

constexpr std::array microsoft_family{
    compound("com.microsoft.Gelu", expand_gelu),
    compound("com.microsoft.BiasGelu", expand_gelu, {2, 2}),
    compound("com.microsoft.FastGelu", expand_fast_gelu, {1, 2}),
    compound("com.microsoft.QuickGelu", expand_quick_gelu, {}, "alpha"),
    compound("com.microsoft.BiasAdd", expand_bias_add, {3, 3}),
    compound("com.microsoft.FusedConv", expand_fused_conv, {2, 4},
             "activation activation_params auto_pad dilations group kernel_shape pads strides"),
    compound("com.microsoft.FusedMatMul", expand_fused_matmul, {2, 2}, product_attributes),
    compound("com.microsoft.TransposeMatMul", expand_fused_matmul, {2, 2}, product_attributes),
    compound(
        "com.microsoft.FusedGemm", expand_fused_gemm, {2, 3},
        "activation activation_alpha activation_beta activation_gamma alpha beta transA transB"),
    compound("com.microsoft.SkipLayerNormalization", expand_skip_layer_norm, {3, 5, 4}, "epsilon"),
    compound("com.microsoft.SkipSimplifiedLayerNormalization", expand_skip_rms_norm, {3, 4, 4},
             "epsilon"),
    compound("com.microsoft.EmbedLayerNormalization", expand_embed_layer_norm, {1, 9, 3},
             "epsilon mask_index_type"),
};

}  // namespace

Family microsoft_operators() { return microsoft_family; }

}  // namespace keener
