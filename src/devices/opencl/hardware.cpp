#include "devices/opencl/hardware.h"

#include <algorithm>
#include <bit>

#include "base/error.h"

namespace keener::opencl {
namespace {

/// Calls one of the clGetIDs functions. They report having none as a failure.
template <typename Id, typename Function, typename... Arguments>
std::vector<Id> list_ids(Function function, Arguments... arguments) {
  cl_uint count = 0;
  if (function(arguments..., 0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<Id> ids(count);
  if (function(arguments..., count, ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

template <typename Value>
Value property(cl_device_id id, cl_device_info name) {
  return ask<Value>(library().clGetDeviceInfo, id, name);
}

bool is_usable(cl_device_id id) {
  // The text is "OpenCL C", the version, and anything.
  return property<cl_bool>(id, CL_DEVICE_AVAILABLE) == CL_TRUE &&
         property<cl_bool>(id, CL_DEVICE_COMPILER_AVAILABLE) == CL_TRUE &&
         property<std::string>(id, CL_DEVICE_OPENCL_C_VERSION) >= "OpenCL C 1.2";
}

int64_t largest_group_of(cl_device_id id) {
  std::vector<std::size_t> sizes(property<cl_uint>(id, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS));
  check(library().clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES,
                                  sizes.size() * sizeof(std::size_t), sizes.data(), nullptr),
        "ask the driver");
  return static_cast<int64_t>(
      std::min(sizes.at(0), property<std::size_t>(id, CL_DEVICE_MAX_WORK_GROUP_SIZE)));
}

}  // namespace

Hardware Hardware::of(cl_device_id id) {
  const auto platform = ask<std::string>(library().clGetPlatformInfo,
                                         property<cl_platform_id>(id, CL_DEVICE_PLATFORM),
                                         cl_platform_info{CL_PLATFORM_NAME});
  const auto lanes = property<cl_uint>(id, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
  return {
      .id = id,
      .name = property<std::string>(id, CL_DEVICE_NAME),
      .driver = platform + ' ' + property<std::string>(id, CL_DRIVER_VERSION),
      .is_gpu = (property<cl_device_type>(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0,
      .compute_units = property<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS),
      .lanes = std::bit_floor(std::clamp(lanes, 1U, 16U)),
      .largest_group = largest_group_of(id),
      .local_bytes = static_cast<int64_t>(property<cl_ulong>(id, CL_DEVICE_LOCAL_MEM_SIZE)),
      .has_near_local_memory = property<cl_uint>(id, CL_DEVICE_LOCAL_MEM_TYPE) == CL_LOCAL,
      .largest_buffer = static_cast<int64_t>(property<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
      .shares_host_memory = property<cl_bool>(id, CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_TRUE};
}

std::vector<Hardware> list_hardware() {
  const auto platforms = list_ids<cl_platform_id>(library().clGetPlatformIDs);
  if (platforms.empty()) {
    fail(ErrorKind::device,
         "no OpenCL driver is installed; install your GPU's, or pocl-opencl-icd for the CPU");
  }
  std::vector<Hardware> found;
  for (cl_platform_id platform : platforms) {
    for (cl_device_id id : list_ids<cl_device_id>(library().clGetDeviceIDs, platform,
                                                  cl_device_type{CL_DEVICE_TYPE_ALL})) {
      if (is_usable(id)) found.push_back(Hardware::of(id));
    }
  }
  if (found.empty()) {
    fail(ErrorKind::device, "the OpenCL drivers have no device that compiles OpenCL C 1.2");
  }
  std::ranges::stable_partition(found, &Hardware::is_gpu);
  return found;
}

}  // namespace keener::opencl
