#include "formats/data/random_input.h"

#include <set>

#include "base/scratch.h"
#include "ops/elements.h"

namespace keener {
namespace {

using testing::ElementsAre;

std::set<double> values_drawn(const std::string& name, DataType type) {
  const std::vector<TensorSpec> inputs{{name, type, std::vector<Dimension>{{.size = 100}}}};
  Feeds feeds;
  add_random_inputs(feeds, inputs, {});
  const std::vector<double> values = widen<double>(feeds[name]);
  return {values.begin(), values.end()};
}

TEST(RandomInput, IntegersIndexTheSmallestTableAndMasksHideNothing) {
  EXPECT_THAT(values_drawn("token_type_ids", DataType::int64), ElementsAre(0, 1));
  EXPECT_THAT(values_drawn("attention_mask", DataType::int32), ElementsAre(1));
  EXPECT_THAT(values_drawn("valid", DataType::boolean), ElementsAre(1));
}

TEST(RandomInput, FloatsVaryFrom0To1AndRepeat) {
  for (const DataType type : {DataType::float32, DataType::float16, DataType::bfloat16}) {
    const std::set<double> values = values_drawn("x", type);
    EXPECT_GT(values.size(), 50);
    EXPECT_GE(*values.begin(), 0);
    EXPECT_LE(*values.rbegin(), 1);
    EXPECT_EQ(values, values_drawn("x", type));
  }
}

TEST(RandomInput, AnUnknownRankNeedsAShape) {
  const std::vector<TensorSpec> inputs{{"x", DataType::float32}};
  Feeds feeds;
  EXPECT_THAT([&] { add_random_inputs(feeds, inputs, {}); },
              refuses(Error::Kind::invalid_input, "--shape x="));
  add_random_inputs(feeds, inputs, {{"x", {2, 3}}});
  EXPECT_THAT(feeds["x"].shape(), ElementsAre(2, 3));
}

}  // namespace
}  // namespace keener
