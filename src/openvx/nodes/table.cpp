// The table of Keener's own kernels. Parameters are in the order of the node's function.
#include <VX/vx_keener.h>
#include <VX/vx_khr_nn.h>

#include "openvx/nodes/kernels.h"

namespace keener::vx {
namespace {

using Accepted = std::vector<vx_enum>;
using Check = void (*)(const Call&, Wanted);

Slot in(vx_enum kind, Accepted accepted = {}) { return {VX_INPUT, kind, std::move(accepted)}; }
Slot out(vx_enum kind, Accepted accepted = {}) { return {VX_OUTPUT, kind, std::move(accepted)}; }
Slot number(vx_enum type) { return in(VX_TYPE_SCALAR, {type}); }
Slot one_of(Accepted values, vx_enum type = VX_TYPE_ENUM) {
  return {VX_INPUT, VX_TYPE_SCALAR, {type}, std::move(values)};
}
Slot optional(Slot slot) {
  slot.is_optional = true;
  return slot;
}

Definition kernel(vx_enum id, const std::string& name, std::vector<Slot> slots, Check check,
                  RowWork (*rows)(const Call&), Definition::Nature nature = {}) {
  return {id, "org.khronos." + name, std::move(slots), check, rows, nullptr, nature};
}
Definition kernel(vx_enum id, const std::string& name, std::vector<Slot> slots, Check check,
                  void (*run)(const Call&)) {
  return {id, "org.khronos." + name, std::move(slots), check, nullptr, run};
}

/// The slots that many kernels have.
struct Slots {
  const Accepted either{VX_DF_IMAGE_U8, VX_DF_IMAGE_S16};
  const Accepted colours{VX_DF_IMAGE_RGB,  VX_DF_IMAGE_RGBX, VX_DF_IMAGE_RGBA,
                         VX_DF_IMAGE_NV12, VX_DF_IMAGE_NV21, VX_DF_IMAGE_UYVY,
                         VX_DF_IMAGE_YUYV, VX_DF_IMAGE_IYUV, VX_DF_IMAGE_YUV4};
  const Accepted fixed_point{VX_TYPE_UINT8, VX_TYPE_INT8, VX_TYPE_INT16};

  const Slot u8 = in(VX_TYPE_IMAGE, {VX_DF_IMAGE_U8});
  const Slot s16 = in(VX_TYPE_IMAGE, {VX_DF_IMAGE_S16});
  const Slot grey = in(VX_TYPE_IMAGE, either);
  const Slot colour = in(VX_TYPE_IMAGE, colours);
  const Slot to_u8 = out(VX_TYPE_IMAGE, {VX_DF_IMAGE_U8});
  const Slot to_s16 = out(VX_TYPE_IMAGE, {VX_DF_IMAGE_S16});
  const Slot to_grey = out(VX_TYPE_IMAGE, either);
  const Slot to_colour = out(VX_TYPE_IMAGE, colours);
  const Slot tensor = in(VX_TYPE_TENSOR, fixed_point);
  const Slot to_tensor = out(VX_TYPE_TENSOR, fixed_point);
  const Slot points = in(VX_TYPE_ARRAY, {VX_TYPE_KEYPOINT});
  const Slot to_points = out(VX_TYPE_ARRAY, {VX_TYPE_KEYPOINT});

