// The steps before and after a network, from one place in the card's memory to another.
#pragma once

#include "devices/vta/card/card.h"
#include "nic/query.h"

namespace keener::nic {

/// For one call.
inline constexpr int64_t most_processed_elements = 1 << 24;

/// Does what the query says, as docs/nic.md defines it, and returns the bytes written. It writes
/// nothing unless all is well, and the two places may overlap.
int64_t process(const vta::Card& card, Query query);

}  // namespace keener::nic
