// The functions that run a standard kernel at once.
#include <VX/vxu.h>

#include "openvx/api/standard_node.h"

using namespace keener::vx;

vx_status vxuChannelCombine(vx_context context, vx_image plane0, vx_image plane1, vx_image plane2,
                            vx_image plane3, vx_image output) {
  return run_at_once(context, VX_KERNEL_CHANNEL_COMBINE, {plane0, plane1, plane2, plane3, output});
}

vx_status vxuChannelExtract(vx_context context, vx_image input, vx_enum channel, vx_image output) {
  return run_at_once(context, VX_KERNEL_CHANNEL_EXTRACT, {input, channel, output});
}

vx_status vxuColorConvert(vx_context context, vx_image input, vx_image output) {
  return run_at_once(context, VX_KERNEL_COLOR_CONVERT, {input, output});
}

vx_status vxuConvertDepth(vx_context context, vx_image input, vx_image output, vx_enum policy,
                          vx_int32 shift) {
  return run_at_once(context, VX_KERNEL_CONVERTDEPTH, {input, output, policy, shift});
}

vx_status vxuAbsDiff(vx_context context, vx_image in1, vx_image in2, vx_image out) {
  return run_at_once(context, VX_KERNEL_ABSDIFF, {in1, in2, out});
}

vx_status vxuAdd(vx_context context, vx_image in1, vx_image in2, vx_enum policy, vx_image out) {
  return run_at_once(context, VX_KERNEL_ADD, {in1, in2, policy, out});
}

vx_status vxuSubtract(vx_context context, vx_image in1, vx_image in2, vx_enum policy,
                      vx_image out) {
  return run_at_once(context, VX_KERNEL_SUBTRACT, {in1, in2, policy, out});
}

vx_status vxuMultiply(vx_context context, vx_image in1, vx_image in2, vx_float32 scale,
                      vx_enum overflow_policy, vx_enum rounding_policy, vx_image out) {
  return run_at_once(context, VX_KERNEL_MULTIPLY,
                     {in1, in2, scale, overflow_policy, rounding_policy, out});
}

vx_status vxuWeightedAverage(vx_context context, vx_image img1, vx_scalar alpha, vx_image img2,
                             vx_image output) {
  return run_at_once(context, VX_KERNEL_WEIGHTED_AVERAGE, {img1, alpha, img2, output});
}

vx_status vxuAnd(vx_context context, vx_image in1, vx_image in2, vx_image out) {
  return run_at_once(context, VX_KERNEL_AND, {in1, in2, out});
}

vx_status vxuOr(vx_context context, vx_image in1, vx_image in2, vx_image out) {
  return run_at_once(context, VX_KERNEL_OR, {in1, in2, out});
}

vx_status vxuXor(vx_context context, vx_image in1, vx_image in2, vx_image out) {
  return run_at_once(context, VX_KERNEL_XOR, {in1, in2, out});
}

vx_status vxuNot(vx_context context, vx_image input, vx_image output) {
  return run_at_once(context, VX_KERNEL_NOT, {input, output});
}

vx_status vxuMagnitude(vx_context context, vx_image grad_x, vx_image grad_y, vx_image mag) {
  return run_at_once(context, VX_KERNEL_MAGNITUDE, {grad_x, grad_y, mag});
}

vx_status vxuPhase(vx_context context, vx_image grad_x, vx_image grad_y, vx_image orientation) {
  return run_at_once(context, VX_KERNEL_PHASE, {grad_x, grad_y, orientation});
}

vx_status vxuTableLookup(vx_context context, vx_image input, vx_lut lut, vx_image output) {
  return run_at_once(context, VX_KERNEL_TABLE_LOOKUP, {input, lut, output});
}

vx_status vxuThreshold(vx_context context, vx_image input, vx_threshold thresh, vx_image output) {
  return run_at_once(context, VX_KERNEL_THRESHOLD, {input, thresh, output});
}

vx_status vxuBox3x3(vx_context context, vx_image input, vx_image output) {
  return run_at_once(context, VX_KERNEL_BOX_3x3, {input, output});
}

vx_status vxuGaussian3x3(vx_context context, vx_image input, vx_image output) {
  return run_at_once(context, VX_KERNEL_GAUSSIAN_3x3, {input, output});
}

vx_status vxuSobel3x3(vx_context context, vx_image input, vx_image output_x, vx_image output_y) {
  return run_at_once(context, VX_KERNEL_SOBEL_3x3, {input, output_x, output_y});
}

