#include "api/loaded_model.h"

#include <algorithm>

#include "api/devices.h"
#include "api/inputs.h"
#include "api/step_label.h"
#include "bank/stored_schedules.h"
#include "base/error.h"
#include "base/in_file.h"
#include "passes/passes.h"

namespace keener {
namespace {

void refuse_gaps(const std::vector<Gap>& gaps) {
  if (gaps.empty()) return;
  fail(ErrorKind::unsupported, "unsupported operator{}:{}", gaps.size() > 1 ? "s" : "",
       gaps_text(gaps));
}

/// A shape rule that fails only once the caller has given sizes most likely fails because of them.
template <typename Describe, typename Work>
auto blame_inputs(const Describe& describe, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid_model) throw;
    fail(ErrorKind::invalid_input, "{} (with {})", error.what(), describe());
  }
}

/// Where the file declares nothing about an output, callers get what has been inferred.
void complete_outputs(Graph& graph) {
  for (auto& [spec, value] : graph.outputs) {
    const ValueInfo& info = graph.values[value].info;
    if (!info.is_known()) continue;
    spec.type = info.type;
    if (spec.shape && std::ssize(*spec.shape) != info.rank()) spec.shape.reset();
    if (!spec.shape) spec.shape.emplace(info.rank());
    for (int64_t axis = 0; axis < info.rank(); ++axis) {
      if (const auto size = info.shape[axis].number()) (*spec.shape)[axis] = {size};
    }
  }
}

}  // namespace

LoadedModel::LoadedModel(ModelFile file, const Options& options, ScheduleChoice choose,
                         const std::string& name)
    : metadata_(std::move(file.metadata)),
      has_callers_queue_(options.opencl_queue != nullptr),
      has_abstract_types_(file.has_abstract_types) {
  std::unique_ptr<Device> device = open_device(options);
  refuse_gaps(file.gaps);
  fix_input_shapes(file.graph, options.shapes);
  if (options.shapes.empty()) {
    simplify(file.graph);
  } else {
    blame_inputs([&] { return shapes_text(options.shapes); }, [&] { simplify(file.graph); });
  }
  complete_outputs(file.graph);
  device->adapt(file.graph);
  inputs_ = specs_of(file.graph.inputs);
  outputs_ = specs_of(file.graph.outputs);
  Choices tuned;
  if (!choose) tuned = read_stored_schedules(device->target(), options.bank, metadata_).choices;
  auto labeller = step_labeller(name, team_size(options), tuned);
  if (labeller) name_ = TraceLog::of_process()->add_text(name.empty() ? "a model" : name);
  if (!choose) choose = choose_from(std::move(tuned));
  model_ = std::make_unique<Model>(file.graph, std::move(device), team_size(options),
                                   std::move(choose), options.memory_limit);
  model_->label_plans(std::move(labeller));

  // Planning now packs the weights straight from the file, and saves copying them first. Most
  // packed forms serve every size.
  for (const int64_t open_size : likely_open_sizes) {
    try {
      if (const auto likely = likely_inputs(open_size)) model_->first_plan(*likely);
      break;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // The guess does not suit the model. If the real inputs fail too, their run says why.
    }
  }
  model_->detach_from_file();
}

LoadedModel LoadedModel::open(const std::filesystem::path& path, const Options& options,
                              const ScheduleChoice& choose) {
  ModelFile file = read_model(path, options.operators);
  return in_file(path, [&] { return LoadedModel(std::move(file), options, choose, path); });
}

std::optional<std::vector<Tensor>> LoadedModel::likely_inputs(
    std::optional<int64_t> open_size) const {
  std::vector<Tensor> tensors;
  for (const TensorSpec& input : inputs_) {
    if (!input.shape || input.is_sequence || input.is_optional) return std::nullopt;
    Shape shape;
    for (const Dimension& dimension : *input.shape) {
      const std::optional<int64_t> guess = shape.empty() ? 1 : open_size;
      if (!dimension.size && !guess) return std::nullopt;
      shape.push_back(dimension.size ? *dimension.size : *guess);
    }
    tensors.push_back(Tensor::borrow(input.type, shape, nullptr));
  }
  return tensors;
}

Feeds LoadedModel::widened(const Feeds& feeds) const {
  return has_abstract_types_ ? with_integers_widened(inputs_, feeds) : feeds;
}

std::vector<Tensor> LoadedModel::run(const Feeds& feeds, const TraceSink& trace,
                                     const StopCheck& should_stop) const {
  const std::vector<Tensor> inputs =
      has_abstract_types_ ? check_feeds(inputs_, with_integers_widened(inputs_, feeds))
                          : check_feeds(inputs_, feeds);
  const auto describe = [&] {
    std::map<std::string, Shape> shapes;
    for (const auto& [name, tensor] : feeds) shapes[name] = tensor.shape();
    return shapes_text(shapes);
  };
  const int64_t start = name_ != 0 ? trace_now() : 0;
  std::vector<Tensor> outputs = blame_inputs(
      describe, [&] { return model_->run(inputs, ThreadPool::of_process(), trace, should_stop); });
  if (name_ != 0) TraceLog::of_process()->add({TraceKind::run, name_, start, trace_now()});
  return outputs;
}

std::vector<Shape> LoadedModel::enqueue(const std::map<std::string, OpenClTensor>& inputs,
                                        std::span<_cl_mem* const> outputs) const {
  if (!has_callers_queue_) {
    fail(ErrorKind::invalid_input, "`enqueue` needs a session with Options::opencl_queue");
  }
  if (outputs.size() != outputs_.size()) {
    fail(ErrorKind::invalid_input, "there are {} buffers for the model's {} outputs",
         outputs.size(), outputs_.size());
  }
  const DeviceFeeds feeds = check_device_feeds(inputs_, inputs);
  const std::vector<void*> results(outputs.begin(), outputs.end());
  for (void* const result : results) {
    if (result != nullptr &&
        std::ranges::count(results, result) + std::ranges::count(feeds.buffers, result) > 1) {
      fail(ErrorKind::invalid_input, "each output needs a buffer of its own");
    }
  }
  const auto describe = [&] {
    std::map<std::string, Shape> shapes;
    for (const auto& [name, tensor] : inputs) shapes[name] = tensor.shape;
    return shapes_text(shapes);
  };
  return blame_inputs(describe, [&] {
    return model_->enqueue(feeds.shapes, feeds.buffers, results, ThreadPool::of_process());
  });
}

}  // namespace keener
