#pragma once

#include "openvx/graph/definition.h"

namespace keener::vx {

/// A Form in the application's hands.
class MetaFormat : public Reference {
 public:
  MetaFormat(Context& context, Form described)
      : Reference(context, VX_TYPE_META_FORMAT), form(std::move(described)) {}

  /// Its kernel or node owns it. Some programs release it, and some do not.
  void release() override;
  void query(const Query& query) override;
  void set(const Setting& setting) override;

  Form form;
  vx_kernel_image_valid_rectangle_f valid_rectangle = nullptr;
};

class Kernel : public Reference {
 public:
  /// A user kernel's.
  struct Hooks {
    vx_kernel_initialize_f initialize = nullptr;
    vx_kernel_deinitialize_f deinitialize = nullptr;
    vx_size local_bytes = 0;
    bool uses_opencl = false;
  };

  Kernel(Context& context, Definition definition);
  /// It is unfinished, until it has all its parameters.
  Kernel(Context& context, Definition definition, Hooks hooks);

  [[nodiscard]] const Definition& definition() const { return definition_; }
  [[nodiscard]] const Hooks& hooks() const { return hooks_; }
  [[nodiscard]] bool is_finished() const { return is_finished_; }
  /// Refuses an index that it does not have.
  [[nodiscard]] const Slot& slot(vx_uint32 index) const;
  MetaFormat& meta_format(vx_uint32 index);

  void declare(vx_uint32 index, const Slot& declared);
  void finish();

  void query(const Query& query) override;
  void set(const Setting& setting) override;

  /// Those that exist, in a graph or not.
  std::atomic<int> nodes = 0;

 private:
  void require_unfinished() const;

  Definition definition_;
  Hooks hooks_;
  bool is_finished_;
  std::once_flag has_meta_formats_;
  std::vector<std::shared_ptr<MetaFormat>> meta_formats_;
};

}  // namespace keener::vx
