// What a data object is like, without its data. It serves as a meta format, as an exemplar, and as
// the answer to most queries.
#pragma once

#include <array>
#include <memory>
#include <span>

#include "openvx/objects/context.h"

namespace keener::vx {

/// The table in form.cpp says which members each kind has. Zero means not yet known.
struct Form {
  vx_enum kind = VX_TYPE_INVALID;
  /// Of its elements; a threshold's is binary or range.
  vx_enum item_type = VX_TYPE_INVALID;
  /// Levels, entries, bins, slots or capacity.
  vx_size count = 0;

  vx_uint32 width = 0;
  vx_uint32 height = 0;
  vx_df_image format = 0;
  vx_float32 scale = 0;
  vx_uint32 source_width = 0;
  vx_uint32 source_height = 0;
  vx_df_image output_format = 0;

  vx_size columns = 0;
  vx_size rows = 0;
  vx_int32 offset = 0;
  vx_uint32 range = 0;

  vx_size rank = 0;
  std::array<vx_size, most_axes> dims{};
  vx_int8 fixed_point = 0;

  /// Of each item in an object array or a delay.
  std::shared_ptr<const Form> item;

  static Form of_image(vx_uint32 width, vx_uint32 height, vx_df_image format);
  static Form of_tensor(std::span<const vx_size> dims, vx_enum item_type, vx_int8 fixed_point = 0);

  bool operator==(const Form&) const = default;

  [[nodiscard]] std::span<const vx_size> sizes() const { return std::span(dims).first(rank); }
  /// It has all that making the object takes.
  [[nodiscard]] bool is_complete() const;

  /// These return false for an attribute that is not in this kind's form.
  [[nodiscard]] bool answer(const Query& query) const;
  [[nodiscard]] bool take(const Setting& setting);

  /// Fills the gaps from `wanted`, and refuses any disagreement with it.
  void merge(const Form& wanted);
};

/// Such as "an image".
const char* kind_name(vx_enum kind);
bool is_data(vx_enum kind);
/// Its four characters.
std::string format_name(vx_df_image format);

}  // namespace keener::vx
