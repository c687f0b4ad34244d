// How the functions that name a kernel make its node, and how the immediate ones run it.
#pragma once

#include "openvx/api/boundary.h"

namespace keener::vx {

/// One parameter, as such a function was given it.
class Argument {
 public:
  /// Numbers, or a structure, for the scalar or the array that the kernel takes. Null for none.
  struct Bytes {
    const void* data;
    vx_size size;
  };

  // NOLINTBEGIN(google-explicit-constructor): they make the lists of arguments readable.
  template <typename Object>
  Argument(Object* handle) : handle_(handle) {}
  template <typename Number>
    requires std::is_arithmetic_v<Number>
  Argument(const Number& value) : bytes_{&value, sizeof(value)} {}
  Argument(Bytes bytes) : bytes_(bytes) {}
  // NOLINTEND(google-explicit-constructor)

  /// Null if it is absent.
  [[nodiscard]] std::shared_ptr<Data> data(Context& context, const Slot& slot) const;

 private:
  const void* handle_ = nullptr;
  Bytes bytes_{};
};

/// A failure leaves the graph without the node.
vx_node standard_node(vx_graph graph, vx_enum kernel,
                      std::initializer_list<Argument> arguments) noexcept;

/// Runs a graph of one node, under the context's border.
vx_status run_at_once(vx_context context, vx_enum kernel,
                      std::initializer_list<Argument> arguments) noexcept;

}  // namespace keener::vx
