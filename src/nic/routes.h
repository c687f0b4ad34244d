// The answers to the card's routes. docs/nic.md states them.
#pragma once

#include "devices/vta/card/card.h"
#include "nic/query.h"
#include "serve/http/response.h"

namespace keener::nic {

serve::Response download(const vta::Card& card, int64_t address, int64_t bytes);
serve::Response upload(const vta::Card& card, int64_t address, std::string_view bytes);

/// The card's settings; or, if the query names a program, its listing.
serve::Response describe(const vta::Card& card, Query query);
serve::Response run_program(vta::Card& card, Query query);
serve::Response run_processing_logic(const vta::Card& card, Query query);

}  // namespace keener::nic
