// libFuzzer's target for NNEF's tensor files: any bytes are refused with an Error, or give a tensor
// that survives being written and read again.
#include <cstdlib>
#include <cstring>

#include "formats/nnef/tensor_file.h"
#include "keener/error.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace keener;
  const auto read = [](std::string_view file) {
    return nnef::read_items(nnef::read_header(file), file);
  };
  Tensor tensor;
  try {
    tensor = read({data, size});
  } catch (const Error&) {
    return 0;
  }
  const Tensor copy = read(nnef::tensor_file_of(tensor));
  if (copy.type() != tensor.type() || copy.shape() != tensor.shape() ||
      (copy.size() > 0 && std::memcmp(copy.data(), tensor.data(), copy.byte_size()) != 0)) {
    std::abort();
  }
  return 0;
}
