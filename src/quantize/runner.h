// Running the original model, and drafts of it, over samples.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string_view>

#include "api/loaded_model.h"
#include "formats/onnx/draft.h"
#include "quantize/samples.h"

namespace keener::quantizer {

struct Progress {
  std::string_view phase;
  std::size_t done = 0;
  std::size_t total = 1;
};

/// Called before each sample's run. It may throw, to stop.
using OnProgress = std::function<void(const Progress&)>;

/// Uses no tuned schedules, so that the result does not depend on the bank.
class Runner {
 public:
  Runner(const std::filesystem::path& model, Options options, OnProgress on_progress);

  [[nodiscard]] const LoadedModel& original() const { return original_; }
  [[nodiscard]] LoadedModel load(const onnx::Draft& draft) const;

  void report(const Progress& progress) const;
  /// Errors name the sample.
  void for_each(std::string_view phase, const Samples& samples,
                const std::function<void(const Feeds&)>& visit) const;

 private:
  Options options_;
  OnProgress on_progress_;
  LoadedModel original_;
};

}  // namespace keener::quantizer
