// The functions that add a standard kernel to a graph.
#include <VX/vx_keener.h>
#include <VX/vx_khr_nn.h>

#include "openvx/api/standard_node.h"
#include "openvx/nodes/kernels.h"

using namespace keener::vx;

vx_node vxChannelCombineNode(vx_graph graph, vx_image plane0, vx_image plane1, vx_image plane2,
                             vx_image plane3, vx_image output) {
  return standard_node(graph, VX_KERNEL_CHANNEL_COMBINE, {plane0, plane1, plane2, plane3, output});
}

vx_node vxChannelExtractNode(vx_graph graph, vx_image input, vx_enum channel, vx_image output) {
  return standard_node(graph, VX_KERNEL_CHANNEL_EXTRACT, {input, channel, output});
}

vx_node vxColorConvertNode(vx_graph graph, vx_image input, vx_image output) {
  return standard_node(graph, VX_KERNEL_COLOR_CONVERT, {input, output});
}

vx_node vxConvertDepthNode(vx_graph graph, vx_image input, vx_image output, vx_enum policy,
                           vx_scalar shift) {
  return standard_node(graph, VX_KERNEL_CONVERTDEPTH, {input, output, policy, shift});
}

vx_node vxAbsDiffNode(vx_graph graph, vx_image in1, vx_image in2, vx_image out) {
  return standard_node(graph, VX_KERNEL_ABSDIFF, {in1, in2, out});
}

vx_node vxAddNode(vx_graph graph, vx_image in1, vx_image in2, vx_enum policy, vx_image out) {
  return standard_node(graph, VX_KERNEL_ADD, {in1, in2, policy, out});
}

vx_node vxSubtractNode(vx_graph graph, vx_image in1, vx_image in2, vx_enum policy, vx_image out) {
  return standard_node(graph, VX_KERNEL_SUBTRACT, {in1, in2, policy, out});
}

vx_node vxMultiplyNode(vx_graph graph, vx_image in1, vx_image in2, vx_scalar scale,
                       vx_enum overflow_policy, vx_enum rounding_policy, vx_image out) {
  return standard_node(graph, VX_KERNEL_MULTIPLY,
                       {in1, in2, scale, overflow_policy, rounding_policy, out});
}

vx_node vxWeightedAverageNode(vx_graph graph, vx_image img1, vx_scalar alpha, vx_image img2,
                              vx_image output) {
  return standard_node(graph, VX_KERNEL_WEIGHTED_AVERAGE, {img1, alpha, img2, output});
}

vx_node vxAndNode(vx_graph graph, vx_image in1, vx_image in2, vx_image out) {
  return standard_node(graph, VX_KERNEL_AND, {in1, in2, out});
}

vx_node vxOrNode(vx_graph graph, vx_image in1, vx_image in2, vx_image out) {
  return standard_node(graph, VX_KERNEL_OR, {in1, in2, out});
}

vx_node vxXorNode(vx_graph graph, vx_image in1, vx_image in2, vx_image out) {
  return standard_node(graph, VX_KERNEL_XOR, {in1, in2, out});
}

vx_node vxNotNode(vx_graph graph, vx_image input, vx_image output) {
  return standard_node(graph, VX_KERNEL_NOT, {input, output});
}

vx_node vxMagnitudeNode(vx_graph graph, vx_image grad_x, vx_image grad_y, vx_image mag) {
  return standard_node(graph, VX_KERNEL_MAGNITUDE, {grad_x, grad_y, mag});
}

vx_node vxPhaseNode(vx_graph graph, vx_image grad_x, vx_image grad_y, vx_image orientation) {
  return standard_node(graph, VX_KERNEL_PHASE, {grad_x, grad_y, orientation});
}

vx_node vxTableLookupNode(vx_graph graph, vx_image input, vx_lut lut, vx_image output) {
  return standard_node(graph, VX_KERNEL_TABLE_LOOKUP, {input, lut, output});
}

vx_node vxThresholdNode(vx_graph graph, vx_image input, vx_threshold thresh, vx_image output) {
  return standard_node(graph, VX_KERNEL_THRESHOLD, {input, thresh, output});
}

vx_node vxBox3x3Node(vx_graph graph, vx_image input, vx_image output) {
  return standard_node(graph, VX_KERNEL_BOX_3x3, {input, output});
}

