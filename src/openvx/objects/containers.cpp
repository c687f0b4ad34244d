#include "openvx/objects/containers.h"

#include <cmath>

#include "openvx/objects/tables.h"
#include "openvx/objects/tensor.h"

namespace keener::vx {
namespace {

void require_item_count(vx_size count) {
  require(count > 0 && count <= most_items, VX_ERROR_INVALID_PARAMETERS,
          "a container holds from 1 to {} objects, not {}", most_items, count);
}

}  // namespace

std::shared_ptr<Data> make_like(const Home& home, const Form& form) {
  switch (form.kind) {
    case VX_TYPE_ARRAY: return make<Array>(home, form);
    case VX_TYPE_CONVOLUTION: return make<Convolution>(home, form);
    case VX_TYPE_DISTRIBUTION: return make<Distribution>(home, form);
    case VX_TYPE_IMAGE: return make<Image>(home, form);
    case VX_TYPE_LUT: return make<Lut>(home, form);
    case VX_TYPE_MATRIX: return make<Matrix>(home, form);
    case VX_TYPE_OBJECT_ARRAY: return make<ObjectArray>(home, form);
    case VX_TYPE_PYRAMID: return Pyramid::make(home, form);
    case VX_TYPE_REMAP: return make<Remap>(home, form);
    case VX_TYPE_SCALAR: return make<Scalar>(home, form);
    case VX_TYPE_TENSOR: return make<Tensor>(home, form);
    case VX_TYPE_THRESHOLD: return make<Threshold>(home, form);
    default: refuse(VX_ERROR_INVALID_TYPE, "{} cannot be an exemplar", kind_name(form.kind));
  }
}

Form container_form(vx_enum kind, const Form& exemplar, vx_size count) {
  require_item_count(count);
  require(kind != exemplar.kind, VX_ERROR_INVALID_TYPE, "{} cannot hold its own kind",
          kind_name(kind));
  return {.kind = kind,
          .item_type = exemplar.kind,
          .count = count,
          .item = std::make_shared<Form>(exemplar)};
}

std::shared_ptr<Pyramid> Pyramid::make(const Home& home, const Form& form) {
  require_item_count(form.count);
  require(form.scale > 0 && form.scale < 1, VX_ERROR_INVALID_PARAMETERS,
          "a pyramid's scale is between 0 and 1, not {}", form.scale);
  auto pyramid = vx::make<Pyramid>(home, form);
  // Nodes can be given the levels of a virtual pyramid before their sizes are known.
  while (pyramid->items_.size() < form.count) {
    pyramid->add_item(vx::make<Image>(home, Form::of_image(0, 0, form.format)));
  }
  return pyramid;
}

void Pyramid::lay_out() {
  // Four steps of this scale are exactly a half, which the constant's rounding would miss.
  const double octaves = form_.scale == VX_SCALE_PYRAMID_ORB ? -0.25 : std::log2(form_.scale);
  for (vx_size index = 0; index < form_.count; ++index) {
    const auto scaled = [&](vx_uint32 side) {
      const double size = std::ceil(side * std::exp2(octaves * static_cast<double>(index)));
      return static_cast<vx_uint32>(std::max(size, 1.0));
    };
    const Form form = Form::of_image(scaled(form_.width), scaled(form_.height), form_.format);
    if (index < items_.size()) {
      items_[index]->conform(form);
    } else {
      add_item(vx::make<Image>(home(), form));
    }
  }
}

std::shared_ptr<ObjectArray> ObjectArray::of(std::vector<std::shared_ptr<Data>> items) {
  const Data& first = *items.front();
  auto array = std::make_shared<ObjectArray>(
      first.home(), container_form(VX_TYPE_OBJECT_ARRAY, first.form(), items.size()));
  for (auto& item : items) array->add_item(std::move(item));
  return array;
}

void ObjectArray::lay_out() {
  while (items_.size() < form_.count) add_item(make_like(home(), *form_.item));
}

void Delay::lay_out() {
  while (items_.size() < form_.count) add_item(make_like(home(), *form_.item));
}

void Delay::age() { std::rotate(items_.begin(), items_.end() - 1, items_.end()); }

}  // namespace keener::vx
