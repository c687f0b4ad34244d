// What the targets that run a model share.
#pragma once

#include "formats/data/random_input.h"
#include "keener/keener.h"

namespace keener::fuzz {

// A fuzzer finds most among small cases that end soon.
inline constexpr std::size_t memory_limit = std::size_t{1} << 20;
inline constexpr double most_input_elements = 10'000;
inline constexpr int most_steps = 100;

/// Nothing if an input would be large.
inline std::optional<Feeds> small_feeds(std::span<const TensorSpec> inputs,
                                        std::int64_t open_size) {
  std::map<std::string, Shape> shapes;
  for (const TensorSpec& input : inputs) {
    Shape& shape = shapes[input.name];
    double elements = 1;
    for (const Dimension& axis : input.shape.value_or(std::vector<Dimension>(2))) {
      shape.push_back(axis.size.value_or(open_size));
      elements *= static_cast<double>(shape.back());
    }
    if (elements > most_input_elements) return std::nullopt;
  }
  Feeds feeds;
  add_random_inputs(feeds, inputs, shapes);
  return feeds;
}

inline std::function<bool()> after_some_steps() {
  return [steps = 0]() mutable { return ++steps > most_steps; };
}

}  // namespace keener::fuzz