  const Slot real = number(VX_TYPE_FLOAT32);
  const Slot size = number(VX_TYPE_SIZE);
  const Slot flag = number(VX_TYPE_BOOL);
  const Slot window = one_of({3, 5, 7}, VX_TYPE_INT32);
  const Slot overflow = one_of({VX_CONVERT_POLICY_WRAP, VX_CONVERT_POLICY_SATURATE});
  const Slot rounding = one_of({VX_ROUND_POLICY_TO_ZERO, VX_ROUND_POLICY_TO_NEAREST_EVEN});
  const Slot sampling = one_of({VX_INTERPOLATION_NEAREST_NEIGHBOR, VX_INTERPOLATION_BILINEAR});
};

struct Table : Slots {
  [[nodiscard]] std::vector<Definition> pixels() const {
    return {
        kernel(VX_KERNEL_ABSDIFF, "openvx.absdiff", {grey, grey, to_grey},
               check_absolute_difference, absolute_difference),
        kernel(VX_KERNEL_ADD, "openvx.add", {grey, grey, overflow, to_grey}, check_arithmetic, add),
        kernel(VX_KERNEL_SUBTRACT, "openvx.subtract", {grey, grey, overflow, to_grey},
               check_arithmetic, subtract),
        kernel(VX_KERNEL_MULTIPLY, "openvx.multiply",
               {grey, grey, real, overflow, rounding, to_grey}, check_multiply, multiply),
        kernel(VX_KERNEL_AND, "openvx.and", {u8, u8, to_u8}, check_same_sizes, bitwise_and),
        kernel(VX_KERNEL_OR, "openvx.or", {u8, u8, to_u8}, check_same_sizes, bitwise_or),
        kernel(VX_KERNEL_XOR, "openvx.xor", {u8, u8, to_u8}, check_same_sizes, bitwise_xor),
        kernel(VX_KERNEL_NOT, "openvx.not", {u8, to_u8}, nullptr, bitwise_not),
        kernel(VX_KERNEL_MAGNITUDE, "openvx.magnitude", {s16, s16, to_s16}, check_same_sizes,
               magnitude),
        kernel(VX_KERNEL_PHASE, "openvx.phase", {s16, s16, to_u8}, check_same_sizes, phase),
        kernel(VX_KERNEL_TABLE_LOOKUP, "openvx.table_lookup", {grey, in(VX_TYPE_LUT), to_grey},
               check_look_up, look_up),
        kernel(VX_KERNEL_THRESHOLD, "openvx.threshold", {grey, in(VX_TYPE_THRESHOLD), to_u8},
               check_threshold, threshold),
        kernel(VX_KERNEL_WEIGHTED_AVERAGE, "openvx.weighted_average", {u8, real, u8, to_u8},
               check_weighted_average, weighted_average),
        kernel(VX_KERNEL_CONVERTDEPTH, "openvx.convertdepth",
               {grey, to_grey, overflow, number(VX_TYPE_INT32)}, check_convert_depth,
               convert_depth),

        kernel(VX_KERNEL_COLOR_CONVERT, "openvx.color_convert", {colour, to_colour},
               check_colour_convert, colour_convert),
        kernel(VX_KERNEL_CHANNEL_EXTRACT, "openvx.channel_extract",
               {colour, number(VX_TYPE_ENUM), to_u8}, check_channel_extract, channel_extract),
        kernel(VX_KERNEL_CHANNEL_COMBINE, "openvx.channel_combine",
               {u8, u8, optional(u8), optional(u8), to_colour}, check_channel_combine,
               channel_combine),
        {VX_KERNEL_KEENER_IMAGE_TO_TENSOR,
         "keener.image_to_tensor",
         {in(VX_TYPE_IMAGE, {VX_DF_IMAGE_U8, VX_DF_IMAGE_RGB, VX_DF_IMAGE_RGBX, VX_DF_IMAGE_RGBA}),
          optional(in(VX_TYPE_ARRAY, {VX_TYPE_FLOAT32})),
          optional(in(VX_TYPE_ARRAY, {VX_TYPE_FLOAT32})), out(VX_TYPE_TENSOR, {VX_TYPE_FLOAT32})},
         check_image_to_tensor,
         image_to_tensor},
    };
  }

  [[nodiscard]] std::vector<Definition> neighbourhoods() const {
    const Slot matrix = in(VX_TYPE_MATRIX, {VX_TYPE_FLOAT32});
    constexpr auto warping = Definition::Nature::warping;
    return {
        kernel(VX_KERNEL_BOX_3x3, "openvx.box_3x3", {u8, to_u8}, nullptr, box),
        kernel(VX_KERNEL_GAUSSIAN_3x3, "openvx.gaussian_3x3", {u8, to_u8}, nullptr, gaussian),
        kernel(VX_KERNEL_MEDIAN_3x3, "openvx.median_3x3", {u8, to_u8}, nullptr, median),
        kernel(VX_KERNEL_DILATE_3x3, "openvx.dilate_3x3", {u8, to_u8}, nullptr, dilate),
        kernel(VX_KERNEL_ERODE_3x3, "openvx.erode_3x3", {u8, to_u8}, nullptr, erode),
        kernel(VX_KERNEL_SOBEL_3x3, "openvx.sobel_3x3", {u8, optional(to_s16), optional(to_s16)},
               nullptr, sobel),
        kernel(VX_KERNEL_CUSTOM_CONVOLUTION, "openvx.custom_convolution",
               {u8, in(VX_TYPE_CONVOLUTION), to_grey}, check_convolve, convolve),
        kernel(
            VX_KERNEL_NON_LINEAR_FILTER, "openvx.non_linear_filter",
            {one_of({VX_NONLINEAR_FILTER_MEDIAN, VX_NONLINEAR_FILTER_MIN, VX_NONLINEAR_FILTER_MAX}),
             u8, in(VX_TYPE_MATRIX, {VX_TYPE_UINT8}), to_u8},
            check_non_linear_filter, non_linear_filter),

        kernel(VX_KERNEL_SCALE_IMAGE, "openvx.scale_image",
               {u8, to_u8,
                one_of({VX_INTERPOLATION_NEAREST_NEIGHBOR, VX_INTERPOLATION_BILINEAR,
                        VX_INTERPOLATION_AREA})},
               check_own_size, scale),
        kernel(VX_KERNEL_WARP_AFFINE, "openvx.warp_affine", {u8, matrix, sampling, to_u8},
               check_warp_affine, warp, warping),
        kernel(VX_KERNEL_WARP_PERSPECTIVE, "openvx.warp_perspective", {u8, matrix, sampling, to_u8},
               check_warp_perspective, warp, warping),
        kernel(VX_KERNEL_REMAP, "openvx.remap", {u8, in(VX_TYPE_REMAP), sampling, to_u8},
               check_remap, remap, warping),
    };
  }

