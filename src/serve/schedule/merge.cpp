#include "serve/schedule/merge.h"

#include <algorithm>

#include "base/error.h"
#include "runtime/batch_axes.h"

namespace keener::serve {
namespace {

/// The outputs' shapes without the first axis, if every node keeps the rows apart.
std::optional<std::vector<Shape>> row_shapes(const SizedGraph& graph, int64_t rows) {
  const BatchAxes axes(graph);
  // Values that planning has computed have no rows of their own, but may depend on their number.
  std::vector<bool> has_rows(graph.values.size());
  for (const ValueId id : graph.inputs) has_rows[id] = true;
  for (const SizedNode& node : graph.nodes) {
    if (axes.batch_of(node) != rows) return std::nullopt;
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const ValueId id = node.inputs[i];
      if (id == no_value || (node.node->op == "Reshape" && i == 1)) continue;
      const bool is_sound =
          axes.is_sliced(node, i) ? has_rows[id] : graph.values[id].constant != nullptr;
      if (!is_sound) return std::nullopt;
    }
    for (const ValueId id : node.outputs) {
      if (id != no_value) has_rows[id] = true;
    }
  }
  std::vector<Shape> shapes;
  for (const ValueId id : graph.outputs) {
    const Shape& shape = graph.values[id].shape;
    if (!has_rows[id] || axes.axis_of(id) != 0 || shape.empty() || shape[0] != rows) return {};
    shapes.emplace_back(shape.begin() + 1, shape.end());
  }
  return shapes;
}

std::optional<std::vector<Shape>> row_shapes(const LoadedModel& loaded,
                                             std::span<const Tensor> sample, int64_t rows) {
  std::vector<Tensor> inputs;
  for (const Tensor& input : sample) {
    Shape shape = input.shape();
    shape[0] = rows;
    inputs.push_back(Tensor::borrow(input.type(), shape, nullptr));
  }
  std::optional<std::vector<Shape>> shapes;
  ThreadPool alone(1);
  loaded.model().visit_stages(inputs, alone, [&](const SizedGraph& graph, const auto& /*inputs*/) {
    if (graph.outputs.size() == loaded.outputs().size()) shapes = row_shapes(graph, rows);
  });
  return shapes;
}

/// Part `index` of `count` equal ones along the first axis. It shares the elements.
Tensor part_of_rows(const Tensor& whole, std::size_t index, std::size_t count) {
  Shape shape = whole.shape();
  shape[0] /= static_cast<int64_t>(count);
  const auto owner = std::make_shared<Tensor>(whole);
  void* start = static_cast<char*>(owner->data()) + whole.byte_size() / count * index;
  return {whole.type(), std::move(shape), std::shared_ptr<void>(owner, start)};
}

std::vector<Tensor> stacked_inputs(std::span<Job* const> jobs) {
  std::vector<Tensor> stacked;
  for (std::size_t i = 0; i < jobs[0]->inputs.size(); ++i) {
    std::vector<Tensor> parts;
    for (const Job* job : jobs) parts.push_back(job->inputs[i]);
    stacked.push_back(stack_rows(parts));
  }
  return stacked;
}

Outcome run_once(std::span<Job* const> jobs, ThreadPool& threads) {
  Outcome outcome{.start = Clock::now(), .merged = jobs.size()};
  const StopCheck all_have_left = [&] {
    return std::ranges::all_of(jobs, [](const Job* job) { return job->is_abandoned.load(); });
  };
  try {
    Model& model = jobs[0]->runnable->loaded.model();
    outcome.outputs = jobs.size() == 1
                          ? model.run(jobs[0]->inputs, threads, {}, all_have_left)
                          : model.run(stacked_inputs(jobs), threads, {}, all_have_left);
  } catch (const std::exception&) {
    outcome.failure = Failure::from_current_exception();
  }
  outcome.end = Clock::now();
  return outcome;
}

}  // namespace

bool has_independent_rows(const LoadedModel& model, std::span<const Tensor> sample) {
  const auto takes_any_rows = [](const TensorSpec& input) {
    return !input.is_optional && input.shape && !input.shape->empty() && !input.shape->front().size;
  };
  if (sample.empty() || !std::ranges::all_of(model.inputs(), takes_any_rows) ||
      !model.model().follows_from_shapes()) {
    return false;
  }
  try {
    // Two sizes, since another axis may happen to be as long as one of them.
    const auto shapes = row_shapes(model, sample, 2);
    return shapes && shapes == row_shapes(model, sample, 3);
  } catch (const Error&) {
    return false;  // The model takes only one row after all.
  }
}

Tensor stack_rows(std::span<const Tensor> parts) {
  Shape shape = parts[0].shape();
  shape[0] *= std::ssize(parts);
  Tensor whole(parts[0].type(), std::move(shape));
  char* next = static_cast<char*>(whole.data());
  for (const Tensor& part : parts) {
    next = std::copy_n(static_cast<const char*>(part.data()), part.byte_size(), next);
  }
  return whole;
}

std::vector<Outcome> run_together(std::span<Job* const> jobs, ThreadPool& threads) {
  std::vector<Outcome> outcomes;
  outcomes.push_back(run_once(jobs, threads));
  if (jobs.size() == 1) return outcomes;

  const Outcome whole = std::move(outcomes.back());
  outcomes.clear();
  for (std::size_t place = 0; place < jobs.size(); ++place) {
    // A batch may fail, as on the memory limit, where its requests would not.
    Outcome& own =
        outcomes.emplace_back(whole.failure ? run_once(jobs.subspan(place, 1), threads) : whole);
    if (whole.failure) continue;
    own.place = place;
    for (Tensor& output : own.outputs) output = part_of_rows(output, place, jobs.size());
  }
  return outcomes;
}

}  // namespace keener::serve
