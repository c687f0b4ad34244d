// Variables that `update` changes. Their values pass from each run of a session to the next.
#pragma once

#include <map>

#include "formats/nnef/lower/arguments.h"

namespace keener::nnef {

class State {
 public:
  explicit State(Builder& builder) : builder_(builder) {}

  /// What a run sees of the variable with this key, which starts as `initial`.
  Expr read(const std::string& key, const Expr& initial);
  /// Lowers `update`.
  Expr update(const Arguments& call);
  /// The same value, which now comes only once the variables have taken their new values.
  Expr commit_before(const Expr& output);

 private:
  struct Store;
  struct Variable {
    std::size_t slot = 0;
    Expr seen;
    Expr next;
  };

  Builder& builder_;
  std::shared_ptr<Store> store_;
  std::map<std::string, Variable> variables_;
  std::map<ValueId, Variable*> by_value_;
};

}  // namespace keener::nnef
