// Runs a document at load: fragments and expressions become a series of plain operations.
#pragma once

#include <optional>
#include <span>

#include "formats/nnef/language/datum.h"
#include "formats/nnef/language/syntax.h"

namespace keener::nnef {

struct Invocation {
  const Fragment& operation;
  /// One for each parameter.
  std::span<const Datum> arguments;
  /// What "?" stands for.
  Primitive generic = Primitive::any;
  /// The identifier of the graph that is being worked out.
  std::string_view target;
  /// It is a line of graph.quant.
  bool is_annotation = false;
};

/// An error that the caret shows at an argument.
class ArgumentError : public Error {
 public:
  ArgumentError(std::size_t position, const std::string& message, Kind kind = Kind::invalid_model)
      : Error(kind, message), position_(position) {}

  [[nodiscard]] std::size_t position() const { return position_; }

 private:
  std::size_t position_;
};

/// What makes something of the operations. The expander adds a place to its errors.
class Backend {
 public:
  virtual ~Backend() = default;

  /// The result, or the tuple of them. Nothing has a fragment's own body expanded; without one, the
  /// result is Unknown. No argument is Unknown.
  virtual std::optional<Datum> apply(const Invocation& invocation) = 0;
  /// Told of each operation that has no body, and that `apply` could not be asked for or left.
  virtual void skip(const Invocation& invocation) = 0;
  virtual std::vector<int64_t> shape_of(TensorId tensor) = 0;
  /// Told of each identifier of the graph. Returns what it stands for from then on.
  virtual Datum define(std::string_view identifier, const Datum& tensor) = 0;
};

/// For a document that `check` has passed.
void expand(const Document& document, Backend& backend);

}  // namespace keener::nnef