vx_status vxuConvolve(vx_context context, vx_image input, vx_convolution conv, vx_image output) {
  return run_at_once(context, VX_KERNEL_CUSTOM_CONVOLUTION, {input, conv, output});
}

vx_status vxuDilate3x3(vx_context context, vx_image input, vx_image output) {
  return run_at_once(context, VX_KERNEL_DILATE_3x3, {input, output});
}

vx_status vxuErode3x3(vx_context context, vx_image input, vx_image output) {
  return run_at_once(context, VX_KERNEL_ERODE_3x3, {input, output});
}

vx_status vxuMedian3x3(vx_context context, vx_image input, vx_image output) {
  return run_at_once(context, VX_KERNEL_MEDIAN_3x3, {input, output});
}

vx_status vxuNonLinearFilter(vx_context context, vx_enum function, vx_image input, vx_matrix mask,
                             vx_image output) {
  return run_at_once(context, VX_KERNEL_NON_LINEAR_FILTER, {function, input, mask, output});
}

vx_status vxuScaleImage(vx_context context, vx_image src, vx_image dst, vx_enum type) {
  return run_at_once(context, VX_KERNEL_SCALE_IMAGE, {src, dst, type});
}

vx_status vxuWarpAffine(vx_context context, vx_image input, vx_matrix matrix, vx_enum type,
                        vx_image output) {
  return run_at_once(context, VX_KERNEL_WARP_AFFINE, {input, matrix, type, output});
}

vx_status vxuWarpPerspective(vx_context context, vx_image input, vx_matrix matrix, vx_enum type,
                             vx_image output) {
  return run_at_once(context, VX_KERNEL_WARP_PERSPECTIVE, {input, matrix, type, output});
}

vx_status vxuRemap(vx_context context, vx_image input, vx_remap table, vx_enum policy,
                   vx_image output) {
  return run_at_once(context, VX_KERNEL_REMAP, {input, table, policy, output});
}

vx_status vxuHalfScaleGaussian(vx_context context, vx_image input, vx_image output,
                               vx_int32 kernel_size) {
  return run_at_once(context, VX_KERNEL_HALFSCALE_GAUSSIAN, {input, output, kernel_size});
}

vx_status vxuGaussianPyramid(vx_context context, vx_image input, vx_pyramid gaussian) {
  return run_at_once(context, VX_KERNEL_GAUSSIAN_PYRAMID, {input, gaussian});
}

vx_status vxuLaplacianPyramid(vx_context context, vx_image input, vx_pyramid laplacian,
                              vx_image output) {
  return run_at_once(context, VX_KERNEL_LAPLACIAN_PYRAMID, {input, laplacian, output});
}

vx_status vxuLaplacianReconstruct(vx_context context, vx_pyramid laplacian, vx_image input,
                                  vx_image output) {
  return run_at_once(context, VX_KERNEL_LAPLACIAN_RECONSTRUCT, {laplacian, input, output});
}

vx_status vxuHistogram(vx_context context, vx_image input, vx_distribution distribution) {
  return run_at_once(context, VX_KERNEL_HISTOGRAM, {input, distribution});
}

vx_status vxuEqualizeHist(vx_context context, vx_image input, vx_image output) {
  return run_at_once(context, VX_KERNEL_EQUALIZE_HISTOGRAM, {input, output});
}

vx_status vxuIntegralImage(vx_context context, vx_image input, vx_image output) {
  return run_at_once(context, VX_KERNEL_INTEGRAL_IMAGE, {input, output});
}

vx_status vxuMeanStdDev(vx_context context, vx_image input, vx_float32* mean, vx_float32* stddev) {
  std::array<std::shared_ptr<Scalar>, 2> results;
  vx_status status = on<Context>(context, [&](Context& owner) {
    given(mean);
    for (auto& result : results) result = make<Scalar>({owner}, {VX_TYPE_SCALAR, VX_TYPE_FLOAT32});
  });
  if (status != VX_SUCCESS) return status;
  status = run_at_once(context, VX_KERNEL_MEAN_STDDEV,
                       {input, results[0]->handle(), results[1]->handle()});
  if (status != VX_SUCCESS) return status;
  *mean = results[0]->value<vx_float32>();
  if (stddev != nullptr) *stddev = results[1]->value<vx_float32>();
  return VX_SUCCESS;
}

