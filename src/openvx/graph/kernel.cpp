#include "openvx/graph/kernel.h"

#include "openvx/objects/opencl.h"

namespace keener::vx {

void MetaFormat::release() {
  if (count() > 0) Reference::release();
}

void MetaFormat::query(const Query& query) {
  if (query.attribute == VX_VALID_RECT_CALLBACK) {
    return query.answer<vx_kernel_image_valid_rectangle_f>(valid_rectangle);
  }
  if (!form.answer(query)) Reference::query(query);
}

void MetaFormat::set(const Setting& setting) {
  if (setting.attribute == VX_VALID_RECT_CALLBACK) {
    valid_rectangle = setting.value<vx_kernel_image_valid_rectangle_f>();
  } else if (!form.take(setting)) {
    const bool is_its_kind = static_cast<vx_enum>(VX_TYPE(setting.attribute)) == form.kind;
    refuse(is_its_kind ? VX_ERROR_NOT_SUPPORTED : VX_ERROR_INVALID_TYPE,
           "the meta format of {} has no attribute {:#x}", kind_name(form.kind), setting.attribute);
  }
}

Kernel::Kernel(Context& context, Definition definition)
    : Reference(context, VX_TYPE_KERNEL), definition_(std::move(definition)), is_finished_(true) {}

Kernel::Kernel(Context& context, Definition definition, Hooks hooks)
    : Reference(context, VX_TYPE_KERNEL),
      definition_(std::move(definition)),
      hooks_(hooks),
      is_finished_(false) {}

const Slot& Kernel::slot(vx_uint32 index) const {
  require(index < definition_.slots.size(), VX_ERROR_INVALID_PARAMETERS,
          "'{}' has {} parameters, and so none of index {}", definition_.name,
          definition_.slots.size(), index);
  return definition_.slots[index];
}

MetaFormat& Kernel::meta_format(vx_uint32 index) {
  require(is_finished_, VX_ERROR_INVALID_PARAMETERS, "'{}' is not finalized", definition_.name);
  std::call_once(has_meta_formats_, [&] {
    for (const Slot& each : definition_.slots) {
      meta_formats_.push_back(
          std::make_shared<MetaFormat>(context(), each.form.value_or(Form{.kind = each.kind})));
    }
  });
  return *meta_formats_[index];
}

void Kernel::require_unfinished() const {
  require(!is_finished_, VX_ERROR_NOT_SUPPORTED, "'{}' is finalized, and cannot change",
          definition_.name);
}

void Kernel::declare(vx_uint32 index, const Slot& declared) {
  require_unfinished();
  require(declared.direction == VX_INPUT || declared.direction == VX_OUTPUT,
          VX_ERROR_INVALID_PARAMETERS, "a parameter is VX_INPUT or VX_OUTPUT");
  require(declared.kind == VX_TYPE_REFERENCE || is_data(declared.kind), VX_ERROR_INVALID_PARAMETERS,
          "{:#x} is not the type of a data object", declared.kind);
  require(declared.kind != VX_TYPE_DELAY || !declared.is_output(), VX_ERROR_INVALID_PARAMETERS,
          "a delay cannot be an output");
  std::ignore = slot(index);
  definition_.slots[index] = declared;
}

void Kernel::finish() {
  const auto missing = std::ranges::find(definition_.slots, VX_TYPE_INVALID, &Slot::kind);
  require(missing == definition_.slots.end(), VX_ERROR_INVALID_PARAMETERS,
          "parameter {} of '{}' has not been added", missing - definition_.slots.begin(),
          definition_.name);
  is_finished_ = true;
}

void Kernel::query(const Query& query) {
  switch (query.attribute) {
    case VX_KERNEL_PARAMETERS: return query.answer<vx_uint32>(definition_.slots.size());
    case VX_KERNEL_NAME: return query.answer_text(definition_.name);
    case VX_KERNEL_ENUM: return query.answer<vx_enum>(definition_.id);
    case VX_KERNEL_LOCAL_DATA_SIZE: return query.answer<vx_size>(hooks_.local_bytes);
    case VX_KERNEL_USE_OPENCL: return query.answer<vx_bool>(hooks_.uses_opencl);
    default: Reference::query(query);
  }
}

void Kernel::set(const Setting& setting) {
  require_unfinished();
  switch (setting.attribute) {
    case VX_KERNEL_LOCAL_DATA_SIZE: hooks_.local_bytes = setting.value<vx_size>(); break;
    case VX_KERNEL_USE_OPENCL: hooks_.uses_opencl = setting.value<vx_bool>() != vx_false_e; break;
    default: Reference::set(setting);
  }
}

}  // namespace keener::vx
