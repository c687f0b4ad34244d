// What the vxQuery... functions read, each with the C type of its value. The vxSet...Attribute
// functions write those marked as settable, and a meta format takes those that describe its object.
// Where an enumeration is named, the value is a vx_enum. The standard fixes every number, so the
// order of the enumerators matters.
#pragma once

#include <VX/vx_ids.h>

// The framework.

enum vx_reference_attribute_e {
  VX_REFERENCE_COUNT = VX_ATTRIBUTE_BASE(VX_ID_KHRONOS, VX_TYPE_REFERENCE),  // vx_uint32
  VX_REFERENCE_TYPE,                                                         // vx_type_e
  VX_REFERENCE_NAME,  // vx_char*, from vxSetReferenceName
};

enum vx_context_attribute_e {
  VX_CONTEXT_VENDOR_ID = VX_ATTRIBUTE_BASE(VX_ID_KHRONOS, VX_TYPE_CONTEXT),  // vx_uint16
  VX_CONTEXT_VERSION,                                                        // vx_uint16
  VX_CONTEXT_UNIQUE_KERNELS,                                                 // vx_uint32
  VX_CONTEXT_MODULES,                                                        // vx_uint32
  VX_CONTEXT_REFERENCES,                                                     // vx_uint32
  VX_CONTEXT_IMPLEMENTATION,                     // vx_char[VX_MAX_IMPLEMENTATION_NAME]
  VX_CONTEXT_EXTENSIONS_SIZE,                    // vx_size
  VX_CONTEXT_EXTENSIONS,                         // vx_char[], names between spaces
  VX_CONTEXT_CONVOLUTION_MAX_DIMENSION,          // vx_size
  VX_CONTEXT_OPTICAL_FLOW_MAX_WINDOW_DIMENSION,  // vx_size
  VX_CONTEXT_IMMEDIATE_BORDER,                   // vx_border_t, settable
  VX_CONTEXT_UNIQUE_KERNEL_TABLE,                // vx_kernel_info_t[], one per kernel
  VX_CONTEXT_IMMEDIATE_BORDER_POLICY,            // vx_border_policy_e, settable
  VX_CONTEXT_NONLINEAR_MAX_DIMENSION,            // vx_size
  VX_CONTEXT_MAX_TENSOR_DIMS,                    // vx_size
};

enum vx_graph_attribute_e {
  VX_GRAPH_NUMNODES = VX_ATTRIBUTE_BASE(VX_ID_KHRONOS, VX_TYPE_GRAPH),  // vx_uint32
  VX_GRAPH_PERFORMANCE = VX_GRAPH_NUMNODES + 2,                         // vx_perf_t
  VX_GRAPH_NUMPARAMETERS,                                               // vx_uint32
  VX_GRAPH_STATE,                                                       // vx_graph_state_e
};

enum vx_node_attribute_e {
  VX_NODE_STATUS = VX_ATTRIBUTE_BASE(VX_ID_KHRONOS, VX_TYPE_NODE),  // vx_status
  VX_NODE_PERFORMANCE,                                              // vx_perf_t
  VX_NODE_BORDER,                                                   // vx_border_t, settable
  VX_NODE_LOCAL_DATA_SIZE,   // vx_size, settable while (de)initializing
  VX_NODE_LOCAL_DATA_PTR,    // void*, settable while (de)initializing
  VX_NODE_PARAMETERS,        // vx_uint32
  VX_NODE_IS_REPLICATED,     // vx_bool
  VX_NODE_REPLICATE_FLAGS,   // vx_bool[], one per parameter
  VX_NODE_VALID_RECT_RESET,  // vx_bool
};

enum vx_kernel_attribute_e {
  VX_KERNEL_PARAMETERS = VX_ATTRIBUTE_BASE(VX_ID_KHRONOS, VX_TYPE_KERNEL),  // vx_uint32
  VX_KERNEL_NAME,             // vx_char[VX_MAX_KERNEL_NAME]
  VX_KERNEL_ENUM,             // vx_enum
  VX_KERNEL_LOCAL_DATA_SIZE,  // vx_size, settable until finalized
};

enum vx_parameter_attribute_e {
  VX_PARAMETER_INDEX = VX_ATTRIBUTE_BASE(VX_ID_KHRONOS, VX_TYPE_PARAMETER),  // vx_uint32
  VX_PARAMETER_DIRECTION,                                                    // vx_direction_e
  VX_PARAMETER_TYPE,                                                         // vx_type_e
  VX_PARAMETER_STATE,                                                        // vx_parameter_state_e
  VX_PARAMETER_REF,          // vx_reference, to be released
  VX_PARAMETER_META_FORMAT,  // vx_meta_format, to be released
};

enum vx_meta_valid_rect_attribute_e {
  // vx_kernel_image_valid_rectangle_f, which a validator sets and nothing reads.
  VX_VALID_RECT_CALLBACK = VX_ATTRIBUTE_BASE(VX_ID_KHRONOS, VX_TYPE_META_FORMAT) + 1,
};

// Images and tensors.

enum vx_image_attribute_e {
  VX_IMAGE_WIDTH = VX_ATTRIBUTE_BASE(VX_ID_KHRONOS, VX_TYPE_IMAGE),  // vx_uint32
  VX_IMAGE_HEIGHT,                                                   // vx_uint32
  VX_IMAGE_FORMAT,                                                   // vx_df_image
  VX_IMAGE_PLANES,                                                   // vx_size
  VX_IMAGE_SPACE,                                                    // vx_color_space_e, settable
  VX_IMAGE_RANGE,                                                    // vx_channel_range_e
  VX_IMAGE_MEMORY_TYPE = VX_IMAGE_WIDTH + 7,                         // vx_memory_type_e
  VX_IMAGE_IS_UNIFORM,                                               // vx_bool
  VX_IMAGE_UNIFORM_VALUE,                                            // vx_pixel_value_t
};

