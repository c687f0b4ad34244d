// The three things that a client can ask of a card, wherever that is.
#pragma once

#include <memory>
#include <string>

#include "base/arithmetic.h"
#include "devices/vta/card/card.h"

namespace keener::vta {

/// Thread-safe.
class Link {
 public:
  struct Facts {
    /// For messages.
    std::string name;
    Speeds speeds;
    /// The memory that this client may use.
    Range space;
    /// Other processes can reach it too.
    bool is_shared = false;
  };

  Link() = default;
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  virtual ~Link() = default;

  [[nodiscard]] virtual const Facts& facts() const = 0;
  virtual void write(int64_t address, std::span<const uint8_t> bytes) = 0;
  virtual void read(int64_t address, std::span<uint8_t> bytes) = 0;
  /// Returns its cycles, or 0 if the card does not count them.
  virtual int64_t run(int64_t address, int64_t instructions) = 0;
};

/// To a card of its own, in this process.
std::unique_ptr<Link> open_local_link(const CardSettings& settings,
                                      const kernels::Kernels& kernels);

/// To a card's REST routes. The URL's query may have `base` and `size`, which narrow the space.
std::unique_ptr<Link> open_remote_link(std::string_view url);

/// Decimal, or hexadecimal after "0x". Nothing for any other text, or beyond 63 bits.
std::optional<int64_t> parse_address(std::string_view text);

}  // namespace keener::vta
