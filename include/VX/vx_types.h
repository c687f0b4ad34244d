// OpenVX's numbers, handles, structures and callbacks.
#pragma once

#include <VX/vx_attributes.h>
#include <VX/vx_enums.h>
#include <VX/vx_ids.h>
#include <stddef.h>
#include <stdint.h>

#ifndef VX_API_ENTRY
#define VX_API_ENTRY __attribute__((visibility("default")))
#endif
#ifndef VX_API_CALL
#define VX_API_CALL
#endif
#ifndef VX_CALLBACK
#define VX_CALLBACK
#endif

// The sizes of strings, with their terminating zero.
#define VX_MAX_IMPLEMENTATION_NAME 64
#define VX_MAX_REFERENCE_NAME 64
#define VX_MAX_KERNEL_NAME 256
#define VX_MAX_LOG_MESSAGE_LEN 1024

// How printf shows a vx_reference and a vx_size.
#define VX_FMT_REF "%p"
#define VX_FMT_SIZE "%zu"

// The size of a pyramid's level over that of the level before.
#define VX_SCALE_PYRAMID_HALF 0.5f
#define VX_SCALE_PYRAMID_ORB 0.8408964f  // Four levels to an octave.

/// The scale_x or scale_y of a plane that is not subsampled.
#define VX_SCALE_UNITY 1024U

#define VX_IMAGEPATCH_ADDR_INIT {0, 0, 0, 0, 0, 0, 0, 0, 0}
#define VX_PERF_INIT {0, 0, 0, 0, 0, 0, 0, 0}

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using)

// Numbers.

typedef char vx_char;
typedef int8_t vx_int8;
typedef int16_t vx_int16;
typedef int32_t vx_int32;
typedef int64_t vx_int64;
typedef uint8_t vx_uint8;
typedef uint16_t vx_uint16;
typedef uint32_t vx_uint32;
typedef uint64_t vx_uint64;
typedef float vx_float32;
typedef double vx_float64;
typedef size_t vx_size;
typedef uint32_t vx_bitfield;
typedef uintptr_t vx_map_id;

#ifdef EXPERIMENTAL_PLATFORM_SUPPORTS_16_FLOAT
#if defined(__arm__) || defined(__arm64__)
typedef __fp16 vx_float16;
#else
typedef uint16_t vx_float16;
#endif
#endif

// Enumerators travel in integers of a fixed size. Those of vx_status are in vx_status_e, and so on.
typedef int32_t vx_enum;
typedef vx_enum vx_action;
typedef vx_enum vx_bool;
typedef vx_enum vx_status;
typedef uint32_t vx_df_image;

// Handles. Each may be cast to vx_reference.

typedef struct _vx_reference* vx_reference;
typedef struct _vx_context* vx_context;
typedef struct _vx_graph* vx_graph;
typedef struct _vx_node* vx_node;
typedef struct _vx_kernel* vx_kernel;
typedef struct _vx_parameter* vx_parameter;
typedef struct _vx_meta_format* vx_meta_format;

typedef struct _vx_array* vx_array;
typedef struct _vx_convolution* vx_convolution;
typedef struct _vx_delay* vx_delay;
typedef struct _vx_distribution* vx_distribution;
typedef struct _vx_image* vx_image;
typedef struct _vx_lut* vx_lut;
typedef struct _vx_matrix* vx_matrix;
typedef struct _vx_object_array* vx_object_array;
typedef struct _vx_pyramid* vx_pyramid;
typedef struct _vx_remap* vx_remap;
typedef struct _vx_scalar* vx_scalar;
typedef struct _vx_tensor* vx_tensor;
typedef struct _vx_threshold* vx_threshold;

// Geometry.

typedef struct _vx_coordinates2d_t {
  vx_uint32 x, y;
} vx_coordinates2d_t;

typedef struct _vx_coordinates2df_t {
  vx_float32 x, y;
} vx_coordinates2df_t;

typedef struct _vx_coordinates3d_t {
  vx_uint32 x, y, z;
} vx_coordinates3d_t;

typedef struct _vx_line2d_t {
  vx_float32 start_x, start_y;
  vx_float32 end_x, end_y;
} vx_line2d_t;

typedef struct _vx_rectangle_t {
  vx_uint32 start_x, start_y;
  vx_uint32 end_x, end_y;  // One past the last column and row.
} vx_rectangle_t;

