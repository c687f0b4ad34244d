#include "formats/nnef/state.h"

#include "base/mutex.h"
#include "ops/custom.h"
#include "ops/rules.h"

namespace keener::nnef {
namespace {

using TypedShape = CustomOperator::TypedShape;

/// A node whose one result is like its first input.
Expr add_stateful(Builder& builder, const std::vector<Expr>& inputs,
                  decltype(CustomOperator::function) function) {
  Node node;
  for (const Expr& input : inputs) node.inputs.push_back(input.id());
  const auto like_the_first = [](std::span<const TypedShape> given, const auto& /*attributes*/) {
    return std::vector{given[0]};
  };
  bind_custom_operator(node, {"update", like_the_first, std::move(function)});
  return builder.add_opaque(std::move(node), single_like(inputs[0].info())).front();
}

}  // namespace

struct State::Store {
  Mutex mutex;
  /// False until the first update.
  std::vector<Tensor> values;
};

Expr State::read(const std::string& key, const Expr& initial) {
  const auto [entry, is_new] = variables_.try_emplace(key);
  Variable& variable = entry->second;
  if (!is_new) return variable.seen;
  if (!store_) store_ = std::make_shared<Store>();
  variable.slot = store_->values.size();
  store_->values.emplace_back();
  variable.seen = add_stateful(
      builder_, {initial},
      [store = store_, slot = variable.slot](auto inputs, auto outputs, const auto& /*unused*/) {
        const std::scoped_lock lock(store->mutex);
        copy_all(store->values[slot] ? store->values[slot] : inputs[0], outputs[0]);
      });
  by_value_[variable.seen.id()] = &variable;
  return variable.seen;
}

Expr State::update(const Arguments& call) {
  const auto found = by_value_.find(call.tensor("variable").id());
  if (found == by_value_.end()) call.reject("variable", "only a variable can be updated");
  Variable& variable = *found->second;
  if (variable.next) call.reject("variable", "this variable is updated twice");
  variable.next = call.tensor("value");
  if (shape_of(variable.next) != shape_of(variable.seen)) {
    call.reject("value", "this is {}, but the variable is {}", shape_text(shape_of(variable.next)),
                shape_text(shape_of(variable.seen)));
  }
  return variable.next;
}

Expr State::commit_before(const Expr& output) {
  if (!store_) return output;
  std::vector<Expr> inputs(1 + variables_.size(), output);
  for (const auto& [key, variable] : variables_) {
    inputs[1 + variable.slot] = variable.next ? variable.next : variable.seen;
  }
  return add_stateful(builder_, inputs,
                      [store = store_](auto given, auto outputs, const auto& /*unused*/) {
                        copy_all(given[0], outputs[0]);
                        const std::scoped_lock lock(store->mutex);
                        for (std::size_t slot = 0; slot < store->values.size(); ++slot) {
                          store->values[slot] = given[1 + slot].clone();
                        }
                      });
}

}  // namespace keener::nnef
