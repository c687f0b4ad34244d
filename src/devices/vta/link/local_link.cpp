#include <algorithm>

#include "devices/vta/link/link.h"

namespace keener::vta {
namespace {

class LocalLink : public Link {
 public:
  LocalLink(const CardSettings& settings, const kernels::Kernels& kernels)
      : facts_{"the VTA", settings.speeds, {lowest_address, settings.memory_bytes}},
        card_(settings, kernels) {}

  [[nodiscard]] const Facts& facts() const override { return facts_; }

  void write(int64_t address, std::span<const uint8_t> bytes) override {
    std::ranges::copy(bytes, card_.memory(address, std::ssize(bytes)).begin());
  }

  void read(int64_t address, std::span<uint8_t> bytes) override {
    std::ranges::copy(card_.memory(address, std::ssize(bytes)), bytes.begin());
  }

  int64_t run(int64_t address, int64_t instructions) override {
    return card_.run(address, instructions).total;
  }

 private:
  Facts facts_;
  Card card_;
};

}  // namespace

std::unique_ptr<Link> open_local_link(const CardSettings& settings,
                                      const kernels::Kernels& kernels) {
  return std::make_unique<LocalLink>(settings, kernels);
}

}  // namespace keener::vta
