#include "openvx/models/custom.h"

#include "base/words.h"
#include "formats/nnef/container.h"
#include "formats/nnef/language/parser.h"
#include "openvx/graph/catalog.h"
#include "openvx/graph/graph.h"
#include "openvx/models/tensors.h"

namespace keener::vx {
namespace {

using TypedShape = CustomOperator::TypedShape;

struct Operation {
  std::shared_ptr<Kernel> kernel;
  std::vector<std::pair<std::string, nnef::Type>> parameters;
};

const nnef::Type& item_of(const nnef::Type& type) {
  return type.is_array() ? type.parts.front() : type;
}

bool is_numbers(const nnef::Type& type) {
  using enum nnef::Primitive;
  const nnef::Type& item = item_of(type);
  return item.is(scalar) || item.is(integer) || item.is(logical);
}

/// The numbers of an attribute, as the scalar or the array that the kernel takes.
std::shared_ptr<Data> data_of(Context& context, const CustomOperator::Attribute& attribute,
                              const nnef::Type& type) {
  const nnef::Type& item = item_of(type);
  const bool is_real = item.is(nnef::Primitive::scalar);
  std::vector<vx_int32> words;
  const auto add = [&](auto number) {
    words.push_back(is_real ? std::bit_cast<vx_int32>(static_cast<float>(number))
                            : static_cast<vx_int32>(number));
  };
  std::visit(
      [&]<typename Value>(const Value& value) {
        if constexpr (std::is_arithmetic_v<Value>) add(value);
        if constexpr (std::ranges::range<Value>) std::ranges::for_each(value, add);
      },
      attribute);
  const vx_enum whole = item.is(nnef::Primitive::integer) ? VX_TYPE_INT32 : VX_TYPE_BOOL;
  const vx_enum item_type = is_real ? VX_TYPE_FLOAT32 : whole;
  if (!type.is_array()) return Scalar::of(context, item_type, words.data(), sizeof(vx_int32));
  auto array =
      make<Array>({context}, {VX_TYPE_ARRAY, item_type, std::max<vx_size>(words.size(), 1)});
  array->append(words.size(), words.data(), 0);
  return array;
}

/// One use of the kernel, as a graph of its own.
class Invocation {
 public:
  Invocation(const Operation& operation, std::span<const TypedShape> inputs,
             const CustomOperator::Attributes& attributes)
      : graph_(std::make_shared<Graph>(operation.kernel->context())),
        node_(graph_->add_node(*operation.kernel)) {
    for (const auto& [name, type] : operation.parameters) {
      if (type.is_tensor()) {
        add_tensor(inputs[tensors_.size()]);
        continue;
      }
      require(is_numbers(type), VX_ERROR_NOT_SUPPORTED, "a user kernel cannot be given '{}', a {}",
              name, type.text());
      add(*data_of(graph_->context(), attributes.at(name), type));
    }
  }

  /// What the kernel's validator says of its other parameters.
  std::vector<TypedShape> results() {
    const vx_uint32 first = bound_;
    while (bound_ < node_->definition().slots.size()) {
      add(*make<Tensor>(graph_->home(), {.kind = VX_TYPE_TENSOR}));
    }
    graph_->verify();
    std::vector<TypedShape> all;
    for (vx_uint32 index = first; index < bound_; ++index) {
      const Form& form = node_->argument(index)->form();
      all.push_back({type_of(form.item_type), {form.sizes().begin(), form.sizes().end()}});
    }
    return all;
  }

  void run(std::span<const EngineTensor> inputs, std::span<EngineTensor> outputs) {
    for (vx_size index = 0; index < inputs.size(); ++index) {
      copy_from_engine(inputs[index], *tensors_[index]);
    }
    for (const EngineTensor& output : outputs) add_tensor({output.type(), output.shape()});
    graph_->process();
    vx_size index = inputs.size();
    for (EngineTensor& output : outputs) {
      const EngineTensor result = to_engine(*tensors_[index++], output.type(), output.shape());
      std::memcpy(output.data(), result.data(), output.byte_size());
    }
  }

 private:
  static DataType type_of(vx_enum item_type) {
    if (item_type == VX_TYPE_INT32) return DataType::int64;
    if (item_type == VX_TYPE_BOOL) return DataType::boolean;
    require(item_type == VX_TYPE_FLOAT32, VX_ERROR_INVALID_TYPE,
            "an NNEF operation's results are of VX_TYPE_FLOAT32, VX_TYPE_INT32 or VX_TYPE_BOOL");
    return DataType::float32;
  }

  void add(Data& data) { node_->bind(bound_++, &data); }

  void add_tensor(const TypedShape& like) {
    const Form form = form_of(like.type, like.shape, ModelFormat::nnef);
    add(*tensors_.emplace_back(make<Tensor>({graph_->context()}, form)));
  }

  std::shared_ptr<Graph> graph_;
  std::shared_ptr<Node> node_;
  vx_uint32 bound_ = 0;
  std::vector<std::shared_ptr<Tensor>> tensors_;
};

std::vector<TypedShape> results_of(const Operation& operation, std::span<const TypedShape> inputs,
                                   const CustomOperator::Attributes& attributes) {
  return Invocation(operation, inputs, attributes).results();
}

void carry_out(const Operation& operation, std::span<const EngineTensor> inputs,
               std::span<EngineTensor> outputs, const CustomOperator::Attributes& attributes) {
  std::vector<TypedShape> shapes;
  for (const EngineTensor& input : inputs) shapes.push_back({input.type(), input.shape()});
  Invocation(operation, shapes, attributes).run(inputs, outputs);
}

}  // namespace

std::vector<CustomOperator> custom_operators(Context& context, const std::filesystem::path& model) {
  constexpr std::string_view prefix = "custom.nnef.";
  std::map<std::string, std::shared_ptr<Kernel>, std::less<>> kernels;
  for (const std::shared_ptr<Kernel>& kernel : Catalog::of(context).finished()) {
    const std::string& name = kernel->definition().name;
    if (name.starts_with(prefix)) kernels[name.substr(prefix.size())] = kernel;
  }
  if (kernels.empty()) return {};
  // The engine's attributes have neither the order nor the types that were declared.
  const auto graph = nnef::open_container(model)->find(std::string(nnef::graph_file));
  if (!graph) return {};
  const nnef::Source source{graph->path, without_byte_order_mark(graph->bytes)};
  std::vector<CustomOperator> operators;
  for (const nnef::Fragment& fragment : nnef::parse_document(source).fragments) {
    const auto found = kernels.find(fragment.name());
    if (found == kernels.end()) continue;
    Operation operation{found->second};
    for (const nnef::Parameter& parameter : fragment.parameters) {
      operation.parameters.emplace_back(parameter.name(), parameter.type);
    }
    operators.push_back({found->first, std::bind_front(results_of, operation),
                         std::bind_front(carry_out, operation)});
  }
  return operators;
}

}  // namespace keener::vx
