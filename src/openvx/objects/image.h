#pragma once

#include <optional>

#include "openvx/objects/data.h"
#include "openvx/objects/format.h"

namespace keener::vx {

/// So that any byte of a plane is at an offset of 32 bits, which vector code can compute.
inline constexpr vx_size most_plane_bytes = INT32_MAX;
/// So that floats hold coordinates to within a 256th of a pixel.
inline constexpr vx_uint32 longest_side = 1 << 15;

/// Rows of one plane: all of them, or those from `first_row` that a band needs.
struct PlaneView {
  std::uint8_t* data = nullptr;
  int64_t stride = 0;
  int64_t first_row = 0;

  template <typename T = std::uint8_t>
  [[nodiscard]] T* row(int64_t index) const {
    return reinterpret_cast<T*>(data + (index - first_row) * stride);
  }
};

using ImageView = std::array<PlaneView, 3>;

struct Rectangle {
  Range x;
  Range y;

  /// Refuses one that is empty, or that reaches outside this.
  [[nodiscard]] Rectangle part(const vx_rectangle_t& inner) const;
  /// Never of a negative size.
  [[nodiscard]] Rectangle intersection(const Rectangle& other) const;
  /// The channel's samples that lie wholly within it.
  [[nodiscard]] Rectangle subsampled(const Format::Channel& channel) const;
  [[nodiscard]] vx_rectangle_t to_vx() const;
  [[nodiscard]] int64_t area() const { return x.size() * y.size(); }
};

class Image : public Data {
 public:
  using Data::Data;

  static std::shared_ptr<Image> from_handle(Context& context, vx_df_image code,
                                            const vx_imagepatch_addressing_t* layouts,
                                            void* const* planes, vx_enum memory_type);
  /// A view of a slice of a tensor, which is itself a view and has this patch.
  static std::shared_ptr<Image> over(Data& tensor, const Patch& patch, vx_df_image code);
  std::shared_ptr<Image> part(const vx_rectangle_t& rectangle);
  std::shared_ptr<Image> channel(vx_enum name);
  void catch_up_with_root() override;

  [[nodiscard]] int64_t width() const { return form_.width; }
  [[nodiscard]] int64_t height() const { return form_.height; }
  [[nodiscard]] vx_df_image code() const { return form_.format; }
  [[nodiscard]] const Format& format() const { return Format::of(form_.format); }
  [[nodiscard]] vx_enum space() const;
  /// It holds unless the application has set one.
  void inherit_space(const Image& source) { inherited_space_ = source.space(); }
  [[nodiscard]] Rectangle bounds() const { return {{0, width()}, {0, height()}}; }
  [[nodiscard]] int64_t row_bytes(int plane) const;

  [[nodiscard]] Rectangle valid() const { return valid_.value_or(bounds()); }
  void set_valid(const Rectangle& valid);
  /// As a node leaves it. A larger image that it is a view of then counts as valid all over.
  void mark_written(const Rectangle& valid);

  /// For kernels. `usage` is a vx_accessor_e.
  [[nodiscard]] ImageView view(vx_enum usage) const;
  [[nodiscard]] PlaneView input() const { return view(VX_READ_ONLY)[0]; }
  [[nodiscard]] PlaneView output() { return view(VX_WRITE_ONLY)[0]; }

  [[nodiscard]] Patch patch(const vx_rectangle_t& rectangle, vx_uint32 plane) const;
  void fill(const vx_pixel_value_t& value);
  /// Fills it for good.
  void make_uniform(const vx_pixel_value_t& value);
  void swap_handles(void* const* planes, void** previous, vx_size count);

  void query(const Query& query) override;
  void set(const Setting& setting) override;

 private:
  struct Placement {
    vx_size offset;
    vx_size stride;
  };

  void lay_out() override;
  void lay_over(const Image& parent, const Rectangle& inner);
  void require_valid_size() const;
  /// In the root: across, down, and its planes or slices.
  [[nodiscard]] std::vector<Range> box_of(const Rectangle& rectangle) const;

  std::vector<Placement> placements_;
  /// A view of a subsampled plane has one pixel for 2^shift of its root's.
  int shift_ = 0;
  std::optional<Rectangle> valid_;
  std::optional<vx_enum> space_;
  vx_enum inherited_space_ = VX_COLOR_SPACE_DEFAULT;
  std::optional<vx_pixel_value_t> uniform_;
};

}  // namespace keener::vx