enum vx_pyramid_attribute_e {
  VX_PYRAMID_LEVELS = VX_ATTRIBUTE_BASE(VX_ID_KHRONOS, VX_TYPE_PYRAMID),  // vx_size
  VX_PYRAMID_SCALE,                                                       // vx_float32
  VX_PYRAMID_WIDTH,                                                       // vx_uint32, of level 0
  VX_PYRAMID_HEIGHT,                                                      // vx_uint32, of level 0
  VX_PYRAMID_FORMAT,                                                      // vx_df_image
};

enum vx_tensor_attribute_e {
  VX_TENSOR_NUMBER_OF_DIMS = VX_ATTRIBUTE_BASE(VX_ID_KHRONOS, VX_TYPE_TENSOR),  // vx_size
  VX_TENSOR_DIMS,                                                               // vx_size[]
  VX_TENSOR_DATA_TYPE,                                                          // vx_type_e
  VX_TENSOR_FIXED_POINT_POSITION,                                               // vx_int8
};

// Values and tables.

enum vx_scalar_attribute_e {
  VX_SCALAR_TYPE = VX_ATTRIBUTE_BASE(VX_ID_KHRONOS, VX_TYPE_SCALAR),  // vx_type_e
};

enum vx_threshold_attribute_e {
  VX_THRESHOLD_TYPE = VX_ATTRIBUTE_BASE(VX_ID_KHRONOS, VX_TYPE_THRESHOLD),  // vx_threshold_type_e
  VX_THRESHOLD_INPUT_FORMAT = VX_THRESHOLD_TYPE + 7,                        // vx_df_image
  VX_THRESHOLD_OUTPUT_FORMAT,                                               // vx_df_image
};

enum vx_matrix_attribute_e {
  VX_MATRIX_TYPE = VX_ATTRIBUTE_BASE(VX_ID_KHRONOS, VX_TYPE_MATRIX),  // vx_type_e
  VX_MATRIX_ROWS,                                                     // vx_size
  VX_MATRIX_COLUMNS,                                                  // vx_size
  VX_MATRIX_SIZE,                                                     // vx_size, in bytes
  VX_MATRIX_ORIGIN,                                                   // vx_coordinates2d_t
  VX_MATRIX_PATTERN,                                                  // vx_pattern_e
};

enum vx_convolution_attribute_e {
  VX_CONVOLUTION_ROWS = VX_ATTRIBUTE_BASE(VX_ID_KHRONOS, VX_TYPE_CONVOLUTION),  // vx_size
  VX_CONVOLUTION_COLUMNS,                                                       // vx_size
  VX_CONVOLUTION_SCALE,  // vx_uint32, settable
  VX_CONVOLUTION_SIZE,   // vx_size, in bytes
};

enum vx_lut_attribute_e {
  VX_LUT_TYPE = VX_ATTRIBUTE_BASE(VX_ID_KHRONOS, VX_TYPE_LUT),  // vx_type_e
  VX_LUT_COUNT,                                                 // vx_size
  VX_LUT_SIZE,                                                  // vx_size, in bytes
  VX_LUT_OFFSET,  // vx_uint32, the entry that 0 selects
};

enum vx_distribution_attribute_e {
  VX_DISTRIBUTION_DIMENSIONS = VX_ATTRIBUTE_BASE(VX_ID_KHRONOS, VX_TYPE_DISTRIBUTION),  // vx_size
  VX_DISTRIBUTION_OFFSET,                                                               // vx_int32
  VX_DISTRIBUTION_RANGE,                                                                // vx_uint32
  VX_DISTRIBUTION_BINS,                                                                 // vx_size
  VX_DISTRIBUTION_WINDOW,  // vx_uint32, range / bins
  VX_DISTRIBUTION_SIZE,    // vx_size, in bytes
};

enum vx_remap_attribute_e {
  VX_REMAP_SOURCE_WIDTH = VX_ATTRIBUTE_BASE(VX_ID_KHRONOS, VX_TYPE_REMAP),  // vx_uint32
  VX_REMAP_SOURCE_HEIGHT,                                                   // vx_uint32
  VX_REMAP_DESTINATION_WIDTH,                                               // vx_uint32
  VX_REMAP_DESTINATION_HEIGHT,                                              // vx_uint32
};

// Containers.

enum vx_array_attribute_e {
  VX_ARRAY_ITEMTYPE = VX_ATTRIBUTE_BASE(VX_ID_KHRONOS, VX_TYPE_ARRAY),  // vx_type_e
  VX_ARRAY_NUMITEMS,                                                    // vx_size
  VX_ARRAY_CAPACITY,                                                    // vx_size
  VX_ARRAY_ITEMSIZE,                                                    // vx_size
};

enum vx_object_array_attribute_e {
  VX_OBJECT_ARRAY_ITEMTYPE = VX_ATTRIBUTE_BASE(VX_ID_KHRONOS, VX_TYPE_OBJECT_ARRAY),  // vx_type_e
  VX_OBJECT_ARRAY_NUMITEMS,                                                           // vx_size
};

enum vx_delay_attribute_e {
  VX_DELAY_TYPE = VX_ATTRIBUTE_BASE(VX_ID_KHRONOS, VX_TYPE_DELAY),  // vx_type_e
  VX_DELAY_SLOTS,                                                   // vx_size
};
