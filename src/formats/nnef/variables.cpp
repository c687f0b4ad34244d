#include "formats/nnef/variables.h"

#include <algorithm>

#include "base/in_file.h"
#include "base/words.h"
#include "formats/nnef/language/lexer.h"
#include "formats/nnef/lower/quantization.h"
#include "formats/onnx/foreign.h"
#include "ops/elements.h"

namespace keener::nnef {
namespace {

std::string file_for_label(const Arguments& call) {
  const auto& label = call["label"].as<std::string>();
  const auto is_allowed = [](char character) {
    return is_word_character(character) || std::string_view("-./\\").find(character) < 4;
  };
  if (label.empty() || !std::ranges::all_of(label, is_allowed)) {
    call.reject("label", "a label must be made of letters, digits and _ - . / \\");
  }
  const std::optional<std::string> path = path_within(label + std::string(tensor_suffix));
  if (!path) call.reject("label", "this label leads out of the model");
  return *path;
}

/// Older exporters drop the axes of size 1 at the end, or add some.
bool is_the_same_shape(Shape left, Shape right) {
  left.resize(std::max(left.size(), right.size()), 1);
  right.resize(left.size(), 1);
  return left == right;
}

TensorHeader header_of(const Member& file) {
  return in_file(file.path, [&] {
    if (file.bytes.starts_with(onnx::git_lfs_signature)) {
      fail(ErrorKind::invalid_model, "it is {}", onnx::describe_foreign_file(file.bytes));
    }
    return read_header(file.bytes);
  });
}

}  // namespace

Expr Variables::load(const Arguments& call) {
  const Shape shape = call.sizes("shape");
  const std::string name = file_for_label(call);
  const auto [entry, is_new] =
      by_key_.try_emplace(lower_case(name), Stored{shape, call.generic_type()});
  Stored& stored = entry->second;
  if (stored.shape != shape || stored.type != call.generic_type()) {
    call.reject("label", "an earlier variable with this label is {} of {}",
                shape_text(stored.shape), name_of(primitive_for(stored.type)));
  }
  if (!is_new) return stored.value;

  const std::optional<Member> file = container_.find(name);
  if (file && first_missing_) {
    fail(ErrorKind::file, "this variable has its file, but an earlier one lacks '{}'",
         *first_missing_);
  }
  stored.value = file ? read(call, *file, shape) : stand_in(call, name, shape);
  keys_[stored.value.id()] = entry->first;
  return stored.value;
}

Expr Variables::read(const Arguments& call, const Member& file, const Shape& shape) {
  files_.push_back(file.path);
  TensorHeader header = header_of(file);
  if (!is_the_same_shape(header.shape, shape)) {
    call.reject("shape", "the shape is {}, but '{}' holds {}", shape_text(shape),
                file.path.string(), shape_text(header.shape));
  }
  header.shape = shape;
  const Primitive wanted = primitive_for(call.generic_type());
  const Primitive found = primitive_for(header.type);
  const bool has_codes = wanted == Primitive::scalar && found == Primitive::integer;
  if (found != wanted && !has_codes) {
    call.reject("label", "the variable is {}, but '{}' holds {}", name_of(wanted),
                file.path.string(), name_of(header.type));
  }
  const DataType type = has_codes ? header.type : call.generic_type();
  const Expr value = call.builder().constant(std::make_shared<Constant>(type, shape, [=] {
    return converted(read_items(header, file.bytes, file.mapping.get()), type);
  }));
  if (has_codes) codes_[value.id()] = {file.path, header};
  return value;
}

Expr Variables::stand_in(const Arguments& call, const std::string& name, const Shape& shape) {
  if (weights_ == Weights::required || !files_.empty()) {
    throw ArgumentError(1, fmt::format("the model has no file '{}'", name), ErrorKind::file);
  }
  if (!first_missing_) first_missing_ = name;
  const DataType type = call.generic_type();
  return call.builder().constant(std::make_shared<Constant>(type, shape, [=] {
    Tensor zeros(type, shape);
    fill_with(0, zeros);
    return zeros;
  }));
}

Expr Variables::with_real_values(const Expr& x) const {
  const auto found = codes_.find(x.id());
  if (found == codes_.end()) return x;
  const auto& [file, header] = found->second;
  if (header.range) return decoded(x, *header.range, header.bits);
  fail(ErrorKind::invalid_model,
       "'{}' holds integers, and no standard quantisation in {} says what they stand for", file,
       quantization_file);
}

std::string Variables::key_of(const Expr& x) const {
  const auto found = keys_.find(x.id());
  return found != keys_.end() ? found->second : "";
}

}  // namespace keener::nnef
