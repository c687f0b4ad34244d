// The language, by what small documents compute or why they are refused.
#include <gmock/gmock.h>

#include "api/loaded_model.h"
#include "base/error.h"
#include "formats/nnef/ports.h"
#include "formats/nnef/reader.h"
#include "ops/elements.h"

namespace keener::nnef {
namespace {

using testing::HasSubstr;

ModelFile read_text(const std::string& text) {
  const Files files{{"graph.nnef", std::make_shared<const std::string>(text)}};
  return read(*container_of(files, "")).model;
}

/// `body` starts on line 4, and x is [1, 2, 3].
std::string document(const std::string& body, const std::string& fragments = "") {
  return "version 1.0; extension KHR_enable_fragment_definitions "
         "KHR_enable_operator_expressions;\n" +
         fragments + "\ngraph g(x) -> (y) { x = external(shape = [3]);\n" + body + "\n}";
}

std::vector<double> result_of(const std::string& text) {
  const LoadedModel model(read_text(text), {.threads = 1});
  return widen<double>(model.run({{"x", Tensor::from<float>({3}, {1, 2, 3})}})[0]);
}

std::string error_in(const std::string& text) {
  try {
    read_text(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Language, WorksOutExpressions) {
  for (const auto& [expression, expected] : std::vector<std::pair<std::string, double>>{
           {"1 + 2 * 3 - 4", 3},
           {"7 / 2", 3},
           {"2 ^ 3 * 2", 16},
           {"-2.0 ^ 2.0", -4},
           {"10 - 3 - 2", 5},
           {"integer(-1.5)", -2},
           {"integer('12') + length_of('abc' + string(45))", 17},
           {"1 < 2 && !(2.0 >= 3.0) || false", 1},
           {"3 in [1, 2, 3]", 1},
           {"'ab' == 'a' + 'b'", 1},
           {"([1, 2] + [3] * 2)[3]", 3},
           {"length_of([1, 2, 3, 4][1:3] + [5, 6][:1] + [7, 8][1:])", 4},
           {"(1, 2.5)[1]", 2.5},
           {"[for i in range_of([0] * 5) if i != 1 yield i * i][2]", 9},
           {"[for i in [1, 2], j in [10, 20] yield i + j][1]", 22},
           {"4 if false else 5 if true else [1][9]", 5},
           {"shape_of(x)[0]", 3},
           {"1.5e1 + 2E-1", 15.2}}) {
    const std::string body = "y = constant(shape = [1], value = [scalar(" + expression + ")]);";
    EXPECT_FLOAT_EQ(result_of(document(body))[0], expected) << expression;
  }
}

TEST(Language, AppliesOperatorsToTensors) {
  EXPECT_THAT(result_of(document("y = select(x > 1.0 && !(x == 3.0), -x ^ 2.0, 1.0 + x / 2.0);")),
              testing::ElementsAre(1.5, -4, 2.5));
}

TEST(Language, CallsFragmentsThatRecurAreGenericOrGiveSeveralResults) {
  const std::string fragments = R"(
    fragment power(x: tensor<scalar>, n: integer = 2) -> (y: tensor<scalar>) {
      y = x * power(x, n = n - 1) if n > 1 else x;
    }
    fragment ends<?>(x: tensor<?>) -> (first: tensor<?>, rest: tensor<?>[]) {
      parts = split(x, axis = 0, ratios = [1, 1, 1]);
      first, rest = (parts[0], parts[1:]);
    })";
  EXPECT_THAT(result_of(document("a, [b, c] = ends(power(x, n = 3));"
                                 "y = concat([c, power(b), a], axis = 0);",
                                 fragments)),
              testing::ElementsAre(27, 64, 1));
}

TEST(Language, PointsAtTheFault) {
  EXPECT_EQ(error_in(document("\ty = rleu(x);")),
            "graph.nnef:4:6: 'rleu' is neither a standard operation nor a fragment of this file; "
            "did you mean 'relu'?\n"
            "    4 |     y = rleu(x);\n"
            "      |         ^~~~");
}

TEST(Language, ShortensALongLineBetweenCharacters) {
  const std::string euro = "\xe2\x82\xac";
  std::string half;
  for (int i = 0; i < 50; ++i) half += euro;
  const std::string line = half + half;
  const Source source{"graph.nnef", line};
  const std::string message = Place{&source, source.text.substr(half.size(), 3)}.annotated("here");
  EXPECT_THAT(message, testing::AllOf(HasSubstr("| ..." + euro), HasSubstr(euro + "...\n")));
}

TEST(Language, SaysWhatIsWrongAndWhere) {
  for (const auto& [body, expected] : std::vector<std::pair<std::string, std::string>>{
           {"y = relu(x)", "4:12: expected ';'"},
           {"y = relu(z);", "4:10: 'z' is not defined"},
           {"y = relu(x); y = relu(x);", "4:14: 'y' is already defined"},
           {"z = relu(x);", "3:16: 'y' is never assigned"},
           {"y = add(x, 1);",
            "4:12: the argument 'y' of 'add' must be tensor<scalar>, not integer"},
           {"y = softmax(x, axis = [0]);", "4:16: 'softmax' has no parameter 'axis'; did you mean"},
           {"y = softmax(x, [0]);", "4:16: only tensors go by position"},
           {"y = sum_reduce(x);", "4:5: 'sum_reduce' needs the argument 'axes'"},
           {"y = softmax(x, axes = [1]);", "4:23: there is no axis 1 among 1"},
           {"y = reshape(x, shape = [2, -1]);", "4:24: this shape cannot hold the 3 items"},
           {"y = x + constant(shape = [2], value = [0.0]);", "4:7: the shapes 3 and 2 do not"},
           {"y = pad(x, padding = [(1, 1)], border = 'wrap');", "4:41: 'border' is 'wrap', but"},
           {"[y, z] = split(x, axis = 0, ratios = [1, 1, 1]);", "4:1: there are 2 names here"},
           {"y = x * scalar(1 / 0);", "4:18: division by zero"},
           {"y = x * scalar(2 ^ 64);", "4:18: the result does not fit"},
           {"y = x * [1.0][1];", "4:14: the index is 1"},
           {"y = update(x, x);", "4:12: only a variable can be updated"},
           {"y = variable(shape = [1], label = 'a/../../b');", "4:35: this label leads out"},
           {"y = variable(shape = [1], label = 'w');", "4:35: the model has no file 'w.dat'"},
           {"y = x * .5;", "4:9: unexpected '.'"}}) {
    EXPECT_THAT(error_in(document(body)), HasSubstr("graph.nnef:" + expected));
  }
}

TEST(Language, NamesTheCallsThatLedToAFault) {
  const std::string fragment =
      "fragment f(x: tensor<scalar>) -> (y: tensor<scalar>) { y = squeeze(x, axes = [0]); }";
  EXPECT_THAT(error_in(document("y = f(x);", fragment)),
              testing::AllOf(HasSubstr("graph.nnef:2:78: axis 0 has the size 3"),
                             HasSubstr("in 'f', called at graph.nnef:4:5")));
}

TEST(Language, NeedsItsExtensionsSwitchedOn) {
  EXPECT_THAT(error_in("version 1.0; graph g(x) -> (y) { x = external(shape = [1]); y = x + x; }"),
              HasSubstr("needs 'extension KHR_enable_operator_expressions;'"));
  EXPECT_THAT(error_in("version 1.0; fragment f(x: tensor<scalar>) -> (y: tensor<scalar>);"),
              HasSubstr("needs 'extension KHR_enable_fragment_definitions;'"));
  EXPECT_THAT(error_in("version 1.0; graph g(x) -> (y) { x = external(shape = [1]); y = [1.0]; }"),
              HasSubstr("make one with constant("));
  EXPECT_THAT(error_in("version 2.0;"), HasSubstr("Keener reads NNEF 1.0"));
}

TEST(Language, RefusesWhatPassesALimit) {
  const auto calling = [](const std::string& value) {
    return error_in(document(
        "y = f(x, n = 40);",
        "fragment f(x: tensor<scalar>, n: integer) -> (y: tensor<scalar>) { y = " + value + "; }"));
  };
  EXPECT_THAT(calling("f(x, n = n)"), HasSubstr("deeper than the limit of 1000"));
  EXPECT_THAT(calling("f(f(x, n = n - 1), n = n - 1) if n > 0 else x"),
              HasSubstr("limit of 200000 operations"));
  EXPECT_THAT(calling("add_n([x] * 1000000000)"), HasSubstr("limit of 16000000 steps"));
  EXPECT_THAT(calling(std::string(300, '(') + "x" + std::string(300, ')')),
              HasSubstr("nesting is limited"));
  EXPECT_THAT(calling("pad(x, padding = [(0, 2000000000)], border = 'reflect-even')"),
              HasSubstr("the limit is 16777216"));
}

TEST(Language, ListsEveryOperationWithoutABodyAsAGap) {
  const ModelFile model =
      read_text(document("a = f(x); b = relu(a); c = f(b); y = h(c);",
                         "fragment f(x: tensor<scalar>) -> (y: tensor<scalar>);"
                         "fragment h(x: tensor<scalar>) -> (y: tensor<scalar>);"));
  ASSERT_EQ(model.gaps.size(), 2);
  EXPECT_THAT(model.gaps[0].nodes, testing::ElementsAre("a", "c"));
  EXPECT_EQ(model.gaps[1].op, "h");
}

// Users' converted models hold this version, so the text must never change.
TEST(Ports, Version1Opens) {
  const PortAliases aliases =
      parse_ports({"keener.ports", "version 1;\nx_1: 'it\\'s.1', uint8;\n"});
  EXPECT_EQ(aliases.at("x_1").name, "it's.1");
  EXPECT_EQ(aliases.at("x_1").type, DataType::uint8);
}

}  // namespace
}  // namespace keener::nnef
