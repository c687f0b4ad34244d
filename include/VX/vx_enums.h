// The values that arguments, results and attributes take. The standard fixes every number, so the
// order of the enumerators matters.
#pragma once

#include <VX/vx_ids.h>
#include <stdint.h>

// Results.

enum vx_bool_e { vx_false_e, vx_true_e };

enum vx_status_e {
  VX_SUCCESS = 0,
  VX_FAILURE = -1,
  VX_ERROR_NOT_IMPLEMENTED = -2,
  VX_ERROR_NOT_SUPPORTED = -3,
  VX_ERROR_NOT_SUFFICIENT = -4,
  VX_ERROR_NOT_ALLOCATED = -5,
  VX_ERROR_NOT_COMPATIBLE = -6,
  VX_ERROR_NO_RESOURCES = -7,
  VX_ERROR_NO_MEMORY = -8,
  VX_ERROR_OPTIMIZED_AWAY = -9,
  VX_ERROR_INVALID_PARAMETERS = -10,
  VX_ERROR_INVALID_MODULE = -11,
  VX_ERROR_INVALID_REFERENCE = -12,
  VX_ERROR_INVALID_LINK = -13,
  VX_ERROR_INVALID_FORMAT = -14,
  VX_ERROR_INVALID_DIMENSION = -15,
  VX_ERROR_INVALID_VALUE = -16,
  VX_ERROR_INVALID_TYPE = -17,
  VX_ERROR_INVALID_GRAPH = -18,
  VX_ERROR_INVALID_NODE = -19,
  VX_ERROR_INVALID_SCOPE = -20,
  VX_ERROR_GRAPH_SCHEDULED = -21,
  VX_ERROR_GRAPH_ABANDONED = -22,
  VX_ERROR_MULTIPLE_WRITERS = -23,
  VX_ERROR_REFERENCE_NONZERO = -24,
  VX_ERROR_TIMEOUT = -25,
  VX_ERROR_GRAPH_NOT_VERIFIED = -26,
  VX_STATUS_MIN = -27,
};

// Graphs and kernels.

enum vx_graph_state_e {
  VX_GRAPH_STATE_UNVERIFIED = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_GRAPH_STATE),
  VX_GRAPH_STATE_VERIFIED,
  VX_GRAPH_STATE_RUNNING,
  VX_GRAPH_STATE_ABANDONED,
  VX_GRAPH_STATE_COMPLETED,
};

/// What a node's callback tells the graph to do.
enum vx_action_e {
  VX_ACTION_CONTINUE = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_ACTION),
  VX_ACTION_ABANDON,
};

enum vx_direction_e {
  VX_INPUT = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_DIRECTION),
  VX_OUTPUT,
};

enum vx_parameter_state_e {
  VX_PARAMETER_STATE_REQUIRED = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_PARAMETER_STATE),
  VX_PARAMETER_STATE_OPTIONAL,
};

enum vx_target_e {
  VX_TARGET_ANY = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_TARGET),
  VX_TARGET_STRING,
  VX_TARGET_VENDOR_BEGIN = VX_TARGET_ANY + 0x1000,
};

enum vx_hint_e {
  VX_HINT_PERFORMANCE_DEFAULT = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_HINT) + 1,
  VX_HINT_PERFORMANCE_LOW_POWER,
  VX_HINT_PERFORMANCE_HIGH_SPEED,
};

enum vx_directive_e {
  VX_DIRECTIVE_DISABLE_LOGGING = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_DIRECTIVE),
  VX_DIRECTIVE_ENABLE_LOGGING,
  VX_DIRECTIVE_DISABLE_PERFORMANCE,
  VX_DIRECTIVE_ENABLE_PERFORMANCE,
};

// Copying and mapping.

/// What the caller does with an object's data.
enum vx_accessor_e {
  VX_READ_ONLY = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_ACCESSOR) + 1,
  VX_WRITE_ONLY,
  VX_READ_AND_WRITE,
};

enum vx_memory_type_e {
  VX_MEMORY_TYPE_NONE = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_MEMORY_TYPE),
  VX_MEMORY_TYPE_HOST,
};

enum vx_map_flag_e {
  VX_NOGAP_X = 1,  // The mapped pixels of a row are adjacent.
};

// Pixels.

/// A format's four characters, with the first in the lowest byte.
#define VX_DF_IMAGE(first, second, third, fourth)                         \
  ((uint32_t)(uint8_t)(fourth) << 24 | (uint32_t)(uint8_t)(third) << 16 | \
   (uint32_t)(uint8_t)(second) << 8 | (uint32_t)(uint8_t)(first))

enum vx_df_image_e {
  // Of a virtual image whose format is left to verification.
  VX_DF_IMAGE_VIRT = VX_DF_IMAGE('V', 'I', 'R', 'T'),

  // One channel.
  VX_DF_IMAGE_U1 = VX_DF_IMAGE('U', '0', '0', '1'),
  VX_DF_IMAGE_U8 = VX_DF_IMAGE('U', '0', '0', '8'),
  VX_DF_IMAGE_U16 = VX_DF_IMAGE('U', '0', '1', '6'),
  VX_DF_IMAGE_U32 = VX_DF_IMAGE('U', '0', '3', '2'),
  VX_DF_IMAGE_S16 = VX_DF_IMAGE('S', '0', '1', '6'),
  VX_DF_IMAGE_S32 = VX_DF_IMAGE('S', '0', '3', '2'),