vx_node vxGaussian3x3Node(vx_graph graph, vx_image input, vx_image output) {
  return standard_node(graph, VX_KERNEL_GAUSSIAN_3x3, {input, output});
}

vx_node vxSobel3x3Node(vx_graph graph, vx_image input, vx_image output_x, vx_image output_y) {
  return standard_node(graph, VX_KERNEL_SOBEL_3x3, {input, output_x, output_y});
}

vx_node vxConvolveNode(vx_graph graph, vx_image input, vx_convolution conv, vx_image output) {
  return standard_node(graph, VX_KERNEL_CUSTOM_CONVOLUTION, {input, conv, output});
}

vx_node vxDilate3x3Node(vx_graph graph, vx_image input, vx_image output) {
  return standard_node(graph, VX_KERNEL_DILATE_3x3, {input, output});
}

vx_node vxErode3x3Node(vx_graph graph, vx_image input, vx_image output) {
  return standard_node(graph, VX_KERNEL_ERODE_3x3, {input, output});
}

vx_node vxMedian3x3Node(vx_graph graph, vx_image input, vx_image output) {
  return standard_node(graph, VX_KERNEL_MEDIAN_3x3, {input, output});
}

vx_node vxNonLinearFilterNode(vx_graph graph, vx_enum function, vx_image input, vx_matrix mask,
                              vx_image output) {
  return standard_node(graph, VX_KERNEL_NON_LINEAR_FILTER, {function, input, mask, output});
}

vx_node vxScaleImageNode(vx_graph graph, vx_image src, vx_image dst, vx_enum type) {
  return standard_node(graph, VX_KERNEL_SCALE_IMAGE, {src, dst, type});
}

vx_node vxWarpAffineNode(vx_graph graph, vx_image input, vx_matrix matrix, vx_enum type,
                         vx_image output) {
  return standard_node(graph, VX_KERNEL_WARP_AFFINE, {input, matrix, type, output});
}

vx_node vxWarpPerspectiveNode(vx_graph graph, vx_image input, vx_matrix matrix, vx_enum type,
                              vx_image output) {
  return standard_node(graph, VX_KERNEL_WARP_PERSPECTIVE, {input, matrix, type, output});
}

vx_node vxRemapNode(vx_graph graph, vx_image input, vx_remap table, vx_enum policy,
                    vx_image output) {
  return standard_node(graph, VX_KERNEL_REMAP, {input, table, policy, output});
}

vx_node vxHalfScaleGaussianNode(vx_graph graph, vx_image input, vx_image output,
                                vx_int32 kernel_size) {
  return standard_node(graph, VX_KERNEL_HALFSCALE_GAUSSIAN, {input, output, kernel_size});
}

vx_node vxGaussianPyramidNode(vx_graph graph, vx_image input, vx_pyramid gaussian) {
  return standard_node(graph, VX_KERNEL_GAUSSIAN_PYRAMID, {input, gaussian});
}

vx_node vxLaplacianPyramidNode(vx_graph graph, vx_image input, vx_pyramid laplacian,
                               vx_image output) {
  return standard_node(graph, VX_KERNEL_LAPLACIAN_PYRAMID, {input, laplacian, output});
}

vx_node vxLaplacianReconstructNode(vx_graph graph, vx_pyramid laplacian, vx_image input,
                                   vx_image output) {
  return standard_node(graph, VX_KERNEL_LAPLACIAN_RECONSTRUCT, {laplacian, input, output});
}

vx_node vxHistogramNode(vx_graph graph, vx_image input, vx_distribution distribution) {
  return standard_node(graph, VX_KERNEL_HISTOGRAM, {input, distribution});
}

vx_node vxEqualizeHistNode(vx_graph graph, vx_image input, vx_image output) {
  return standard_node(graph, VX_KERNEL_EQUALIZE_HISTOGRAM, {input, output});
}

vx_node vxIntegralImageNode(vx_graph graph, vx_image input, vx_image output) {
  return standard_node(graph, VX_KERNEL_INTEGRAL_IMAGE, {input, output});
}

vx_node vxMeanStdDevNode(vx_graph graph, vx_image input, vx_scalar mean, vx_scalar stddev) {
  return standard_node(graph, VX_KERNEL_MEAN_STDDEV, {input, mean, stddev});
}

