#include "convert/unroll.h"

#include <algorithm>

#include "formats/nnef/lower/builder.h"
#include "ops/recurrence.h"

namespace keener::converter {
namespace {

using nnef::shape_of;

/// A step is some twenty statements, and a reader expands only so many.
constexpr int64_t most_steps = 2000;

const char* operator_for(const Activation& activation) {
  const Function function = activation.formula ? activation.formula->function : Function::identity;
  return function == Function::sigmoid ? "Sigmoid"
         : function == Function::tanh  ? "Tanh"
         : function == Function::clamp ? "Relu"
                                       : nullptr;
}

/// One direction, for the whole batch.
class UnrolledCell {
 public:
  UnrolledCell(Expansion& node, const Recurrence& recurrence, int64_t direction)
      : node_(node), recurrence_(recurrence), direction_(direction) {
    const Expr weights = node[Input::weights].at(0, direction);
    size_ = shape_of(weights)[1];
    for (int64_t gate = 0; gate < recurrence.gates; ++gate) {
      weights_.push_back(weights.sliced(0, gate * size_, (gate + 1) * size_).transposed({1, 0}));
    }
    const Expr zeros =
        weights.scalar(0).then("Expand", {node.list({shape_of(node[Input::projected])[1], size_})});
    const auto first = [&](std::size_t input) {
      return node[input] ? node[input].at(1, direction) : zeros;
    };
    hidden = first(Input::first_hidden);
    cell = first(Input::first_cell);
  }

  void advance(int64_t step) {
    projected_ = node_[Input::projected].at(0, step).at(1, direction_);
    if (recurrence_.cell == Recurrence::Cell::plain) {
      hidden = activate(0, gate(0));
    } else if (recurrence_.cell == Recurrence::Cell::gru) {
      advance_gru();
    } else {
      const Expr input = peeping(0);
      const Expr forget = recurrence_.couples_gates ? input.scalar(1) - input : peeping(2);
      cell = forget * cell + input * activate(1, gate(3));
      hidden = peeping(1) * cell.then(operator_for(recurrence_.activation(direction_, 2)));
    }
  }

  Expr hidden;
  Expr cell;

 private:
  using Input = RecurrenceInput;

  void advance_gru() {
    const Expr reset = activate(0, gate(1));
    Expr recalled =
        (recurrence_.resets_after_product ? hidden : reset * hidden).then("MatMul", {weights_[2]});
    if (node_[Input::reset_bias]) recalled = recalled + node_[Input::reset_bias].at(0, direction_);
    if (recurrence_.resets_after_product) recalled = reset * recalled;
    const Expr kept = activate(0, gate(0));
    hidden = kept * hidden + (kept.scalar(1) - kept) * activate(1, part(projected_, 2) + recalled);
  }

  [[nodiscard]] Expr part(const Expr& gates, int64_t index) const {
    return gates.sliced(-1, index * size_, (index + 1) * size_);
  }

  [[nodiscard]] Expr gate(int64_t index) const {
    return part(projected_, index) + hidden.then("MatMul", {weights_[index]});
  }

  [[nodiscard]] Expr peeping(int64_t index) const {
    const Expr peepholes = node_[Input::peepholes];
    return activate(
        0, peepholes ? gate(index) + part(peepholes.at(0, direction_), index) * cell : gate(index));
  }

  [[nodiscard]] Expr activate(int64_t index, Expr x) const {
    if (const auto clip = recurrence_.clip) x = x.then("Clip", {x.scalar(-*clip), x.scalar(*clip)});
    return x.then(operator_for(recurrence_.activation(direction_, index)));
  }

  Expansion& node_;
  const Recurrence& recurrence_;
  int64_t direction_;
  int64_t size_;
  std::vector<Expr> weights_;
  Expr projected_;
};

Expr stacked(std::vector<Expr> parts, int64_t axis) {
  for (Expr& part : parts) part = part.unsqueezed({axis});
  return parts[0].joined(axis, {parts.begin() + 1, parts.end()});
}

}  // namespace

void unroll_recurrence(Expansion& node) {
  const Recurrence recurrence(node.attributes());
  const int64_t steps = shape_of(node[RecurrenceInput::projected])[0];
  const Expr lengths = node[RecurrenceInput::lengths];
  const bool are_all_whole =
      !lengths || lengths.info().elements == Dims(shape_of(lengths)[0], Dim(steps));
  if (!are_all_whole || steps > most_steps ||
      !std::ranges::all_of(recurrence.activations, operator_for)) {
    return;
  }
  std::vector<Expr> directions;
  for (int64_t direction = 0; direction < recurrence.directions; ++direction) {
    UnrolledCell cell(node, recurrence, direction);
    std::vector<Expr> rows(steps);
    for (int64_t i = 0; i < steps; ++i) {
      const int64_t step = recurrence.goes_backwards(direction) ? steps - 1 - i : i;
      cell.advance(step);
      rows[step] = cell.hidden;
    }
    rows.insert(rows.end(), {cell.hidden, cell.cell});
    directions.push_back(stacked(rows, 0));
  }
  node.give(0, stacked(directions, 2));
}

}  // namespace keener::converter
