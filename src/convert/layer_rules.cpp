// Convolutions, pools, products, normalisations and resizing.
#include <algorithm>
#include <functional>

#include "convert/rules.h"
#include "ops/axes.h"
#include "ops/resize.h"
#include "ops/window.h"

namespace keener::converter {
namespace {

using Window = std::vector<WindowAxis>;

Shape spatial_sizes(const Shape& shape) { return {shape.begin() + 2, shape.end()}; }

std::string field_text(const Window& window, int64_t WindowAxis::* field) {
  Integers list;
  for (const WindowAxis& axis : window) list.push_back(axis.*field);
  return list_text(list);
}

std::string padding_text(const Window& window) {
  std::vector<std::string> pairs;
  for (const WindowAxis& axis : window) {
    pairs.push_back(fmt::format("({}, {})", axis.pad_begin, axis.pad_end));
  }
  return "padding = [" + joined_by_commas(pairs) + "]";
}

/// The padding is always given, since none would mean automatic padding.
std::string window_text(const Window& window) {
  std::string text = padding_text(window);
  for (const auto& [name, field] :
       {std::pair("stride", &WindowAxis::stride), std::pair("dilation", &WindowAxis::dilation)}) {
    if (std::ranges::all_of(window, std::bind_front(std::equal_to(), 1), field)) continue;
    text += fmt::format(", {} = {}", name, field_text(window, field));
  }
  return text;
}

Term call_filter(Site& site, const char* operation, std::string attributes) {
  std::vector<Term> inputs{site.scalars(0), site.scalars(1)};
  if (site.has(2)) inputs.push_back(site.shaped(2, {1, site.shape(2)[0]}));
  if (const int64_t groups = site.attributes().integer("group", 1); groups != 1) {
    attributes += fmt::format(", groups = {}", groups);
  }
  return site.call(operation, inputs, std::move(attributes));
}

Term write_conv(Site& site) {
  return call_filter(site, "conv",
                     window_text(resolve_window(site.attributes(), spatial_sizes(site.shape(0)),
                                                spatial_sizes(site.shape(1)))));
}

Term write_deconv(Site& site) {
  Window window = resolve_transposed_window(site.attributes(), spatial_sizes(site.shape(0)),
                                            spatial_sizes(site.shape(1)));
  bool states_shape = false;
  for (WindowAxis& axis : window) {
    axis.pad_end = (axis.input - 1) * axis.stride + axis.extent() - axis.pad_begin - axis.output;
    // More readers take an output shape than negative padding.
    if (axis.pad_end >= 0 || axis.pad_end <= -axis.stride) continue;
    axis.pad_end = 0;
    states_shape = true;
  }
  return call_filter(
      site, "deconv",
      window_text(window) +
          (states_shape ? ", output_shape = " + list_text(site.result_shape()) : ""));
}

Term write_pool(Site& site) {
  Window window = resolve_window(site.attributes(), spatial_sizes(site.shape(0)),
                                 site.attributes().get<Integers>("kernel_shape"));
  window.insert(window.begin(), 2, WindowAxis());
  const Window given = window;
  // Under ceil_mode, the last window passes the padding.
  bool skips_excess = false;
  for (WindowAxis& axis : window) {
    const int64_t needed =
        (axis.output - 1) * axis.stride + axis.extent() - axis.pad_begin - axis.input;
    skips_excess = skips_excess || (needed > axis.pad_end && axis.dilation == 1);
    axis.pad_end = std::max(axis.pad_end, needed);
  }
  Term x = site.scalars(0);
  bool counts_padding = site.attributes().flag("count_include_pad");
  if (counts_padding && skips_excess) {
    x = site.call("pad", {x}, padding_text(given));
    for (std::size_t i = 0; i < window.size(); ++i) {
      window[i].pad_begin = 0;
      window[i].pad_end -= given[i].pad_end;
    }
    counts_padding = false;
  }
  return site.call(
      site.node.op == "MaxPool" ? "max_pool" : "avg_pool", {x},
      fmt::format("size = {}, border = '{}', {}", field_text(window, &WindowAxis::kernel),
                  counts_padding ? "constant" : "ignore", window_text(window)));
}

Term write_matmul(Site& site) {
  Transcript& transcript = site.transcript;
  Shape right = site.shape(1);
  if (right.size() == 1) right.push_back(1);
  const auto rank = std::max<std::size_t>({2, site.shape(0).size(), right.size()});
  const Term left = site.shaped(0, with_rank(site.shape(0), rank));
  // Gemm's weights keep the layout that they had.
  const Node* turn = transcript.producer(site.node.inputs[1]);
  const bool is_turned = site.rank(1) == 2 && turn != nullptr && turn->op == "Transpose" &&
                         turn->attributes.integers("perm", {1, 0}) == Integers{1, 0};
  const Term product =
      is_turned ? site.call("matmul",
                            {left, transcript.term(turn->inputs[0], Primitive::scalar,
                                                   with_rank({right[1], right[0]}, rank))},
                            "transposeB = true")
                : site.call("matmul", {left, site.shaped(1, with_rank(right, rank))});
  if (site.result_shape().size() == rank) return product;
  return site.call("reshape", {product}, "shape = " + list_text(site.result_shape()));
}

Term write_attention(Site& site) {
  const std::size_t rank = site.result_shape().size();
  std::vector<Term> inputs;
  for (std::size_t i = 0; site.has(i); ++i)
    inputs.push_back(site.shaped(i, with_rank(site.shape(i), rank)));
  return site.call("attention", inputs,
                   fmt::format("scale = {}, axis = {}, masked = {}, guarded = {}",
                               real_text(site.attributes().real("scale", 1)), rank - 1, site.has(3),
                               site.attributes().flag("zero_masked_rows")));
}

std::string epsilon_text(const Site& site) {
  return "epsilon = " + real_text(site.attributes().real("epsilon", 1e-5F));
}

Term write_layer_norm(Site& site) {
  Integers axes = row_major_order(site.rank(0));
  axes.erase(axes.begin(),
             axes.begin() + normalize_axis(site.attributes().integer("axis", -1), site.rank(0)));
  const std::string attributes = fmt::format("axes = {}, {}", list_text(axes), epsilon_text(site));
  if (site.has(1) && site.has(2)) {
    return site.call("layer_norm", {site.scalars(0), site.aligned(1), site.aligned(2)}, attributes);
  }
  const Term x = site.call("standardize", {site.scalars(0)}, attributes);
  if (site.has(1)) return site.call("mul", {x, site.aligned(1)});
  return site.has(2) ? site.call("add", {x, site.aligned(2)}) : x;
}

Term write_batch_norm(Site& site) {
  enum : std::size_t { scale = 1, offset, mean, variance };
  std::vector<Term> inputs{site.scalars(0)};
  for (const std::size_t i : {mean, variance, offset, scale}) {
    inputs.push_back(
        site.shaped(i, site.rank(0) > 1 ? with_rank(site.shape(i), 2) : site.shape(i)));
  }
  return site.call("batch_normalization", inputs, epsilon_text(site));
}

/// Nothing unless only the spatial axes grow, each by a whole factor that the taps follow.
std::optional<Integers> whole_factors(const Site& site, const std::vector<ResizeAxis>& axes) {
  const Shape input = site.shape(0);
  const Shape output = site.result_shape();
  if (input.size() < 3 || !axes[0].leaves_alone(input[0]) || !axes[1].leaves_alone(input[1])) {
    return std::nullopt;
  }
  Integers factors;
  for (std::size_t i = 2; i < input.size(); ++i) {
    if (output[i] % input[i] != 0) return std::nullopt;
    factors.push_back(output[i] / input[i]);
  }
  return factors;
}

/// Whether resizing to the same sizes with these settings would take the same taps.
bool resizes_like(const Site& site, const std::vector<ResizeAxis>& axes, const char* mode,
                  const char* coordinates) {
  const Attributes attributes{{"mode", std::string(mode)},
                              {"nearest_mode", std::string("floor")},
                              {"coordinate_transformation_mode", std::string(coordinates)}};
  const Shape output = site.result_shape();
  const std::array<Tensor, 4> inputs{{{}, {}, {}, Tensor::from({std::ssize(output)}, output)}};
  const auto same = [](const ResizeAxis& left, const ResizeAxis& right) {
    return left.sources == right.sources && left.weights == right.weights;
  };
  return std::ranges::equal(axes, resize_axes(attributes, site.shape(0), output, inputs).value(),
                            same);
}

/// Each position as a weighted sum of its taps.
Term resized_along(Site& site, Term x, std::size_t axis, const ResizeAxis& taps) {
  Script& script = site.transcript.script;
  Shape shape{site.result_shape()[axis]};
  if (taps.taps > 1) shape.push_back(taps.taps);
  const Tensor sources =
      Tensor::from(shape, std::vector<std::int32_t>(taps.sources.begin(), taps.sources.end()));
  x = site.call_giving(x.type, "gather",
                       {x, script.variable("sources", sources, Primitive::integer)},
                       fmt::format("axis = {}", axis));
  if (taps.taps == 1) return x;
  const Tensor weights = Tensor::from(with_rank(shape, axis + 2), taps.weights);
  x = site.call("mul", {x, script.variable("shares", weights, Primitive::scalar)});
  const std::string tap_axis = fmt::format("axes = [{}]", axis + 1);
  return site.call("squeeze", {site.call("sum_reduce", {x}, tap_axis)}, tap_axis);
}

Term write_resize(Site& site) {
  site.require_parameters();
  const auto axes =
      resize_axes(site.attributes(), site.shape(0), site.result_shape(), site.parameters());
  if (!axes) cannot_express("NNEF does not extrapolate");
  Term x = site.scalars(0);
  if (const std::optional<Integers> factors = whole_factors(site, *axes)) {
    const std::string factor = "factor = " + list_text(*factors);
    if (resizes_like(site, *axes, "nearest", "asymmetric"))
      return site.call("nearest_upsample", {x}, factor);
    for (const auto& [method, coordinates] :
         {std::pair("symmetric", "half_pixel"), std::pair("asymmetric", "asymmetric"),
          std::pair("aligned", "align_corners")}) {
      if (!resizes_like(site, *axes, "linear", coordinates)) continue;
      return site.call("multilinear_upsample", {x},
                       fmt::format("{}, method = '{}', border = 'replicate'", factor, method));
    }
  }
  for (std::size_t axis = 0; axis < axes->size(); ++axis) {
    if (!(*axes)[axis].leaves_alone(site.shape(0)[axis]))
      x = resized_along(site, x, axis, (*axes)[axis]);
  }
  return x;
}

constexpr auto layer_table = std::to_array<Rule>({
    {"Conv", write_conv},
    {"ConvTranspose", write_deconv},
    {"AveragePool MaxPool", write_pool},
    {"MatMul", write_matmul},
    {"ScaledAttention", write_attention},
    {"LayerNormalization", write_layer_norm},
    {"BatchNormalization", write_batch_norm},
    {"Resize", write_resize},
});

}  // namespace

Rules layer_rules() { return layer_table; }

}  // namespace keener::converter
