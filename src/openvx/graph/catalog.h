// A context's kernels, and the libraries that add to them.
#pragma once

#include "openvx/graph/kernel.h"

namespace keener::vx {

class Catalog : public Context::Kernels {
 public:
  Catalog(Context& context, std::vector<Definition> standard);

  static Catalog& of(Context& context) { return static_cast<Catalog&>(*context.kernels); }

  /// Only finished kernels are found.
  std::shared_ptr<Kernel> named(std::string_view name);
  std::shared_ptr<Kernel> numbered(vx_enum id);
  std::vector<std::shared_ptr<Kernel>> finished();

  void add(std::shared_ptr<Kernel> kernel);
  /// Refuses one that is built in, or that a node still has.
  void remove(Kernel& kernel);
  vx_enum new_kernel_id();
  vx_enum new_library_id();

  struct Library {
    vx_publish_kernels_f publish = nullptr;
    vx_unpublish_kernels_f unpublish = nullptr;
  };
  void register_library(const std::string& name, Library library);
  /// A registered library, or else a shared object: NAME, or libNAME.so.
  void load(const std::string& name);
  void unload(const std::string& name);

  void query(const Query& query) override;

 private:
  struct Loaded {
    Library library;
    int uses = 0;
  };

  Context& context_;
  /// Recursive, since a library adds its kernels while it loads.
  std::recursive_mutex mutex_;
  std::vector<std::shared_ptr<Kernel>> kernels_;
  std::map<std::string, Library> registered_;
  std::map<std::string, Loaded> loaded_;
  vx_enum kernel_ids_ = 0;
  vx_enum library_ids_ = 0;
};

}  // namespace keener::vx
