#include "formats/nnef/language/standard.h"

#include <algorithm>
#include <array>

#include "base/words.h"
#include "formats/nnef/language/parser.h"

namespace keener::nnef {
namespace {

/// Operations that share a signature. Capital letters are the abbreviations below.
struct Signature {
  std::string_view names;
  std::string_view parameters;
  std::string_view results = "output: S";
};

constexpr auto abbreviations = std::to_array<std::pair<char, std::string_view>>({
    {'S', "tensor<scalar>"},
    {'I', "tensor<integer>"},
    {'L', "tensor<logical>"},
    {'T', "tensor<?>"},
    {'N', "integer[]"},
    {'W',
     "border: string = 'constant', padding: (integer,integer)[] = [], "
     "stride: integer[] = [], dilation: integer[] = []"},
    {'R',
     "input: tensor<scalar>, rois: tensor<scalar>, batch_index: tensor<integer>, "
     "output_size: integer[]"},
});

constexpr auto signatures = std::to_array<Signature>({
    {"external", "shape: N", "output: T"},
    {"constant", "shape: N, value: ?[]", "output: T"},
    {"variable", "shape: N, label: string", "output: T"},
    {"update", "variable: T, value: T", "output: T"},

    {"copy", "x: T", "output: T"},
    {"copy_n", "x: T, times: integer", "output: T[]"},
    {"neg rcp exp log sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh abs sign floor "
     "ceil round sqr sqrt rsqr rsqrt log2 sigmoid relu gelu silu softplus",
     "x: S"},
    {"not", "x: L", "output: L"},
    {"add sub mul div pow min max", "x: S, y: S"},
    {"lt gt le ge eq ne", "x: S, y: S", "output: L"},
    {"and or", "x: L, y: L", "output: L"},
    {"select", "condition: L, true_value: T, false_value: T", "output: T"},
    {"clamp", "x: S, a: S, b: S"},
    {"add_n", "x: S[]"},
    {"prelu", "x: S, alpha: S"},
    {"leaky_relu", "x: S, alpha: scalar"},
    {"elu", "x: S, alpha: scalar = 1.0"},
    {"selu", "x: S, alpha: scalar = 1.67326319, lambda: scalar = 1.05070102"},
    {"softmax", "x: S, axes: N = [1]"},
    // Not in the specification, but Khronos's parser takes it for standard.
    {"softabs", "x: S, epsilon: scalar"},

    {"conv", "input: S, filter: S, bias: S = 0.0, W, groups: integer = 1"},
    {"deconv", "input: S, filter: S, bias: S = 0.0, W, output_shape: N = [], groups: integer = 1"},
    {"separable_conv",
     "input: S, plane_filter: S, point_filter: S, bias: S = 0.0, W, groups: integer = 1"},
    {"separable_deconv",
     "input: S, plane_filter: S, point_filter: S, bias: S = 0.0, W, "
     "output_shape: N = [], groups: integer = 1"},
    {"matmul", "A: S, B: S, transposeA: logical = false, transposeB: logical = false"},
    {"linear", "input: S, filter: S, bias: S = 0.0"},

    {"box", "input: S, size: N, W, normalize: logical = false"},
    {"debox", "input: S, size: N, W, output_shape: N = [], normalize: logical = false"},
    {"max_pool avg_pool rms_pool", "input: S, size: N, W"},
    {"argmax_pool", "input: S, size: N, W", "index: I"},
    {"max_pool_with_index", "input: S, size: N, W", "output: S, index: I"},
    {"sample", "input: S, index: I, size: N, W"},
    {"desample", "input: S, index: I, size: N, W, output_shape: N = []"},
    {"nearest_downsample area_downsample nearest_upsample", "input: S, factor: N"},
    {"multilinear_upsample",
     "input: S, factor: N, method: string = 'symmetric', border: string = 'replicate'"},
    {"avg_roi_pool max_roi_pool", "R"},
    {"roi_resample", "R, method: string = 'symmetric'"},
    {"avg_roi_align max_roi_align", "R, sampling_rate: N, resize_method: string = 'symmetric'"},

    {"sum_reduce", "input: S, axes: N, normalize: logical = false"},
    {"max_reduce min_reduce mean_reduce", "input: S, axes: N"},
    {"argmax_reduce argmin_reduce", "input: S, axes: N", "output: I"},
    {"all_reduce any_reduce", "input: L, axes: N", "output: L"},
    {"moments", "input: S, axes: N", "mean: S, variance: S"},

    {"reshape", "input: T, shape: N, axis_start: integer = 0, axis_count: integer = -1",
     "output: T"},
    {"squeeze unsqueeze transpose", "input: T, axes: N", "output: T"},
    {"split", "value: T, axis: integer, ratios: N", "values: T[]"},
    {"unstack", "value: T, axis: integer", "values: T[]"},
    {"concat stack", "values: T[], axis: integer", "output: T"},
    {"slice", "input: T, axes: N, begin: N, end: N, stride: N = []", "output: T"},
    {"pad",
     "input: S, padding: (integer,integer)[], border: string = 'constant', "
     "value: scalar = 0.0"},
    {"tile", "input: T, repeats: N", "output: T"},
    {"gather", "input: T, indices: I, axis: integer = 0", "output: T"},
    {"cast", "input: tensor<>", "output: T"},

    {"local_response_normalization",
     "input: S, size: N, alpha: scalar = 1.0, beta: scalar = 0.5, bias: scalar = 1.0"},
    {"local_mean_normalization", "input: S, size: N"},
    {"local_variance_normalization local_contrast_normalization",
     "input: S, size: N, bias: scalar = 0.0, epsilon: scalar = 0.0"},
    {"l1_normalization l2_normalization",
     "input: S, axes: N, bias: scalar = 0.0, epsilon: scalar = 0.0"},
    {"batch_normalization", "input: S, mean: S, variance: S, offset: S, scale: S, epsilon: scalar"},

    {"min_max_linear_quantize",
     "x: S, min: S, max: S, bits: integer, signed: logical, symmetric: logical"},
    {"zero_point_linear_quantize",
     "x: S, zero_point: I, scale: S, bits: integer, signed: logical, symmetric: logical"},
    {"linear_quantize", "x: S, min: S, max: S, bits: integer"},
    {"logarithmic_quantize", "x: S, max: S, bits: integer"},
});

std::string written_out(std::string_view abbreviated) {
  std::string text;
  for (const char letter : abbreviated) {
    const auto* found =
        std::ranges::find(abbreviations, letter, &std::pair<char, std::string_view>::first);
    text += found != abbreviations.end() ? found->second : std::string_view(&letter, 1);
  }
  return text;
}

std::string declarations() {
  std::string text;
  for (const auto& [names, parameters, results] : signatures) {
    const std::string signature = written_out(fmt::format("({}) -> ({})", parameters, results));
    const bool is_generic = signature.find('?') != std::string::npos;
    const bool is_source = parameters.starts_with("shape");
    const std::string_view generic = is_source ? "<? = scalar>" : is_generic ? "<?>" : "";
    for (const std::string_view name : split(names, " ")) {
      text += fmt::format("fragment {}{}{};\n", name, generic, signature);
    }
  }
  return text;
}

struct Library {
  std::string text = declarations();
  Source source{"the standard", text};
  std::vector<Fragment> operations = parse_fragments(source);

  Library() {
    for (Fragment& operation : operations) operation.is_standard = true;
    std::ranges::sort(operations, {}, &Fragment::name);
  }
};

}  // namespace

std::span<const Fragment> standard_operations() {
  static const Library library;
  return library.operations;
}

const Fragment* find_standard_operation(std::string_view name) {
  const std::span<const Fragment> all = standard_operations();
  const auto found = std::ranges::lower_bound(all, name, {}, &Fragment::name);
  return found != all.end() && found->name() == name ? &*found : nullptr;
}

}  // namespace keener::nnef
