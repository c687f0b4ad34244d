#include "quantize/samples.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <span>

#include "api/inputs.h"
#include "base/copy.h"
#include "base/error.h"
#include "ops/elements.h"
#include "quantize/output_error.h"
#include "quantize/runner.h"

namespace keener::quantizer {
namespace {

using Specs = std::vector<TensorSpec>;

bool has_sizes(std::span<const int64_t> shape, std::span<const Dimension> declared) {
  return std::ranges::equal(shape, declared, [](int64_t size, const Dimension& dimension) {
    return dimension.size.value_or(size) == size;
  });
}

/// Whether an array of this shape is one item of the input's batch.
bool is_item_of(const TensorSpec& input, std::span<const int64_t> shape) {
  return input.shape && !input.shape->empty() &&
         has_sizes(shape, std::span(*input.shape).subspan(1));
}

/// Names the only input, and adds the batch axis to arrays that lack it.
Feeds completed(Feeds feeds, const Specs& inputs) {
  if (auto unnamed = feeds.extract("")) {
    if (inputs.size() != 1) {
      fail(ErrorKind::invalid_input,
           "the model has {} inputs, so each array needs its input's name", inputs.size());
    }
    feeds[inputs.front().name] = std::move(unnamed.mapped());
  }
  for (const TensorSpec& input : inputs) {
    const auto feed = feeds.find(input.name);
    if (feed == feeds.end() || !is_item_of(input, feed->second.shape())) continue;
    if (input.shape->front().size.value_or(1) != 1) continue;
    Shape shape = feed->second.shape();
    shape.insert(shape.begin(), 1);
    feed->second = feed->second.reshaped(std::move(shape));
  }
  return feeds;
}

struct Rows {
  int64_t first = 0;
  int64_t count = 0;
};

Tensor rows_of(const Tensor& tensor, Rows rows) {
  return gather_elements(tensor, Layout::dense(tensor.shape()).sliced(0, rows.first, rows.count));
}

Feeds rows_of(Feeds feeds, Rows rows) {
  for (auto& [name, tensor] : feeds) tensor = rows_of(tensor, rows);
  return feeds;
}

/// An open first axis may as well be time, or a list of boxes. It is a batch if its second row
/// gives the same answer without the first.
bool rows_are_independent(const Feeds& feeds, const LoadedModel& model) {
  constexpr double rounding = 1e-3;
  try {
    std::vector<Tensor> together = model.run(rows_of(feeds, {0, 2}));
    for (Tensor& output : together) {
      if (output.shape().empty() || output.shape().front() != 2) return false;
      output = rows_of(output, {1, 1});
    }
    OutputComparison comparison;
    comparison.add(together, model.run(rows_of(feeds, {1, 1})));
    return comparison.result().error < rounding;
  } catch (const Error&) {
    // If the whole fails too, its run says why.
    return false;
  }
}

/// Cuts what is given into the smallest parts that the model takes.
class Cutter {
 public:
  explicit Cutter(const LoadedModel& model) : model_(model) {}

  /// Empty if it stays whole.
  std::vector<Rows> parts_of(const Feeds& feeds) {
    std::optional<int64_t> total;
    std::optional<int64_t> fixed;
    for (const TensorSpec& input : model_.inputs()) {
      const auto feed = feeds.find(input.name);
      if (feed == feeds.end() || feed->second.shape().empty()) return {};
      const std::span<const int64_t> shape = feed->second.shape();
      if (!is_item_of(input, shape.subspan(1)) || total.value_or(shape[0]) != shape[0]) return {};
      total = shape[0];
      if (input.shape->front().size) fixed = input.shape->front().size;
    }
    const int64_t count = fixed.value_or(1);
    if (!total || feeds.size() != model_.inputs().size()) return {};
    if (count == 0 || *total <= count || *total % count != 0) return {};
    if (!fixed && first_axis_ == Axis::untried) {
      first_axis_ = rows_are_independent(feeds, model_) ? Axis::batch : Axis::other;
    }
    if (!fixed && first_axis_ == Axis::other) return {};

    std::vector<Rows> parts;
    for (int64_t first = 0; first < *total; first += count) parts.push_back({first, count});
    return parts;
  }

