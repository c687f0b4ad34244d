#pragma once

#include "openvx/objects/data.h"

namespace keener::vx {

/// Axis 0 is the innermost.
class Tensor : public Data {
 public:
  using Data::Data;

  static std::shared_ptr<Tensor> from_handle(Context& context, const Form& form,
                                             const vx_size* strides, void* memory,
                                             vx_enum memory_type);
  std::shared_ptr<Tensor> part(vx_size rank, const vx_size* start, const vx_size* end);
  /// Returns the memory that it had.
  void* swap_handle(void* memory);

  [[nodiscard]] std::span<const vx_size> dims() const { return form_.sizes(); }
  /// In bytes. A view, and a tensor on the application's memory, may have gaps.
  [[nodiscard]] std::span<const vx_size> strides() const { return strides_; }
  [[nodiscard]] vx_size item_bytes() const { return strides_.front(); }
  [[nodiscard]] vx_size item_count() const;
  [[nodiscard]] bool is_dense() const { return strides_ == dense_strides(); }

  [[nodiscard]] Patch patch(vx_size rank, const vx_size* start, const vx_size* end) const;

  /// For kernels: the items without gaps. They are its own, unless it has gaps.
  [[nodiscard]] std::shared_ptr<const void> dense_input() const;
  /// Refuses a tensor with gaps.
  [[nodiscard]] void* dense_output();
  /// Calls `fill(void*)` to set all the items, without gaps.
  template <typename Fill>
  void write_dense(const Fill& fill) {
    const std::shared_ptr<void> items = dense_items(VX_WRITE_ONLY);
    fill(items.get());
    if (!is_dense()) copy_dense(items.get(), VX_WRITE_ONLY);
  }

 private:
  void lay_out() override;
  [[nodiscard]] std::vector<vx_size> dense_strides() const;
  [[nodiscard]] std::shared_ptr<void> dense_items(vx_enum usage) const;
  void copy_dense(void* items, vx_enum usage) const;
  [[nodiscard]] Patch patch_within(std::span<const Range> box) const;
  [[nodiscard]] std::vector<Range> full_box() const;
  [[nodiscard]] std::vector<Range> checked_box(vx_size rank, const vx_size* start,
                                               const vx_size* end) const;

  vx_size offset_ = 0;
  std::vector<vx_size> strides_;
  std::shared_ptr<void> own_memory_;
};

}  // namespace keener::vx
