// The OpenCL interop extension: objects as OpenCL buffers, and user kernels that enqueue work.
#pragma once

#include <CL/cl.h>
#include <VX/vx.h>

#define OPENVX_KHR_OPENCL_INTEROP "vx_khr_opencl_interop"

/// A vx_memory_type_e with which a cl_mem takes the place of a pointer.
#define VX_MEMORY_TYPE_OPENCL_BUFFER (VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_MEMORY_TYPE) + 2)

/// A cl_context.
#define VX_CONTEXT_CL_CONTEXT (VX_ATTRIBUTE_BASE(VX_ID_KHRONOS, VX_TYPE_CONTEXT) + 15)
/// A cl_command_queue.
#define VX_CONTEXT_CL_COMMAND_QUEUE (VX_ATTRIBUTE_BASE(VX_ID_KHRONOS, VX_TYPE_CONTEXT) + 16)
/// The cl_command_queue on which a user kernel puts its work.
#define VX_NODE_CL_COMMAND_QUEUE (VX_ATTRIBUTE_BASE(VX_ID_KHRONOS, VX_TYPE_NODE) + 9)
/// A vx_bool, settable until the kernel is finalized.
#define VX_KERNEL_USE_OPENCL (VX_ATTRIBUTE_BASE(VX_ID_KHRONOS, VX_TYPE_KERNEL) + 4)

#ifdef __cplusplus
extern "C" {
#endif

/// The queue orders the caller's OpenCL work with OpenVX's.
VX_API_ENTRY vx_context VX_API_CALL vxCreateContextFromCL(cl_context opencl_context,
                                                          cl_command_queue opencl_command_queue);

#ifdef __cplusplus
}
#endif
