// From a model's file to something that runs: what Session and the reports share.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "formats/model_file.h"
#include "runtime/model.h"

namespace keener {

class LoadedModel {
 public:
  /// To try in turn. 32 suits sequences, and images that are halved five times. 1 suits a decoder,
  /// whose mask must be as long as its cache and its tokens together, or broadcast.
  static constexpr std::array<int64_t, 2> likely_open_sizes{32, 1};

  /// Throws if the file has gaps. Afterwards nothing refers to the file. Schedules come from the
  /// bank and the model, unless `choose` is given: with Device::best_guess, neither is read.
  /// `name` is for a profiler.
  LoadedModel(ModelFile file, const Options& options, ScheduleChoice choose = {},
              const std::string& name = "");

  /// Errors name the file.
  static LoadedModel open(const std::filesystem::path& path, const Options& options,
                          const ScheduleChoice& choose = {});

  [[nodiscard]] const std::vector<TensorSpec>& inputs() const { return inputs_; }
  [[nodiscard]] const std::vector<TensorSpec>& outputs() const { return outputs_; }
  [[nodiscard]] const Metadata& metadata() const { return metadata_; }
  [[nodiscard]] Model& model() const { return *model_; }

  /// Inputs without elements, with an open first dimension as 1 and any other as `open_size`.
  /// Nothing if that is needed and not given.
  [[nodiscard]] std::optional<std::vector<Tensor>> likely_inputs(
      std::optional<int64_t> open_size = {}) const;

  /// With integers as int64, if the model's format gives them no width. `run` does this itself.
  [[nodiscard]] Feeds widened(const Feeds& feeds) const;

  [[nodiscard]] std::vector<Tensor> run(const Feeds& feeds, const TraceSink& trace = {},
                                        const StopCheck& should_stop = {}) const;
  /// Session::enqueue.
  [[nodiscard]] std::vector<Shape> enqueue(const std::map<std::string, OpenClTensor>& inputs,
                                           std::span<_cl_mem* const> outputs) const;

 private:
  std::vector<TensorSpec> inputs_;
  std::vector<TensorSpec> outputs_;
  Metadata metadata_;
  std::unique_ptr<Model> model_;
  /// In the profiler's log, if there is one.
  TraceText name_ = 0;
  bool has_callers_queue_;
  bool has_abstract_types_;
};

}  // namespace keener
