// Finding samples among a folder's files.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "formats/data/image_input.h"
#include "quantize/samples.h"

namespace keener::quantizer {

struct SampleFolder {
  std::filesystem::path path;
  Preprocess preprocess = Preprocess::none;
};

struct FolderContents {
  /// In the order of their paths. No file has been opened yet.
  Samples samples;
  /// Files that are neither hidden nor samples.
  std::vector<std::filesystem::path> skipped;
};

/// For a model with one input, each array or image under the folder is a sample. With several, a
/// file's path names its input, and the files whose paths are otherwise equal make one sample.
/// `shapes` is as in read_feeds. Throws if there is no sample.
FolderContents list_samples(const SampleFolder& folder, const std::vector<TensorSpec>& inputs,
                            const std::map<std::string, Shape>& shapes);

}  // namespace keener::quantizer