typedef struct _vx_keypoint_t {
  vx_int32 x, y;
  vx_float32 strength;
  vx_float32 scale;
  vx_float32 orientation;
  vx_int32 tracking_status;  // Zero once the point is lost.
  vx_float32 error;
} vx_keypoint_t;

// Pixels.

/// The image's format says which member counts.
typedef union _vx_pixel_value_t {
  vx_uint8 RGB[3];  // First, since a list in braces initializes the first member.
  vx_uint8 RGBA[4];
  vx_uint8 RGBX[4];
  vx_uint8 YUV[3];
  vx_bool U1;
  vx_uint8 U8;
  vx_uint16 U16;
  vx_uint32 U32;
  vx_int16 S16;
  vx_int32 S32;
  vx_uint8 reserved[16];
} vx_pixel_value_t;

typedef struct _vx_border_t {
  vx_enum mode;  // vx_border_e
  vx_pixel_value_t constant_value;
} vx_border_t;

/// How a patch of one plane lies in memory. Pixel (x, y) is at the byte
/// `x * scale_x / VX_SCALE_UNITY * stride_x + y * scale_y / VX_SCALE_UNITY * stride_y`.
typedef struct _vx_imagepatch_addressing_t {
  vx_uint32 dim_x, dim_y;       // In pixels.
  vx_int32 stride_x, stride_y;  // In bytes.
  vx_uint32 scale_x, scale_y;
  vx_uint32 step_x;  // The pixels from one sample of a subsampled plane to the next.
  vx_uint16 step_y;
  vx_uint16 stride_x_bits;  // Takes the place of stride_x, which is then 0, in a U1 image.
} vx_imagepatch_addressing_t;

// What queries report.

typedef struct _vx_kernel_info_t {
  vx_enum enumeration;
  vx_char name[VX_MAX_KERNEL_NAME];
} vx_kernel_info_t;

/// Times are in nanoseconds.
typedef struct _vx_perf_t {
  vx_uint64 tmp, beg, end;  // The last run's duration, start and finish.
  vx_uint64 sum, avg, min;
  vx_uint64 num;  // How many runs were timed.
  vx_uint64 max;
} vx_perf_t;

// The settings of kernels.

typedef struct _vx_tensor_matrix_multiply_params_t {
  vx_bool transpose_input1, transpose_input2, transpose_input3;
} vx_tensor_matrix_multiply_params_t;

typedef struct _vx_hough_lines_p_t {
  vx_float32 rho, theta;
  vx_int32 threshold;
  vx_int32 line_length, line_gap;
  vx_float32 theta_max, theta_min;
} vx_hough_lines_p_t;

typedef struct {
  vx_int32 cell_width, cell_height;
  vx_int32 block_width, block_height, block_stride;
  vx_int32 num_bins;
  vx_int32 window_width, window_height, window_stride;
  vx_float32 threshold;
} vx_hog_t;

// Callbacks.

typedef void(VX_CALLBACK* vx_log_callback_f)(vx_context context, vx_reference ref, vx_status status,
                                             const vx_char string[]);
typedef vx_action(VX_CALLBACK* vx_nodecomplete_f)(vx_node node);

/// A module's entry points, which it exports as vxPublishKernels and vxUnpublishKernels.
typedef vx_status(VX_API_CALL* vx_publish_kernels_f)(vx_context context);
typedef vx_status(VX_API_CALL* vx_unpublish_kernels_f)(vx_context context);

/// Checks a user kernel's inputs, and describes each output in the meta format of the same index.
typedef vx_status(VX_CALLBACK* vx_kernel_validate_f)(vx_node node, const vx_reference parameters[],
                                                     vx_uint32 num, vx_meta_format metas[]);
typedef vx_status(VX_CALLBACK* vx_kernel_initialize_f)(vx_node node, const vx_reference* parameters,
                                                       vx_uint32 num);
typedef vx_status(VX_CALLBACK* vx_kernel_f)(vx_node node, const vx_reference* parameters,
                                            vx_uint32 num);
typedef vx_status(VX_CALLBACK* vx_kernel_deinitialize_f)(vx_node node,
                                                         const vx_reference* parameters,
                                                         vx_uint32 num);
/// Derives the valid region of the output parameter `index` from those of the inputs.
typedef vx_status(VX_CALLBACK* vx_kernel_image_valid_rectangle_f)(
    vx_node node, vx_uint32 index, const vx_rectangle_t* const input_valid[],
    vx_rectangle_t* const output_valid[]);

// NOLINTEND(modernize-use-using)

#ifdef __cplusplus
}
#endif
