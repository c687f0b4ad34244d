// Cases on bytes, made from those on floats. Wherever the arithmetic is exact, so is the test.
#include <map>

#include "devices/case_parts.h"
#include "ops/elements.h"
#include "ops/quantized_linear.h"

namespace keener::test {
namespace {

using Input = QuantizedInput;

Coding any_coding(Random& random, float scale) {
  const bool is_signed = random.one_in(3);
  const auto zero =
      static_cast<int>(random.among({int64_t{0}, int64_t{255}, random.between(0, 255)}));
  return {scale, zero - (is_signed ? 128 : 0), is_signed};
}

void code_input(Random& random, Case& made, std::size_t input, float scale) {
  const Coding coding = any_coding(random, scale);
  made.inputs[input].type = type_of(coding);
  Codings::set_input(made.attributes, input, coding);
}

CaseInput fixed(DataType type, const Shape& shape, const std::function<int64_t()>& draw) {
  Integers numbers(element_count(shape));
  std::ranges::generate(numbers, draw);
  return {.type = type,
          .shape = shape,
          .is_constant = true,
          .contents = converted(Tensor::from(shape, numbers), type)};
}

/// Each kind leads to another form on some set: small, with a few outliers, or all over the range.
void quantize_weights(Random& random, Case& made, int64_t channels) {
  const DataType type = random.among({DataType::int8, DataType::uint8});
  const int64_t middle = type == DataType::int8 ? 0 : 128;
  const int extreme_odds = random.among({1, 40, 40, 100000});
  made.inputs[Input::weights] = fixed(type, made.inputs[Input::weights].shape, [&] {
    return middle +
           (random.one_in(extreme_odds) ? random.among({-128, 127}) : random.between(-20, 20));
  });
  if (middle == 0 && random.one_in(2)) return;
  const int64_t spread = random.among({0, 0, 127});
  made.inputs[Input::weight_zeros] = fixed(type, {random.among({int64_t{1}, channels})}, [&] {
    return middle + random.between(-spread, spread);
  });
}

void add_quantized_epilogue(Random& random, Case& made, int64_t channels) {
  made.inputs[Input::scales] = floats({random.among({int64_t{1}, channels})}, random.one_in(2));
  made.inputs[Input::scales].low = 1e-3F;
  // The largest would overflow an integer on the way to a byte.
  made.inputs[Input::scales].high = random.one_in(8) ? 1e7F : 1e-2F;
  if (random.one_in(3)) write_rounding({-100, 155, 0.37F}, made.attributes);
  Epilogue epilogue = Epilogue::read(made.attributes);
  const bool gives_bytes = !random.one_in(3);
  const bool is_exact =
      gives_bytes || is_singular(epilogue.activation.function) || random.one_in(2);
  if (is_exact) {
    epilogue.activation = random.among<Formula>({{}, {Function::clamp, -30, 400}, {Function::abs}});
  } else {
    epilogue.activation = {Function::gelu};
    made.tolerance = 1e-5;
  }
  epilogue.residual_last = epilogue.residual_last && epilogue.activation.function == Function::abs;
  epilogue.write(made.attributes);
  if (made.inputs[Input::residual].type != DataType::undefined && !epilogue.residual_last &&
      !random.one_in(3)) {
    code_input(random, made, Input::residual, 0.3F);
  }
  if (gives_bytes)
    Codings::set_output(made.attributes, any_coding(random, random.among({1.0F, 1.0F, 0.7F})));
}

Case quantized_linear(Random& random, Case made) {
  const Shape& weights = made.inputs[Input::weights].shape;
  const int64_t channels = made.op == "Conv" ? weights.front() : weights.back();
  const bool is_computed =
      made.op == "MatMul" && (!made.inputs[Input::weights].is_constant || weights.size() > 2);
  made.op = "Quantized" + made.op;
  made.tolerance = 0;
  made.inputs.resize(Input::weight_zeros + 1);
  const DataType type = made.inputs[Input::data].type =
      random.one_in(4) ? DataType::int8 : DataType::uint8;
  if (!random.one_in(4)) made.inputs[Input::data_zero] = {type};
  if (is_computed) {
    const DataType right = made.inputs[Input::weights].type =
        random.among({DataType::int8, DataType::uint8});
    if (!random.one_in(4)) made.inputs[Input::weight_zeros] = {right};
  } else {
    quantize_weights(random, made, channels);
  }
  if (random.one_in(5)) {
    made.inputs[Input::bias] = made.inputs[Input::residual] = {};
    made.attributes.erase("activation");
  } else {
    add_quantized_epilogue(random, made, channels);
  }
  return made;
}

/// As in a network's last layers, after a Relu: much of each window is padding, which is zeros.
Case small_image(Random& random) {
  const int64_t inputs = random.between(32, 38);
  const int64_t kernel = random.among({3, 3, 5});
  const auto pad = [&] {
    return random.among({kernel / 2, kernel / 2, random.between(0, kernel - 1)});
  };
  const int64_t stride = random.among({1, 1, 2});
  Case made = quantized_linear(
      random, {"Conv",
               {{"pads", Integers{kernel / 2, kernel / 2, pad(), pad()}},
                {"strides", Integers{stride, stride}}},
               {floats({random.between(1, 2), inputs, random.between(3, 8), random.between(3, 8)}),
                floats({random.between(1, 70), inputs, kernel, kernel}, true)}});
  if (!random.one_in(4)) made.inputs[Input::data_zero] = {};
  return made;
}

/// Every product is as large as can be, and the sums lie on either side of Winograd's limit.
Case extreme_sums(Random& random) {
  const int64_t inputs = random.among({114, 115});
  const int64_t weight = random.among({-128, 127});
  const int64_t zero = random.among({0, 255});
  Case made{"QuantizedConv", {}, std::vector<CaseInput>(Input::weight_zeros + 1)};
  made.inputs[Input::data] = fixed(DataType::uint8, {1, inputs, 6, 6}, [&] { return 255 - zero; });
  made.inputs[Input::data_zero] = fixed(DataType::uint8, {}, [&] { return zero; });
  made.inputs[Input::weights] = fixed(DataType::int8, {2, inputs, 3, 3}, [&] { return weight; });
  return made;
}

Case byte_pool(Random& random, Case made) {
  if (made.op == "MaxPool") {
    made.inputs[0].type = random.among({DataType::int8, DataType::uint8});
    return made;
  }
  made.op = "QuantizedAveragePool";
  code_input(random, made, 0, 0x1p-8F);
  if (random.one_in(3)) return made;
  Codings::set_output(made.attributes, any_coding(random, 0.003F));
  made.tolerance = 1;
  return made;
}

Case quantized_chain(Random& random) {
  const Shape shape = any_shape(random, random.between(0, 4));
  Case made{"QuantizedChain", {}, {floats(shape)}};
  const bool is_table = random.one_in(3);
  if (is_table) {
    made.attributes = program_attributes({{any_formula(random, kernels::first_binary_function)}});
  } else {
    made.inputs.push_back(floats(narrowed(random, shape)));
    std::vector<Instruction> program{{{random.among({Function::add, Function::multiply})}, 0, 1}};
    if (random.one_in(2)) program.push_back({{Function::clamp, 0, 6}, 2});
    made.attributes = program_attributes(program);
  }
  for (std::size_t i = 0; i < made.inputs.size(); ++i) {
    if (is_table || !random.one_in(4)) code_input(random, made, i, 0.011F);
  }
  if (is_table || !random.one_in(4))
    Codings::set_output(made.attributes, any_coding(random, 0.02F));
  return made;
}

Case conversion(Random& random) {
  const DataType type = random.among({DataType::int8, DataType::uint8});
  const CaseInput scale{.type = DataType::float32, .low = 0.002F, .high = 0.02F};
  const Shape shape = any_shape(random, random.between(0, 4));
  if (random.one_in(2)) return {"QuantizeLinear", {}, {floats(shape), scale, {type}}};
  return {"DequantizeLinear",
          {},
          {{type, shape}, scale, random.one_in(3) ? CaseInput() : CaseInput{type}}};
}

}  // namespace

std::vector<CaseFamily> narrow_families(const std::vector<CaseFamily>& on_floats) {
  using enum Algorithm;
  struct Variant {
    int count;
    std::vector<Algorithm> algorithms;
  };
  const std::map<std::string, Variant> quantized{
      {"MatMul", {100, {direct}}},
      {"GroupedConvolution", {80, {direct}}},
      {"LongTapConvolution", {20, {direct}}},
      {"PointwiseConvolution", {80, {direct}}},
      {"Convolution3x3", {60, {direct, winograd4}}},
      {"PictureConvolution", {30, {direct}}},
      {"DepthwiseConvolution", {50, {direct, depthwise}}},
      {"NarrowGroupConvolution", {30, {direct, depthwise}}}};
  const std::map<std::string, int> in_bfloats{
      {"MatMul", 100}, {"LongTapConvolution", 20}, {"PointwiseConvolution", 40}};

  std::vector<CaseFamily> families{
      {"QuantizedChain", 300, quantized_chain},
      {"Conversion", 100, conversion},
      {"QuantizedSmallImage", 30, small_image, {direct}, Arithmetic::integers},
      {"ExtremeSums", 16, extreme_sums, {direct, winograd4}, Arithmetic::integers}};
  for (const CaseFamily& family : on_floats) {
    const auto changed_by = [&](Case (*change)(Random&, Case)) {
      return [change, make = family.make](Random& random) { return change(random, make(random)); };
    };
    if (const auto found = quantized.find(family.name); found != quantized.end()) {
      families.push_back({"Quantized" + family.name, found->second.count,
                          changed_by(quantized_linear), found->second.algorithms,
                          Arithmetic::integers});
    }
    if (const auto found = in_bfloats.find(family.name); found != in_bfloats.end()) {
      families.push_back(
          {"Bfloat" + family.name, found->second, family.make, {bfloat16}, Arithmetic::bfloats});
    }
    if (family.name == "Pool") families.push_back({"BytePool", 100, changed_by(byte_pool)});
  }
  return families;
}

}  // namespace keener::test
