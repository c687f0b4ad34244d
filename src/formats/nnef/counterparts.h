// The operations that mean just what one of ONNX's operators does. Both directions read these.
#pragma once

#include <array>
#include <string_view>

namespace keener::nnef {

struct Counterpart {
  std::string_view nnef;
  std::string_view onnx;
};

inline constexpr auto unary_counterparts = std::to_array<Counterpart>({
    {"abs", "Abs"},     {"acos", "Acos"},         {"acosh", "Acosh"}, {"asin", "Asin"},
    {"asinh", "Asinh"}, {"atan", "Atan"},         {"atanh", "Atanh"}, {"ceil", "Ceil"},
    {"cos", "Cos"},     {"cosh", "Cosh"},         {"exp", "Exp"},     {"floor", "Floor"},
    {"log", "Log"},     {"neg", "Neg"},           {"not", "Not"},     {"rcp", "Reciprocal"},
    {"relu", "Relu"},   {"sigmoid", "Sigmoid"},   {"sign", "Sign"},   {"sin", "Sin"},
    {"sinh", "Sinh"},   {"softplus", "Softplus"}, {"sqrt", "Sqrt"},   {"tan", "Tan"},
    {"tanh", "Tanh"},
});

/// Apart from how they broadcast.
inline constexpr auto binary_counterparts = std::to_array<Counterpart>({
    {"add", "Add"},
    {"and", "And"},
    {"div", "Div"},
    {"eq", "Equal"},
    {"ge", "GreaterOrEqual"},
    {"gt", "Greater"},
    {"le", "LessOrEqual"},
    {"lt", "Less"},
    {"max", "Max"},
    {"min", "Min"},
    {"mul", "Mul"},
    {"or", "Or"},
    {"pow", "Pow"},
    {"sub", "Sub"},
});

inline constexpr auto reduction_counterparts = std::to_array<Counterpart>({
    {"max_reduce", "ReduceMax"},
    {"mean_reduce", "ReduceMean"},
    {"min_reduce", "ReduceMin"},
    {"sum_reduce", "ReduceSum"},
});

}  // namespace keener::nnef
