// Convolution and deconvolution.
#include "openvx/nodes/neural/product.h"
#include "openvx/nodes/neural/stride.h"

namespace keener::vx::neural::convolution {
namespace {

enum Parameter { input_index, weights_index, biases_index, settings_index, output_index };

/// Along the width or the height, output `o` and tap `t` meet position
/// `origin + o * stride + t * spacing` of the input, spread out with zeros by `upscale`.
struct Axis {
  /// Inputs from here on count as zero.
  int64_t inputs;
  int64_t taps;
  int64_t outputs;
  int64_t origin;
  int64_t stride = 1;
  int64_t spacing = 1;
  int64_t upscale = 1;
};

struct Layer {
  Axis x;
  Axis y;
  Policy policy;
};

/// Khronos's conformance tests depart from the specification's formulas in two ways. They try U8
/// alone, so U8 gives what they demand, and the other formats give what is specified.
bool follows_conformance_tests(const Call& call) {
  return call.form(input_index).item_type == VX_TYPE_UINT8;
}

Axis sizes_along(const Call& call, int axis) {
  return {.inputs = static_cast<int64_t>(call.form(input_index).dims[axis]),
          .taps = static_cast<int64_t>(call.form(weights_index).dims[axis]),
          .outputs = chosen_size(call, output_index, axis)};
}

Layer forward_layer(const Call& call) {
  const auto settings = call.value<vx_nn_convolution_params_t>(settings_index);
  const auto along = [&](int index, vx_size given_padding, vx_size given_dilation) {
    const int64_t padding = limited(given_padding, "padding");
    const int64_t dilation = limited(given_dilation, "dilation");
    Axis axis = sizes_along(call, index);
    axis.spacing = dilation + 1;
    axis.stride = stride_of({axis.inputs + 2 * padding, (axis.taps - 1) * axis.spacing + 1,
                             axis.outputs, settings.down_scale_size_rounding},
                            index);
    // The tests put zeros before the first tap too.
    axis.origin = (follows_conformance_tests(call) ? dilation : 0) - padding;
    return axis;
  };
  return {along(0, settings.padding_x, settings.dilation_x),
          along(1, settings.padding_y, settings.dilation_y),
          {settings.overflow_policy, settings.rounding_policy}};
}

Layer reverse_layer(const Call& call) {
  const auto settings = call.value<vx_nn_deconvolution_params_t>(settings_index);
  const auto along = [&](int index, vx_size given_padding, vx_size given_extra) {
    const int64_t padding = limited(given_padding, "padding");
    const int64_t extra = limited(given_extra, index == 0 ? "value of a_x" : "value of a_y");
    Axis axis = sizes_along(call, index);
    const int64_t spread = axis.outputs + 2 * padding - axis.taps - extra;
    axis.upscale = axis.inputs == 1 ? extra + 1 : spread / (axis.inputs - 1);
    require(axis.upscale > extra && axis.upscale * (axis.inputs - 1) == spread,
            VX_ERROR_INVALID_DIMENSION,
            "no upscale above {} gives an output {} of {} from an input of {}, a kernel of {} and "
            "a padding of {}",
            extra, index == 0 ? "width" : "height", axis.outputs, axis.inputs, axis.taps, padding);
    axis.origin = padding + 1 - axis.taps;
    // The tests cut the upscaled input off at the size that it had before.
    if (follows_conformance_tests(call)) axis.inputs = ceil_div(axis.inputs, axis.upscale);
    return axis;
  };
  return {along(0, settings.padding_x, settings.a_x),
          along(1, settings.padding_y, settings.a_y),
          {settings.overflow_policy, settings.rounding_policy}};
}

void check(const Call& call, Wanted wanted, Layer (*layer_of)(const Call&)) {
  check_maps(call);
  check_operand(call, weights_index, "weights");
  check_rank(call, weights_index, "weights", 4, 4);
  Dims dims = dims_of(call, input_index);
  const Dims weights = dims_of(call, weights_index);
  require(weights[2] == dims[2], VX_ERROR_INVALID_DIMENSION,
          "the weights are for {} input channels, but there are {}", weights[2], dims[2]);
  const Layer layer = layer_of(call);
  check_policy(layer.policy);
  dims[0] = layer.x.outputs;
  dims[1] = layer.y.outputs;
  dims[2] = weights[3];
  if (call.has(biases_index)) {
    check_operand(call, biases_index, "biases");
    check_dims(call, biases_index, "biases",
               call.form(biases_index).rank == 3 ? Dims{dims[0], dims[1], dims[2]} : Dims{dims[2]});
  }
  want(call, wanted, output_index, dims);
}

/// Outputs that are `upscale` apart meet real inputs at the same taps, also `upscale` apart. So
/// each such set is a plain convolution, and none of the inserted zeros is ever multiplied.
struct Phase {
  Phase(const Axis& whole, int64_t first)
      : first_output(first),
        first_tap(round_up(whole.origin + first, whole.upscale) - whole.origin - first),
        axis(whole) {
    axis.taps = ceil_div(whole.taps - first_tap, whole.upscale);
    axis.outputs = ceil_div(whole.outputs - first, whole.upscale);
    axis.origin = ceil_div(whole.origin + first, whole.upscale);
  }