vx_node vxMinMaxLocNode(vx_graph graph, vx_image input, vx_scalar minVal, vx_scalar maxVal,
                        vx_array minLoc, vx_array maxLoc, vx_scalar minCount, vx_scalar maxCount) {
  return standard_node(graph, VX_KERNEL_MINMAXLOC,
                       {input, minVal, maxVal, minLoc, maxLoc, minCount, maxCount});
}

vx_node vxCannyEdgeDetectorNode(vx_graph graph, vx_image input, vx_threshold hyst,
                                vx_int32 gradient_size, vx_enum norm_type, vx_image output) {
  return standard_node(graph, VX_KERNEL_CANNY_EDGE_DETECTOR,
                       {input, hyst, gradient_size, norm_type, output});
}

vx_node vxFastCornersNode(vx_graph graph, vx_image input, vx_scalar strength_thresh,
                          vx_bool nonmax_suppression, vx_array corners, vx_scalar num_corners) {
  return standard_node(graph, VX_KERNEL_FAST_CORNERS,
                       {input, strength_thresh, nonmax_suppression, corners, num_corners});
}

vx_node vxHarrisCornersNode(vx_graph graph, vx_image input, vx_scalar strength_thresh,
                            vx_scalar min_distance, vx_scalar sensitivity, vx_int32 gradient_size,
                            vx_int32 block_size, vx_array corners, vx_scalar num_corners) {
  return standard_node(graph, VX_KERNEL_HARRIS_CORNERS,
                       {input, strength_thresh, min_distance, sensitivity, gradient_size,
                        block_size, corners, num_corners});
}

vx_node vxOpticalFlowPyrLKNode(vx_graph graph, vx_pyramid old_images, vx_pyramid new_images,
                               vx_array old_points, vx_array new_points_estimates,
                               vx_array new_points, vx_enum termination, vx_scalar epsilon,
                               vx_scalar num_iterations, vx_scalar use_initial_estimate,
                               vx_size window_dimension) {
  return standard_node(
      graph, VX_KERNEL_OPTICAL_FLOW_PYR_LK,
      {old_images, new_images, old_points, new_points_estimates, new_points, termination, epsilon,
       num_iterations, use_initial_estimate, window_dimension});
}

vx_node vxTensorAddNode(vx_graph graph, vx_tensor input1, vx_tensor input2, vx_enum policy,
                        vx_tensor output) {
  return standard_node(graph, VX_KERNEL_TENSOR_ADD, {input1, input2, policy, output});
}

vx_node vxTensorSubtractNode(vx_graph graph, vx_tensor input1, vx_tensor input2, vx_enum policy,
                             vx_tensor output) {
  return standard_node(graph, VX_KERNEL_TENSOR_SUBTRACT, {input1, input2, policy, output});
}

vx_node vxTensorMultiplyNode(vx_graph graph, vx_tensor input1, vx_tensor input2, vx_scalar scale,
                             vx_enum overflow_policy, vx_enum rounding_policy, vx_tensor output) {
  return standard_node(graph, VX_KERNEL_TENSOR_MULTIPLY,
                       {input1, input2, scale, overflow_policy, rounding_policy, output});
}

vx_node vxTensorMatrixMultiplyNode(vx_graph graph, vx_tensor input1, vx_tensor input2,
                                   vx_tensor input3,
                                   const vx_tensor_matrix_multiply_params_t* matrix_multiply_params,
                                   vx_tensor output) {
  return standard_node(
      graph, VX_KERNEL_TENSOR_MATRIX_MULTIPLY,
      {input1, input2, input3,
       Argument::Bytes{matrix_multiply_params, sizeof(*matrix_multiply_params)}, output});
}

vx_node vxTensorConvertDepthNode(vx_graph graph, vx_tensor input, vx_enum policy, vx_scalar norm,
                                 vx_scalar offset, vx_tensor output) {
  return standard_node(graph, VX_KERNEL_TENSOR_CONVERT_DEPTH,
                       {input, policy, norm, offset, output});
}

