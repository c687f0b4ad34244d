// The neural network extension: layers as nodes. An image-like tensor has the sizes
// [width, height, channels] or [width, height, channels, batch].
#pragma once

#include <VX/vx.h>

#define OPENVX_KHR_NN "vx_khr_nn"
#define VX_LIBRARY_KHR_NN_EXTENSION 1

// The standard fixes every number, so the order of the enumerators matters.

enum vx_kernel_nn_ext_e {
  VX_KERNEL_CONVOLUTION_LAYER = VX_KERNEL_BASE(VX_ID_KHRONOS, VX_LIBRARY_KHR_NN_EXTENSION),
  VX_KERNEL_FULLY_CONNECTED_LAYER,
  VX_KERNEL_POOLING_LAYER,
  VX_KERNEL_SOFTMAX_LAYER,
  VX_KERNEL_ACTIVATION_LAYER = VX_KERNEL_CONVOLUTION_LAYER + 5,
  VX_KERNEL_ROI_POOLING_LAYER,
  VX_KERNEL_DECONVOLUTION_LAYER,
  VX_KERNEL_LOCAL_RESPONSE_NORMALIZATION_LAYER,
};

/// Adds to vx_type_e.
enum vx_nn_type_e {
  VX_TYPE_NN_CONVOLUTION_PARAMS = 0x025,
  VX_TYPE_NN_DECONVOLUTION_PARAMS,
  VX_TYPE_NN_ROI_POOL_PARAMS,
};

/// Adds to vx_enum_e.
enum vx_nn_enum_e {
  VX_ENUM_NN_ROUNDING_TYPE = 0x1A,
  VX_ENUM_NN_POOLING_TYPE,
  VX_ENUM_NN_NORMALIZATION_TYPE,
  VX_ENUM_NN_ACTIVATION_FUNCTION_TYPE,
};

/// How an output's size is rounded when the stride does not divide it.
enum vx_nn_rounding_type_e {
  VX_NN_DS_SIZE_ROUNDING_FLOOR = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_NN_ROUNDING_TYPE),
  VX_NN_DS_SIZE_ROUNDING_CEILING,
};

enum vx_nn_pooling_type_e {
  VX_NN_POOLING_MAX = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_NN_POOLING_TYPE),
  VX_NN_POOLING_AVG,
};

enum vx_nn_norm_type_e {
  VX_NN_NORMALIZATION_SAME_MAP = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_NN_NORMALIZATION_TYPE),
  VX_NN_NORMALIZATION_ACROSS_MAPS,
};

enum vx_nn_activation_function_e {
  VX_NN_ACTIVATION_LOGISTIC = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_NN_ACTIVATION_FUNCTION_TYPE),
  VX_NN_ACTIVATION_HYPERBOLIC_TAN,
  VX_NN_ACTIVATION_RELU,
  VX_NN_ACTIVATION_BRELU,
  VX_NN_ACTIVATION_SOFTRELU,
  VX_NN_ACTIVATION_ABS,
  VX_NN_ACTIVATION_SQUARE,
  VX_NN_ACTIVATION_SQRT,
  VX_NN_ACTIVATION_LINEAR,
};

// NOLINTBEGIN(modernize-use-using)

typedef struct _vx_nn_convolution_params_t {
  vx_size padding_x, padding_y;      // On each side.
  vx_enum overflow_policy;           // vx_convert_policy_e
  vx_enum rounding_policy;           // vx_round_policy_e
  vx_enum down_scale_size_rounding;  // vx_nn_rounding_type_e
  vx_size dilation_x, dilation_y;    // The gap between taps: 0 for a dense filter.
} vx_nn_convolution_params_t;

typedef struct _vx_nn_deconvolution_params_t {
  vx_size padding_x, padding_y;  // Cut from each side of the output.
  vx_enum overflow_policy;       // vx_convert_policy_e
  vx_enum rounding_policy;       // vx_round_policy_e
  vx_size a_x, a_y;              // Added to the output's width and height.
} vx_nn_deconvolution_params_t;

typedef struct _vx_nn_roi_pool_params_t {
  vx_enum pool_type;  // vx_nn_pooling_type_e
} vx_nn_roi_pool_params_t;

// NOLINTEND(modernize-use-using)

#ifdef __cplusplus
extern "C" {
#endif

// Layers with weights. `biases` may be null, and a stride follows from the sizes of the tensors.

VX_API_ENTRY vx_node VX_API_CALL
vxConvolutionLayer(vx_graph graph, vx_tensor inputs, vx_tensor weights, vx_tensor biases,
                   const vx_nn_convolution_params_t* convolution_params,
                   vx_size size_of_convolution_params, vx_tensor outputs);
VX_API_ENTRY vx_node VX_API_CALL
vxDeconvolutionLayer(vx_graph graph, vx_tensor inputs, vx_tensor weights, vx_tensor biases,
                     const vx_nn_deconvolution_params_t* deconvolution_params,
                     vx_size size_of_deconv_params, vx_tensor outputs);
VX_API_ENTRY vx_node VX_API_CALL vxFullyConnectedLayer(vx_graph graph, vx_tensor inputs,
                                                       vx_tensor weights, vx_tensor biases,
                                                       vx_enum overflow_policy,
                                                       vx_enum rounding_policy, vx_tensor outputs);

// Layers without weights.

VX_API_ENTRY vx_node VX_API_CALL vxPoolingLayer(vx_graph graph, vx_tensor inputs,
                                                vx_enum pooling_type, vx_size pooling_size_x,
                                                vx_size pooling_size_y, vx_size pooling_padding_x,
                                                vx_size pooling_padding_y, vx_enum rounding,
                                                vx_tensor outputs);
VX_API_ENTRY vx_node VX_API_CALL vxROIPoolingLayer(vx_graph graph, vx_tensor input_data,
                                                   vx_tensor input_rois,
                                                   const vx_nn_roi_pool_params_t* roi_pool_params,
                                                   vx_size size_of_roi_params,
                                                   vx_tensor output_arr);
VX_API_ENTRY vx_node VX_API_CALL vxActivationLayer(vx_graph graph, vx_tensor inputs,
                                                   vx_enum function, vx_float32 a, vx_float32 b,
                                                   vx_tensor outputs);
VX_API_ENTRY vx_node VX_API_CALL vxLocalResponseNormalizationLayer(
    vx_graph graph, vx_tensor inputs, vx_enum type, vx_size normalization_size, vx_float32 alpha,
    vx_float32 beta, vx_float32 bias, vx_tensor outputs);
VX_API_ENTRY vx_node VX_API_CALL vxSoftmaxLayer(vx_graph graph, vx_tensor inputs,
                                                vx_tensor outputs);

#ifdef __cplusplus
}
#endif
