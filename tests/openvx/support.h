// What the tests of OpenVX share. They use nothing but the C interface.
#pragma once

#include <VX/vx.h>
#include <VX/vxu.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace keener::vx_test {

template <typename Handle>
vx_reference ref(Handle handle) {
  return reinterpret_cast<vx_reference>(handle);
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
    vx_uint32 width = 0;
    vx_uint32 height = 0;
    EXPECT_EQ(vxQueryImage(image, VX_IMAGE_WIDTH, &width, sizeof(width)), VX_SUCCESS);
    EXPECT_EQ(vxQueryImage(image, VX_IMAGE_HEIGHT, &height, sizeof(height)), VX_SUCCESS);
    Pixels<T> pixels(static_cast<int>(width), static_cast<int>(height));
    copy(image, pixels, VX_READ_ONLY);
    return pixels;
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
  std::mt19937 random{7};

 private:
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

}  // namespace keener::vx_test
