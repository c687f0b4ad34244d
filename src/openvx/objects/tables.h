// The data objects that are one dense run of items.
#pragma once

#include <optional>

#include "openvx/objects/data.h"

namespace keener::vx {

class Scalar : public Data {
 public:
  using Data::Data;

  /// A null value is zeros.
  static std::shared_ptr<Scalar> of(Context& context, vx_enum type, const void* value,
                                    vx_size size);

  void require_size(vx_size size) const;

  template <typename T>
  [[nodiscard]] T value() const {
    return read<T>().front();
  }
  template <typename T>
  void assign(T value) {
    write<T>().front() = value;
  }

 private:
  void lay_out() override;
};

class Array : public Data {
 public:
  using Data::Data;

  /// For kernels: the items that it has.
  template <typename T>
  [[nodiscard]] std::span<const T> contents() const {
    return read<T>().first(size_);
  }
  /// For kernels: keeps as many of `values` as there is room for.
  template <typename T>
  void assign(std::span<const T> values) {
    size_ = std::min(values.size(), form_.count);
    std::ranges::copy(values.first(size_), write<T>().begin());
  }

  void append(vx_size count, const void* items, vx_size stride);
  void truncate(vx_size size);
  /// Each run starts with a virtual array empty.
  void clear() { size_ = 0; }
  [[nodiscard]] Patch patch(vx_size start, vx_size end) const;

  void query(const Query& query) override;

 private:
  void lay_out() override;
  [[nodiscard]] Patch room(vx_size start, vx_size count) const;

  vx_size size_ = 0;
};

class Lut : public Data {
 public:
  using Data::Data;

  /// The entry for an input of zero.
  [[nodiscard]] vx_uint32 offset() const;
  void query(const Query& query) override;

 private:
  void lay_out() override;
};

/// Its items are vx_uint32.
class Distribution : public Data {
 public:
  using Data::Data;

  void query(const Query& query) override;

 private:
  void lay_out() override;
};

class Matrix : public Data {
 public:
  using Data::Data;

  [[nodiscard]] vx_coordinates2d_t origin() const;
  /// Fills it with a vx_pattern_e, for good unless that is VX_PATTERN_OTHER.
  void draw(vx_enum pattern, vx_size origin_column, vx_size origin_row);
  void query(const Query& query) override;

 private:
  void lay_out() override;

  vx_enum pattern_ = VX_PATTERN_OTHER;
  std::optional<vx_coordinates2d_t> origin_;
};

/// Its items are vx_int16.
class Convolution : public Data {
 public:
  using Data::Data;

  [[nodiscard]] vx_uint32 scale() const { return scale_; }
  void query(const Query& query) override;
  void set(const Setting& setting) override;

 private:
  void lay_out() override;

  vx_uint32 scale_ = 1;
};

/// Its items are vx_pixel_value_t.
class Threshold : public Data {
 public:
  /// A binary threshold's value is its lower one.
  enum class Part { lower, upper, when_true, when_false };

  using Data::Data;

  [[nodiscard]] int value(Part part) const;
  [[nodiscard]] Patch patch(Part part) const;

 private:
  void lay_out() override;
};

/// Its items are vx_coordinates2df_t.
class Remap : public Data {
 public:
  using Data::Data;

  [[nodiscard]] Patch patch(const vx_rectangle_t& rectangle, vx_enum coordinate_type) const;

 private:
  void lay_out() override;
};

}  // namespace keener::vx
