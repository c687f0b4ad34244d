#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "keener/custom_operator.h"
#include "keener/tensor.h"

// What OpenCL's cl_command_queue and cl_mem point to.
struct _cl_command_queue;
struct _cl_mem;

namespace keener {

/// The release, as "major.minor.patch".
std::string version();

struct Options {
  /// At most this many threads work on one run. 0 means all that the process may use.
  int threads = 0;
  /// "cpu", "opencl", "opencl:N", "vta" or "vta:URL".
  std::string device = "cpu";
  /// "f32"; "bf16", which is f32 where the device lacks it; or, on OpenCL, "f16".
  std::string precision = "f32";
  /// Fixes inputs' open dimensions, so that the first run finds its plan ready.
  std::map<std::string, Shape> shapes;
  /// The folder of the bank whose tuned schedules are used. Empty means TUNE_BANK_PATH, else
  /// $XDG_CACHE_HOME/keener, else ~/.cache/keener. No trouble with a bank stops a model.
  std::filesystem::path bank;
  /// The most bytes that one run's tensors may take, weights and inputs apart. 0 means the
  /// machine's memory.
  std::size_t memory_limit = 0;
  /// The caller's own. The session keeps copies of those that the model uses.
  std::vector<CustomOperator> operators;
  /// The caller's own in-order queue. The session then works in it, in its context and on its
  /// device, whatever `device` says.
  _cl_command_queue* opencl_queue = nullptr;
};

struct Dimension {
  /// Empty where the model leaves the size open.
  std::optional<std::int64_t> size;
  /// The model's name for the size, if it has one.
  std::string name;
};

/// A model's input or output.
struct TensorSpec {
  std::string name;
  DataType type = DataType::undefined;
  /// Empty where not even the rank is known.
  std::optional<std::vector<Dimension>> shape;
  /// It is a Tensor::sequence, whose items the type and shape describe.
  bool is_sequence = false;
  /// It may be absent.
  bool is_optional = false;
};

/// What the model's author recorded in it.
struct Metadata {
  std::string producer;
  std::string graph_name;
  std::string domain;
  std::string description;
  std::int64_t version = 0;
  /// All of them, including a tuned model's "keener.schedules".
  std::map<std::string, std::string> properties;
};

/// Input tensors by name.
using Feeds = std::map<std::string, Tensor>;

/// A dense, row-major array at the start of a caller's OpenCL buffer.
struct OpenClTensor {
  DataType type = DataType::undefined;
  Shape shape;
  _cl_mem* buffer = nullptr;
};

/// A loaded model. It never reads its file again, and any number of threads may run it at once.
/// Copies share the model. Failures throw keener::Error.
class Session {
 public:
  explicit Session(const std::filesystem::path& model, const Options& options = {});
  /// Loads an ONNX model from memory, which is not needed afterwards.
  static Session from_bytes(std::span<const std::byte> model, const Options& options = {});

  [[nodiscard]] const std::vector<TensorSpec>& inputs() const;
  [[nodiscard]] const std::vector<TensorSpec>& outputs() const;
  [[nodiscard]] const Metadata& metadata() const;

  /// One inference. The results are in the order of outputs(), and belong to the caller.
  /// `should_stop` is asked between steps, on the calling thread; true ends the run with an Error.
  [[nodiscard]] std::vector<Tensor> run(const Feeds& feeds,
                                        const std::function<bool()>& should_stop = {}) const;

  /// Puts one inference in Options::opencl_queue, on the caller's buffers, and returns the outputs'
  /// shapes. It waits only if some step runs on the CPU. Under f16, float32 arrays hold halves.
  std::vector<Shape> enqueue(const std::map<std::string, OpenClTensor>& inputs,
                             std::span<_cl_mem* const> outputs) const;

 private:
  class State;
  explicit Session(std::shared_ptr<State> state);

  std::shared_ptr<State> state_;
};

}  // namespace keener