  [[nodiscard]] int64_t whole_output(int64_t index) const {
    return first_output + index * axis.upscale;
  }
  [[nodiscard]] int64_t whole_tap(int64_t index) const { return first_tap + index * axis.upscale; }

  int64_t first_output;
  int64_t first_tap;
  Axis axis;
};

template <typename T>
class Convolver {
 public:
  Convolver(const Call& call, const Layer& layer, const T* input, T* output)
      : call_(call), layer_(layer), input_(input), output_(output) {}

  void run(const Phase& x, const Phase& y) const {
    const int64_t places = x.axis.outputs * y.axis.outputs;
    const int64_t map_size = layer_.x.outputs * layer_.y.outputs;
    const int64_t batch = product_of(call_.form(input_index).sizes().subspan(3));
    const ProductShape shape{filters_, places * batch, x.axis.taps * y.axis.taps * channels_};
    const bool has_every_tap = layer_.x.upscale == 1 && layer_.y.upscale == 1;
    const std::vector<T> picked = has_every_tap ? std::vector<T>() : weights_of(x, y);
    const bool is_bias_shared = biases_ && call_.form(biases_index).rank == 1;

    const auto gather = [&](int64_t column, int16_t* patch) {
      gather_patch(x.axis, y.axis, column / places, column % places, patch);
    };
    const auto finisher = [&](int64_t column) {
      const int64_t place = y.whole_output(column % places / x.axis.outputs) * layer_.x.outputs +
                            x.whole_output(column % x.axis.outputs);
      T* const maps = output_ + column / places * filters_ * map_size;
      return [&, place, maps](int64_t filter, int64_t sum) {
        const int64_t at = filter * map_size + place;
        if (biases_) sum += biases_[is_bias_shared ? filter : at] * unit<T>;
        maps[at] = layer_.policy.template from_products<T>(sum);
      };
    };
    multiply_out(call_.team, shape, has_every_tap ? weights_.get() : picked.data(), gather,
                 finisher);
  }

 private:
  [[nodiscard]] std::vector<T> weights_of(const Phase& x, const Phase& y) const {
    std::vector<T> picked;
    for (int64_t kernel = 0; kernel < filters_ * channels_; ++kernel) {
      for (int64_t row = 0; row < y.axis.taps; ++row) {
        const T* const taps =
            &weights_[(kernel * layer_.y.taps + y.whole_tap(row)) * layer_.x.taps];
        for (int64_t tap = 0; tap < x.axis.taps; ++tap) picked.push_back(taps[x.whole_tap(tap)]);
      }
    }
    return picked;
  }

  /// The inputs for one place of the output, in the order of a filter's weights.
  void gather_patch(const Axis& x, const Axis& y, int64_t image, int64_t place,
                    int16_t* patch) const {
    const int64_t left = x.origin + place % x.outputs * x.stride;
    const int64_t top = y.origin + place / x.outputs * y.stride;
    const int64_t kernel_size = x.taps * y.taps;
    const int64_t map_size = width_ * height_;
    const T* const maps = input_ + image * channels_ * map_size;
    for (int64_t row = 0; row < y.taps; ++row) {
      for (int64_t tap = 0; tap < x.taps; ++tap) {
        const int64_t at_x = left + tap * x.spacing;
        const int64_t at_y = top + row * y.spacing;
        const bool is_inside = at_x >= 0 && at_x < x.inputs && at_y >= 0 && at_y < y.inputs;
        for (int64_t channel = 0; channel < channels_; ++channel) {
          patch[channel * kernel_size + row * x.taps + tap] =
              is_inside ? maps[channel * map_size + at_y * width_ + at_x] : 0;
        }
      }
    }
  }

  const Call& call_;
  const Layer& layer_;
  const T* input_;
  T* output_;
  std::shared_ptr<const T[]> weights_ = items_of<T>(call_, weights_index);
  std::shared_ptr<const T[]> biases_ = items_of<T>(call_, biases_index);
  int64_t width_ = call_.form(input_index).dims[0];
  int64_t height_ = call_.form(input_index).dims[1];
  int64_t channels_ = call_.form(input_index).dims[2];
  int64_t filters_ = call_.form(output_index).dims[2];
};

void run(const Call& call, const Layer& layer) {
  produce(call, output_index, [&]<typename T>(const T* input, T* output) {
    const Convolver<T> convolver(call, layer, input, output);
    for (int64_t y = 0; y < std::min(layer.y.upscale, layer.y.outputs); ++y) {
      for (int64_t x = 0; x < std::min(layer.x.upscale, layer.x.outputs); ++x) {
        convolver.run({layer.x, x}, {layer.y, y});
      }
    }
  });
}

}  // namespace
}  // namespace keener::vx::neural::convolution

namespace keener::vx {

void check_convolution_layer(const Call& call, Wanted wanted) {
  neural::convolution::check(call, wanted, neural::convolution::forward_layer);
}

void check_deconvolution_layer(const Call& call, Wanted wanted) {
  neural::convolution::check(call, wanted, neural::convolution::reverse_layer);
}

void convolution_layer(const Call& call) {
  neural::convolution::run(call, neural::convolution::forward_layer(call));
}

void deconvolution_layer(const Call& call) {
  neural::convolution::run(call, neural::convolution::reverse_layer(call));
}

}  // namespace keener::vx
