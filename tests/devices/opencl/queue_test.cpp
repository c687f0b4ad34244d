// Large tensors on their way to a device behind a bus, and back.
#include "devices/opencl/queue.h"

#include <gtest/gtest.h>

#include <numeric>

#include "devices/opencl/spy.h"

namespace keener::test {
namespace {

class StagedTransfers : public testing::Test {
 protected:
  /// The first device, taken to have memory of its own.
  static opencl::Machine behind_a_bus(int threads) {
    const std::shared_ptr<opencl::Context> real = opencl::Context::shared(0);
    opencl::Hardware hardware = real->hardware();
    hardware.shares_host_memory = false;
    opencl::library().clRetainContext(real->handle());
    return {.context = std::make_shared<opencl::Context>(
                hardware, opencl::Owned<cl_context>(real->handle()), nullptr),
            .host_threads = threads};
  }

  static std::vector<std::int32_t> counting_from(int first) {
    std::vector<std::int32_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), first);
    return numbers;
  }

  /// A little over one piece.
  static constexpr int64_t count = opencl::Staging::piece_bytes / sizeof(std::int32_t) + 5;
  static constexpr int64_t bytes = count * sizeof(std::int32_t);
};

TEST_F(StagedTransfers, ArriveWholeHoweverManyAreUnderWay) {
  constexpr int tensors = 3;
  opencl::CommandQueue queue(behind_a_bus(2));
  const std::shared_ptr<void> buffer = queue.allocate(tensors * bytes);
  for (const int run : {0, 10}) {
    std::vector<std::vector<std::int32_t>> sent;
    std::vector fetched(tensors, std::vector<std::int32_t>(count));
    for (int i = 0; i < tensors; ++i) {
      queue.upload(sent.emplace_back(counting_from(run + i)).data(), {buffer.get(), i * bytes},
                   DataType::int32, count);
    }
    for (int i = 0; i < tensors; ++i) {
      queue.download({buffer.get(), i * bytes}, fetched[i].data(), DataType::int32, count);
    }
    ASSERT_FALSE(queue.wait());
    EXPECT_TRUE(fetched == sent);
  }
}

TEST_F(StagedTransfers, GoInPiecesOnlyWhereThreadsCanShareTheCopy) {
  const std::vector<std::int32_t> sent = counting_from(0);
  for (const int threads : {1, 2}) {
    opencl::CommandQueue queue(behind_a_bus(threads));
    const std::shared_ptr<void> buffer = queue.allocate(bytes);
    const auto send = [&] { queue.upload(sent.data(), {buffer.get()}, DataType::int32, count); };
    EXPECT_EQ(calls_of(spy.write, send), threads == 1 ? 1 : 2);
    ASSERT_FALSE(queue.wait());
  }
}

TEST_F(StagedTransfers, DeliverNothingOnceAbandoned) {
  opencl::CommandQueue queue(behind_a_bus(2));
  const std::shared_ptr<void> buffer = queue.allocate(bytes);
  const std::vector<std::int32_t> sent = counting_from(1);
  std::vector<std::int32_t> fetched(count);
  queue.upload(sent.data(), {buffer.get()}, DataType::int32, count);
  queue.download({buffer.get()}, fetched.data(), DataType::int32, count);
  queue.abandon();
  ASSERT_FALSE(queue.wait());
  EXPECT_EQ(fetched.back(), 0);
}

}  // namespace
}  // namespace keener::test