  [[nodiscard]] std::vector<Definition> whole_images() const {
    const Slot to_real = out(VX_TYPE_SCALAR, {VX_TYPE_FLOAT32});
    const Slot to_extreme = out(VX_TYPE_SCALAR, {VX_TYPE_UINT8, VX_TYPE_INT16});
    const Slot to_places = optional(out(VX_TYPE_ARRAY, {VX_TYPE_COORDINATES2D}));
    const Slot to_count = optional(out(VX_TYPE_SCALAR, {VX_TYPE_SIZE, VX_TYPE_UINT32}));
    const Slot pyramid = in(VX_TYPE_PYRAMID, {VX_DF_IMAGE_U8});
    return {
        kernel(VX_KERNEL_HISTOGRAM, "openvx.histogram", {u8, out(VX_TYPE_DISTRIBUTION)}, nullptr,
               histogram),
        kernel(VX_KERNEL_EQUALIZE_HISTOGRAM, "openvx.equalize_histogram", {u8, to_u8}, nullptr,
               equalize),
        kernel(VX_KERNEL_INTEGRAL_IMAGE, "openvx.integral_image",
               {u8, out(VX_TYPE_IMAGE, {VX_DF_IMAGE_U32})}, nullptr, integral),
        kernel(VX_KERNEL_MEAN_STDDEV, "openvx.mean_stddev", {u8, to_real, optional(to_real)},
               nullptr, mean_and_deviation),
        kernel(VX_KERNEL_MINMAXLOC, "openvx.minmaxloc",
               {grey, to_extreme, to_extreme, to_places, to_places, to_count, to_count},
               check_extremes, extremes),

        kernel(VX_KERNEL_HALFSCALE_GAUSSIAN, "openvx.halfscale_gaussian",
               {u8, to_u8, one_of({1, 3, 5}, VX_TYPE_INT32)}, check_half_scale, half_scale),
        kernel(VX_KERNEL_GAUSSIAN_PYRAMID, "openvx.gaussian_pyramid",
               {u8, out(VX_TYPE_PYRAMID, {VX_DF_IMAGE_U8})}, nullptr, gaussian_pyramid),
        kernel(VX_KERNEL_LAPLACIAN_PYRAMID, "openvx.laplacian_pyramid",
               {grey, out(VX_TYPE_PYRAMID, {VX_DF_IMAGE_S16}), to_grey}, check_laplacian_pyramid,
               laplacian_pyramid),
        kernel(VX_KERNEL_LAPLACIAN_RECONSTRUCT, "openvx.laplacian_reconstruct",
               {in(VX_TYPE_PYRAMID, {VX_DF_IMAGE_S16}), grey, to_grey}, check_laplacian_reconstruct,
               laplacian_reconstruct),

        kernel(VX_KERNEL_CANNY_EDGE_DETECTOR, "openvx.canny_edge_detector",
               {u8, in(VX_TYPE_THRESHOLD, {VX_THRESHOLD_TYPE_RANGE}), window,
                one_of({VX_NORM_L1, VX_NORM_L2}), to_u8},
               check_canny, canny),
        kernel(VX_KERNEL_FAST_CORNERS, "openvx.fast_corners", {u8, real, flag, to_points, to_count},
               check_fast_corners, fast_corners),
        kernel(VX_KERNEL_HARRIS_CORNERS, "openvx.harris_corners",
               {u8, real, real, real, window, window, to_points, to_count}, check_harris_corners,
               harris_corners),
        kernel(
            VX_KERNEL_OPTICAL_FLOW_PYR_LK, "openvx.optical_flow_pyr_lk",
            {pyramid, pyramid, points, points, to_points,
             one_of({VX_TERM_CRITERIA_ITERATIONS, VX_TERM_CRITERIA_EPSILON, VX_TERM_CRITERIA_BOTH}),
             real, number(VX_TYPE_UINT32), flag, size},
            check_optical_flow, optical_flow),
    };
  }