 private:
  enum class Axis { untried, batch, other };

  const LoadedModel& model_;
  Axis first_axis_ = Axis::untried;
};

/// Infinities may be meant, as in a mask, and are refused only where they reach a layer.
void refuse_blanks(const Feeds& feeds) {
  const auto is_nan = [](double value) { return std::isnan(value); };
  for (const auto& [name, tensor] : feeds) {
    if (is_float(tensor.type()) && std::ranges::any_of(widen<double>(tensor), is_nan)) {
      fail(ErrorKind::invalid_input, "input '{}' holds a NaN", name);
    }
  }
  if (std::ranges::all_of(feeds, [](const auto& feed) { return feed.second.size() == 0; })) {
    fail(ErrorKind::invalid_input, "it has no elements");
  }
}

/// Samples are visited in order, so remembering the last read saves reading a batch for each row.
class LastRead {
 public:
  explicit LastRead(Specs inputs) : inputs_(std::move(inputs)) {}

  Feeds read(const std::shared_ptr<const Sample>& source) {
    if (source != source_) {
      const Feeds feeds = source->read();
      feeds_ =
          with_context([&] { return source->name; }, [&] { return completed(feeds, inputs_); });
      source_ = source;
    }
    return feeds_;
  }

 private:
  Specs inputs_;
  std::shared_ptr<const Sample> source_;
  Feeds feeds_;
};

}  // namespace

Samples single_samples(const Samples& given, const Runner& runner) {
  if (given.empty()) fail(ErrorKind::invalid_input, "there is no sample to calibrate on");
  const LoadedModel& model = runner.original();
  const Specs& inputs = model.inputs();
  const auto last = std::make_shared<LastRead>(inputs);
  Cutter cutter(model);
  Samples samples;
  const auto add = [&](Sample sample) {
    const Feeds feeds = sample.read();
    with_context([&] { return sample.name; },
                 [&] {
                   check_feeds(inputs, model.widened(feeds));
                   refuse_blanks(feeds);
                 });
    // Drafts are ONNX, whose integers have one width.
    sample.read = [&model, read = std::move(sample.read)] { return model.widened(read()); };
    samples.push_back(std::move(sample));
  };
  for (std::size_t index = 0; index < given.size(); ++index) {
    runner.report({"reading samples", index, given.size()});
    const auto source = std::make_shared<const Sample>(given[index]);
    const std::vector<Rows> parts = cutter.parts_of(last->read(source));
    if (parts.empty()) add({source->name, [=] { return last->read(source); }});
    for (const Rows& rows : parts) {
      add({fmt::format("{}, row {}", source->name, rows.first),
           [=] { return rows_of(last->read(source), rows); }});
    }
  }
  return samples;
}

SampleSplit hold_out(Samples samples) {
  // Taken at even steps, since folders are often sorted by class.
  const std::size_t step = std::clamp<std::size_t>(samples.size(), 2, 5);
  SampleSplit split;
  for (std::size_t index = 0; index < samples.size(); ++index) {
    Samples& side = (index + 1) % step == 0 ? split.held_out : split.calibration;
    side.push_back(std::move(samples[index]));
  }
  return split;
}

Samples few_in_memory(const Samples& samples, std::size_t most) {
  const std::size_t count = std::min(most, samples.size());
  Samples few;
  for (std::size_t index = 0; index < count; ++index) {
    const Sample& sample = samples[index * samples.size() / count];
    few.push_back({sample.name, [feeds = sample.read()] { return feeds; }});
  }
  return few;
}

}  // namespace keener::quantizer
