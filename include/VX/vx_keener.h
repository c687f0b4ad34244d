// Keener's own extension: the step from an image to the input of a network.
#pragma once

#include <VX/vx.h>

/// The kernel "keener.image_to_tensor".
#define VX_KERNEL_KEENER_IMAGE_TO_TENSOR (VX_KERNEL_BASE(VX_ID_DEFAULT, 0xFF) + 0x1)

#ifdef __cplusplus
extern "C" {
#endif

/// output = (pixel / 255 - mean[channel]) / deviation[channel]
///
/// `input` is U8 (one channel), RGB or RGBX. A null `mean` is 0 and a null `deviation` is 1.
/// `output` is a float32 tensor without gaps. In a model's order, its sizes are [1, C, H, W], which
/// a virtual tensor without sizes gets, or [1, H, W, C]. Either may be reversed, as is usual in
/// OpenVX; a view of one image in a batch must be.
VX_API_ENTRY vx_node VX_API_CALL vxImageToTensorNode(vx_graph graph, vx_image input,
                                                     const vx_float32 mean[3],
                                                     const vx_float32 deviation[3],
                                                     vx_tensor output);

#ifdef __cplusplus
}
#endif
