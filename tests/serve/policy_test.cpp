// The policy on machines of many cores, with a clock that the tests move.
#include "serve/schedule/policy.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace keener::serve {
namespace {

using namespace std::chrono_literals;

/// A tenth of the work cannot be shared.
Duration shared_among(int threads, Duration alone) { return alone / 10 + alone * 9 / 10 / threads; }

struct Machine {
  explicit Machine(int count, Duration run = 10ms, std::size_t max_queue = 1000)
      : cores(count), alone(run), policy(count, max_queue) {
    for (const int threads : {1, cores}) times->record(threads, shared_among(threads, alone), now);
  }

  [[nodiscard]] std::shared_ptr<Ticket> job(std::optional<Duration> timeout = {}) const {
    return std::make_shared<Ticket>(Ticket{.due = now + timeout.value_or(unhurried),
                                           .deadline = timeout ? now + *timeout : never,
                                           .times = times});
  }

  Refusal offer(const std::shared_ptr<Ticket>& ticket) {
    if (const auto objection = policy.objection(*ticket, now)) return objection->refusal();
    policy.add(ticket);
    return Refusal::none;
  }

  const Turn& occupy() {
    offer(job());
    return *policy.start(now);
  }

  std::vector<int> start_all() {
    std::vector<int> threads;
    while (const Turn* turn = policy.start(now)) threads.push_back(turn->threads);
    return threads;
  }

