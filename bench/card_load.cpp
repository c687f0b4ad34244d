// Closed-loop clients on the model of the VTA-NIC, in modelled time alone.
//
//   keener_card_load MODEL serial|parallel CORES CLIENTS
//
// A request is the one program that the model compiles to, with the bank's schedules. It prints the
// times at which each was sent and answered, in milliseconds.
#include <fmt/core.h>

#include <deque>
#include <random>

#include "api/inputs.h"
#include "bank/stored_schedules.h"
#include "base/words.h"
#include "devices/cpu/cpu_device.h"
#include "devices/vta/link/workspace.h"
#include "devices/vta/vta_device.h"
#include "formats/data/random_input.h"
#include "formats/model_file.h"
#include "passes/passes.h"
#include "runtime/model.h"

namespace keener::vta {
namespace {

constexpr int64_t timed_requests = 400;

/// Runs nothing, and keeps what each program would cost.
class Recorder : public Link {
 public:
  Recorder(const CardSettings& settings, std::vector<Tasks>& programs)
      : facts_{"the recorder", settings.speeds, {lowest_address, settings.memory_bytes}},
        card_(settings, cpu::choose_kernels("")),
        programs_(programs) {}

  [[nodiscard]] const Facts& facts() const override { return facts_; }
  void read(int64_t /*address*/, std::span<uint8_t> bytes) override { std::ranges::fill(bytes, 0); }

  void write(int64_t address, std::span<const uint8_t> bytes) override {
    std::ranges::copy(bytes, card_.memory(address, std::ssize(bytes)).begin());
  }

  int64_t run(int64_t address, int64_t instructions) override {
    programs_.push_back(tasks_of(Stream(card_.code(address, instructions), facts_.space.end),
                                 facts_.speeds.units, card_.memory(0, 1).data(), INT64_MAX));
    return 0;
  }

 private:
  Facts facts_;
  Card card_;
  std::vector<Tasks>& programs_;
};

Tasks program_of(const char* path, const CardSettings& settings) {
  std::vector<Tasks> programs;
  std::unique_ptr<Device> device =
      make_device(std::make_shared<Workspace>(std::make_unique<Recorder>(settings, programs)),
                  cpu::make_device(cpu::Machine::detect(1)));
  ModelFile file = read_model(path);
  simplify(file.graph);
  device->adapt(file.graph);
  const Choices choices = read_stored_schedules(device->target(), {}, file.metadata).choices;
  Feeds feeds;
  add_random_inputs(feeds, specs_of(file.graph.inputs), {});
  Model(file.graph, std::move(device), 1, choose_from(choices))
      .run({&feeds.begin()->second, 1}, ThreadPool::of_process());
  if (programs.size() != 1) fail(ErrorKind::unsupported, "the model is not one program");
  return programs.front();
}

void run_clients(const Tasks& program, const CardSettings& settings, int clients) {
  const auto request = std::make_shared<const Tasks>(program);
  Timeline timeline(settings.speeds.bytes_per_cycle());
  const auto now = [&] { return 1000 * timeline.now() / settings.speeds.hertz(); };
  // Cores that began together would stay in step, and all want their weights at the same moments.
  std::minstd_rand random;
  std::vector<double> sent_at(std::min(clients, settings.cores));
  for (int core = 0; core < std::ssize(sent_at); ++core) {
    Tasks pause;
    pause.of_unit[compute_module] = {
        {std::uniform_int_distribution<int64_t>(1, program.gemm_steps)(random)}};
    timeline.start(core, std::make_shared<Tasks>(pause));
  }
  std::deque<double> waiting(clients - sent_at.size());
  for (int64_t answered = -2 * int64_t{clients}; answered < timed_requests; ++answered) {
    const int core = timeline.run_to_next_end().core;
    if (answered >= 0) fmt::print("{:.4f} {:.4f}\n", sent_at[core], now());
    waiting.push_back(now());
    sent_at[core] = waiting.front();
    waiting.pop_front();
    timeline.start(core, request);
  }
}

}  // namespace
}  // namespace keener::vta

int main(int argc, char** argv) try {
  using namespace keener::vta;
  const auto count = [&](int index) {
    return static_cast<int>(keener::whole_number(argv[index]).value_or(0));
  };
  if (argc != 5 || count(3) < 1 || count(4) < 1) {
    std::fputs("usage: keener_card_load MODEL serial|parallel CORES CLIENTS\n", stderr);
    return 2;
  }
  const Units units = std::string_view(argv[2]) == "parallel" ? Units::parallel : Units::serial;
  const CardSettings settings{.cores = count(3), .speeds = {.units = units}};
  run_clients(program_of(argv[1], settings), settings, count(4));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