vx_status vxuMinMaxLoc(vx_context context, vx_image input, vx_scalar minVal, vx_scalar maxVal,
                       vx_array minLoc, vx_array maxLoc, vx_scalar minCount, vx_scalar maxCount) {
  return run_at_once(context, VX_KERNEL_MINMAXLOC,
                     {input, minVal, maxVal, minLoc, maxLoc, minCount, maxCount});
}

vx_status vxuCannyEdgeDetector(vx_context context, vx_image input, vx_threshold hyst,
                               vx_int32 gradient_size, vx_enum norm_type, vx_image output) {
  return run_at_once(context, VX_KERNEL_CANNY_EDGE_DETECTOR,
                     {input, hyst, gradient_size, norm_type, output});
}

vx_status vxuFastCorners(vx_context context, vx_image input, vx_scalar strength_thresh,
                         vx_bool nonmax_suppression, vx_array corners, vx_scalar num_corners) {
  return run_at_once(context, VX_KERNEL_FAST_CORNERS,
                     {input, strength_thresh, nonmax_suppression, corners, num_corners});
}

vx_status vxuHarrisCorners(vx_context context, vx_image input, vx_scalar strength_thresh,
                           vx_scalar min_distance, vx_scalar sensitivity, vx_int32 gradient_size,
                           vx_int32 block_size, vx_array corners, vx_scalar num_corners) {
  return run_at_once(context, VX_KERNEL_HARRIS_CORNERS,
                     {input, strength_thresh, min_distance, sensitivity, gradient_size, block_size,
                      corners, num_corners});
}

vx_status vxuOpticalFlowPyrLK(vx_context context, vx_pyramid old_images, vx_pyramid new_images,
                              vx_array old_points, vx_array new_points_estimates,
                              vx_array new_points, vx_enum termination, vx_scalar epsilon,
                              vx_scalar num_iterations, vx_scalar use_initial_estimate,
                              vx_size window_dimension) {
  return run_at_once(
      context, VX_KERNEL_OPTICAL_FLOW_PYR_LK,
      {old_images, new_images, old_points, new_points_estimates, new_points, termination, epsilon,
       num_iterations, use_initial_estimate, window_dimension});
}

vx_status vxuTensorAdd(vx_context context, vx_tensor input1, vx_tensor input2, vx_enum policy,
                       vx_tensor output) {
  return run_at_once(context, VX_KERNEL_TENSOR_ADD, {input1, input2, policy, output});
}

vx_status vxuTensorSubtract(vx_context context, vx_tensor input1, vx_tensor input2, vx_enum policy,
                            vx_tensor output) {
  return run_at_once(context, VX_KERNEL_TENSOR_SUBTRACT, {input1, input2, policy, output});
}

vx_status vxuTensorMultiply(vx_context context, vx_tensor input1, vx_tensor input2, vx_scalar scale,
                            vx_enum overflow_policy, vx_enum rounding_policy, vx_tensor output) {
  return run_at_once(context, VX_KERNEL_TENSOR_MULTIPLY,
                     {input1, input2, scale, overflow_policy, rounding_policy, output});
}

vx_status vxuTensorMatrixMultiply(vx_context context, vx_tensor input1, vx_tensor input2,
                                  vx_tensor input3,
                                  const vx_tensor_matrix_multiply_params_t* matrix_multiply_params,
                                  vx_tensor output) {
  return run_at_once(
      context, VX_KERNEL_TENSOR_MATRIX_MULTIPLY,
      {input1, input2, input3,
       Argument::Bytes{matrix_multiply_params, sizeof(*matrix_multiply_params)}, output});
}

vx_status vxuTensorConvertDepth(vx_context context, vx_tensor input, vx_enum policy, vx_scalar norm,
                                vx_scalar offset, vx_tensor output) {
  return run_at_once(context, VX_KERNEL_TENSOR_CONVERT_DEPTH,
                     {input, policy, norm, offset, output});
}

vx_status vxuTensorTableLookup(vx_context context, vx_tensor input1, vx_lut lut, vx_tensor output) {
  return run_at_once(context, VX_KERNEL_TENSOR_TABLE_LOOKUP, {input1, lut, output});
}

vx_status vxuTensorTranspose(vx_context context, vx_tensor input, vx_tensor output,
                             vx_size dimension1, vx_size dimension2) {
  return run_at_once(context, VX_KERNEL_TENSOR_TRANSPOSE, {input, output, dimension1, dimension2});
}
