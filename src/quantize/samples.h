// The inputs on which a model is calibrated and judged.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "keener/session.h"

namespace keener::quantizer {

class Runner;

/// Read anew for each pass, so that memory does not grow with the number of files.
struct Sample {
  /// For messages, such as "'cats/7.jpg'".
  std::string name;
  /// The empty name stands for a model's only input.
  std::function<Feeds()> read;
};

using Samples = std::vector<Sample>;

/// Checks all that is given against the model, and takes batches apart. Errors name the sample.
/// `runner` must outlive the result.
Samples single_samples(const Samples& given, const Runner& runner);

struct SampleSplit {
  Samples calibration;
  /// Empty if there is only one sample.
  Samples held_out;
};

SampleSplit hold_out(Samples samples);

/// At most `most` of the samples, evenly spread, and read once and for all.
Samples few_in_memory(const Samples& samples, std::size_t most);

}  // namespace keener::quantizer
