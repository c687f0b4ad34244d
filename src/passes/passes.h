// Graph to graph. Every pass keeps the meaning, up to floating-point rounding.
#pragma once

#include "graph/graph.h"

namespace keener {

/// All the passes below, in their order. It may be run again when more is known of the inputs.
void simplify(Graph& graph);

/// Infers shapes, expands compound operators and settled branches, and computes what follows from
/// constants and fixed sizes. Arithmetic on open sizes becomes one Dims node on the graph's inputs,
/// so that it holds on to no intermediate value. Quantised weights stay bytes.
void fold_constants(Graph& graph);

/// Computes float16 and bfloat16 nodes in float32, and rounds only what leaves the graph or is cast
/// straight back.
void widen_halves(Graph& graph);

/// Keeps one of each set of nodes that compute the same thing.
void merge_duplicates(Graph& graph);

/// Removes what changes nothing, such as a Cast to the same type or the joining of a Split.
void remove_detours(Graph& graph);

/// Lets quantised values stay bytes through what only moves or picks them, and makes signed ones
/// unsigned where nothing can tell.
void keep_bytes(Graph& graph);

/// Makes a QuantizedConv or QuantizedMatMul of each layer whose input and weights are dequantised,
/// of each quantised product of two activations, and of each integer product with its scaling.
void fuse_quantized_products(Graph& graph);

/// Folds constants again, and this time dequantises the weights that no integer product has taken.
void fold_weights(Graph& graph);

/// Turns Concat(a, b, c) after Concat(a, b) into an extension of that one. A value can be written
/// in place into only one concatenation, and densely connected networks put each into dozens.
void nest_concatenations(Graph& graph);

/// Recognises layer norm spelled out in means and square roots, with its scale and bias.
void fuse_layer_norm(Graph& graph);

/// Recognises GELU, SiLU, Mish and hard-swish spelled out in arithmetic.
void fuse_activations(Graph& graph);

/// Recognises scaled, masked attention between two matrix products.
void fuse_attention(Graph& graph);

/// Moves zero padding into the convolution that reads it.
void fold_padding(Graph& graph);

/// Folds batch norm, and any other constant scale or shift per channel, into the weights and bias
/// of the convolution or product before it. A batch norm with none becomes a Mul and an Add.
void fold_scales(Graph& graph);

/// Turns 3-D convolutions and pools into 2-D ones over their planes, which the kernels take.
void split_volumes(Graph& graph);

/// Turns the convolutions that are left to no kernel into matrix products: those whose filters are
/// computed at run time, and transposed ones in 3-D.
void unfold_convolutions(Graph& graph);

/// Makes each float32 element-wise node that the kernels know a Chain of its own.
void lower_elementwise(Graph& graph);

/// Moves a residual and an activation into the convolution or product before them.
void fuse_epilogues(Graph& graph);

/// Joins neighbouring Chains, so that their intermediate values never reach memory.
void merge_chains(Graph& graph);

/// Has Chains, average pools and integer products read and write bytes themselves.
void fuse_codings(Graph& graph);

}  // namespace keener
