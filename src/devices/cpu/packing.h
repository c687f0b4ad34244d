// Weights in the order that kernels read them.
#pragma once

#include <map>
#include <memory>
#include <tuple>

#include "base/layout.h"
#include "base/memory.h"
#include "devices/cpu/machine.h"
#include "devices/cpu/pairing.h"
#include "graph/constant.h"
#include "runtime/workload.h"

namespace keener::cpu {

/// Matrices cut into panels of columns, as kernels::Product reads them.
struct Panels {
  /// Picks the elements from their tensor. The first axis counts the matrices and the last their
  /// columns; those between are the depth.
  Layout source;
  int64_t width = 0;
  int64_t lanes = 0;

  [[nodiscard]] int64_t columns() const { return source.shape.back(); }
  [[nodiscard]] int64_t depth() const { return source.size() / source.shape.front() / columns(); }
  [[nodiscard]] int64_t matrix_size() const;
};

/// The outputs along one side of a tile.
inline int winograd_side(Algorithm algorithm) { return algorithm == Algorithm::winograd2 ? 2 : 4; }

/// Packs one matrix of depth x columns at run time, for a product of two activations.
void pack_matrix(const kernels::Kernels& kernels, const float* source, int64_t depth_stride,
                 int64_t column_stride, kernels::Extent extent, int64_t panel_width, float* packed);

/// A model's packed weights, which all its plans share.
class PackedWeights {
 public:
  using Floats = std::shared_ptr<const float>;

  /// What a kernels::Product multiplies by.
  struct Right {
    Floats panels;
    /// Null unless the algorithm is a paired one, and the weights suit that.
    std::shared_ptr<const Pairing> pairing;

    [[nodiscard]] kernels::ColumnBalances balances_from(int64_t column) const {
      return pairing ? pairing->columns_from(column) : kernels::ColumnBalances();
    }
  };

  explicit PackedWeights(const kernels::Kernels& kernels) : kernels_(kernels) {}

  /// If the panels hold all of the constant, they take its place in memory.
  Floats panels(const std::shared_ptr<Constant>& constant, const Panels& form);
  /// The same for `direct`, or for `paired`, which takes one matrix.
  Right product(const std::shared_ptr<Constant>& constant, const Panels& form, Algorithm algorithm);
  /// For one matrix of 3 x 3 x depth, with Winograd's positions in place of the taps.
  Right winograd(const std::shared_ptr<Constant>& constant, const Panels& form,
                 Algorithm algorithm);

  /// For kernels::DepthwiseLine. `form` has one square matrix for each group.
  Floats depthwise(const std::shared_ptr<Constant>& constant, const Panels& form);

  /// What `make` returned when this was first asked for these constants and this form.
  template <typename Derived, typename Make>
  std::shared_ptr<Derived> derived(const std::shared_ptr<Constant>& constant,
                                   const std::shared_ptr<Constant>& companion, const Panels& form,
                                   const Make& make, Algorithm algorithm = Algorithm::direct) {
    std::shared_ptr<void>& kept = derived_[{key_of(constant, form, algorithm), companion}];
    if (!kept) kept = make();
    return std::static_pointer_cast<Derived>(kept);
  }

  /// Zeroed, and counted among the weights.
  template <typename Element>
  std::shared_ptr<Element> allocate(int64_t count) {
    bytes_ += count * sizeof(Element);
    return std::static_pointer_cast<Element>(slabs_.allocate(count * sizeof(Element)));
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  using Key = std::tuple<std::shared_ptr<Constant>, Shape, Shape, int64_t, int64_t, Algorithm>;

  static Key key_of(const std::shared_ptr<Constant>& constant, const Panels& form,
                    Algorithm algorithm);

  /// Balances a stack of `layers` matrices, if the algorithm asks for that.
  [[nodiscard]] Right prepared(const std::shared_ptr<float>& panels, const Panels& form,
                               Algorithm algorithm, int64_t layers, int64_t depth) const;

  const kernels::Kernels& kernels_;
  /// Layers lie in the order of their first use, so prefetching past one reaches the next.
  SlabAllocator slabs_;
  std::map<Key, Right> packed_;
  std::map<std::pair<Key, std::shared_ptr<Constant>>, std::shared_ptr<void>> derived_;
  std::size_t bytes_ = 0;
};

}  // namespace keener::cpu
