#include "convert/script.h"

#include <gmock/gmock.h>

#include "convert/fragments.h"

namespace keener::converter {
namespace {

using testing::HasSubstr;
using testing::Not;

Port port_named(std::string name, DataType type = DataType::float32) {
  return {{std::move(name), type, std::vector<Dimension>{{2}}}};
}

TEST(Script, WritesOnlyWhatTheOutputsNeed) {
  Script script({port_named("x")}, {port_named("y")});
  const Term unused = script.variable("w", Tensor::from<float>({2}, {1, 2}), Primitive::scalar);
  script.add({.operation = "erf", .inputs = {unused}, .caveat = "never said"});
  const WrittenModel model = script.finish({script.add({"relu", {script.input(0)}})}, "net");
  EXPECT_THAT(model.caveats, testing::IsEmpty());
  ASSERT_EQ(model.files.size(), 1);
  EXPECT_EQ(*model.files.at("graph.nnef"),
            "version 1.0;\n\ngraph net( x ) -> ( y )\n{\n"
            "    x = external<scalar>(shape = [2]);\n    y = relu(x);\n}\n");
}

TEST(Script, KeepsTheNamesAndTypesThatAnIdentifierCannotSay) {
  Script script({port_named("it's.1", DataType::uint8)}, {port_named("graph"), port_named("7")});
  const WrittenModel model = script.finish({script.input(0), script.input(0)}, "");
  EXPECT_THAT(*model.files.at("graph.nnef"), HasSubstr("( it_s_1 ) -> ( _graph, _7 )"));
  EXPECT_THAT(*model.files.at("keener.ports"), HasSubstr("it_s_1: 'it\\'s.1', uint8;\n"));
}

TEST(Script, GivesLabelsThatDifferInMoreThanCase) {
  Script script({}, {port_named("y")});
  const Tensor weights = Tensor::from<float>({2}, {1, 2});
  const Term sum = script.add({"add",
                               {script.variable("../W", weights, Primitive::scalar),
                                script.variable("../w", weights, Primitive::scalar)}});
  EXPECT_THAT(script.finish({sum}, "net").files,
              testing::ElementsAre(testing::Key("___W.dat"), testing::Key("___w_1.dat"),
                                   testing::Key("graph.nnef")));
}

TEST(Fragments, BringThoseThatTheyCallAndNoOthers) {
  EXPECT_EQ(definitions_of({"conv", "relu"}), "");
  const std::string gelu = definitions_of({"gelu_erf"});
  EXPECT_LT(gelu.find("fragment erf("), gelu.find("fragment gelu_erf("));
  EXPECT_THAT(definitions_of({"hard_swish"}), Not(HasSubstr("fragment swish(")));
}

}  // namespace
}  // namespace keener::converter
