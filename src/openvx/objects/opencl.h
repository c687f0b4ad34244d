// The engine's access to OpenCL, and then the extension's names, for the version that it chose.
#pragma once

#include "devices/opencl/library.h"
// This keeps the order.
#include <VX/vx_khr_opencl_interop.h>
