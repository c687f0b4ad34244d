#include "formats/data/npy.h"

#include <random>

#include "base/scratch.h"

namespace keener {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

std::string npy_file(const std::string& header, const std::string& elements) {
  return "\x93NUMPY\x01\x00"s + static_cast<char>(header.size()) + '\0' + header + elements;
}

std::string bytes_file(const std::string& shape, const std::string& elements) {
  return npy_file("{'descr': '|u1', 'fortran_order': True, 'shape': " + shape + ", }\n", elements);
}

template <typename T>
std::vector<T> parsed(const std::string& file) {
  const Tensor tensor = parse_npy(file);
  return {tensor.values<T>().begin(), tensor.values<T>().end()};
}

TEST(Npy, ReadsFortranOrder) {
  EXPECT_THAT(parsed<std::uint8_t>(bytes_file("(2, 3)", "\1\4\2\5\3\6")),
              ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(parsed<std::uint8_t>(bytes_file("()", "\7")), ElementsAre(7));
  EXPECT_EQ(parse_npy(bytes_file("(2, 0)", "")).shape(), (Shape{2, 0}));
}

TEST(Npy, ReadsOtherWritersHeaders) {
  const std::string header = R"({"shape":(2L,),"fortran_order":False,"descr":">i2"})";
  EXPECT_THAT(parsed<std::int16_t>(npy_file(header, "\1\2\xff\xfe")), ElementsAre(258, -2));
}

TEST(Npy, AnyByteButZeroIsTrue) {
  const Tensor tensor =
      parse_npy(npy_file("{'descr': '|b1', 'fortran_order': False, 'shape': (3,)}", "\0\1\xff"s));
  EXPECT_EQ(std::string(static_cast<const char*>(tensor.data()), 3), "\0\1\1"s);
}

TEST(Npy, RefusesFalseSizesBeforeAllocating) {
  const auto parsing = [](const std::string& shape) {
    return [shape] { parse_npy(bytes_file(shape, "four")); };
  };
  EXPECT_THAT(parsing("(1000000000000000,)"), refuses(Error::Kind::invalid_input, "truncated"));
  EXPECT_THAT(parsing("(4611686018427387905, 4)"),
              refuses(Error::Kind::invalid_input, "truncated"));
  EXPECT_THAT(parsing("(99999999999999999999,)"), refuses(Error::Kind::invalid_input, "damaged"));
  EXPECT_THAT(parsing("(-2, -2)"), refuses(Error::Kind::invalid_input, "damaged"));
  EXPECT_THAT(parsing("(3,)"), refuses(Error::Kind::invalid_input, "more than one array"));
}

TEST(Npy, RefusesEveryTruncationAndLaterVersions) {
  std::string file = bytes_file("(2, 2)", "four");
  for (std::size_t size = 0; size < file.size(); ++size) {
    EXPECT_THAT([&] { parse_npy(file.substr(0, size)); },
                refuses(Error::Kind::invalid_input, "truncated"))
        << size;
  }
  file[6] = 4;
  EXPECT_THAT([&] { parse_npy(file); }, refuses(Error::Kind::unsupported, "version 4"));
}

TEST(Npy, ADamagedFileGivesAnErrorOrOnlyBytesThatItHas) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string file = bytes_file("(2, 2)", "four");
    file[random() % file.size()] = static_cast<char>(random());
    try {
      EXPECT_LE(parse_npy(file).byte_size(), file.size());
    } catch (const Error& error) {
      EXPECT_NE(error.kind(), Error::Kind::out_of_memory);
    }
  }
}

}  // namespace
}  // namespace keener
