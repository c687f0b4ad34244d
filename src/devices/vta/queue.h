// One run's work for the card. Routines gather until the host needs a result, and are then one
// program; so a network that is all on the card takes one upload, one run and one download.
#pragma once

#include <map>

#include "devices/vta/compiler/routine.h"
#include "runtime/device_memory.h"

namespace keener::vta {

/// The bytes of a tensor as the card keeps them.
std::vector<uint8_t> in_card_form(const void* elements, DataType type, int64_t count);

class CardQueue : public Queue {
 public:
  /// Those of an absent residual are null.
  using Operands = std::array<DeviceAddress, output_base + 1>;

  explicit CardQueue(std::shared_ptr<Workspace> workspace) : workspace_(std::move(workspace)) {}

  /// The routine and the operands must last until `wait` or `abandon`.
  void add(const Routine& routine, const Operands& operands);

  std::shared_ptr<void> allocate(std::size_t bytes) override;
  void upload(const void* source, DeviceAddress target, DataType type, int64_t count) override;
  void download(DeviceAddress source, void* target, DataType type, int64_t count) override;
  std::optional<Fault> wait() override;
  void submit() override;
  void abandon() noexcept override;
  void start_timing() override { cycles_ = 0; }
  std::chrono::nanoseconds stop_timing() override;

 private:
  struct Call {
    const Routine* routine;
    Bases bases;
  };

  int64_t tenancy();
  /// Its address, once it holds what it should.
  int64_t reach(Region& region);
  int64_t reach(DeviceAddress address);
  Region& program_for_calls();
  void run_calls();

  std::shared_ptr<Workspace> workspace_;
  /// From the first use of the card until `wait`.
  std::optional<int64_t> tenancy_;
  std::vector<Call> calls_;
  int64_t instructions_ = 0;
  int64_t work_ = 0;
  /// By their routines' ids and bases. They stay on the card from run to run.
  std::map<std::vector<int64_t>, std::shared_ptr<Region>> programs_;
  int64_t program_bytes_ = 0;
  int64_t cycles_ = 0;
};

}  // namespace keener::vta
