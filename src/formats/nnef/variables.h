// A model's variables, from their tensor files.
#pragma once

#include <map>
#include <unordered_map>

#include "formats/model_file.h"
#include "formats/nnef/container.h"
#include "formats/nnef/lower/arguments.h"
#include "formats/nnef/tensor_file.h"

namespace keener::nnef {

class Variables {
 public:
  Variables(Container& container, Weights weights) : container_(container), weights_(weights) {}

  /// Lowers `variable`. Where the file holds codes, so does the result, until they are decoded.
  Expr load(const Arguments& call);

  [[nodiscard]] bool holds_codes(const Expr& x) const { return codes_.contains(x.id()); }
  /// `x` itself, unless it holds codes. Their file must then say what they stand for.
  [[nodiscard]] Expr with_real_values(const Expr& x) const;
  /// Equal for variables that share their data. Empty for any other tensor.
  [[nodiscard]] std::string key_of(const Expr& x) const;

  [[nodiscard]] bool are_absent() const { return first_missing_.has_value(); }
  [[nodiscard]] const std::vector<std::filesystem::path>& files() const { return files_; }

 private:
  struct Stored {
    Shape shape;
    DataType type = DataType::undefined;
    Expr value;
  };
  struct Codes {
    std::string file;
    TensorHeader header;
  };

  Expr read(const Arguments& call, const Member& file, const Shape& shape);
  Expr stand_in(const Arguments& call, const std::string& name, const Shape& shape);

  Container& container_;
  Weights weights_;
  std::map<std::string, Stored> by_key_;
  std::unordered_map<ValueId, std::string> keys_;
  std::unordered_map<ValueId, Codes> codes_;
  std::vector<std::filesystem::path> files_;
  std::optional<std::string> first_missing_;
};

}  // namespace keener::nnef
