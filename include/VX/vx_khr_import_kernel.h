// The kernel import extension: a trained network as one kernel.
#pragma once

#include <VX/vx.h>

#define OPENVX_KHR_IMPORT_KERNEL "vx_khr_import_kernel"

#ifdef __cplusplus
extern "C" {
#endif

/// `type` names the format of the model at `url`. vxCreateGenericNode puts the kernel in a graph.
VX_API_ENTRY vx_kernel VX_API_CALL vxImportKernelFromURL(vx_context context, const vx_char* type,
                                                         const vx_char* url);

#ifdef __cplusplus
}
#endif
