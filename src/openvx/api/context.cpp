// The functions on contexts, and on objects of any type.
#include <cstdarg>
#include <cstdio>

#include "openvx/api/boundary.h"
#include "openvx/graph/catalog.h"
#include "openvx/nodes/kernels.h"
#include "openvx/objects/opencl.h"

using namespace keener::vx;

namespace {

vx_context new_context(cl_context opencl_context, cl_command_queue queue) noexcept {
  vx_context handle = nullptr;
  attempt(nullptr, [&] {
    const auto context = std::make_shared<Context>();
    context->kernels = std::make_unique<Catalog>(*context, standard_kernels());
    context->adopt_opencl(opencl_context, queue);
    context->retain();
    handle = context->handle<vx_context>();
  });
  return handle;
}

}  // namespace

vx_status vxGetStatus(vx_reference reference) {
  if (reference == nullptr) return VX_ERROR_NO_RESOURCES;
  const Reference* const found = Reference::find(reference);
  if (found == nullptr) return VX_ERROR_INVALID_REFERENCE;
  const auto* const error = dynamic_cast<const ErrorObject*>(found);
  return error != nullptr ? error->status : VX_SUCCESS;
}

vx_context vxGetContext(vx_reference reference) {
  const Reference* const found = Reference::find(reference);
  return found != nullptr ? found->context().handle<vx_context>() : nullptr;
}

vx_status vxQueryReference(vx_reference ref, vx_enum attribute, void* ptr, vx_size size) {
  return on<Reference>(ref, [&](Reference& any) { any.Reference::query({attribute, ptr, size}); });
}

vx_status vxSetReferenceName(vx_reference ref, const vx_char* name) {
  return on<Reference>(ref, [&](Reference& any) {
    any.name = name != nullptr ? std::string_view(name).substr(0, VX_MAX_REFERENCE_NAME - 1) : "";
  });
}

vx_status vxRetainReference(vx_reference ref) { return on<Reference>(ref, &Reference::retain); }

vx_status vxReleaseReference(vx_reference* ref_ptr) { return release<Reference>(ref_ptr); }

vx_status vxHint(vx_reference reference, vx_enum hint, const void* /*data*/,
                 vx_size /*data_size*/) {
  return on<Reference>(reference, [&](const Reference& /*any*/) {
    require(hint == VX_HINT_PERFORMANCE_DEFAULT || hint == VX_HINT_PERFORMANCE_HIGH_SPEED,
            VX_ERROR_NOT_SUPPORTED, "{:#x} is not a hint that is followed", hint);
  });
}

vx_status vxDirective(vx_reference reference, vx_enum directive) {
  return on<Reference>(reference, [&](Reference& any) {
    if (directive == VX_DIRECTIVE_ENABLE_LOGGING || directive == VX_DIRECTIVE_DISABLE_LOGGING) {
      any.is_logged = directive == VX_DIRECTIVE_ENABLE_LOGGING;
      return;
    }
    require(any.type() == VX_TYPE_CONTEXT && (directive == VX_DIRECTIVE_ENABLE_PERFORMANCE ||
                                              directive == VX_DIRECTIVE_DISABLE_PERFORMANCE),
            VX_ERROR_NOT_SUPPORTED, "{:#x} is not a directive for this object", directive);
    any.context().measures_performance = directive == VX_DIRECTIVE_ENABLE_PERFORMANCE;
  });
}

vx_context vxCreateContext() { return new_context(nullptr, nullptr); }

vx_context vxCreateContextFromCL(cl_context opencl_context, cl_command_queue opencl_command_queue) {
  return new_context(opencl_context, opencl_command_queue);
}

vx_status vxQueryContext(vx_context context, vx_enum attribute, void* ptr, vx_size size) {
  return query<Context>(context, {attribute, ptr, size});
}

vx_status vxSetContextAttribute(vx_context context, vx_enum attribute, const void* ptr,
                                vx_size size) {
  return set<Context>(context, {attribute, ptr, size});
}

vx_status vxSetImmediateModeTarget(vx_context context, vx_enum target_enum,
                                   const char* target_string) {
  return on<Context>(
      context, [&](const Context& /*any*/) { require_known_target(target_enum, target_string); });
}

vx_status vxReleaseContext(vx_context* context) { return release<Context>(context); }

void vxRegisterLogCallback(vx_context context, vx_log_callback_f callback, vx_bool /*reentrant*/) {
  on<Context>(context, [&](Context& owner) { owner.set_log(callback); });
}

void vxAddLogEntry(vx_reference ref, vx_status status, const char* message, ...) {
  if (status == VX_SUCCESS || message == nullptr) return;
  std::array<char, VX_MAX_LOG_MESSAGE_LEN> text{};
  std::va_list values;
  va_start(values, message);
  std::ignore = std::vsnprintf(text.data(), text.size(), message, values);
  va_end(values);
  on<Reference>(ref, [&](Reference& any) { any.context().log(any, status, text.data()); });
}

vx_enum vxRegisterUserStruct(vx_context context, vx_size size) {
  return vxRegisterUserStructWithName(context, size, "");
}

vx_enum vxRegisterUserStructWithName(vx_context context, vx_size size, const vx_char* type_name) {
  vx_enum type = VX_TYPE_INVALID;
  on<Context>(context, [&](Context& owner) {
    type = owner.register_struct(size, type_name != nullptr ? type_name : "");
  });
  return type;
}

vx_status vxGetUserStructEnumByName(vx_context context, const vx_char* type_name,
                                    vx_enum* user_struct_type) {
  return attempt(context, [&] {
    *given(user_struct_type) =
        object<Context>(given(context)).struct_named(type_name != nullptr ? type_name : "");
  });
}

vx_status vxGetUserStructNameByEnum(vx_context context, vx_enum user_struct_type,
                                    vx_char* type_name, vx_size name_size) {
  return attempt(context, [&] {
    const std::string name = object<Context>(given(context)).struct_name(user_struct_type);
    require(name.size() < name_size, VX_ERROR_NO_MEMORY, "the name takes {} bytes, not {}",
            name.size() + 1, name_size);
    std::memcpy(given(type_name), name.c_str(), name.size() + 1);
  });
}