  // Interleaved channels. The last two are 4:2:2.
  VX_DF_IMAGE_RGB = VX_DF_IMAGE('R', 'G', 'B', '2'),
  VX_DF_IMAGE_RGBA = VX_DF_IMAGE('R', 'G', 'B', 'A'),
  VX_DF_IMAGE_RGBX = VX_DF_IMAGE('R', 'G', 'B', 'X'),
  VX_DF_IMAGE_UYVY = VX_DF_IMAGE('U', 'Y', 'V', 'Y'),
  VX_DF_IMAGE_YUYV = VX_DF_IMAGE('Y', 'U', 'Y', 'V'),

  // A plane of luma and one of interleaved chroma, 4:2:0.
  VX_DF_IMAGE_NV12 = VX_DF_IMAGE('N', 'V', '1', '2'),
  VX_DF_IMAGE_NV21 = VX_DF_IMAGE('N', 'V', '2', '1'),

  // Three planes: 4:2:0 and 4:4:4.
  VX_DF_IMAGE_IYUV = VX_DF_IMAGE('I', 'Y', 'U', 'V'),
  VX_DF_IMAGE_YUV4 = VX_DF_IMAGE('Y', 'U', 'V', '4'),
};

enum vx_channel_e {
  VX_CHANNEL_0 = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_CHANNEL),
  VX_CHANNEL_1,
  VX_CHANNEL_2,
  VX_CHANNEL_3,
  VX_CHANNEL_R = VX_CHANNEL_0 + 0x10,
  VX_CHANNEL_G,
  VX_CHANNEL_B,
  VX_CHANNEL_A,
  VX_CHANNEL_Y,
  VX_CHANNEL_U,
  VX_CHANNEL_V,
};

enum vx_color_space_e {
  VX_COLOR_SPACE_NONE = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_COLOR_SPACE),
  VX_COLOR_SPACE_BT601_525,
  VX_COLOR_SPACE_BT601_625,
  VX_COLOR_SPACE_BT709,
  VX_COLOR_SPACE_DEFAULT = VX_COLOR_SPACE_BT709,
};

enum vx_channel_range_e {
  VX_CHANNEL_RANGE_FULL = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_COLOR_RANGE),
  VX_CHANNEL_RANGE_RESTRICTED,
};

// Arithmetic.

/// What becomes of a result that does not fit its type.
enum vx_convert_policy_e {
  VX_CONVERT_POLICY_WRAP = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_CONVERT_POLICY),
  VX_CONVERT_POLICY_SATURATE,
};

enum vx_round_policy_e {
  VX_ROUND_POLICY_TO_ZERO = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_ROUND_POLICY) + 1,
  VX_ROUND_POLICY_TO_NEAREST_EVEN,
};

enum vx_norm_type_e {
  VX_NORM_L1 = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_NORM_TYPE),
  VX_NORM_L2,
};

enum vx_threshold_type_e {
  VX_THRESHOLD_TYPE_BINARY = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_THRESHOLD_TYPE),
  VX_THRESHOLD_TYPE_RANGE,
};

// Sampling and filtering.

/// What a kernel reads outside its image.
enum vx_border_e {
  VX_BORDER_UNDEFINED = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_BORDER),
  VX_BORDER_CONSTANT,
  VX_BORDER_REPLICATE,
};

/// What an immediate function does about a border mode that its kernel lacks.
enum vx_border_policy_e {
  VX_BORDER_POLICY_DEFAULT_TO_UNDEFINED = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_BORDER_POLICY),
  VX_BORDER_POLICY_RETURN_ERROR,
};

enum vx_interpolation_type_e {
  VX_INTERPOLATION_NEAREST_NEIGHBOR = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_INTERPOLATION),
  VX_INTERPOLATION_BILINEAR,
  VX_INTERPOLATION_AREA,
};

enum vx_non_linear_filter_e {
  VX_NONLINEAR_FILTER_MEDIAN = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_NONLINEAR),
  VX_NONLINEAR_FILTER_MIN,
  VX_NONLINEAR_FILTER_MAX,
};

/// The shape of a non-linear filter's mask.
enum vx_pattern_e {
  VX_PATTERN_BOX = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_PATTERN),
  VX_PATTERN_CROSS,
  VX_PATTERN_DISK,
  VX_PATTERN_OTHER,
};

/// When optical flow stops refining a point.
enum vx_termination_criteria_e {
  VX_TERM_CRITERIA_ITERATIONS = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_TERM_CRITERIA),
  VX_TERM_CRITERIA_EPSILON,
  VX_TERM_CRITERIA_BOTH,
};

// For kernels of the Enhanced Vision set that Keener does not provide.

enum vx_comp_metric_e {
  VX_COMPARE_HAMMING = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_COMP_METRIC),
  VX_COMPARE_L1,
  VX_COMPARE_L2,
  VX_COMPARE_CCORR,
  VX_COMPARE_L2_NORM,
  VX_COMPARE_CCORR_NORM,
};

enum vx_lbp_format_e {
  VX_LBP = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_LBP_FORMAT),
  VX_MLBP,
  VX_ULBP,
};

enum vx_scalar_operation_e {
  VX_SCALAR_OP_AND = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_SCALAR_OPERATION),
  VX_SCALAR_OP_OR,
  VX_SCALAR_OP_XOR,
  VX_SCALAR_OP_NAND,
  VX_SCALAR_OP_EQUAL,
  VX_SCALAR_OP_NOTEQUAL,
  VX_SCALAR_OP_LESS,
  VX_SCALAR_OP_LESSEQ,
  VX_SCALAR_OP_GREATER,
  VX_SCALAR_OP_GREATEREQ,
  VX_SCALAR_OP_ADD,
  VX_SCALAR_OP_SUBTRACT,
  VX_SCALAR_OP_MULTIPLY,
  VX_SCALAR_OP_DIVIDE,
  VX_SCALAR_OP_MODULUS,
  VX_SCALAR_OP_MIN,
  VX_SCALAR_OP_MAX,
};
