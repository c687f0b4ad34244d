#include "openvx/graph/catalog.h"

#include <dlfcn.h>

namespace keener::vx {
namespace {

Catalog::Library open_library(const std::string& name) {
  const bool is_file = name.find('/') != std::string::npos || name.find(".so") != std::string::npos;
  const std::string file = is_file ? name : "lib" + name + ".so";
  // It stays mapped, since nodes may outlive its unloading.
  const std::unique_ptr<void, int (*)(void*)> handle(dlopen(file.c_str(), RTLD_NOW | RTLD_NODELETE),
                                                     dlclose);
  if (!handle) refuse(VX_ERROR_INVALID_PARAMETERS, "cannot load the module: {}", dlerror());
  const Catalog::Library library{
      reinterpret_cast<vx_publish_kernels_f>(dlsym(handle.get(), "vxPublishKernels")),
      reinterpret_cast<vx_unpublish_kernels_f>(dlsym(handle.get(), "vxUnpublishKernels"))};
  require(library.publish != nullptr, VX_ERROR_INVALID_MODULE, "'{}' has no vxPublishKernels",
          file);
  return library;
}

}  // namespace

Catalog::Catalog(Context& context, std::vector<Definition> standard) : context_(context) {
  for (Definition& definition : standard) {
    kernels_.push_back(std::make_shared<Kernel>(context, std::move(definition)));
  }
}

std::vector<std::shared_ptr<Kernel>> Catalog::finished() {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<Kernel>> found;
  std::ranges::copy_if(kernels_, std::back_inserter(found), &Kernel::is_finished);
  return found;
}

std::shared_ptr<Kernel> Catalog::named(std::string_view name) {
  const std::scoped_lock lock(mutex_);
  for (const auto& kernel : kernels_) {
    if (kernel->is_finished() && kernel->definition().name == name) return kernel;
  }
  refuse(VX_ERROR_INVALID_PARAMETERS, "no kernel is named '{}'", name);
}

std::shared_ptr<Kernel> Catalog::numbered(vx_enum id) {
  const std::scoped_lock lock(mutex_);
  for (const auto& kernel : kernels_) {
    if (kernel->is_finished() && kernel->definition().id == id) return kernel;
  }
  refuse(VX_ERROR_INVALID_PARAMETERS, "no kernel has the number {:#x}", id);
}

void Catalog::add(std::shared_ptr<Kernel> kernel) {
  const std::scoped_lock lock(mutex_);
  const Definition& added = kernel->definition();
  for (const auto& other : kernels_) {
    require(other->definition().name != added.name && other->definition().id != added.id,
            VX_ERROR_INVALID_PARAMETERS, "'{}' has the name or number of the kernel '{}'",
            added.name, other->definition().name);
  }
  kernels_.push_back(std::move(kernel));
}

void Catalog::remove(Kernel& kernel) {
  const auto nature = kernel.definition().nature;
  require(nature == Definition::Nature::foreign || nature == Definition::Nature::model,
          VX_ERROR_INVALID_PARAMETERS, "'{}' is built in", kernel.definition().name);
  require(kernel.nodes == 0, VX_FAILURE, "'{}' is still used by a node", kernel.definition().name);
  const std::shared_ptr<Kernel> removed = share(kernel);
  removed->release_all();
  const std::scoped_lock lock(mutex_);
  std::erase(kernels_, removed);
}

vx_enum Catalog::new_kernel_id() {
  const std::scoped_lock lock(mutex_);
  require(kernel_ids_ <= vx_enum{VX_KERNEL_MASK}, VX_ERROR_NO_RESOURCES,
          "no kernel number is left");
  return VX_KERNEL_BASE(VX_ID_USER, 0) + kernel_ids_++;
}

vx_enum Catalog::new_library_id() {
  const std::scoped_lock lock(mutex_);
  require(library_ids_ < UINT8_MAX, VX_ERROR_NO_RESOURCES, "no library number is left");
  return ++library_ids_;
}

void Catalog::register_library(const std::string& name, Library library) {
  const std::scoped_lock lock(mutex_);
  registered_[name] = library;
}

void Catalog::load(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  if (!loaded_.contains(name)) {
    const Library library = registered_.contains(name) ? registered_[name] : open_library(name);
    const vx_status status = library.publish(context_.handle<vx_context>());
    require(status == VX_SUCCESS, status, "the module '{}' could not publish its kernels", name);
    loaded_[name].library = library;
  }
  ++loaded_[name].uses;
}

void Catalog::unload(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  const auto found = loaded_.find(name);
  require(found != loaded_.end(), VX_ERROR_INVALID_PARAMETERS, "'{}' is not loaded", name);
  if (--found->second.uses > 0) return;
  const vx_unpublish_kernels_f unpublish = found->second.library.unpublish;
  loaded_.erase(found);
  require(unpublish != nullptr, VX_ERROR_INVALID_MODULE, "'{}' has no vxUnpublishKernels", name);
  const vx_status status = unpublish(context_.handle<vx_context>());
  require(status == VX_SUCCESS, status, "the module '{}' could not remove its kernels", name);
}

void Catalog::query(const Query& query) {
  const std::scoped_lock lock(mutex_);
  if (query.attribute == VX_CONTEXT_MODULES) return query.answer<vx_uint32>(loaded_.size());
  if (query.attribute == VX_CONTEXT_UNIQUE_KERNELS) {
    return query.answer<vx_uint32>(finished().size());
  }
  std::vector<vx_kernel_info_t> table;
  for (const auto& kernel : finished()) {
    table.push_back({.enumeration = kernel->definition().id});
    kernel->definition().name.copy(table.back().name, VX_MAX_KERNEL_NAME - 1);
  }
  query.answer_list<vx_kernel_info_t>(table);
}

}  // namespace keener::vx
