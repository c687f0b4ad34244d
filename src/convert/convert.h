// From ONNX to NNEF and back.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "formats/data/image_input.h"
#include "keener/session.h"

namespace keener::converter {

struct Request {
  std::filesystem::path model;
  /// Its suffix decides the form.
  std::filesystem::path output;
  /// Its shapes fix the model's open dimensions.
  Options options;
  /// The sample, as read_feeds takes it. Other inputs are random.
  std::vector<std::string> sample_files;
  Preprocess preprocess = Preprocess::none;
};

/// One output on the sample, in the two models.
struct Difference {
  std::string output;
  /// Infinite if only one of them has a NaN somewhere.
  double largest_difference = 0;
  /// The largest finite magnitude in the original.
  double largest_value = 0;
};

struct Report {
  std::vector<Difference> differences;
  /// Where the result only approximates the original, or why there was no sample.
  std::vector<std::string> warnings;
};

/// The output appears whole or not at all, once it has been loaded and run.
Report convert(const Request& request);

}  // namespace keener::converter
