#include "openvx/graph/user_kernel.h"

#include "openvx/graph/node.h"

namespace keener::vx {
namespace {

constexpr vx_uint32 most_user_parameters = 1024;

void ask_validator(vx_kernel_validate_f validate, const Call& call, Wanted wanted) {
  std::vector<std::shared_ptr<MetaFormat>> metas;
  std::vector<vx_meta_format> handles;
  for (const Slot& slot : call.node.definition().slots) {
    // Validators describe an optional output whether or not it is there.
    const Data* const data = call.arguments[metas.size()];
    metas.push_back(std::make_shared<MetaFormat>(
        call.node.context(), Form{.kind = data != nullptr ? data->type() : slot.kind}));
    handles.push_back(slot.is_output() ? metas.back()->handle<vx_meta_format>() : nullptr);
  }
  const vx_status status = validate(call.node.handle<vx_node>(), handles_of(call.arguments).data(),
                                    call.arguments.size(), handles.data());
  require(status == VX_SUCCESS, status, "its validator refuses the parameters");
  for (std::size_t index = 0; index < metas.size(); ++index) {
    wanted[index] = metas[index]->form;
    call.node.valid_rectangles[index] = metas[index]->valid_rectangle;
  }
}

/// The valid rectangles of some images, as the callback takes them.
struct Rectangles {
  void add(Data& data) {
    if (data.type() == VX_TYPE_IMAGE) images.push_back(&static_cast<Image&>(data));
    for (const auto& item : data.items()) add(*item);
  }

  std::vector<vx_rectangle_t*> pointers() {
    values.clear();
    for (const Image* image : images) values.push_back(image->valid().to_vx());
    std::vector<vx_rectangle_t*> all;
    for (vx_rectangle_t& value : values) all.push_back(&value);
    return all;
  }

  std::vector<Image*> images;
  std::vector<vx_rectangle_t> values;
};

void ask_for_valid_rectangle(const Call& call, int output) {
  Rectangles inputs;
  for (int index = 0; index < std::ssize(call.arguments); ++index) {
    if (call.has(index) && !call.node.definition().slots[index].is_output()) {
      inputs.add(*call.arguments[index]);
    }
  }
  Rectangles outputs;
  outputs.add(*call.arguments[output]);
  const vx_status status = call.node.valid_rectangles[output](
      call.node.handle<vx_node>(), output, inputs.pointers().data(), outputs.pointers().data());
  require(status == VX_SUCCESS, status, "its valid rectangle callback has failed");
  for (std::size_t index = 0; index < outputs.images.size(); ++index) {
    const vx_rectangle_t& valid = outputs.values[index];
    outputs.images[index]->set_valid({{valid.start_x, valid.end_x}, {valid.start_y, valid.end_y}});
  }
}

void run_user_function(vx_kernel_f run, const Call& call) {
  for (int index = 0; index < std::ssize(call.arguments); ++index) {
    if (call.has(index) && call.node.valid_rectangles[index] != nullptr) {
      ask_for_valid_rectangle(call, index);
    }
  }
  const vx_status status =
      run(call.node.handle<vx_node>(), handles_of(call.arguments).data(), call.arguments.size());
  require(status == VX_SUCCESS, status, "its function has failed");
}

}  // namespace

Definition user_kernel(const std::string& name, vx_enum id, vx_uint32 parameters,
                       UserFunctions functions) {
  require(!name.empty() && name.size() < VX_MAX_KERNEL_NAME, VX_ERROR_INVALID_PARAMETERS,
          "a kernel's name has from 1 to {} characters", VX_MAX_KERNEL_NAME - 1);
  require(parameters > 0 && parameters <= most_user_parameters, VX_ERROR_INVALID_PARAMETERS,
          "a kernel has from 1 to {} parameters", most_user_parameters);
  return {.id = id,
          .name = name,
          .slots = std::vector<Slot>(parameters),
          .validate = std::bind_front(ask_validator, given(functions.validate)),
          .run = std::bind_front(run_user_function, given(functions.run)),
          .nature = Definition::Nature::foreign};
}

}  // namespace keener::vx
