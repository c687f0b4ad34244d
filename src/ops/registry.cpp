#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/error.h"
#include "ops/families.h"

namespace keener {
namespace {

constexpr std::array families{
    arithmetic_operators,
    bit_operators,
    cast_operators,
    control_operators,
    convolution_operators,
    detection_operators,
    einsum_operators,
    gather_operators,
    generate_operators,
    image_operators,
    join_operators,
    linear_algebra_operators,
    linear_attention_operators,
    logic_operators,
    loss_operators,
    matmul_operators,
    microsoft_attention_operators,
    microsoft_operators,
    microsoft_quantized_operators,
    norm_operators,
    normalize_operators,
    pad_operators,
    pool_operators,
    quantize_operators,
    quantized_linear_operators,
    random_operators,
    recurrent_operators,
    reduce_operators,
    region_operators,
    reshape_operators,
    resize_operators,
    scan_operators,
    scatter_operators,
    search_operators,
    select_operators,
    sequence_operators,
    signal_operators,
    slice_operators,
    text_operators,
    transformer_operators,
    transpose_operators,
    unary_operators,
    warp_operators,
    windows_to_image_operators,
};

constexpr std::array internal_operators{
    &align_axes_operator,
    &chain_operator,
    &custom_kernel_operator,
    &custom_operator,
    &dims_operator,
    &layer_statistics_operator,
    &matrix_transpose_operator,
    &max_pool_indices_operator,
    &quantized_average_pool_operator,
    &quantized_chain_operator,
    &quantized_conv_operator,
    &quantized_matmul_operator,
    &recurrence_operator,
    &scaled_attention_operator,
    &unpack_bits_operator,
};

}  // namespace

std::span<const Operator* const> all_operators() {
  static const auto operators = [] {
    std::vector<const Operator*> list(internal_operators.begin(), internal_operators.end());
    for (const auto family : families) {
      for (const Operator& op : family()) list.push_back(&op);
    }
    return list;
  }();
  return operators;
}

const Operator* find_operator(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Operator*> map;
    for (const Operator* op : all_operators()) map.emplace(op->name, op);
    return map;
  }();
  const auto found = by_name.find(name);
  return found != by_name.end() ? found->second : nullptr;
}

bool is_internal(const Operator& op) { return std::ranges::count(internal_operators, &op) != 0; }

const Operator& operator_of(const Node& node) {
  const Operator* op = find_operator(node.op);
  if (op == nullptr) fail(ErrorKind::unsupported, "{}: no such operator", node.describe());
  return *op;
}

}  // namespace keener
