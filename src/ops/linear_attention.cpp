// Attention whose past is a matrix for each head, which every token decays and adds to.

#include <algorithm>
#include <array>
#include <cmath>

#include "ops/elements.h"
#include "ops/families.h"
#include "ops/rules.h"

namespace keener {
namespace {

enum LinearInput : std::size_t { queries, keys, token_values, past, decays, rates };

struct Heads {
  explicit Heads(const Attributes& attributes)
      : query(attributes.get<int64_t>("q_num_heads")),
        key(attributes.get<int64_t>("kv_num_heads")),
        state(attributes.integer("v_num_heads", 0) != 0 ? attributes.get<int64_t>("v_num_heads")
                                                        : key),
        output(std::max(query, state)) {
    if (query < 1 || key < 1 || state < 1 || state % key != 0 || output % query != 0 ||
        output % state != 0) {
      reject("its numbers of heads do not divide each other");
    }
  }

  int64_t query;
  int64_t key;
  int64_t state;
  int64_t output;
};

Results infer_linear_attention(const ShapeQuery& query) {
  const Heads heads(query.attributes);
  const int rule =
      choice_of(query.attributes, "update_rule", {"gated_delta", "gated", "delta", "linear"});
  if (query.has(decays) != (rule < 2) || query.has(rates) != (rule % 2 == 0)) {
    reject("decay and beta must be given just where the update rule uses them");
  }
  for (const LinearInput input : {queries, keys, token_values, decays, rates}) {
    if (!query.has(input)) continue;
    require_type(query[input], Types::floats);
    require_rank(query[input], 3, "each sequence");
    require_shape(query[input], {query[queries].shape[0], query[queries].shape[1], Dim::unknown()},
                  "a sequence");
  }
  const auto width = [&](LinearInput input) { return query[input].shape[2]; };
  const Dim depth = floor_div(width(keys), heads.key);
  const Dim size = floor_div(width(token_values), heads.state);
  if (depth == 0 || size == 0 || differ(width(keys), depth * heads.key) ||
      differ(width(queries), depth * heads.query) ||
      differ(width(token_values), size * heads.state) ||
      (query.has(decays) && differ(width(decays), heads.state) &&
       differ(width(decays), depth * heads.state)) ||
      (query.has(rates) && differ(width(rates), heads.state) && differ(width(rates), 1))) {
    reject("its inputs' widths do not suit its heads");
  }
  const Dim batch = query[queries].shape[0];
  const Dim length = query[queries].shape[1];
  const Dims state{batch, heads.state, depth, size};
  if (query.has(past)) require_shape(query[past], state, "the past state");
  const DataType type = query[query.has(past) ? past : queries].type;
  return {{query[queries].type, {batch, length, size * heads.output}},
          {type, state},
          {type, {batch, length, heads.state, depth, size}}};
}

/// A head's state is depth x size.
class Memory {
 public:
  explicit Memory(const Call& call)
      : heads_(call.attributes),
        depth_(call[keys].shape()[2] / heads_.key),
        size_(call[token_values].shape()[2] / heads_.state),
        scale_(call.attributes.real("scale", 0)) {
    if (scale_ == 0) scale_ = 1 / std::sqrt(static_cast<double>(depth_));
  }

  [[nodiscard]] int64_t state_size() const { return heads_.state * depth_ * size_; }

  /// `token` has a row of each input.
  std::vector<double> advance(std::span<double> states,
                              std::span<const std::vector<double>> token) const {
    for (int64_t head = 0; head < heads_.state; ++head)
      update(&states[head * depth_ * size_], head, token);
    std::vector<double> output(heads_.output * size_);
    for (int64_t head = 0; head < heads_.output; ++head) {
      const double* state = &states[head / (heads_.output / heads_.state) * depth_ * size_];
      const double* query = &token[queries][head / (heads_.output / heads_.query) * depth_];
      for (int64_t i = 0; i < depth_ * size_; ++i) {
        output[head * size_ + i % size_] += scale_ * query[i / size_] * state[i];
      }
    }
    return output;
  }

 private:
  void update(double* state, int64_t head, std::span<const std::vector<double>> token) const {
    const double* key = &token[keys][head / (heads_.state / heads_.key) * depth_];
    const std::vector<double>& decay = token[decays];
    for (int64_t row = 0; row < depth_ && !decay.empty(); ++row) {
      const double factor =
          std::exp(decay[std::ssize(decay) == heads_.state ? head : head * depth_ + row]);
      for (double& entry : std::span(state + row * size_, size_)) entry *= factor;
    }
    for (int64_t column = 0; column < size_; ++column) {
      double change = token[token_values][head * size_ + column];
      if (!token[rates].empty()) {
        for (int64_t row = 0; row < depth_; ++row) change -= state[row * size_ + column] * key[row];
        change *= token[rates][head % std::ssize(token[rates])];
      }
      for (int64_t row = 0; row < depth_; ++row) state[row * size_ + column] += key[row] * change;
    }
  }

  Heads heads_;
  int64_t depth_;
  int64_t size_;
  double scale_;
};

void compute_linear_attention(const Call& call) {
  const Memory memory(call);
  const int64_t length = call[queries].shape()[1];
  std::vector<double> state(memory.state_size());
  std::array<std::vector<double>, rates + 1> token;
  for (int64_t batch = 0; batch < call[queries].shape()[0]; ++batch) {
    std::ranges::fill(state, 0);
    if (call.has(past)) load_elements<double>(call[past], batch * std::ssize(state), 1, state);
    for (int64_t row = batch * length; row < (batch + 1) * length; ++row) {
      for (const LinearInput input : {queries, keys, token_values, decays, rates}) {
        if (!call.has(input)) continue;
        token[input].resize(call[input].shape()[2]);
        load_elements<double>(call[input], row * std::ssize(token[input]), 1, token[input]);
      }
      const std::vector<double> output = memory.advance(state, token);
      store_elements<double>(output, call.outputs[0], row * std::ssize(output));
      if (call.outputs.size() > 2)
        store_elements<double>(state, call.outputs[2], row * std::ssize(state));
    }
    if (call.outputs.size() > 1)
      store_elements<double>(state, call.outputs[1], batch * std::ssize(state));
  }
}

constexpr auto linear_attention_family = std::to_array<Operator>({
    {.name = "LinearAttention",
     .min_inputs = 3,
     .max_inputs = 6,
     .max_outputs = 3,
     .attributes = "chunk_size kv_num_heads q_num_heads scale update_rule v_num_heads",
     .infer = infer_linear_attention,
     .compute = compute_linear_attention},
});

}  // namespace

Family linear_attention_operators() { return linear_attention_family; }

}  // namespace keener
