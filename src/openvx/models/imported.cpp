#include "openvx/models/imported.h"

#include <fmt/format.h>

#include "keener/session.h"
#include "openvx/models/custom.h"
#include "openvx/models/tensors.h"

namespace keener::vx {
namespace {

Slot slot_for(const TensorSpec& spec, vx_enum direction, ModelFormat format) {
  require(!spec.is_sequence && !spec.is_optional, VX_ERROR_NOT_SUPPORTED,
          "'{}' is a sequence or optional, and OpenVX has only tensors", spec.name);
  Shape shape;
  for (const Dimension& size : spec.shape.value_or(std::vector<Dimension>())) {
    shape.push_back(size.size.value_or(0));
  }
  Form form = form_of(spec.type, shape, format);
  if (!spec.shape) form = Form::of_tensor({}, form.item_type);
  return {
      .direction = direction, .kind = VX_TYPE_TENSOR, .accepted = {form.item_type}, .form = form};
}

bool fits(const Form& form, const Form& wanted) {
  return wanted.rank == 0 ||
         std::ranges::equal(form.sizes(), wanted.sizes(), [](vx_size size, vx_size wanted_size) {
           return wanted_size == 0 || size == wanted_size;
         });
}

/// OpenVX lists sizes from the innermost, and Khronos's tests list them as the model does. The
/// items lie the same either way, so both are taken; the model's order if both fit.
Form in_order_of(const Form& wanted, Form form) {
  if (fits(form, wanted)) return form;
  Form reversed = form;
  std::ranges::reverse(std::span(reversed.dims).first(form.rank));
  return fits(reversed, wanted) ? reversed : form;
}

class Model {
 public:
  Model(Session session, ModelFormat format) : session_(std::move(session)), format_(format) {
    for (const TensorSpec& spec : session_.inputs())
      slots_.push_back(slot_for(spec, VX_INPUT, format));
    for (const TensorSpec& spec : session_.outputs()) {
      slots_.push_back(slot_for(spec, VX_OUTPUT, format));
    }
  }

  [[nodiscard]] const std::vector<Slot>& slots() const { return slots_; }

  void validate(const Call& call, Wanted wanted) const {
    for (int index = 0; index < input_count(); ++index) std::ignore = input_shape(call, index);
    std::vector<EngineTensor> trial;
    for (int index = input_count(); index < std::ssize(slots_); ++index) {
      Form form = *slots_[index].form;
      const Form& given = call.form(index);
      if (!form.is_complete() && !given.is_complete()) {
        if (trial.empty()) trial = run_on_zeros(call);
        form = form_of_result(trial[index - input_count()]);
      }
      const bool is_right = given.is_complete() && fits(in_order_of(form, given), form);
      wanted[index] = is_right ? Form::of_tensor({}, form.item_type) : in_order_of(given, form);
    }
  }

  void run(const Call& call) const {
    Feeds feeds;
    for (int index = 0; index < input_count(); ++index) {
      const TensorSpec& spec = session_.inputs()[index];
      feeds[spec.name] = to_engine(call.get<Tensor>(index), spec.type, input_shape(call, index));
    }
    int index = input_count();
    for (const EngineTensor& result : session_.run(feeds)) {
      auto& target = call.get<Tensor>(index);
      const Form form = form_of_result(result);
      require(form.is_complete() && fits(in_order_of(form, target.form()), form),
              VX_ERROR_INVALID_DIMENSION, "the model's result for parameter {} has the sizes [{}]",
              index, fmt::join(result.shape(), ", "));
      copy_from_engine(result, target);
      ++index;
    }
  }

 private:
  [[nodiscard]] int input_count() const { return static_cast<int>(session_.inputs().size()); }

  [[nodiscard]] Form form_of_result(const EngineTensor& result) const {
    return form_of(result.type(), result.shape(), format_);
  }

  [[nodiscard]] Shape input_shape(const Call& call, int index) const {
    const Form& wanted = *slots_[index].form;
    const Form form = in_order_of(wanted, call.form(index));
    const TensorSpec& spec = session_.inputs()[index];
    require(fits(form, wanted), VX_ERROR_INVALID_DIMENSION,
            "parameter {} has the sizes [{}], but '{}' takes [{}], where 0 is any", index,
            fmt::join(form.sizes(), ", "), spec.name, fmt::join(wanted.sizes(), ", "));
    if (spec.shape && spec.shape->empty()) return {};
    return {form.sizes().begin(), form.sizes().end()};
  }

  /// Tells the sizes of outputs that follow from those of the inputs.
  [[nodiscard]] std::vector<EngineTensor> run_on_zeros(const Call& call) const {
    Feeds feeds;
    for (int index = 0; index < input_count(); ++index) {
      const TensorSpec& spec = session_.inputs()[index];
      EngineTensor& zeros = feeds[spec.name] = {spec.type, input_shape(call, index)};
      std::memset(zeros.data(), 0, zeros.byte_size());
    }
    return session_.run(feeds);
  }

  Session session_;
  ModelFormat format_;
  std::vector<Slot> slots_;
};

}  // namespace

Definition imported_kernel(Context& context, std::string_view type, std::string_view url) {
  require(type == "onnx" || type == "nnef", VX_ERROR_NOT_SUPPORTED,
          "a model's type is 'onnx' or 'nnef', not '{}'", type);
  const ModelFormat format = type == "nnef" ? ModelFormat::nnef : ModelFormat::onnx;
  constexpr std::string_view scheme = "file://";
  const std::string path(url.starts_with(scheme) ? url.substr(scheme.size()) : url);
  Options options;
  if (format == ModelFormat::nnef) options.operators = custom_operators(context, path);
  const auto model = std::make_shared<const Model>(Session(path, options), format);
  return {.name = path,
          .slots = model->slots(),
          .validate = std::bind_front(&Model::validate, model),
          .run = std::bind_front(&Model::run, model),
          .nature = Definition::Nature::model};
}

}  // namespace keener::vx
