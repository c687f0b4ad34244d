// The table of operators at the end of each family's file.
#pragma once

#include <span>

#include "ops/operator.h"

namespace keener {

using Family = std::span<const Operator>;

Family arithmetic_operators();
Family bit_operators();
Family cast_operators();
Family control_operators();
Family convolution_operators();
Family detection_operators();
Family einsum_operators();
Family gather_operators();
Family generate_operators();
Family image_operators();
Family join_operators();
Family linear_algebra_operators();
Family linear_attention_operators();
Family logic_operators();
Family loss_operators();
Family matmul_operators();
Family microsoft_attention_operators();
Family microsoft_operators();
Family microsoft_quantized_operators();
Family norm_operators();
Family normalize_operators();
Family pad_operators();
Family pool_operators();
Family quantize_operators();
Family quantized_linear_operators();
Family random_operators();
Family recurrent_operators();
Family reduce_operators();
Family region_operators();
Family reshape_operators();
Family resize_operators();
Family scan_operators();
Family scatter_operators();
Family search_operators();
Family select_operators();
Family sequence_operators();
Family signal_operators();
Family slice_operators();
Family text_operators();
Family transformer_operators();
Family transpose_operators();
Family unary_operators();
Family warp_operators();
Family windows_to_image_operators();

// The internal operators.
extern const Operator align_axes_operator;
extern const Operator chain_operator;
extern const Operator custom_kernel_operator;
extern const Operator custom_operator;
extern const Operator dims_operator;
extern const Operator layer_statistics_operator;
extern const Operator matrix_transpose_operator;
extern const Operator max_pool_indices_operator;
extern const Operator quantized_average_pool_operator;
extern const Operator quantized_chain_operator;
extern const Operator quantized_conv_operator;
extern const Operator quantized_matmul_operator;
extern const Operator recurrence_operator;
extern const Operator scaled_attention_operator;
extern const Operator unpack_bits_operator;

}  // namespace keener
