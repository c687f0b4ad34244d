// The HTTP layer on loopback. The card's routes are the ones that answer without reading a body.
#include <gmock/gmock.h>

#include <array>

#include "net/socket.h"
#include "nic/nic.h"

namespace keener::serve {
namespace {

TEST(Channel, ABodyThatIsStillOwedAfterTheAnswerHasATimeLimit) {
  const GateSettings settings{.client_timeout = std::chrono::seconds(1)};
  const nic::Nic card({.cores = 1, .memory_bytes = 1 << 20}, settings, 0);
  const net::Patience patience{.deadline = Clock::now() + std::chrono::seconds(60)};
  const net::Descriptor socket = net::connect_to(settings.address, card.port(), patience);
  ASSERT_TRUE(
      net::send_all(socket, "POST /device HTTP/1.1\r\nContent-Length: 5\r\n\r\n", patience));

  std::string answer;
  std::array<char, 1024> piece{};
  while (const std::size_t size = net::receive_some(socket, piece, patience)) {
    answer.append(piece.data(), size);
  }
  EXPECT_THAT(answer, testing::HasSubstr("needs the parameter 'insn_addr'"));
  EXPECT_FALSE(patience.has_run_out());
}

}  // namespace
}  // namespace keener::serve
