// What a kernel is, whether it is Keener's, an imported model or the application's.
#pragma once

#include <functional>
#include <string>

#include "base/thread_pool.h"
#include "openvx/objects/containers.h"
#include "openvx/objects/tables.h"
#include "openvx/objects/tensor.h"

namespace keener::vx {

class Node;

/// One of a kernel's parameters.
struct Slot {
  vx_enum direction = VX_INPUT;
  vx_enum kind = VX_TYPE_INVALID;
  /// Formats of an image or a pyramid, and otherwise item types. Empty for any.
  std::vector<vx_enum> accepted;
  /// Those that a scalar of 32 bits may have. Empty for any.
  std::vector<vx_enum> values;
  bool is_optional = false;
  /// What an imported model takes or gives here.
  std::optional<Form> form;

  [[nodiscard]] bool is_output() const { return direction == VX_OUTPUT; }
};

/// A node with its parameters as they are now, once delays have aged; or one replica of it.
struct Call {
  Node& node;
  /// Null where an optional one is absent.
  std::vector<Data*> arguments;
  vx_border_t border;
  Team& team;

  [[nodiscard]] bool has(int index) const { return arguments[index] != nullptr; }
  /// T must be the slot's kind.
  template <typename T>
  [[nodiscard]] T& get(int index) const {
    return static_cast<T&>(*arguments[index]);
  }
  [[nodiscard]] Image& image(int index) const { return get<Image>(index); }
  [[nodiscard]] const Form& form(int index) const { return arguments[index]->form(); }
  /// T must be the scalar's type.
  template <typename T>
  [[nodiscard]] T value(int index) const {
    return get<Scalar>(index).value<T>();
  }
};

/// What each output must be like, by its parameter's index. They start as the slots say: an image
/// or a pyramid has the size of the first input image, and a format or type is set where only one
/// is accepted. What is left at zero is up to the application.
using Wanted = std::span<Form>;

/// Some rows of a RowWork. The views are by parameter index.
struct Band {
  std::span<const ImageView> views;
  Range rows;
  /// This thread's own, on a cache line.
  std::uint8_t* scratch;

  [[nodiscard]] const PlaneView& plane(int index) const { return views[index][0]; }
};

/// A kernel's work as rows that can be done in any order, and so band by band with its neighbours.
/// Rows are those of its first output image, or without one, of its first input.
struct RowWork {
  /// It must not throw. With 4:2:0 chroma in any of its images, bands start at even rows.
  std::function<void(const Band&)> run;
  /// The rows of its inputs that these rows need. Empty means the same ones.
  std::function<Range(Range)> needs;
  int64_t scratch_bytes = 0;
  /// Where the outputs are valid. Nothing means where all the inputs are.
  std::optional<Rectangle> valid;
};

struct Definition {
  enum class Nature {
    /// It does nothing but write its outputs.
    pure,
    /// Likewise, but it may read any pixel for any other, and its outputs are valid all over.
    warping,
    /// Likewise, but it takes its own threads and reports its own steps.
    model,
    /// It is the application's code.
    foreign,
  };

  vx_enum id = 0;
  std::string name;
  std::vector<Slot> slots;
  /// Refuses what the slots cannot rule out, and completes `Wanted`. Keener's own are called again
  /// before each run if they have a scalar, whose value may have changed.
  std::function<void(const Call&, Wanted)> validate;
  /// It has one of these two. Before `run`, each output is marked as valid all over.
  std::function<RowWork(const Call&)> rows;
  std::function<void(const Call&)> run;
  Nature nature = Nature::pure;
};

}  // namespace keener::vx
