// What both ends of a connection ask of gRPC.
#pragma once

#include <grpc/grpc.h>

#include <array>

#include "remote/limits.h"

namespace keener::remote {

/// For each of connecting, shaking hands, and answering a ping.
inline constexpr int answer_ms = 5000;
inline constexpr int ping_interval_ms = 1000;

struct ChannelSetting {
  const char* name;
  int value;
};

inline constexpr auto channel_settings = std::to_array<ChannelSetting>({
    {GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, max_message_bytes},
    // A compressed message's size is known only after it has taken the memory.
    {GRPC_COMPRESSION_CHANNEL_ENABLED_ALGORITHMS_BITSET, 1 << GRPC_COMPRESS_NONE},
    // Pings find a peer that is frozen or cut off. By default gRPC stops sending them during a long
    // measurement, and hangs up on a peer that does not.
    {GRPC_ARG_KEEPALIVE_TIME_MS, ping_interval_ms},
    {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, answer_ms},
    {GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0},
    {GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0},
});

}  // namespace keener::remote
