// The data objects that hold others.
#pragma once

#include "openvx/objects/image.h"

namespace keener::vx {

/// In a pyramid, an object array or a delay.
inline constexpr vx_size most_items = 1 << 16;

/// A new object of the form's kind.
std::shared_ptr<Data> make_like(const Home& home, const Form& form);
/// Of an object array or a delay of `count` objects like the exemplar.
Form container_form(vx_enum kind, const Form& exemplar, vx_size count);

class Pyramid : public Data {
 public:
  using Data::Data;

  static std::shared_ptr<Pyramid> make(const Home& home, const Form& form);

  [[nodiscard]] Image& level(vx_size index) const { return static_cast<Image&>(*items_[index]); }

 private:
  void lay_out() override;
};

class ObjectArray : public Data {
 public:
  using Data::Data;

  /// Of objects that exist already.
  static std::shared_ptr<ObjectArray> of(std::vector<std::shared_ptr<Data>> items);

 private:
  void lay_out() override;
};

/// Its items are its slots, from the newest.
class Delay : public Data {
 public:
  using Data::Data;

  /// The oldest object becomes the newest.
  void age();

 private:
  void lay_out() override;
};

}  // namespace keener::vx
