#include "ops/recurrence.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <ranges>

#include "base/words.h"
#include "ops/elements.h"
#include "ops/families.h"
#include "ops/rules.h"

namespace keener {
namespace {

using Input = RecurrenceInput;

struct NamedActivation {
  std::string_view name;
  /// How many of alpha and beta it takes, and those that it has if none is left.
  int parameters;
  std::array<float, 2> defaults;
  double (*function)(double x, double alpha, double beta);
  std::optional<Function> kernel;
};

constexpr auto named_activations = std::to_array<NamedActivation>({
    {"sigmoid",
     0,
     {},
     [](double x, double, double) { return 1 / (1 + std::exp(-x)); },
     Function::sigmoid},
    {"tanh", 0, {}, [](double x, double, double) { return std::tanh(x); }, Function::tanh},
    {"relu",
     0,
     {0, INFINITY},
     [](double x, double, double) { return x < 0 ? 0 : x; },
     Function::clamp},
    {"hardsigmoid",
     2,
     {0.2F, 0.5F},
     [](double x, double a, double b) { return std::clamp(a * x + b, 0.0, 1.0); },
     Function::hard_sigmoid},
    {"leakyrelu",
     1,
     {0.01F},
     [](double x, double a, double) { return x < 0 ? a * x : x; },
     Function::leaky_relu},
    {"elu",
     1,
     {1, 1},
     [](double x, double a, double) { return x < 0 ? a * std::expm1(x) : x; },
     Function::elu},
    {"affine", 2, {1, 0}, [](double x, double a, double b) { return a * x + b; }},
    {"thresholdedrelu", 1, {1}, [](double x, double a, double) { return x > a ? x : 0; }},
    {"scaledtanh", 2, {1, 1}, [](double x, double a, double b) { return a * std::tanh(b * x); }},
    {"softsign", 0, {}, [](double x, double, double) { return x / (1 + std::abs(x)); }},
    {"softplus", 0, {}, [](double x, double, double) { return log_add_exp(x, 0); }},
});

/// Each takes what it needs from the front of the lists of parameters.
std::vector<Activation> read_activations(std::string_view given, const Attributes& attributes) {
  const std::string names = lower_case(given);
  std::array<std::span<const float>, 2> lists;
  if (const auto* list = attributes.find<Reals>("activation_alpha")) lists[0] = *list;
  if (const auto* list = attributes.find<Reals>("activation_beta")) lists[1] = *list;
  std::vector<Activation> activations;
  for (const auto word : std::views::split(names, ',')) {
    const std::string_view name(word.begin(), word.end());
    const auto* named = std::ranges::find(named_activations, name, &NamedActivation::name);
    if (named == named_activations.end()) reject("there is no activation '{}'", name);
    std::array<float, 2> parameters = named->defaults;
    for (int i = 0; i < named->parameters; ++i) {
      if (lists[i].empty()) continue;
      parameters[i] = lists[i].front();
      lists[i] = lists[i].subspan(1);
    }
    Activation& added =
        activations.emplace_back(Activation{named->function, parameters[0], parameters[1]});
    if (named->kernel) added.formula = {*named->kernel, parameters[0], parameters[1]};
  }
  return activations;
}

Results infer_recurrence(const ShapeQuery& query) {
  const Recurrence recurrence(query.attributes);
  const ValueInfo& projected = query[Input::projected];
  require_type(projected, Types::floats);
  require_rank(projected, 4, "the projected input");
  require_rank(query[Input::weights], 3, "the recurrent weights");
  const Dim batch = projected.shape[1];
  const Dim hidden = query[Input::weights].shape[2];
  const Dim directions = recurrence.directions;
  const auto require = [&](std::size_t input, const Dims& shape, std::string_view what) {
    if (!query.has(input)) return;
    require_same_type(query[input],
                      input == Input::lengths ? ValueInfo{DataType::int64} : projected);
    require_shape(query[input], shape, what);
  };
  require(Input::projected, {projected.shape[0], batch, directions, hidden * recurrence.gates},
          "the projected input");
  require(Input::weights, {directions, hidden * recurrence.gates, hidden}, "the recurrent weights");
  require(Input::reset_bias, {directions, hidden}, "the bias");
  require(Input::lengths, {batch}, "the sequence lengths");
  require(Input::first_hidden, {batch, directions, hidden}, "the initial hidden state");
  require(Input::first_cell, {batch, directions, hidden}, "the initial cell state");
  require(Input::peepholes, {directions, hidden * 3}, "the peepholes");
  return single(projected.type, {projected.shape[0] + 2, batch, directions, hidden});
}

/// One direction of one sequence.
class Cell {
 public:
  Cell(const Call& call, const Recurrence& recurrence, int64_t direction)
      : recurrence_(recurrence),
        direction_(direction),
        size_(call[Input::weights].shape()[2]),
        weights_(row_of(call, Input::weights, direction, recurrence.gates * size_ * size_)),
        reset_bias_(row_of(call, Input::reset_bias, direction, size_)),
        peepholes_(row_of(call, Input::peepholes, direction, 3 * size_)) {}

  /// Zeros if the input is left out.
  static std::vector<double> row_of(const Call& call, std::size_t input, int64_t row,
                                    int64_t size) {
    std::vector<double> values(size);
    if (call.has(input)) load_elements<double>(call[input], row * size, 1, values);
    return values;
  }

