// What the tests of OpenVX share. They use nothing but the C interface.
#pragma once

#include <VX/vx.h>
#include <VX/vxu.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#define EXPECT_OK(call) EXPECT_EQ(call, VX_SUCCESS) << log()
#define ASSERT_OK(call) ASSERT_EQ(call, VX_SUCCESS) << log()

namespace keener::vx_test {

using std::int16_t;
using std::uint8_t;
using testing::ElementsAre;
using testing::HasSubstr;

inline constexpr vx_enum host = VX_MEMORY_TYPE_HOST;
inline constexpr vx_enum wrap = VX_CONVERT_POLICY_WRAP;
inline constexpr vx_enum saturate = VX_CONVERT_POLICY_SATURATE;
inline constexpr vx_border_t replicated{VX_BORDER_REPLICATE};
inline constexpr vx_border_t grey_border{VX_BORDER_CONSTANT, {.U8 = 77}};

template <typename Handle>
vx_reference ref(Handle handle) {
  return reinterpret_cast<vx_reference>(handle);
}

template <typename Handle>
vx_status status_of(Handle handle) {
  return vxGetStatus(ref(handle));
}

template <typename T, typename Handle>
T attribute(vx_status (*query)(Handle, vx_enum, void*, vx_size), Handle handle, vx_enum name) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are attributes too
  EXPECT_EQ(query(handle, name, static_cast<void*>(&value), sizeof(T)), VX_SUCCESS);
  return value;
}

template <typename T>
T fitted(long long value, vx_enum policy) {
  using Limits = std::numeric_limits<T>;
  return policy == wrap ? value : std::clamp<long long>(value, Limits::min(), Limits::max());
}

/// An image of one channel.
template <typename T>
struct Pixels {
  Pixels(int columns, int rows, T value = 0)
      : width(columns), height(rows), values(static_cast<std::size_t>(columns) * rows, value) {}

  T& at(int x, int y) { return values[static_cast<std::size_t>(y) * width + x]; }
  [[nodiscard]] T at(int x, int y) const { return values[static_cast<std::size_t>(y) * width + x]; }
  /// As a filter sees it. An undefined border is replicated.
  [[nodiscard]] T at(int x, int y, const vx_border_t& border) const {
    const int near_x = std::clamp(x, 0, width - 1);
    const int near_y = std::clamp(y, 0, height - 1);
    const bool is_constant = border.mode == VX_BORDER_CONSTANT && (near_x != x || near_y != y);
    return is_constant ? border.constant_value.U8 : at(near_x, near_y);
  }

  int width;
  int height;
  std::vector<T> values;
};

/// Releasing its context releases whatever a test has made.
class OpenVxTest : public testing::Test {
 protected:
  OpenVxTest() {
    log().clear();
    vxRegisterLogCallback(
        context,
        [](vx_context /*context*/, vx_reference /*subject*/, vx_status /*status*/,
           const vx_char* message) { log() += std::string(message) + "\n"; },
        vx_false_e);
  }
  ~OpenVxTest() override { EXPECT_EQ(vxReleaseContext(&context), VX_SUCCESS); }

  /// All that has been logged in this test.
  static std::string& log() {
    static std::string text;
    return text;
  }

  template <typename T>
  Pixels<T> noise(int width, int height) {
    Pixels<T> pixels(width, height);
    for (T& value : pixels.values) value = static_cast<T>(random());
    return pixels;
  }

  template <typename T>
  vx_image image_of(Pixels<T> pixels) {
    vx_image image = vxCreateImage(context, pixels.width, pixels.height,
                                   sizeof(T) == 1 ? VX_DF_IMAGE_U8 : VX_DF_IMAGE_S16);
    copy(image, pixels, VX_WRITE_ONLY);
    return image;
  }

  template <typename T = std::uint8_t>
  static Pixels<T> pixels_of(vx_image image) {
    Pixels<T> pixels(attribute<int>(vxQueryImage, image, VX_IMAGE_WIDTH),
                     attribute<int>(vxQueryImage, image, VX_IMAGE_HEIGHT));
    copy(image, pixels, VX_READ_ONLY);
    return pixels;
  }

