#include "nic/processing_logic.h"

#include <cmath>
#include <cstring>

#include "base/arithmetic.h"
#include "base/copy.h"
#include "ops/elements.h"
#include "ops/operator.h"
#include "serve/failure.h"

namespace keener::nic {
namespace {

using serve::refuse;
using serve::Status;

/// A matrix of pixels by channels, on its way.
struct Job {
  const vta::Card& card;
  Query& query;
  int64_t source;
  Shape shape;

  /// A copy, since clients may write to the card meanwhile.
  [[nodiscard]] Tensor read(DataType type, const Shape& stored) const {
    const auto bytes =
        card.memory(source, element_count(stored) * static_cast<int64_t>(size_of(type)));
    Tensor tensor(type, stored);
    std::memcpy(tensor.data(), bytes.data(), bytes.size());
    return tensor;
  }

  /// As the cores have it: each pixel's channels fill whole rows.
  [[nodiscard]] Layout core_layout() const { return Layout::padded(shape, {0, 1}, vta::lanes); }
  [[nodiscard]] Shape core_shape() const { return {shape[0], core_layout().strides[0]}; }
};

std::vector<Tensor> apply(std::string op, const std::vector<Tensor>& inputs,
                          Attributes attributes = {}, std::size_t outputs = 1) {
  return evaluate({std::move(op), {}, std::vector(outputs, no_value), std::move(attributes)},
                  inputs);
}

/// QuantizeLinear or DequantizeLinear, by the query's scale and zero point.
Tensor convert(std::string op, const Tensor& tensor, Query& query) {
  const float scale = query.number("scale");
  const float zero = query.number("zero_point", "0");
  if (scale <= 0 || zero < INT8_MIN || zero > INT8_MAX || zero != std::trunc(zero)) {
    refuse(Status::bad_request,
           "scale must be above 0, and zero_point a whole number from {} to {}", INT8_MIN,
           INT8_MAX);
  }
  return apply(std::move(op), {tensor, Tensor::from<float>({}, {scale}),
                               converted(Tensor::from<float>({}, {zero}), DataType::int8)})[0];
}

Tensor quantize(const Job& job) {
  const std::string order = job.query.text("order", "chw");
  if (order != "chw" && order != "hwc") refuse(Status::bad_request, "order must be chw or hwc");
  const Tensor bytes = convert("QuantizeLinear", job.read(DataType::float32, job.shape), job.query);
  Tensor rows(DataType::int8, job.core_shape());
  fill_with(0.0, rows);
  copy_elements(bytes.data(),
                Layout::dense(job.shape, order == "chw" ? AxisOrder{1, 0} : AxisOrder{0, 1}),
                rows.data(), job.core_layout(), 1);
  return rows;
}

Tensor dequantize(const Job& job) {
  const Tensor rows = job.read(DataType::int8, job.core_shape());
  return convert("DequantizeLinear", gather_elements(rows, job.core_layout()), job.query);
}

Tensor softmax(const Job& job) {
  return apply("Softmax", {job.read(DataType::float32, job.shape)}, {{"axis", int64_t{1}}})[0];
}

/// Pairs of an int32 index and a float32 score.
Tensor top_k(const Job& job) {
  const int64_t k = job.query.count("k");
  if (k < 1 || k > job.shape[1])
    refuse(Status::bad_request, "k must be from 1 to {}", job.shape[1]);
  const std::vector<Tensor> best =
      apply("TopK", {job.read(DataType::float32, job.shape), list_of({k})}, {}, 2);
  const Tensor indices = converted(best[1], DataType::int32);
  const int64_t count = job.shape[0] * k;
  Tensor pairs(DataType::int32, {count, 2});
  for (const int64_t side : {0, 1}) {
    copy_elements((side == 0 ? indices : best[0]).data(), Layout::dense({count}), pairs.data(),
                  {{count}, {2}, side}, sizeof(float));
  }
  return pairs;
}

}  // namespace

int64_t process(const vta::Card& card, Query query) {
  static const std::map<std::string, Tensor (*)(const Job&)> steps{
      {"quantize", quantize}, {"dequantize", dequantize}, {"softmax", softmax}, {"top_k", top_k}};
  const auto step = steps.find(query.text("op"));
  if (step == steps.end()) {
    refuse(Status::bad_request, "op must be quantize, dequantize, softmax or top_k");
  }
  const int64_t pixels = query.count("pixels", "1");
  const int64_t channels = query.count("channels");
  if (pixels < 1 || channels < 1 || channels > most_processed_elements ||
      pixels > most_processed_elements / round_up(channels, vta::lanes)) {
    refuse(Status::bad_request, "pixels x channels, in whole rows of {}, must be from 1 to {}",
           vta::lanes, most_processed_elements);
  }
  const int64_t target = query.count("dst");
  const Tensor result = step->second({card, query, query.count("src"), {pixels, channels}});
  query.require_all_taken();
  const auto bytes = card.memory(target, static_cast<int64_t>(result.byte_size()));
  std::memcpy(bytes.data(), result.data(), bytes.size());
  return std::ssize(bytes);
}

}  // namespace keener::nic