  [[nodiscard]] std::vector<Definition> tensors() const {
    const Slot activation =
        one_of({VX_NN_ACTIVATION_LOGISTIC, VX_NN_ACTIVATION_HYPERBOLIC_TAN, VX_NN_ACTIVATION_RELU,
                VX_NN_ACTIVATION_BRELU, VX_NN_ACTIVATION_SOFTRELU, VX_NN_ACTIVATION_ABS,
                VX_NN_ACTIVATION_SQUARE, VX_NN_ACTIVATION_SQRT, VX_NN_ACTIVATION_LINEAR});
    return {
        kernel(VX_KERNEL_TENSOR_ADD, "openvx.tensor_add", {tensor, tensor, overflow, to_tensor},
               check_tensor_arithmetic, tensor_add),
        kernel(VX_KERNEL_TENSOR_SUBTRACT, "openvx.tensor_subtract",
               {tensor, tensor, overflow, to_tensor}, check_tensor_arithmetic, tensor_subtract),
        kernel(VX_KERNEL_TENSOR_MULTIPLY, "openvx.tensor_multiply",
               {tensor, tensor, real, overflow, rounding, to_tensor}, check_tensor_multiply,
               tensor_multiply),
        kernel(VX_KERNEL_TENSOR_TABLE_LOOKUP, "openvx.tensor_table_lookup",
               {tensor, in(VX_TYPE_LUT), to_tensor}, check_tensor_look_up, tensor_look_up),
        kernel(VX_KERNEL_TENSOR_TRANSPOSE, "openvx.tensor_transpose",
               {in(VX_TYPE_TENSOR), out(VX_TYPE_TENSOR), size, size}, check_tensor_transpose,
               tensor_transpose),
        kernel(VX_KERNEL_TENSOR_CONVERT_DEPTH, "openvx.tensor_convert_depth",
               {tensor, overflow, real, real, to_tensor}, check_tensor_convert_depth,
               tensor_convert_depth),
        kernel(VX_KERNEL_TENSOR_MATRIX_MULTIPLY, "openvx.tensor_matrix_multiply",
               {tensor, tensor, optional(tensor), number(VX_TYPE_TENSOR_MATRIX_MULTIPLY_PARAMS),
                to_tensor},
               check_tensor_matrix_multiply, tensor_matrix_multiply),

        kernel(VX_KERNEL_CONVOLUTION_LAYER, "nn_extension.convolution_layer",
               {tensor, tensor, optional(tensor), number(VX_TYPE_NN_CONVOLUTION_PARAMS), to_tensor},
               check_convolution_layer, convolution_layer),
        kernel(
            VX_KERNEL_DECONVOLUTION_LAYER, "nn_extension.deconvolution_layer",
            {tensor, tensor, optional(tensor), number(VX_TYPE_NN_DECONVOLUTION_PARAMS), to_tensor},
            check_deconvolution_layer, deconvolution_layer),
        kernel(VX_KERNEL_FULLY_CONNECTED_LAYER, "nn_extension.fully_connected_layer",
               {tensor, tensor, optional(tensor), overflow, rounding, to_tensor},
               check_fully_connected_layer, fully_connected_layer),
        kernel(VX_KERNEL_POOLING_LAYER, "nn_extension.pooling_layer",
               {tensor, one_of({VX_NN_POOLING_MAX, VX_NN_POOLING_AVG}), size, size, size, size,
                one_of({VX_NN_DS_SIZE_ROUNDING_FLOOR, VX_NN_DS_SIZE_ROUNDING_CEILING}), to_tensor},
               check_pooling_layer, pooling_layer),
        kernel(VX_KERNEL_ROI_POOLING_LAYER, "nn_extension.roi_pooling_layer",
               {tensor, in(VX_TYPE_TENSOR), number(VX_TYPE_NN_ROI_POOL_PARAMS), to_tensor},
               check_roi_pooling_layer, roi_pooling_layer),
        kernel(VX_KERNEL_SOFTMAX_LAYER, "nn_extension.softmax_layer", {tensor, to_tensor},
               check_softmax_layer, softmax_layer),
        kernel(VX_KERNEL_ACTIVATION_LAYER, "nn_extension.activation_layer",
               {tensor, activation, real, real, to_tensor}, check_activation_layer,
               activation_layer),
        kernel(VX_KERNEL_LOCAL_RESPONSE_NORMALIZATION_LAYER,
               "nn_extension.local_response_normalization_layer",
               {tensor, one_of({VX_NN_NORMALIZATION_SAME_MAP, VX_NN_NORMALIZATION_ACROSS_MAPS}),
                size, real, real, real, to_tensor},
               check_normalization_layer, normalization_layer),
    };
  }
};

}  // namespace

std::vector<Definition> standard_kernels() {
  const Table table;
  std::vector<Definition> all;
  for (const auto part :
       {&Table::pixels, &Table::neighbourhoods, &Table::whole_images, &Table::tensors}) {
    std::ranges::move((table.*part)(), std::back_inserter(all));
  }
  return all;
}

}  // namespace keener::vx
