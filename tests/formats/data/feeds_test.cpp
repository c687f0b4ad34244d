#include "formats/data/feeds.h"

#include "base/scratch.h"
#include "formats/nnef/tensor_file.h"

namespace keener {
namespace {

TEST(ReadFeeds, BlamesTheInputForADamagedNnefTensor) {
  const ScratchFolder folder;
  const std::string whole = nnef::tensor_file_of(Tensor::from({2}, std::vector<float>{1, 2}));
  const std::vector<std::string> files{
      folder.write("x.dat", whole.substr(0, whole.size() - 1)).string()};
  const std::vector<TensorSpec> inputs{{"x", DataType::float32}};
  EXPECT_THAT([&] { read_feeds(files, inputs, {}, Preprocess::none); },
              refuses(Error::Kind::invalid_input, "x.dat': it is truncated"));
}

}  // namespace
}  // namespace keener
