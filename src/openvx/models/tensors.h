// Between the engine's tensors and OpenVX's.
#pragma once

#include "keener/tensor.h"
#include "openvx/objects/tensor.h"

namespace keener::vx {

using EngineTensor = keener::Tensor;

/// The two formats differ in their integers: NNEF's appear as 32 bits, and ONNX's as they are.
enum class ModelFormat { onnx, nnef };

/// With the sizes in the model's order. An open size is 0, and a scalar has one size of 1.
Form form_of(DataType type, const Shape& shape, ModelFormat format);

/// It shares the items unless their types differ, or they have gaps.
EngineTensor to_engine(const Tensor& tensor, DataType type, Shape shape);
/// The two have as many items.
void copy_from_engine(const EngineTensor& source, Tensor& target);

}  // namespace keener::vx
