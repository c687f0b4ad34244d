#include "formats/nnef/lower/operations.h"

#include "base/words.h"

namespace keener::nnef {

const Operation* find_operation(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Operation*> map;
    for (const Operations family :
         {convolution_operations(), elementwise_operations(), normalization_operations(),
          pooling_operations(), quantization_operations(), reduction_operations(),
          region_operations(), resampling_operations(), sampling_operations(),
          shape_operations()}) {
      for (const Operation& operation : family) {
        for (const std::string_view own : split(operation.names, " ")) map.emplace(own, &operation);
      }
    }
    return map;
  }();
  const auto found = by_name.find(name);
  return found != by_name.end() ? found->second : nullptr;
}

}  // namespace keener::nnef
