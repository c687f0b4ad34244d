// The planner's record of values: where each lies, in a buffer of its own or in a concatenation's.
#pragma once

#include <vector>

#include "runtime/buffers.h"

namespace keener {

inline bool is_concatenation(const SizedNode& node) { return node.node->op == "Concat"; }

class Places {
 public:
  /// A value's part in a concatenation.
  struct Part {
    ValueId value = no_value;
    ValueId whole = no_value;
    int64_t axis = 0;
    int64_t start = 0;
  };

  /// The graph's inputs get theirs at once.
  Places(const SizedGraph& graph, Buffers& buffers);

  [[nodiscard]] bool has(ValueId id) const { return static_cast<bool>(places_[id]); }
  /// A value that has been given none is a constant, and gets its place now.
  const Place& of(ValueId id);
  void set(ValueId id, Place place) { places_[id] = std::move(place); }

  /// Gives a new value its place: inside its concatenation if the terms allow it to lie so. The
  /// first part to come decides that concatenation's order, and so on outwards.
  void allocate(ValueId id, const Terms& terms);

  /// Without those that are empty.
  [[nodiscard]] std::vector<Part> parts_of(const SizedNode& concatenation) const;
  /// The whole must have its place.
  [[nodiscard]] Place in_whole(const Part& part) const;

 private:
  [[nodiscard]] const Shape& shape_of(ValueId id) const { return graph_.values[id].shape; }

  const SizedGraph& graph_;
  Buffers& buffers_;
  std::vector<Place> places_;
  /// Each value's part in the first concatenation that reads it.
  std::vector<Part> homes_;
};

}  // namespace keener
