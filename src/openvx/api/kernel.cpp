// The functions on kernels, their libraries and meta formats.
#include <VX/vx_khr_import_kernel.h>

#include "openvx/api/boundary.h"
#include "openvx/graph/catalog.h"
#include "openvx/graph/user_kernel.h"
#include "openvx/models/imported.h"

using namespace keener::vx;

vx_kernel vxGetKernelByName(vx_context context, const vx_char* name) {
  return hand_out<vx_kernel, Context>(
      context, [&](Context& owner) { return Catalog::of(owner).named(given(name)); });
}

vx_kernel vxGetKernelByEnum(vx_context context, vx_enum kernel) {
  return hand_out<vx_kernel, Context>(
      context, [&](Context& owner) { return Catalog::of(owner).numbered(kernel); });
}

vx_kernel vxImportKernelFromURL(vx_context context, const vx_char* type, const vx_char* url) {
  return hand_out<vx_kernel, Context>(context, [&](Context& owner) {
    return std::make_shared<Kernel>(owner, imported_kernel(owner, given(type), given(url)));
  });
}

vx_status vxQueryKernel(vx_kernel kernel, vx_enum attribute, void* ptr, vx_size size) {
  return query<Kernel>(kernel, {attribute, ptr, size});
}

vx_parameter vxGetKernelParameterByIndex(vx_kernel kernel, vx_uint32 index) {
  return hand_out<vx_parameter, Kernel>(
      kernel, [&](Kernel& owner) { return std::make_shared<Parameter>(owner, nullptr, index); });
}

vx_status vxReleaseKernel(vx_kernel* kernel) { return release<Kernel>(kernel); }

vx_status vxRegisterKernelLibrary(vx_context context, const vx_char* module,
                                  vx_publish_kernels_f publish, vx_unpublish_kernels_f unpublish) {
  return on<Context>(context, [&](Context& owner) {
    Catalog::of(owner).register_library(given(module), {given(publish), unpublish});
  });
}

vx_status vxLoadKernels(vx_context context, const vx_char* module) {
  return on<Context>(context, [&](Context& owner) { Catalog::of(owner).load(given(module)); });
}

vx_status vxUnloadKernels(vx_context context, const vx_char* module) {
  return on<Context>(context, [&](Context& owner) { Catalog::of(owner).unload(given(module)); });
}

vx_status vxAllocateUserKernelLibraryId(vx_context context, vx_enum* pLibraryId) {
  return on<Context>(
      context, [&](Context& owner) { *given(pLibraryId) = Catalog::of(owner).new_library_id(); });
}

vx_status vxAllocateUserKernelId(vx_context context, vx_enum* pKernelEnumId) {
  return on<Context>(
      context, [&](Context& owner) { *given(pKernelEnumId) = Catalog::of(owner).new_kernel_id(); });
}

vx_kernel vxAddUserKernel(vx_context context, const vx_char* name, vx_enum enumeration,
                          vx_kernel_f func_ptr, vx_uint32 numParams, vx_kernel_validate_f validate,
                          vx_kernel_initialize_f init, vx_kernel_deinitialize_f deinit) {
  return hand_out<vx_kernel, Context>(context, [&](Context& owner) {
    auto kernel = std::make_shared<Kernel>(
        owner, user_kernel(given(name), enumeration, numParams, {func_ptr, validate}),
        Kernel::Hooks{init, deinit});
    Catalog::of(owner).add(kernel);
    return kernel;
  });
}

vx_status vxAddParameterToKernel(vx_kernel kernel, vx_uint32 index, vx_enum dir, vx_enum data_type,
                                 vx_enum state) {
  return on<Kernel>(kernel, [&](Kernel& subject) {
    require(state == VX_PARAMETER_STATE_REQUIRED || state == VX_PARAMETER_STATE_OPTIONAL,
            VX_ERROR_INVALID_PARAMETERS, "{:#x} is not a parameter's state", state);
    subject.declare(
        index,
        {.direction = dir, .kind = data_type, .is_optional = state == VX_PARAMETER_STATE_OPTIONAL});
  });
}

vx_status vxSetKernelAttribute(vx_kernel kernel, vx_enum attribute, const void* ptr, vx_size size) {
  return set<Kernel>(kernel, {attribute, ptr, size});
}

vx_status vxFinalizeKernel(vx_kernel kernel) { return on<Kernel>(kernel, &Kernel::finish); }

vx_status vxRemoveKernel(vx_kernel kernel) {
  return on<Kernel>(kernel,
                    [](Kernel& subject) { Catalog::of(subject.context()).remove(subject); });
}

vx_status vxSetMetaFormatFromReference(vx_meta_format meta, vx_reference exemplar) {
  return on<MetaFormat>(meta, [&](MetaFormat& subject) {
    const Form& form = object<Data>(exemplar).form();
    require(subject.form.kind == form.kind || subject.form.kind == VX_TYPE_REFERENCE,
            VX_ERROR_INVALID_TYPE, "the exemplar is {}, but must be {}", kind_name(form.kind),
            kind_name(subject.form.kind));
    subject.form = form;
  });
}

vx_status vxSetMetaFormatAttribute(vx_meta_format meta, vx_enum attribute, const void* ptr,
                                   vx_size size) {
  return set<MetaFormat>(meta, {attribute, ptr, size});
}

vx_status vxQueryMetaFormatAttribute(vx_meta_format meta, vx_enum attribute, void* ptr,
                                     vx_size size) {
  return query<MetaFormat>(meta, {attribute, ptr, size});
}
