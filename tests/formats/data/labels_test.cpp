#include "formats/data/labels.h"

#include "base/scratch.h"

namespace keener {
namespace {

using namespace std::string_view_literals;
using testing::ElementsAre;

TEST(Labels, AreTheSameHoweverSaved) {
  for (const std::string_view text : {"ant\nwild bee\n", "ant\nwild bee", "ant\r\nwild bee\r\n",
                                      "ant\rwild bee\r", "\xef\xbb\xbf\x61nt\nwild bee\n",
                                      " ant\t\nwild bee \n\n \n", "\nant\r\r\nwild bee\r\r\n"}) {
    EXPECT_THAT(parse_labels(text, 2), ElementsAre("ant", "wild bee")) << text;
  }
}

TEST(Labels, BlankLinesKeepThePlacesOfUnnamedClasses) {
  EXPECT_THAT(parse_labels("\nant\n\nbee\n", 4), ElementsAre("", "ant", "", "bee"));
}

TEST(Labels, AnotherCountIsRefused) {
  EXPECT_THAT([] { parse_labels("name\nant\nbee\n", 2); },
              refuses(Error::Kind::invalid_input, "3 labels"));
  EXPECT_THAT([] { parse_labels("ant\n\n", 2); }, refuses(Error::Kind::invalid_input, "2 classes"));
  EXPECT_THAT([] { parse_labels("", 2); }, refuses(Error::Kind::invalid_input, "0 labels"));
}

TEST(Labels, OtherEncodingsAreRefused) {
  for (const std::string_view text : {"ant\ncaf\xe9\n", "ant\r\ncaf\xe9\r\n", "ant\rcaf\xe9\r"}) {
    EXPECT_THAT([&] { parse_labels(text, 2); },
                refuses(Error::Kind::invalid_input, "line 2 is not UTF-8"));
  }
  EXPECT_THAT([] { parse_labels("\xff\xfex\0"sv, 1); },
              refuses(Error::Kind::invalid_input, "UTF-16"));
  EXPECT_THAT([] { parse_labels("x\0\n\0"sv, 1); }, refuses(Error::Kind::invalid_input, "UTF-16"));
}

}  // namespace
}  // namespace keener
