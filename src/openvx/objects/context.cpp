#include "openvx/objects/context.h"

#include <VX/vx_khr_nn.h>

#include "devices/opencl/hardware.h"
#include "keener/session.h"
#include "openvx/objects/opencl.h"

namespace keener::vx {
namespace {

constexpr std::string_view extensions =
    "vx_khr_nn KHR_NN_8 KHR_NN_16 vx_khr_import_kernel vx_khr_opencl_interop";

vx_size size_of_standard(vx_enum type) {
  switch (type) {
    case VX_TYPE_CHAR:
    case VX_TYPE_INT8:
    case VX_TYPE_UINT8: return 1;
    case VX_TYPE_INT16:
    case VX_TYPE_UINT16:
    case VX_TYPE_FLOAT16: return 2;
    case VX_TYPE_INT32:
    case VX_TYPE_UINT32:
    case VX_TYPE_FLOAT32:
    case VX_TYPE_ENUM:
    case VX_TYPE_DF_IMAGE:
    case VX_TYPE_BOOL: return 4;
    case VX_TYPE_INT64:
    case VX_TYPE_UINT64:
    case VX_TYPE_FLOAT64: return 8;
    case VX_TYPE_SIZE: return sizeof(vx_size);
    case VX_TYPE_RECTANGLE: return sizeof(vx_rectangle_t);
    case VX_TYPE_KEYPOINT: return sizeof(vx_keypoint_t);
    case VX_TYPE_COORDINATES2D: return sizeof(vx_coordinates2d_t);
    case VX_TYPE_COORDINATES3D: return sizeof(vx_coordinates3d_t);
    case VX_TYPE_COORDINATES2DF: return sizeof(vx_coordinates2df_t);
    case VX_TYPE_NN_CONVOLUTION_PARAMS: return sizeof(vx_nn_convolution_params_t);
    case VX_TYPE_NN_DECONVOLUTION_PARAMS: return sizeof(vx_nn_deconvolution_params_t);
    case VX_TYPE_NN_ROI_POOL_PARAMS: return sizeof(vx_nn_roi_pool_params_t);
    case VX_TYPE_HOG_PARAMS: return sizeof(vx_hog_t);
    case VX_TYPE_HOUGH_LINES_PARAMS: return sizeof(vx_hough_lines_p_t);
    case VX_TYPE_LINE_2D: return sizeof(vx_line2d_t);
    case VX_TYPE_TENSOR_MATRIX_MULTIPLY_PARAMS: return sizeof(vx_tensor_matrix_multiply_params_t);
    default: refuse(VX_ERROR_INVALID_TYPE, "{:#x} is not the type of a number or structure", type);
  }
}

}  // namespace

vx_border_t checked_border(const Setting& setting) {
  const auto border = setting.value<vx_border_t>();
  require(border.mode == VX_BORDER_UNDEFINED || border.mode == VX_BORDER_CONSTANT ||
              border.mode == VX_BORDER_REPLICATE,
          VX_ERROR_INVALID_VALUE, "{:#x} is not a border mode", border.mode);
  return border;
}

Context::Context() : Reference(*this, VX_TYPE_CONTEXT) {}

void Context::release() {
  if (count() == 1) {
    require_not_in_use();
    // Graphs first: a user kernel's clean-up may release what it holds, and needs its library.
    for (const bool graphs_only : {true, false}) {
      for (const auto& reference : held_in(*this)) {
        if (!graphs_only || reference->type() == VX_TYPE_GRAPH) reference->release_all();
      }
    }
    kernels.reset();
  }
  Reference::release();
}

void Context::query(const Query& query) {
  switch (query.attribute) {
    case VX_CONTEXT_VENDOR_ID: return query.answer<vx_uint16>(VX_ID_DEFAULT);
    case VX_CONTEXT_VERSION: return query.answer<vx_uint16>(VX_VERSION);
    case VX_CONTEXT_REFERENCES:
      // Kernels last until they are removed, whoever holds them.
      return query.answer<vx_uint32>(std::ranges::count_if(
          held_in(*this), [](const auto& held) { return held->type() != VX_TYPE_KERNEL; }));
    case VX_CONTEXT_IMPLEMENTATION: return query.answer_text("keener " + version());
    case VX_CONTEXT_EXTENSIONS_SIZE: return query.answer<vx_size>(extensions.size() + 1);
    case VX_CONTEXT_EXTENSIONS: return query.answer_text(extensions);
    case VX_CONTEXT_CONVOLUTION_MAX_DIMENSION:
    case VX_CONTEXT_NONLINEAR_MAX_DIMENSION: return query.answer<vx_size>(longest_filter);
    case VX_CONTEXT_OPTICAL_FLOW_MAX_WINDOW_DIMENSION:
      return query.answer<vx_size>(longest_flow_window);
    case VX_CONTEXT_MAX_TENSOR_DIMS: return query.answer<vx_size>(most_axes);
    case VX_CONTEXT_IMMEDIATE_BORDER: return query.answer<vx_border_t>(immediate_border);
    case VX_CONTEXT_IMMEDIATE_BORDER_POLICY: return query.answer<vx_enum>(border_policy_);
    case VX_CONTEXT_CL_CONTEXT: return query.answer<cl_context>(opencl().context.get());
    case VX_CONTEXT_CL_COMMAND_QUEUE: return query.answer<cl_command_queue>(opencl().queue.get());
    case VX_CONTEXT_MODULES:
    case VX_CONTEXT_UNIQUE_KERNELS:
    case VX_CONTEXT_UNIQUE_KERNEL_TABLE: return kernels->query(query);
    default: Reference::query(query);
  }
}

void Context::set(const Setting& setting) {
  if (setting.attribute == VX_CONTEXT_IMMEDIATE_BORDER) {
    immediate_border = checked_border(setting);
  } else if (setting.attribute == VX_CONTEXT_IMMEDIATE_BORDER_POLICY) {
    // It never applies: a kernel that looks at the border takes every mode.
    const auto policy = setting.value<vx_enum>();
    require(
        policy == VX_BORDER_POLICY_DEFAULT_TO_UNDEFINED || policy == VX_BORDER_POLICY_RETURN_ERROR,
        VX_ERROR_INVALID_VALUE, "{:#x} is not a border policy", policy);
    border_policy_ = policy;
  } else {
    Reference::set(setting);
  }
}

vx_reference Context::error_object(vx_status status) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<ErrorObject>& error = errors_[status];
  if (!error) error = std::make_shared<ErrorObject>(*this, status);
  return error->handle();
}