  /// Whether each pixel is within `tolerance` of `formula(x, y)`.
  template <typename T = uint8_t>
  static testing::AssertionResult holds(vx_image image,
                                        const std::function<double(int, int)>& formula,
                                        double tolerance = 0) {
    const Pixels<T> pixels = pixels_of<T>(image);
    for (int y = 0; y < pixels.height; ++y) {
      for (int x = 0; x < pixels.width; ++x) {
        if (std::abs(pixels.at(x, y) - formula(x, y)) <= tolerance) continue;
        return testing::AssertionFailure()
               << "at " << x << ", " << y << ": " << +pixels.at(x, y) << ", not " << formula(x, y);
      }
    }
    return testing::AssertionSuccess();
  }

  /// Left, top, right and bottom.
  static std::vector<vx_uint32> valid_region(vx_image image) {
    vx_rectangle_t valid{};
    EXPECT_OK(vxGetValidRegionImage(image, &valid));
    return {valid.start_x, valid.start_y, valid.end_x, valid.end_y};
  }

  /// Binary with one limit, and a range with two.
  vx_threshold threshold_of(const std::vector<int16_t>& limits,
                            vx_df_image format = VX_DF_IMAGE_U8) {
    const bool is_range = limits.size() == 2;
    vx_threshold made = vxCreateThresholdForImage(
        context, is_range ? VX_THRESHOLD_TYPE_RANGE : VX_THRESHOLD_TYPE_BINARY, format,
        VX_DF_IMAGE_U8);
    vx_pixel_value_t lower{.S16 = limits.front()};
    vx_pixel_value_t upper{.S16 = limits.back()};
    EXPECT_OK(is_range ? vxCopyThresholdRange(made, &lower, &upper, VX_WRITE_ONLY, host)
                       : vxCopyThresholdValue(made, &lower, VX_WRITE_ONLY, host));
    return made;
  }

  template <typename T>
  vx_matrix matrix_of(vx_enum type, vx_size columns, std::vector<T> cells) {
    vx_matrix made = vxCreateMatrix(context, type, columns, cells.size() / columns);
    EXPECT_OK(vxCopyMatrix(made, cells.data(), VX_WRITE_ONLY, host));
    return made;
  }

  template <typename T>
  static std::vector<T> items_of(vx_array array) {
    std::vector<T> items(attribute<vx_size>(vxQueryArray, array, VX_ARRAY_NUMITEMS));
    if (items.empty()) return items;
    EXPECT_OK(
        vxCopyArrayRange(array, 0, items.size(), sizeof(T), items.data(), VX_READ_ONLY, host));
    return items;
  }

  template <typename T>
  vx_tensor tensor_of(const std::vector<vx_size>& dims, vx_enum type, std::vector<T> items) {
    vx_tensor made =
        vxCreateTensor(context, dims.size(), dims.data(), type, type == VX_TYPE_INT16 ? 8 : 0);
    if (!items.empty()) copy(made, items, VX_WRITE_ONLY);
    return made;
  }

  template <typename T>
  static std::vector<T> items_of(vx_tensor tensor) {
    std::vector<T> items;
    copy(tensor, items, VX_READ_ONLY);
    return items;
  }

  /// Of one input and one output.
  vx_kernel user_kernel(const char* name, vx_kernel_f run, vx_enum kind = VX_TYPE_IMAGE,
                        const std::function<void(vx_kernel)>& adjust = {}) {
    const auto like_input = [](vx_node, const vx_reference* parameters, vx_uint32,
                               vx_meta_format* metas) {
      return vxSetMetaFormatFromReference(metas[1], parameters[0]);
    };
    vx_enum number = 0;
    EXPECT_OK(vxAllocateUserKernelId(context, &number));
    vx_kernel kernel = vxAddUserKernel(context, name, number, run, 2, like_input, nullptr, nullptr);
    EXPECT_OK(vxAddParameterToKernel(kernel, 0, VX_INPUT, kind, VX_PARAMETER_STATE_REQUIRED));
    EXPECT_OK(vxAddParameterToKernel(kernel, 1, VX_OUTPUT, kind, VX_PARAMETER_STATE_REQUIRED));
    if (adjust) adjust(kernel);
    EXPECT_OK(vxFinalizeKernel(kernel));
    return kernel;
  }

