#include "openvx/graph/validation.h"

#include "openvx/graph/node.h"

namespace keener::vx {
namespace {

bool has_pixels(vx_enum kind) { return kind == VX_TYPE_IMAGE || kind == VX_TYPE_PYRAMID; }

/// What a slot's `accepted` is about.
vx_enum sort_of(const Form& form) {
  return has_pixels(form.kind) ? static_cast<vx_enum>(form.format) : form.item_type;
}

void set_sort(Form& form, vx_enum sort) {
  if (has_pixels(form.kind)) {
    form.format = sort;
  } else {
    form.item_type = sort;
  }
}

void require_accepted(const Slot& slot, const Form& form) {
  if (slot.accepted.empty() || std::ranges::count(slot.accepted, sort_of(form)) > 0) return;
  const auto text_of = [&](vx_enum sort) {
    return has_pixels(form.kind) ? format_name(sort) : fmt::format("{:#x}", sort);
  };
  std::string accepted;
  for (const vx_enum sort : slot.accepted) {
    accepted += (accepted.empty() ? "" : " or ") + text_of(sort);
  }
  refuse(has_pixels(form.kind) ? VX_ERROR_INVALID_FORMAT : VX_ERROR_INVALID_TYPE,
         "it is of {}, but must be of {}", text_of(sort_of(form)), accepted);
}

void check_input(const Slot& slot, const Data& data) {
  require(data.form().is_complete(), VX_ERROR_INVALID_PARAMETERS,
          "it is virtual, and its size or type is unknown");
  require_accepted(slot, data.form());
  if (slot.values.empty()) return;
  const vx_enum value = data.read<vx_enum>().front();
  require(std::ranges::count(slot.values, value) > 0, VX_ERROR_INVALID_VALUE,
          "the kernel does not take the value {:#x}", value);
}

Form default_form(const Slot& slot, const Data& output, const Image* first_input) {
  Form form{.kind = output.type()};
  if (slot.accepted.empty()) return form;
  if (slot.accepted.size() == 1) set_sort(form, slot.accepted.front());
  if (has_pixels(form.kind) && first_input != nullptr) {
    form.width = first_input->width();
    form.height = first_input->height();
  }
  return form;
}

void conform_output(const Slot& slot, Data& output, Form wanted) {
  if (!slot.accepted.empty() && sort_of(wanted) == 0 && sort_of(output.form()) == 0) {
    set_sort(wanted, slot.accepted.front());
  }
  output.conform(wanted);
  require_accepted(slot, output.form());
  // A virtual pyramid that is written level by level takes its size from the first.
  const std::shared_ptr<Data> pyramid = output.container();
  if (pyramid && pyramid->type() == VX_TYPE_PYRAMID && pyramid->items().front().get() == &output) {
    Form whole = output.form();
    whole.kind = VX_TYPE_PYRAMID;
    pyramid->conform(whole);
  }
}

/// Calls `visit(slot, data, index)` for each argument in that direction.
template <typename Visit>
void for_each_argument(const Call& call, vx_enum direction, const Visit& visit) {
  const std::vector<Slot>& slots = call.node.definition().slots;
  for (int index = 0; index < std::ssize(slots); ++index) {
    if (slots[index].direction != direction || !call.has(index)) continue;
    try {
      visit(slots[index], *call.arguments[index], index);
    } catch (const Failure& failure) {
      refuse(failure.status(), "parameter {}: {}", index, failure.what());
    }
  }
}

}  // namespace

const Image* first_input_image(const Call& call) {
  const std::vector<Slot>& slots = call.node.definition().slots;
  for (int index = 0; index < std::ssize(slots); ++index) {
    if (slots[index].kind == VX_TYPE_IMAGE && !slots[index].is_output() && call.has(index)) {
      return &call.image(index);
    }
  }
  return nullptr;
}

void validate_call(const Call& call) {
  for_each_argument(call, VX_INPUT, [](const Slot& slot, Data& data, int /*index*/) {
    data.catch_up_with_root();
    check_input(slot, data);
  });
  std::vector<Form> wanted(call.arguments.size());
  for_each_argument(call, VX_OUTPUT, [&](const Slot& slot, const Data& data, int index) {
    wanted[index] = default_form(slot, data, first_input_image(call));
  });
  if (const auto& validate = call.node.definition().validate) validate(call, wanted);
  for_each_argument(call, VX_OUTPUT, [&](const Slot& slot, Data& data, int index) {
    conform_output(slot, data, wanted[index]);
  });
}

}  // namespace keener::vx
