// The functions that the table of kernels names. graph/definition.h says what each sort does.
#pragma once

#include "openvx/graph/definition.h"

namespace keener::vx {

/// Keener's own kernels.
std::vector<Definition> standard_kernels();

/// The means and deviations of vxImageToTensorNode are arrays of this many floats.
inline constexpr vx_size colour_channels = 3;

/// To an optional scalar of VX_TYPE_SIZE or VX_TYPE_UINT32.
void assign_count(const Call& call, int index, vx_size count);

// pointwise.cpp
/// All input images are of one size.
void check_same_sizes(const Call& call, Wanted wanted);
void check_absolute_difference(const Call& call, Wanted wanted);
void check_arithmetic(const Call& call, Wanted wanted);
void check_multiply(const Call& call, Wanted wanted);
void check_convert_depth(const Call& call, Wanted wanted);
void check_look_up(const Call& call, Wanted wanted);
void check_threshold(const Call& call, Wanted wanted);
void check_weighted_average(const Call& call, Wanted wanted);
RowWork absolute_difference(const Call& call);
RowWork add(const Call& call);
RowWork subtract(const Call& call);
RowWork multiply(const Call& call);
RowWork bitwise_and(const Call& call);
RowWork bitwise_or(const Call& call);
RowWork bitwise_xor(const Call& call);
RowWork bitwise_not(const Call& call);
RowWork magnitude(const Call& call);
RowWork phase(const Call& call);
RowWork convert_depth(const Call& call);
RowWork look_up(const Call& call);
RowWork threshold(const Call& call);
RowWork weighted_average(const Call& call);

// colour.cpp
void check_colour_convert(const Call& call, Wanted wanted);
void check_channel_extract(const Call& call, Wanted wanted);
void check_channel_combine(const Call& call, Wanted wanted);
RowWork colour_convert(const Call& call);
RowWork channel_extract(const Call& call);
RowWork channel_combine(const Call& call);

// image_to_tensor.cpp
void check_image_to_tensor(const Call& call, Wanted wanted);
RowWork image_to_tensor(const Call& call);

// filters.cpp
void check_convolve(const Call& call, Wanted wanted);
void check_non_linear_filter(const Call& call, Wanted wanted);
RowWork box(const Call& call);
RowWork gaussian(const Call& call);
RowWork median(const Call& call);
RowWork dilate(const Call& call);
RowWork erode(const Call& call);
RowWork sobel(const Call& call);
RowWork convolve(const Call& call);
RowWork non_linear_filter(const Call& call);

// scale.cpp and warps.cpp
/// Output images may be of any size, and otherwise have their input's.
void check_own_size(const Call& call, Wanted wanted);
void check_warp_affine(const Call& call, Wanted wanted);
void check_warp_perspective(const Call& call, Wanted wanted);
void check_remap(const Call& call, Wanted wanted);
RowWork scale(const Call& call);
RowWork warp(const Call& call);
RowWork remap(const Call& call);

// statistics.cpp
void check_extremes(const Call& call, Wanted wanted);
void histogram(const Call& call);
void equalize(const Call& call);
void integral(const Call& call);
void mean_and_deviation(const Call& call);
void extremes(const Call& call);

// pyramids/
void check_half_scale(const Call& call, Wanted wanted);
void check_laplacian_pyramid(const Call& call, Wanted wanted);
void check_laplacian_reconstruct(const Call& call, Wanted wanted);
RowWork half_scale(const Call& call);
void gaussian_pyramid(const Call& call);
void laplacian_pyramid(const Call& call);
void laplacian_reconstruct(const Call& call);

// features/
void check_canny(const Call& call, Wanted wanted);
void check_fast_corners(const Call& call, Wanted wanted);
void check_harris_corners(const Call& call, Wanted wanted);
void check_optical_flow(const Call& call, Wanted wanted);
void canny(const Call& call);
void fast_corners(const Call& call);
void harris_corners(const Call& call);
void optical_flow(const Call& call);

// neural/
void check_tensor_arithmetic(const Call& call, Wanted wanted);
void check_tensor_multiply(const Call& call, Wanted wanted);
void check_tensor_look_up(const Call& call, Wanted wanted);
void check_tensor_transpose(const Call& call, Wanted wanted);
void check_tensor_convert_depth(const Call& call, Wanted wanted);
void check_tensor_matrix_multiply(const Call& call, Wanted wanted);
void check_convolution_layer(const Call& call, Wanted wanted);
void check_deconvolution_layer(const Call& call, Wanted wanted);
void check_fully_connected_layer(const Call& call, Wanted wanted);
void check_pooling_layer(const Call& call, Wanted wanted);
void check_roi_pooling_layer(const Call& call, Wanted wanted);
void check_softmax_layer(const Call& call, Wanted wanted);
void check_activation_layer(const Call& call, Wanted wanted);
void check_normalization_layer(const Call& call, Wanted wanted);
void tensor_add(const Call& call);
void tensor_subtract(const Call& call);
void tensor_multiply(const Call& call);
void tensor_look_up(const Call& call);
void tensor_transpose(const Call& call);
void tensor_convert_depth(const Call& call);
void tensor_matrix_multiply(const Call& call);
void convolution_layer(const Call& call);
void deconvolution_layer(const Call& call);
void fully_connected_layer(const Call& call);
void pooling_layer(const Call& call);
void roi_pooling_layer(const Call& call);
void softmax_layer(const Call& call);
void activation_layer(const Call& call);
void normalization_layer(const Call& call);

}  // namespace keener::vx