  vx_node add_node(vx_kernel kernel, const std::vector<void*>& parameters) const {
    vx_node node = vxCreateGenericNode(graph, kernel);
    for (vx_uint32 index = 0; index < parameters.size(); ++index) {
      EXPECT_OK(vxSetParameterByIndex(node, index, ref(parameters[index])));
    }
    return node;
  }

  [[nodiscard]] vx_image virtual_image(vx_df_image format = VX_DF_IMAGE_VIRT) const {
    return vxCreateVirtualImage(graph, 0, 0, format);
  }

  template <typename T>
  vx_scalar scalar_of(vx_enum type, T value) {
    return vxCreateScalar(context, type, &value);
  }

  template <typename T>
  static T value_of(vx_scalar scalar) {
    T value{};
    EXPECT_EQ(vxCopyScalar(scalar, &value, VX_READ_ONLY, VX_MEMORY_TYPE_HOST), VX_SUCCESS);
    return value;
  }

  /// For the immediate calls.
  void use_border(const vx_border_t& border) {
    EXPECT_EQ(vxSetContextAttribute(context, VX_CONTEXT_IMMEDIATE_BORDER, &border, sizeof(border)),
              VX_SUCCESS);
  }

  vx_context context = vxCreateContext();
  vx_graph graph = vxCreateGraph(context);
  std::mt19937 random{7};

 private:
  template <typename T>
  static void copy(vx_tensor tensor, std::vector<T>& items, vx_enum usage) {
    std::vector<vx_size> dims(attribute<vx_size>(vxQueryTensor, tensor, VX_TENSOR_NUMBER_OF_DIMS));
    EXPECT_OK(vxQueryTensor(tensor, VX_TENSOR_DIMS, dims.data(), dims.size() * sizeof(vx_size)));
    std::vector<vx_size> strides{sizeof(T)};
    for (const vx_size size : dims) strides.push_back(strides.back() * size);
    items.resize(strides.back() / sizeof(T));
    EXPECT_OK(vxCopyTensorPatch(tensor, dims.size(), nullptr, nullptr, strides.data(), items.data(),
                                usage, host));
  }

  template <typename T>
  static void copy(vx_image image, Pixels<T>& pixels, vx_enum usage) {
    const vx_rectangle_t all{0, 0, static_cast<vx_uint32>(pixels.width),
                             static_cast<vx_uint32>(pixels.height)};
    const vx_imagepatch_addressing_t layout{.stride_x = sizeof(T),
                                            .stride_y = pixels.width * int{sizeof(T)}};
    EXPECT_EQ(
        vxCopyImagePatch(image, &all, 0, &layout, pixels.values.data(), usage, VX_MEMORY_TYPE_HOST),
        VX_SUCCESS)
        << log();
  }
};

/// A kernel's test, for each of several sizes of image.
class SizedTest : public OpenVxTest, public testing::WithParamInterface<std::pair<int, int>> {
 public:
  /// A pixel; less than a vector; vectors and a rest; and enough for several threads.
  static auto sizes() {
    return testing::Values(std::pair{1, 1}, std::pair{7, 3}, std::pair{131, 37},
                           std::pair{515, 131});
  }

 protected:
  vx_image blank(vx_df_image format) { return vxCreateImage(context, width, height, format); }

  const int width = GetParam().first;
  const int height = GetParam().second;
  const Pixels<uint8_t> bytes = noise<uint8_t>(width, height);
  vx_image input = image_of(bytes);
  vx_image output = blank(VX_DF_IMAGE_U8);
  vx_image wide_output = blank(VX_DF_IMAGE_S16);
};

}  // namespace keener::vx_test
