// The functions that add a standard kernel to a graph: the Vision set, and the tensor kernels.
#pragma once

#include <VX/vx_types.h>

#ifdef __cplusplus
extern "C" {
#endif

// Formats.

VX_API_ENTRY vx_node VX_API_CALL vxChannelCombineNode(vx_graph graph, vx_image plane0,
                                                      vx_image plane1, vx_image plane2,
                                                      vx_image plane3, vx_image output);
VX_API_ENTRY vx_node VX_API_CALL vxChannelExtractNode(vx_graph graph, vx_image input,
                                                      vx_enum channel, vx_image output);
VX_API_ENTRY vx_node VX_API_CALL vxColorConvertNode(vx_graph graph, vx_image input,
                                                    vx_image output);
VX_API_ENTRY vx_node VX_API_CALL vxConvertDepthNode(vx_graph graph, vx_image input, vx_image output,
                                                    vx_enum policy, vx_scalar shift);

// Pixel by pixel.

VX_API_ENTRY vx_node VX_API_CALL vxAbsDiffNode(vx_graph graph, vx_image in1, vx_image in2,
                                               vx_image out);
VX_API_ENTRY vx_node VX_API_CALL vxAddNode(vx_graph graph, vx_image in1, vx_image in2,
                                           vx_enum policy, vx_image out);
VX_API_ENTRY vx_node VX_API_CALL vxSubtractNode(vx_graph graph, vx_image in1, vx_image in2,
                                                vx_enum policy, vx_image out);
VX_API_ENTRY vx_node VX_API_CALL vxMultiplyNode(vx_graph graph, vx_image in1, vx_image in2,
                                                vx_scalar scale, vx_enum overflow_policy,
                                                vx_enum rounding_policy, vx_image out);
/// output = alpha * img1 + (1 - alpha) * img2
VX_API_ENTRY vx_node VX_API_CALL vxWeightedAverageNode(vx_graph graph, vx_image img1,
                                                       vx_scalar alpha, vx_image img2,
                                                       vx_image output);
VX_API_ENTRY vx_node VX_API_CALL vxAndNode(vx_graph graph, vx_image in1, vx_image in2,
                                           vx_image out);
VX_API_ENTRY vx_node VX_API_CALL vxOrNode(vx_graph graph, vx_image in1, vx_image in2, vx_image out);
VX_API_ENTRY vx_node VX_API_CALL vxXorNode(vx_graph graph, vx_image in1, vx_image in2,
                                           vx_image out);
VX_API_ENTRY vx_node VX_API_CALL vxNotNode(vx_graph graph, vx_image input, vx_image output);
VX_API_ENTRY vx_node VX_API_CALL vxMagnitudeNode(vx_graph graph, vx_image grad_x, vx_image grad_y,
                                                 vx_image mag);
/// A full turn is 256.
VX_API_ENTRY vx_node VX_API_CALL vxPhaseNode(vx_graph graph, vx_image grad_x, vx_image grad_y,
                                             vx_image orientation);
VX_API_ENTRY vx_node VX_API_CALL vxTableLookupNode(vx_graph graph, vx_image input, vx_lut lut,
                                                   vx_image output);
VX_API_ENTRY vx_node VX_API_CALL vxThresholdNode(vx_graph graph, vx_image input,
                                                 vx_threshold thresh, vx_image output);

// Filters.

VX_API_ENTRY vx_node VX_API_CALL vxBox3x3Node(vx_graph graph, vx_image input, vx_image output);
VX_API_ENTRY vx_node VX_API_CALL vxGaussian3x3Node(vx_graph graph, vx_image input, vx_image output);
VX_API_ENTRY vx_node VX_API_CALL vxSobel3x3Node(vx_graph graph, vx_image input, vx_image output_x,
                                                vx_image output_y);
VX_API_ENTRY vx_node VX_API_CALL vxConvolveNode(vx_graph graph, vx_image input, vx_convolution conv,
                                                vx_image output);
VX_API_ENTRY vx_node VX_API_CALL vxDilate3x3Node(vx_graph graph, vx_image input, vx_image output);
VX_API_ENTRY vx_node VX_API_CALL vxErode3x3Node(vx_graph graph, vx_image input, vx_image output);
VX_API_ENTRY vx_node VX_API_CALL vxMedian3x3Node(vx_graph graph, vx_image input, vx_image output);
VX_API_ENTRY vx_node VX_API_CALL vxNonLinearFilterNode(vx_graph graph, vx_enum function,
                                                       vx_image input, vx_matrix mask,
                                                       vx_image output);

// Geometry. `type` and `policy` are of vx_interpolation_type_e. A matrix or a table leads from the
// output's coordinates to the input's.

VX_API_ENTRY vx_node VX_API_CALL vxScaleImageNode(vx_graph graph, vx_image src, vx_image dst,
                                                  vx_enum type);
VX_API_ENTRY vx_node VX_API_CALL vxWarpAffineNode(vx_graph graph, vx_image input, vx_matrix matrix,
                                                  vx_enum type, vx_image output);
VX_API_ENTRY vx_node VX_API_CALL vxWarpPerspectiveNode(vx_graph graph, vx_image input,
                                                       vx_matrix matrix, vx_enum type,
                                                       vx_image output);
VX_API_ENTRY vx_node VX_API_CALL vxRemapNode(vx_graph graph, vx_image input, vx_remap table,
                                             vx_enum policy, vx_image output);

// Pyramids.

VX_API_ENTRY vx_node VX_API_CALL vxHalfScaleGaussianNode(vx_graph graph, vx_image input,
                                                         vx_image output, vx_int32 kernel_size);
VX_API_ENTRY vx_node VX_API_CALL vxGaussianPyramidNode(vx_graph graph, vx_image input,
                                                       vx_pyramid gaussian);
VX_API_ENTRY vx_node VX_API_CALL vxLaplacianPyramidNode(vx_graph graph, vx_image input,
                                                        vx_pyramid laplacian, vx_image output);
VX_API_ENTRY vx_node VX_API_CALL vxLaplacianReconstructNode(vx_graph graph, vx_pyramid laplacian,
                                                            vx_image input, vx_image output);

// Statistics.

VX_API_ENTRY vx_node VX_API_CALL vxHistogramNode(vx_graph graph, vx_image input,
                                                 vx_distribution distribution);
VX_API_ENTRY vx_node VX_API_CALL vxEqualizeHistNode(vx_graph graph, vx_image input,
                                                    vx_image output);
VX_API_ENTRY vx_node VX_API_CALL vxIntegralImageNode(vx_graph graph, vx_image input,
                                                     vx_image output);
VX_API_ENTRY vx_node VX_API_CALL vxMeanStdDevNode(vx_graph graph, vx_image input, vx_scalar mean,
                                                  vx_scalar stddev);
VX_API_ENTRY vx_node VX_API_CALL vxMinMaxLocNode(vx_graph graph, vx_image input, vx_scalar minVal,
                                                 vx_scalar maxVal, vx_array minLoc, vx_array maxLoc,
                                                 vx_scalar minCount, vx_scalar maxCount);

// Features. Corners and points are arrays of vx_keypoint_t.

VX_API_ENTRY vx_node VX_API_CALL vxCannyEdgeDetectorNode(vx_graph graph, vx_image input,
                                                         vx_threshold hyst, vx_int32 gradient_size,
                                                         vx_enum norm_type, vx_image output);
VX_API_ENTRY vx_node VX_API_CALL vxFastCornersNode(vx_graph graph, vx_image input,
                                                   vx_scalar strength_thresh,
                                                   vx_bool nonmax_suppression, vx_array corners,
                                                   vx_scalar num_corners);
VX_API_ENTRY vx_node VX_API_CALL vxHarrisCornersNode(vx_graph graph, vx_image input,
                                                     vx_scalar strength_thresh,
                                                     vx_scalar min_distance, vx_scalar sensitivity,
                                                     vx_int32 gradient_size, vx_int32 block_size,
                                                     vx_array corners, vx_scalar num_corners);
VX_API_ENTRY vx_node VX_API_CALL vxOpticalFlowPyrLKNode(
    vx_graph graph, vx_pyramid old_images, vx_pyramid new_images, vx_array old_points,
    vx_array new_points_estimates, vx_array new_points, vx_enum termination, vx_scalar epsilon,
    vx_scalar num_iterations, vx_scalar use_initial_estimate, vx_size window_dimension);

// Tensors.

VX_API_ENTRY vx_node VX_API_CALL vxTensorAddNode(vx_graph graph, vx_tensor input1, vx_tensor input2,
                                                 vx_enum policy, vx_tensor output);
VX_API_ENTRY vx_node VX_API_CALL vxTensorSubtractNode(vx_graph graph, vx_tensor input1,
                                                      vx_tensor input2, vx_enum policy,
                                                      vx_tensor output);
VX_API_ENTRY vx_node VX_API_CALL vxTensorMultiplyNode(vx_graph graph, vx_tensor input1,
                                                      vx_tensor input2, vx_scalar scale,
                                                      vx_enum overflow_policy,
                                                      vx_enum rounding_policy, vx_tensor output);
/// output = input1 * input2 + input3, where input3 may be null.
VX_API_ENTRY vx_node VX_API_CALL vxTensorMatrixMultiplyNode(
    vx_graph graph, vx_tensor input1, vx_tensor input2, vx_tensor input3,
    const vx_tensor_matrix_multiply_params_t* matrix_multiply_params, vx_tensor output);
/// output = (input - offset) / norm
VX_API_ENTRY vx_node VX_API_CALL vxTensorConvertDepthNode(vx_graph graph, vx_tensor input,
                                                          vx_enum policy, vx_scalar norm,
                                                          vx_scalar offset, vx_tensor output);
VX_API_ENTRY vx_node VX_API_CALL vxTensorTableLookupNode(vx_graph graph, vx_tensor input1,
                                                         vx_lut lut, vx_tensor output);
VX_API_ENTRY vx_node VX_API_CALL vxTensorTransposeNode(vx_graph graph, vx_tensor input,
                                                       vx_tensor output, vx_size dimension1,
                                                       vx_size dimension2);

#ifdef __cplusplus
}
#endif
