#include "formats/nnef/lower/arguments.h"

#include <algorithm>

namespace keener::nnef {

std::size_t Arguments::position_of(std::string_view name) const {
  const std::vector<Parameter>& parameters = invocation_.operation.parameters;
  return std::ranges::find(parameters, name, &Parameter::name) - parameters.begin();
}

bool Arguments::has(std::string_view name) const {
  return position_of(name) < invocation_.arguments.size();
}

const Datum& Arguments::operator[](std::string_view name) const {
  if (!has(name)) throw std::logic_error(fmt::format("'{}' has no '{}'", operation(), name));
  return invocation_.arguments[position_of(name)];
}

std::vector<Expr> Arguments::tensors(std::string_view name) const {
  std::vector<Expr> list;
  for (const Datum& item : (*this)[name].items()) list.push_back(builder_.tensor(item));
  return list;
}

std::vector<Expr> Arguments::aligned(std::initializer_list<std::string_view> names) const {
  std::vector<Expr> list;
  for (const std::string_view name : names) list.push_back(tensor(name));
  return builder_.aligned(std::move(list));
}

Integers Arguments::integers(std::string_view name) const {
  Integers list;
  for (const Datum& item : (*this)[name].items()) list.push_back(item.as<int64_t>());
  return list;
}

Integers Arguments::sizes(std::string_view name, std::optional<int64_t> count) const {
  Integers list = integers(name);
  if (count && std::ssize(list) != *count) {
    reject(name, "'{}' has {} items, but needs {}", name, list.size(), *count);
  }
  for (const int64_t size : list) {
    // An extent in a tensor file has 32 bits. Below this, no sum or product of two overflows.
    if (size < 1 || size > INT32_MAX) {
      reject(name, "'{}' holds {}, but its items must be from 1 to {}", name, size, INT32_MAX);
    }
  }
  return list;
}

int64_t Arguments::axis(std::string_view name, int64_t rank) const {
  const int64_t axis = integer(name);
  if (axis < 0 || axis >= rank) reject(name, "there is no axis {} among {}", axis, rank);
  return axis;
}

Integers Arguments::axes(std::string_view name, int64_t rank) const {
  Integers list = integers(name);
  for (auto axis = list.begin(); axis != list.end(); ++axis) {
    if (*axis < 0 || *axis >= rank) reject(name, "there is no axis {} among {}", *axis, rank);
    if (std::find(list.begin(), axis, *axis) != axis) reject(name, "axis {} comes twice", *axis);
  }
  return list;
}

int Arguments::choice(std::string_view name, std::span<const std::string_view> choices) const {
  const auto& text = (*this)[name].as<std::string>();
  const auto found = std::ranges::find(choices, text);
  if (found != choices.end()) return static_cast<int>(found - choices.begin());
  std::string list;
  for (const std::string_view choice : choices) {
    list += fmt::format("{}'{}'", list.empty() ? "" : ", ", choice);
  }
  reject(name, "'{}' is '{:.40}', but {} takes only {}", name, text, operation(), list);
}

}  // namespace keener::nnef
