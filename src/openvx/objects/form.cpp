#include "openvx/objects/form.h"

#include <variant>

namespace keener::vx {
namespace {

struct Field {
  /// It names the kind too.
  vx_enum attribute;
  const char* name;
  std::variant<vx_int8 Form::*, vx_int32 Form::*, vx_uint32 Form::*, vx_size Form::*,
               vx_float32 Form::*>
      member;
  vx_status on_mismatch = VX_ERROR_INVALID_DIMENSION;
  bool may_be_zero = false;
};

constexpr vx_status bad_format = VX_ERROR_INVALID_FORMAT;
constexpr vx_status bad_type = VX_ERROR_INVALID_TYPE;
constexpr vx_status bad_value = VX_ERROR_INVALID_VALUE;

constexpr std::array fields = std::to_array<Field>({
    {VX_IMAGE_FORMAT, "format", &Form::format, bad_format},
    {VX_IMAGE_WIDTH, "width", &Form::width},
    {VX_IMAGE_HEIGHT, "height", &Form::height},
    {VX_PYRAMID_FORMAT, "format", &Form::format, bad_format},
    {VX_PYRAMID_WIDTH, "width", &Form::width},
    {VX_PYRAMID_HEIGHT, "height", &Form::height},
    {VX_PYRAMID_LEVELS, "number of levels", &Form::count},
    {VX_PYRAMID_SCALE, "scale", &Form::scale, bad_value},
    {VX_SCALAR_TYPE, "type", &Form::item_type, bad_type},
    {VX_ARRAY_ITEMTYPE, "item type", &Form::item_type, bad_type},
    {VX_ARRAY_CAPACITY, "capacity", &Form::count},
    {VX_OBJECT_ARRAY_ITEMTYPE, "item type", &Form::item_type, bad_type},
    {VX_OBJECT_ARRAY_NUMITEMS, "number of items", &Form::count},
    {VX_DELAY_TYPE, "item type", &Form::item_type, bad_type},
    {VX_DELAY_SLOTS, "number of slots", &Form::count},
    {VX_LUT_TYPE, "type", &Form::item_type, bad_type},
    {VX_LUT_COUNT, "number of entries", &Form::count},
    {VX_DISTRIBUTION_BINS, "number of bins", &Form::count},
    {VX_DISTRIBUTION_OFFSET, "offset", &Form::offset, bad_value, true},
    {VX_DISTRIBUTION_RANGE, "range", &Form::range, bad_value},
    {VX_MATRIX_TYPE, "type", &Form::item_type, bad_type},
    {VX_MATRIX_COLUMNS, "number of columns", &Form::columns},
    {VX_MATRIX_ROWS, "number of rows", &Form::rows},
    {VX_CONVOLUTION_COLUMNS, "number of columns", &Form::columns},
    {VX_CONVOLUTION_ROWS, "number of rows", &Form::rows},
    {VX_REMAP_SOURCE_WIDTH, "source width", &Form::source_width},
    {VX_REMAP_SOURCE_HEIGHT, "source height", &Form::source_height},
    {VX_REMAP_DESTINATION_WIDTH, "width", &Form::width},
    {VX_REMAP_DESTINATION_HEIGHT, "height", &Form::height},
    {VX_THRESHOLD_TYPE, "type", &Form::item_type, bad_type},
    {VX_THRESHOLD_INPUT_FORMAT, "input format", &Form::format, bad_format},
    {VX_THRESHOLD_OUTPUT_FORMAT, "output format", &Form::output_format, bad_format},
    {VX_TENSOR_DATA_TYPE, "type", &Form::item_type, bad_type},
    {VX_TENSOR_NUMBER_OF_DIMS, "number of dimensions", &Form::rank},
    {VX_TENSOR_FIXED_POINT_POSITION, "fixed point", &Form::fixed_point, bad_format, true},
});

bool belongs_to(vx_enum attribute, vx_enum kind) {
  return static_cast<vx_enum>(VX_TYPE(attribute)) == kind;
}

const Field* field_of(vx_enum attribute, vx_enum kind) {
  const auto* const found = std::ranges::find(fields, attribute, &Field::attribute);
  return found != fields.end() && belongs_to(attribute, kind) ? found : nullptr;
}

template <typename Value>
std::string value_text(const Field& field, Value value) {
  if constexpr (std::is_same_v<Value, vx_df_image>) {
    if (field.on_mismatch == bad_format) return format_name(value);
  }
  return fmt::format("{}", value);
}

vx_df_image known_format(vx_df_image format) { return format == VX_DF_IMAGE_VIRT ? 0 : format; }

void require_rank(vx_size rank) {
  require(rank <= most_axes, VX_ERROR_INVALID_DIMENSION,
          "a tensor has at most {} dimensions, not {}", most_axes, rank);
}

}  // namespace

Form Form::of_image(vx_uint32 width, vx_uint32 height, vx_df_image format) {
  return {.kind = VX_TYPE_IMAGE, .width = width, .height = height, .format = known_format(format)};
}

Form Form::of_tensor(std::span<const vx_size> dims, vx_enum item_type, vx_int8 fixed_point) {
  require_rank(dims.size());
  Form form{.kind = VX_TYPE_TENSOR,
            .item_type = item_type,
            .rank = dims.size(),
            .fixed_point = fixed_point};
  std::ranges::copy(dims, form.dims.begin());
  return form;
}

bool Form::is_complete() const {
  const auto is_missing = [&](const Field& field) {
    return belongs_to(field.attribute, kind) && !field.may_be_zero &&
           std::visit([&](auto member) { return this->*member == 0; }, field.member);
  };
  return std::ranges::none_of(fields, is_missing) && std::ranges::count(sizes(), 0) == 0;
}

bool Form::answer(const Query& query) const {
  if (query.attribute == VX_TENSOR_DIMS && kind == VX_TYPE_TENSOR) {
    query.answer_list(sizes());
    return true;
  }
  const Field* const field = field_of(query.attribute, kind);
  if (field == nullptr) return false;
  Form shown = *this;
  if (format == 0) shown.format = VX_DF_IMAGE_VIRT;
  std::visit([&]<typename Value>(Value Form::* member) { query.answer<Value>(shown.*member); },
             field->member);
  return true;
}

bool Form::take(const Setting& setting) {
  if (setting.attribute == VX_TENSOR_DIMS && kind == VX_TYPE_TENSOR) {
    const vx_size sizes_given = setting.size / sizeof(vx_size);
    require_rank(sizes_given);
    std::memcpy(dims.data(), given(setting.source), sizes_given * sizeof(vx_size));
    if (rank == 0) rank = sizes_given;
    return true;
  }
  const Field* const field = field_of(setting.attribute, kind);
  if (field == nullptr) return false;
  if (setting.attribute == VX_TENSOR_NUMBER_OF_DIMS) require_rank(setting.value<vx_size>());
  std::visit([&]<typename Value>(Value Form::* member) { this->*member = setting.value<Value>(); },
             field->member);
  format = known_format(format);
  return true;
}

void Form::merge(const Form& wanted) {
  require(kind == wanted.kind, VX_ERROR_INVALID_TYPE, "it is {}, but must be {}", kind_name(kind),
          kind_name(wanted.kind));
  for (const Field& field : fields) {
    if (!belongs_to(field.attribute, kind)) continue;
    const auto merge_member = [&](auto member) {
      auto& own = this->*member;
      const auto other = wanted.*member;
      if (own == 0) own = other;
      // An array may have room to spare.
      const bool is_enough = field.attribute == VX_ARRAY_CAPACITY && own > other;
      if (other == 0 || own == other || is_enough) return;
      refuse(field.on_mismatch, "its {} is {}, but must be {}", field.name, value_text(field, own),
             value_text(field, other));
    };
    std::visit(merge_member, field.member);
  }
  for (vx_size axis = 0; axis < rank; ++axis) {
    if (dims[axis] == 0) dims[axis] = wanted.dims[axis];
    require(wanted.dims[axis] == 0 || dims[axis] == wanted.dims[axis], VX_ERROR_INVALID_DIMENSION,
            "its dimension {} is {}, but must be {}", axis, dims[axis], wanted.dims[axis]);
  }
}

bool is_data(vx_enum kind) {
  return std::ranges::any_of(fields,
                             [&](const Field& field) { return belongs_to(field.attribute, kind); });
}

std::string format_name(vx_df_image format) {
  return {reinterpret_cast<const char*>(&format), sizeof(format)};
}

const char* kind_name(vx_enum kind) {
  switch (kind) {
    case VX_TYPE_ARRAY: return "an array";
    case VX_TYPE_CONVOLUTION: return "a convolution";
    case VX_TYPE_DELAY: return "a delay";
    case VX_TYPE_DISTRIBUTION: return "a distribution";
    case VX_TYPE_IMAGE: return "an image";
    case VX_TYPE_LUT: return "a look-up table";
    case VX_TYPE_MATRIX: return "a matrix";
    case VX_TYPE_OBJECT_ARRAY: return "an object array";
    case VX_TYPE_PYRAMID: return "a pyramid";
    case VX_TYPE_REMAP: return "a remap";
    case VX_TYPE_SCALAR: return "a scalar";
    case VX_TYPE_TENSOR: return "a tensor";
    case VX_TYPE_THRESHOLD: return "a threshold";
    default: return "another kind of object";
  }
}

}  // namespace keener::vx
