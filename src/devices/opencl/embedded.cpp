// The kernels' text.
#include <stdexcept>

#include "base/embed.h"
#include "devices/opencl/source.h"

#define KEENER_KERNEL_FILES(EACH) \
  EACH(add_splits)                \
  EACH(attention)                 \
  EACH(channelwise)               \
  EACH(common)                    \
  EACH(convert)                   \
  EACH(elementwise)               \
  EACH(finish)                    \
  EACH(functions)                 \
  EACH(gather)                    \
  EACH(layer_norm)                \
  EACH(look_up)                   \
  EACH(product)                   \
  EACH(product_block)             \
  EACH(product_direct)            \
  EACH(product_staged)            \
  EACH(reduce)                    \
  EACH(resize)                    \
  EACH(roofs)                     \
  EACH(rows)                      \
  EACH(softmax)                   \
  EACH(tile)                      \
  EACH(transpose)                 \
  EACH(winograd_input)            \
  EACH(winograd_output)

namespace keener::opencl {
namespace embedded {

#define KEENER_EMBED_KERNEL(name) KEENER_EMBED(name##_file, KEENER_FILE(#name ".cl"))
KEENER_KERNEL_FILES(KEENER_EMBED_KERNEL)

}  // namespace embedded

std::string_view embedded_file(std::string_view name) {
#define KEENER_FIND_KERNEL(file) \
  if (name == #file) return embedded::file##_file();
  KEENER_KERNEL_FILES(KEENER_FIND_KERNEL)
  throw std::logic_error("there is no kernel file " + std::string(name));
}

}  // namespace keener::opencl