void Context::log(Reference& subject, vx_status status, const char* message) {
  const std::scoped_lock lock(mutex_);
  // A call that fails inside the callback would otherwise be logged without end.
  if (log_ == nullptr || is_logging_ || !is_logged || !subject.is_logged) return;
  is_logging_ = true;
  log_(handle<vx_context>(), subject.handle(), status, message);
  is_logging_ = false;
}

void Context::set_log(vx_log_callback_f callback) {
  const std::scoped_lock lock(mutex_);
  log_ = callback;
}

vx_enum Context::register_struct(vx_size size, std::string_view type_name) {
  const std::scoped_lock lock(mutex_);
  require(size > 0, VX_ERROR_INVALID_PARAMETERS, "a structure cannot be empty");
  const auto type = static_cast<vx_enum>(VX_TYPE_USER_STRUCT_START + structs_.size());
  require(type <= VX_TYPE_USER_STRUCT_END, VX_ERROR_NO_RESOURCES, "no type number is left");
  structs_.push_back({size, std::string(type_name)});
  return type;
}

vx_size Context::size_of(vx_enum type) {
  const std::scoped_lock lock(mutex_);
  const vx_size index = static_cast<vx_size>(type) - VX_TYPE_USER_STRUCT_START;
  return index < structs_.size() ? structs_[index].size : size_of_standard(type);
}

std::string Context::struct_name(vx_enum type) {
  const std::scoped_lock lock(mutex_);
  const vx_size index = static_cast<vx_size>(type) - VX_TYPE_USER_STRUCT_START;
  require(index < structs_.size(), VX_FAILURE, "{:#x} is not a registered structure", type);
  return structs_[index].name;
}

vx_enum Context::struct_named(std::string_view type_name) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(structs_, type_name, &UserStruct::name);
  require(!type_name.empty() && found != structs_.end(), VX_FAILURE, "no structure is named '{}'",
          type_name);
  return static_cast<vx_enum>(VX_TYPE_USER_STRUCT_START + (found - structs_.begin()));
}

void Context::adopt_opencl(cl_context context, cl_command_queue queue) {
  if (queue != nullptr) {
    const auto describe = opencl::library().clGetCommandQueueInfo;
    auto* const own = opencl::ask<cl_context>(describe, queue, CL_QUEUE_CONTEXT);
    require(context == nullptr || context == own, VX_ERROR_INVALID_PARAMETERS,
            "the OpenCL queue belongs to another OpenCL context");
    require((opencl::ask<cl_command_queue_properties>(describe, queue, CL_QUEUE_PROPERTIES) &
             CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0,
            VX_ERROR_INVALID_PARAMETERS, "the OpenCL queue must be in order");
    opencl::check(opencl::library().clRetainCommandQueue(queue), "hold the queue");
    opencl_.queue = opencl::Owned<cl_command_queue>(queue);
    context = own;
  }
  if (context != nullptr) {
    opencl::check(opencl::library().clRetainContext(context), "hold the context");
    opencl_.context = opencl::Owned<cl_context>(context);
  }
}

const Context::OpenCl& Context::opencl() {
  const std::scoped_lock lock(mutex_);
  if (opencl_.queue) return opencl_;
  const opencl::Library& functions = opencl::library();
  if (!opencl_.context) {
    cl_device_id best = opencl::list_hardware().front().id;
    opencl_.context = opencl::create("make a context", functions.clCreateContext, nullptr, 1, &best,
                                     nullptr, nullptr);
  }
  cl_context context = opencl_.context.get();
  std::vector<cl_device_id> devices(
      opencl::ask<cl_uint>(functions.clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES));
  opencl::check(
      functions.clGetContextInfo(context, CL_CONTEXT_DEVICES, std::span(devices).size_bytes(),
                                 static_cast<void*>(devices.data()), nullptr),
      "list the context's devices");
  opencl_.queue =
      opencl::create("make a queue", functions.clCreateCommandQueue, context, devices.front(), 0);
  return opencl_;
}

}  // namespace keener::vx
