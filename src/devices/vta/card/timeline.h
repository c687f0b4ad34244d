// The card's modelled time: programs on several cores, which share the memory's bandwidth.
#pragma once

#include <list>
#include <memory>

#include "devices/vta/card/tasks.h"

namespace keener::vta {

/// Its three parts add up to the program's cycles.
struct UnitCycles {
  int64_t active = 0;
  /// Waiting for a token, for the other unit, or for the memory's bandwidth.
  int64_t stalled = 0;
  /// With no instruction left.
  int64_t idle = 0;
};

struct Cycles {
  int core = 0;
  int64_t total = 0;
  int64_t gemm_steps = 0;
  int64_t alu_steps = 0;
  PerUnit<UnitCycles> units{};
};

/// Where transfers together ask for more than the memory has, all slow down in proportion.
class Timeline {
 public:
  explicit Timeline(double bytes_per_cycle) : bytes_per_cycle_(bytes_per_cycle) {}

  /// Now, on a core that is free.
  void start(int core, std::shared_ptr<const Tasks> tasks);
  void drop(int core);
  /// Goes on until some program ends. One must be running.
  Cycles run_to_next_end();

  /// In cycles.
  [[nodiscard]] double now() const { return now_; }

 private:
  struct Unit {
    /// The task in hand, if any.
    const Task* task = nullptr;
    bool is_moving = false;
    /// Of that task's present phase, at full speed.
    double cycles_left = 0;
    int done = 0;
    int64_t active = 0;
    double last_end = 0;
  };

  struct Job {
    int core;
    std::shared_ptr<const Tasks> tasks;
    /// Counted apart from `now_`, so that rounding does not depend on the card's age.
    double elapsed = 0;
    PerUnit<Unit> units{};

    /// Moves each unit on to its next phase or task, if it can. False once all are done.
    bool settle();
    [[nodiscard]] Cycles report() const;
  };

  void advance();

  double bytes_per_cycle_;
  double now_ = 0;
  std::list<Job> jobs_;
};

}  // namespace keener::vta
