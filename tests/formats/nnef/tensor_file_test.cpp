#include "formats/nnef/tensor_file.h"

#include <gmock/gmock.h>

#include <cstring>

#include "keener/error.h"
#include "ops/elements.h"

namespace keener::nnef {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

enum Offset : std::size_t {
  length = 4,
  rank = 8,
  extents = 12,
  bits = 44,
  code = 48,
  parameters = 52
};

void put(std::string& file, std::size_t offset, std::uint32_t word) {
  std::memcpy(&file[offset], &word, sizeof word);
}

std::string list_file(std::uint32_t count, std::uint32_t width, std::uint32_t item_code,
                      const std::string& items) {
  std::string file = std::string("\x4e\xef\x01") + std::string(125, '\0') + items;
  put(file, length, items.size());
  put(file, rank, 1);
  put(file, extents, count);
  put(file, bits, width);
  put(file, code, item_code);
  return file;
}

std::vector<double> items_in(const std::string& file) {
  return widen<double>(read_items(read_header(file), file));
}

std::string refusal_of(const std::string& file) {
  try {
    read_header(file);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(TensorFile, ReadsBackEveryTypeThatItWrites) {
  using enum DataType;
  for (const DataType type : {float16, float32, float64, int8, int16, int32, int64, uint8, uint16,
                              uint32, uint64, boolean}) {
    const Tensor tensor = converted(Tensor::from<int>({3, 3}, {1, 0, 7, 0, 0, 100, 3, 0, 9}), type);
    const std::string file = tensor_file_of(tensor);
    EXPECT_EQ(read_header(file).type, type);
    EXPECT_EQ(read_header(file).shape, tensor.shape());
    EXPECT_EQ(items_in(file), widen<double>(tensor)) << name_of(type);
  }
}

TEST(TensorFile, ReadsItemsOfAnyWidth) {
  EXPECT_THAT(items_in(list_file(3, 4, 1, "\x1f\x80")), ElementsAre(1, 15, 8));
  EXPECT_THAT(items_in(list_file(3, 4, 4, "\x1f\x80")), ElementsAre(1, -1, -8));
  EXPECT_THAT(items_in(list_file(3, 3, 2, "\x3d\x80")), ElementsAre(1, 7, 3));
  EXPECT_THAT(items_in(list_file(2, 24, 4, "\x01\x02\x03\xfe\xff\xff")), ElementsAre(0x030201, -2));
  EXPECT_THAT(items_in(list_file(3, 1, 5, "\xa0")), ElementsAre(1, 0, 1));
  EXPECT_THAT(items_in(list_file(2, 8, 5, std::string("\x07\0", 2))), ElementsAre(1, 0));
}

TEST(TensorFile, TakesTheOldMarkOfSignedIntegers) {
  std::string file = list_file(1, 8, 1, "\xff");
  EXPECT_THAT(items_in(file), ElementsAre(255));
  put(file, parameters, 1);
  EXPECT_THAT(items_in(file), ElementsAre(-1));
}

TEST(TensorFile, SaysWhatIsWrong) {
  const std::string good = list_file(2, 8, 1, "ab");
  const auto with = [&](std::size_t offset, std::uint32_t word) {
    std::string file = good;
    put(file, offset, word);
    return refusal_of(file);
  };
  for (std::size_t size = 2; size < good.size(); ++size) {
    EXPECT_THAT(refusal_of(good.substr(0, size)), HasSubstr("truncated"));
  }
  EXPECT_THAT(refusal_of(good + 'c'), HasSubstr("too long"));
  EXPECT_THAT(with(0, 0x0002ef4e), HasSubstr("version is 2.0"));
  EXPECT_THAT(with(rank, 9), HasSubstr("9 axes"));
  EXPECT_THAT(with(extents, 3), HasSubstr("3 items of 8 bits take 3"));
  EXPECT_THAT(with(code, 0), HasSubstr("floats have 8 bits"));
  EXPECT_THAT(with(code, 0x70001), HasSubstr("vendor 7"));
}

}  // namespace
}  // namespace keener::nnef