  void advance(std::span<const double> projected) {
    const std::vector<double> before = hidden;
    const auto gate = [&](int64_t index, int64_t unit) {
      return projected[index * size_ + unit] + product(index, unit, before);
    };
    if (recurrence_.cell == Recurrence::Cell::gru) return advance_gru(projected, gate);
    for (int64_t unit = 0; unit < size_; ++unit) {
      if (recurrence_.cell == Recurrence::Cell::plain) {
        hidden[unit] = activate(0, gate(0, unit));
        continue;
      }
      const auto peeping = [&](int64_t index) {
        return activate(0, gate(index, unit) + peepholes_[index * size_ + unit] * cell[unit]);
      };
      const double input = peeping(0);
      const double forget = recurrence_.couples_gates ? 1 - input : peeping(2);
      cell[unit] = forget * cell[unit] + input * activate(1, gate(3, unit));
      const Activation& last = recurrence_.activation(direction_, 2);
      hidden[unit] = peeping(1) * last.function(cell[unit], last.alpha, last.beta);
    }
  }

  std::vector<double> hidden;
  std::vector<double> cell;

 private:
  void advance_gru(std::span<const double> projected, const auto& gate) {
    const std::vector<double> before = hidden;
    std::vector<double> resets(size_);
    std::vector<double> reset_state(size_);
    for (int64_t unit = 0; unit < size_; ++unit) {
      resets[unit] = activate(0, gate(1, unit));
      reset_state[unit] = resets[unit] * before[unit];
    }
    for (int64_t unit = 0; unit < size_; ++unit) {
      const double recalled = recurrence_.resets_after_product
                                  ? resets[unit] * (product(2, unit, before) + reset_bias_[unit])
                                  : product(2, unit, reset_state);
      const double kept = activate(0, gate(0, unit));
      hidden[unit] =
          kept * before[unit] + (1 - kept) * activate(1, projected[2 * size_ + unit] + recalled);
    }
  }

  [[nodiscard]] double product(int64_t gate, int64_t unit, const std::vector<double>& state) const {
    return std::inner_product(state.begin(), state.end(), &weights_[(gate * size_ + unit) * size_],
                              0.0);
  }

  [[nodiscard]] double activate(int64_t index, double x) const {
    if (const auto clip = recurrence_.clip)
      x = std::min<double>(std::max<double>(x, -*clip), *clip);
    const Activation& activation = recurrence_.activation(direction_, index);
    return activation.function(x, activation.alpha, activation.beta);
  }

  const Recurrence& recurrence_;
  int64_t direction_;
  int64_t size_;
  std::vector<double> weights_;
  std::vector<double> reset_bias_;
  std::vector<double> peepholes_;
};

void compute_recurrence(const Call& call) {
  const Recurrence recurrence(call.attributes);
  Tensor& output = call.outputs[0];
  const int64_t steps = output.shape()[0] - 2;
  const int64_t lanes = output.shape()[1] * recurrence.directions;
  const int64_t size = output.shape()[3];
  const int64_t* lengths =
      call.has(Input::lengths) ? call[Input::lengths].values<int64_t>().data() : nullptr;
  fill_with(0, output);
  for (int64_t direction = 0; direction < recurrence.directions; ++direction) {
    Cell cell(call, recurrence, direction);
    for (int64_t lane = direction; lane < lanes; lane += recurrence.directions) {
      const int64_t length = sequence_length(lengths, lane / recurrence.directions, steps);
      if (length == 0 && lengths != nullptr) continue;
      cell.hidden = Cell::row_of(call, Input::first_hidden, lane, size);
      cell.cell = Cell::row_of(call, Input::first_cell, lane, size);
      for (int64_t i = 0; i < length; ++i) {
        const int64_t row =
            (recurrence.goes_backwards(direction) ? length - 1 - i : i) * lanes + lane;
        cell.advance(Cell::row_of(call, Input::projected, row, recurrence.gates * size));
        store_elements<double>(cell.hidden, output, row * size);
      }
      store_elements<double>(cell.hidden, output, (steps * lanes + lane) * size);
      store_elements<double>(cell.cell, output, ((steps + 1) * lanes + lane) * size);
    }
  }
}

}  // namespace

const Operator recurrence_operator{.name = "Recurrence",
                                   .min_inputs = 2,
                                   .max_inputs = 7,
                                   .infer = infer_recurrence,
                                   .compute = compute_recurrence};

Recurrence::Recurrence(const Attributes& attributes)
    : cell(static_cast<Cell>(choice_of(attributes, "cell", {"RNN", "GRU", "LSTM"}))),
      gates(std::array{1, 3, 4}.at(static_cast<int>(cell))),
      directions(
          choice_of(attributes, "direction", {"forward", "reverse", "bidirectional"}) == 2 ? 2 : 1),
      is_reversed(attributes.text("direction", "") == "reverse"),
      couples_gates(attributes.flag("input_forget")),
      resets_after_product(attributes.flag("linear_before_reset")) {
  if (attributes.has("clip")) clip = attributes.get<float>("clip");
  const std::string usual =
      std::array{"tanh", "sigmoid,tanh", "sigmoid,tanh,tanh"}.at(static_cast<int>(cell));
  activations = read_activations(attributes.text("activations", usual + "," + usual), attributes);
  const auto needed = static_cast<std::size_t>(directions * (static_cast<int>(cell) + 1));
  if (activations.size() < needed)
    reject("it has {} activations, but needs {}", activations.size(), needed);
  activations.resize(needed);
}

int64_t sequence_length(const int64_t* lengths, int64_t row, int64_t steps) {
  const int64_t length = lengths != nullptr ? lengths[row] : steps;
  if (length < 0 || length > steps) {
    fail(ErrorKind::invalid_input, "a sequence's length is {}, but there are {} steps", length,
         steps);
  }
  return length;
}

}  // namespace keener