  int cores;
  Duration alone;
  Policy policy;
  Time now = Time() + 1h;
  std::shared_ptr<RunTimes> times = std::make_shared<RunTimes>();
};

TEST(Policy, CoresAreSharedAmongWhatWaits) {
  const std::map<int, std::vector<int>> by_waiting{
      {1, {8}}, {2, {4, 4}}, {3, {2, 3, 3}}, {20, std::vector(8, 1)}};
  for (const auto& [waiting, expected] : by_waiting) {
    Machine machine(8);
    for (int job = 0; job < waiting; ++job) machine.offer(machine.job());
    EXPECT_EQ(machine.start_all(), expected);
  }
}

TEST(Policy, ATinyModelWakesNoHelpers) { EXPECT_EQ(Machine(8, 20us).occupy().threads, 1); }

TEST(Policy, AJobGetsMoreThanItsShareIfItsDeadlineNeedsThat) {
  Machine machine(8);
  machine.offer(machine.job(5ms));
  for (int job = 0; job < 7; ++job) machine.offer(machine.job());
  EXPECT_EQ(machine.start_all(), (std::vector{4, 1, 1, 1, 1}));
}

TEST(Policy, PriorityComesFirstThenTheDeadlineThenArrival) {
  Machine machine(1);
  const Tickets jobs{machine.job(), machine.job(), machine.job(500ms), machine.job(),
                     machine.job(1s)};
  jobs[3]->priority = 1;
  jobs[4]->priority = 3;
  for (const auto& job : jobs) machine.offer(job);
  for (const int expected : {3, 2, 0, 1, 4}) {
    const Turn& turn = *machine.policy.start(machine.now);
    EXPECT_EQ(turn.jobs, Tickets{jobs[expected]});
    machine.policy.finish(turn);
  }
}

TEST(Policy, WhatFitsWithAReserveForItsWaitIsTaken) {
  Machine machine(4);
  machine.occupy();  // for 3.25 ms, after which each core can do three
  for (int job = 0; job < 12; ++job) EXPECT_EQ(machine.offer(machine.job(40ms)), Refusal::none);
  EXPECT_EQ(machine.offer(machine.job(40ms)), Refusal::deadline);
  // The next waits for 33.25 ms, runs for 10, and keeps 8.3 in reserve.
  EXPECT_EQ(machine.offer(machine.job(51ms)), Refusal::deadline);
  EXPECT_EQ(machine.offer(machine.job(52ms)), Refusal::none);
}

TEST(Policy, OnlyAHigherPriorityMayBreakAPromise) {
  Machine machine(1);
  machine.occupy();
  const auto promised = machine.job(25ms);
  machine.offer(promised);
  const auto sooner = machine.job(22ms);
  EXPECT_EQ(machine.offer(sooner), Refusal::deadline);
  sooner->priority = 1;
  sooner->deadline = never;
  EXPECT_EQ(machine.offer(sooner), Refusal::none);

  EXPECT_EQ(machine.policy.next_expiry(), machine.now + 15ms);
  EXPECT_EQ(machine.policy.expire(machine.now + 15ms), Tickets{});
  EXPECT_EQ(machine.policy.expire(machine.now + 16ms), Tickets{promised});
}

TEST(Policy, TheQueueIsBoundedWithoutDeadlines) {
  Machine machine(1, 10ms, 0);
  machine.occupy();
  EXPECT_EQ(machine.offer(machine.job()), Refusal::queue_full);
  const auto trial = machine.job();
  trial->trial_threads = 1;
  EXPECT_EQ(machine.offer(trial), Refusal::none);
}

TEST(Policy, ASlowSpellDoesNotLockClientsOutForEver) {
  Machine machine(1);
  for (int run = 0; run < 100; ++run) machine.times->record(1, 90ms, machine.now);
  EXPECT_EQ(machine.offer(machine.job(20ms)), Refusal::deadline);
  machine.now += 1s;
  EXPECT_EQ(machine.offer(machine.job(5ms)), Refusal::deadline);
  EXPECT_EQ(machine.offer(machine.job(20ms)), Refusal::none);
}

TEST(Policy, ABatchLeavesNoCoreIdleAndNoMemberLate) {
  const auto first_batch = [](int cores, int waiting, Duration first_timeout) {
    Machine machine(cores);
    for (int index = 0; index < waiting; ++index) {
      const auto job = machine.job(index == 0 ? first_timeout : 1s);
      job->most_merged = 8;
      machine.policy.add(job);
    }
    return machine.policy.start(machine.now)->jobs.size();
  };
  EXPECT_EQ(first_batch(1, 20, 1s), 8);
  EXPECT_EQ(first_batch(4, 4, 1s), 1);
  EXPECT_EQ(first_batch(4, 11, 1s), 2);
  EXPECT_EQ(first_batch(1, 20, 45ms), 4);
}

struct Day {
  int offered = 0;
  int taken = 0;
  int on_time = 0;
};

/// Poisson arrivals at `load` times the capacity, and runs that vary by a tenth.
Day simulate(int cores, double load, Duration length) {
  Machine machine(cores);
  std::mt19937 random(cores);
  std::exponential_distribution<double> gap(load * cores * (1s / machine.alone));
  std::uniform_int_distribution<int> percent(90, 110);
  std::multimap<Time, std::pair<const Turn*, Duration>> running;
  Day day;
  int busy = 0;
  const Time close = machine.now + length;
  for (Time arrival = machine.now; arrival < close || !running.empty();) {
    if (arrival < close && (running.empty() || arrival < running.begin()->first)) {
      machine.now = std::exchange(arrival, arrival + from_seconds(gap(random)));
      ++day.offered;
      day.taken += machine.offer(machine.job(60ms)) == Refusal::none ? 1 : 0;
    } else {
      machine.now = running.begin()->first;
      const auto [turn, duration] = running.extract(running.begin()).mapped();
      day.on_time += machine.now <= turn->jobs[0]->deadline ? 1 : 0;
      busy -= turn->threads;
      machine.times->record(turn->threads, duration, machine.now);
      machine.policy.finish(*turn);
    }
    machine.policy.expire(machine.now);
    while (const Turn* turn = machine.policy.start(machine.now)) {
      const Duration duration = shared_among(turn->threads, machine.alone) * percent(random) / 100;
      running.insert({machine.now + duration, {turn, duration}});
      EXPECT_LE(busy += turn->threads, cores);
    }
  }
  EXPECT_EQ(machine.policy.waiting(), 0);
  return day;
}

TEST(Policy, OverloadKeepsGoodputAndPromises) {
  for (const int cores : {1, 4, 32}) {
    for (const double load : {2.0, 10.0}) {
      const Duration length = 8000ms / cores + 500ms;
      const Day day = simulate(cores, load, length);
      EXPECT_GE(day.on_time, 0.95 * cores * (length / 10ms)) << cores << " cores at " << load;
      EXPECT_GE(day.on_time, 0.99 * day.taken) << cores << " cores at " << load;
    }
  }
}

TEST(Policy, HalfLoadIsHardlyRefused) {
  for (const int cores : {1, 4, 32}) {
    const Day day = simulate(cores, 0.5, 16000ms / cores);
    EXPECT_GE(day.on_time, 0.99 * day.offered) << cores << " cores";
  }
}

}  // namespace
}  // namespace keener::serve
