// OpenVX 1.3: the objects, graphs and nodes. The immediate functions are in <VX/vxu.h>.
#pragma once

#include <VX/vx_api.h>
#include <VX/vx_kernels.h>
#include <VX/vx_nodes.h>
#include <VX/vx_types.h>
#include <VX/vx_vendors.h>

// A version has its major number in the high byte and its minor number in the low byte.
#define VX_VERSION_MAJOR(major) ((0xFFU & (vx_uint32)(major)) << 8)
#define VX_VERSION_MINOR(minor) (0xFFU & (vx_uint32)(minor))

#define VX_VERSION_1_0 (VX_VERSION_MAJOR(1) | VX_VERSION_MINOR(0))
#define VX_VERSION_1_1 (VX_VERSION_MAJOR(1) | VX_VERSION_MINOR(1))
#define VX_VERSION_1_2 (VX_VERSION_MAJOR(1) | VX_VERSION_MINOR(2))
#define VX_VERSION_1_3 (VX_VERSION_MAJOR(1) | VX_VERSION_MINOR(3))

#define VX_VERSION VX_VERSION_1_3
#define VX_VERSION_PATCH 2
