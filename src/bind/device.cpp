#include "bind/device.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <utility>

#include "base/words.h"

namespace keener::bind {

std::string Device::name() const {
  if (logical) return fmt::format("{}{}", vendor == Vendor::ascend ? "NPU" : "GPU", *logical);
  return address.empty() ? fmt::format("card{}", card.value_or(0)) : address;
}

std::optional<std::string> pci_address(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ":.");
  std::array<unsigned, 4> numbers{};
  if (parts.size() != numbers.size()) return std::nullopt;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const char* last = parts[index].data() + parts[index].size();
    const auto [end, error] = std::from_chars(parts[index].data(), last, numbers[index], 16);
    if (error != std::errc() || end != last) return std::nullopt;
  }
  return pci_address(numbers[0], numbers[1], numbers[2], numbers[3]);
}

std::optional<int> id_number(std::string_view text) {
  const std::optional<std::int64_t> number = whole_number(text);
  if (!number || *number < 0 || !std::in_range<int>(*number)) return std::nullopt;
  return static_cast<int>(*number);
}

std::optional<int> number_after(std::string_view prefix, std::string_view text) {
  return text.starts_with(prefix) ? id_number(text.substr(prefix.size())) : std::nullopt;
}

}  // namespace keener::bind
