#pragma once

namespace keener {

/// Keys's interpolating cubic with parameter `a`, at a distance that is not negative.
constexpr double keys_cubic(double distance, double a) {
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance >= 2 ? 0 : a * (((distance - 5) * distance + 8) * distance - 4);
}

}  // namespace keener
