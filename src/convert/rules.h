// How each of the graph's operators is said in NNEF.
#pragma once

#include "convert/site.h"

namespace keener::converter {

struct Rule {
  /// With spaces between.
  std::string_view operators;
  /// Gives the first output. The terms of any others follow it.
  Term (*write)(Site&) = nullptr;
};

using Rules = std::span<const Rule>;

Rules arithmetic_rules();
Rules layer_rules();
Rules quantized_rules();
Rules shape_rules();

/// Whether the node dequantises constants in a way that graph.quant can say.
bool holds_quantized_weights(const Transcript& transcript, const Node& node);
/// Its result as a variable of codes, in `shape`. False for any other node.
Term quantized_weights(Transcript& transcript, const Node& node, const Shape& shape);

}  // namespace keener::converter