vx_node vxTensorTableLookupNode(vx_graph graph, vx_tensor input1, vx_lut lut, vx_tensor output) {
  return standard_node(graph, VX_KERNEL_TENSOR_TABLE_LOOKUP, {input1, lut, output});
}

vx_node vxTensorTransposeNode(vx_graph graph, vx_tensor input, vx_tensor output, vx_size dimension1,
                              vx_size dimension2) {
  return standard_node(graph, VX_KERNEL_TENSOR_TRANSPOSE, {input, output, dimension1, dimension2});
}

vx_node vxConvolutionLayer(vx_graph graph, vx_tensor inputs, vx_tensor weights, vx_tensor biases,
                           const vx_nn_convolution_params_t* convolution_params,
                           vx_size size_of_convolution_params, vx_tensor outputs) {
  return standard_node(graph, VX_KERNEL_CONVOLUTION_LAYER,
                       {inputs, weights, biases,
                        Argument::Bytes{convolution_params, size_of_convolution_params}, outputs});
}

vx_node vxDeconvolutionLayer(vx_graph graph, vx_tensor inputs, vx_tensor weights, vx_tensor biases,
                             const vx_nn_deconvolution_params_t* deconvolution_params,
                             vx_size size_of_deconv_params, vx_tensor outputs) {
  return standard_node(graph, VX_KERNEL_DECONVOLUTION_LAYER,
                       {inputs, weights, biases,
                        Argument::Bytes{deconvolution_params, size_of_deconv_params}, outputs});
}

vx_node vxFullyConnectedLayer(vx_graph graph, vx_tensor inputs, vx_tensor weights, vx_tensor biases,
                              vx_enum overflow_policy, vx_enum rounding_policy, vx_tensor outputs) {
  return standard_node(graph, VX_KERNEL_FULLY_CONNECTED_LAYER,
                       {inputs, weights, biases, overflow_policy, rounding_policy, outputs});
}

vx_node vxPoolingLayer(vx_graph graph, vx_tensor inputs, vx_enum pooling_type,
                       vx_size pooling_size_x, vx_size pooling_size_y, vx_size pooling_padding_x,
                       vx_size pooling_padding_y, vx_enum rounding, vx_tensor outputs) {
  return standard_node(graph, VX_KERNEL_POOLING_LAYER,
                       {inputs, pooling_type, pooling_size_x, pooling_size_y, pooling_padding_x,
                        pooling_padding_y, rounding, outputs});
}

vx_node vxROIPoolingLayer(vx_graph graph, vx_tensor input_data, vx_tensor input_rois,
                          const vx_nn_roi_pool_params_t* roi_pool_params,
                          vx_size size_of_roi_params, vx_tensor output_arr) {
  return standard_node(
      graph, VX_KERNEL_ROI_POOLING_LAYER,
      {input_data, input_rois, Argument::Bytes{roi_pool_params, size_of_roi_params}, output_arr});
}

vx_node vxActivationLayer(vx_graph graph, vx_tensor inputs, vx_enum function, vx_float32 a,
                          vx_float32 b, vx_tensor outputs) {
  return standard_node(graph, VX_KERNEL_ACTIVATION_LAYER, {inputs, function, a, b, outputs});
}

vx_node vxLocalResponseNormalizationLayer(vx_graph graph, vx_tensor inputs, vx_enum type,
                                          vx_size normalization_size, vx_float32 alpha,
                                          vx_float32 beta, vx_float32 bias, vx_tensor outputs) {
  return standard_node(graph, VX_KERNEL_LOCAL_RESPONSE_NORMALIZATION_LAYER,
                       {inputs, type, normalization_size, alpha, beta, bias, outputs});
}

vx_node vxSoftmaxLayer(vx_graph graph, vx_tensor inputs, vx_tensor outputs) {
  return standard_node(graph, VX_KERNEL_SOFTMAX_LAYER, {inputs, outputs});
}

vx_node vxImageToTensorNode(vx_graph graph, vx_image input, const vx_float32 mean[3],
                            const vx_float32 deviation[3], vx_tensor output) {
  return standard_node(graph, VX_KERNEL_KEENER_IMAGE_TO_TENSOR,
                       {input, Argument::Bytes{mean, colour_channels * sizeof(vx_float32)},
                        Argument::Bytes{deviation, colour_channels * sizeof(vx_float32)}, output});
}
