#include "profile/events.h"

#include <gmock/gmock.h>

#include <random>

#include "profile/intervals.h"
#include "profile/offload.h"
#include "profile/result_folder.h"
#include "profile/rows.h"

namespace keener::profile {
namespace {

class Events : public testing::Test {
 protected:
  Recording read(int64_t duration = 1'000'000'000) const {
    Recording recording{.duration = duration};
    add_events(log.taken(), 0, recording);
    return recording;
  }

  /// Its call starts 1 before it is queued. `clock` turns the host's times into the device's.
  void enqueue(int64_t queued, Range runs, const auto& clock, TraceKind kind = TraceKind::kernel) {
    log.add({TraceKind::call, name, queued - 1, queued + 5, {0, ++id}});
    log.add({kind, name, clock(runs.begin), clock(runs.end), {queue, id, clock(queued), 100}});
  }

  std::vector<TraceEvent> cells{1000};
  TraceLog log = TraceLog::create(cells, TraceLog::engine);
  TraceText name = log.add_text("name");
  TraceText queue = log.add_text("device");
  int64_t id = 0;
};

TEST_F(Events, TextsOfAnyLengthComeBack) {
  for (std::size_t length = 0; length < 200; ++length) {
    const std::string text = std::string(length, '\0') + "end";
    EXPECT_EQ(TraceLog::text_in(cells, log.add_text(text)), text);
  }
}

TEST_F(Events, WhatDoesNotFitIsCounted) {
  for (int event = 0; event < 1010; ++event) log.add({TraceKind::run, name, event, event});
  EXPECT_EQ(log.add_text("late"), 0);
  EXPECT_EQ(log.dropped(), 14);
  EXPECT_EQ(read().spans.size(), 997);
}

TEST_F(Events, TasksComeToTheHostsClockHoweverTheDevicesRuns) {
  // It starts just before it would wrap, and gains one part in 10,000.
  const auto clock = [](int64_t time) {
    return static_cast<int64_t>(INT64_MAX - 9'999ULL + time + time / 10'000);
  };
  for (int64_t time = 1000; time < 400'000'000; time += 1'000'000)
    enqueue(time, {time + 50, time + 950}, clock);
  const Recording recording = read();
  int tasks = 0;
  for (const Span& span : recording.spans) {
    if (recording.kind_of(span) != Kind::kernel) continue;
    const int64_t queued = recording.spans.at(span.cause).time.begin + 1;
    EXPECT_NEAR(span.time.begin, queued + 50, 6);
    EXPECT_NEAR(span.time.size(), 900, 1);
    ++tasks;
  }
  EXPECT_EQ(tasks, 400);
}

TEST_F(Events, AStepOnADeviceTakesWhatItsTasksDo) {
  enqueue(50, {60, 70}, std::identity());
  enqueue(110, {500, 800}, std::identity());
  enqueue(120, {800, 900}, std::identity());
  log.add({TraceKind::step, name, 100, 200, {-1}});
  log.add({TraceKind::step, name, 200, 300, {-1}});
  const Recording recording = read();
  std::vector<int64_t> times;
  for (const Span& span : recording.spans) {
    if (recording.kind_of(span) == Kind::step) times.push_back(span.other_time);
  }
  EXPECT_THAT(times, testing::ElementsAre(400, -1));
}

TEST_F(Events, TheDevicesPausesAreSharedOut) {
  constexpr int64_t ms = 1'000'000;
  enqueue(1 * ms, {2 * ms, 10 * ms}, std::identity());
  enqueue(30 * ms, {33 * ms, 33 * ms + 1000}, std::identity());
  enqueue(31 * ms, {35 * ms, 40 * ms}, std::identity(), TraceKind::transfer);
  const Offload offload = offload_of(read()).value();
  EXPECT_NEAR(offload.kernels_ms, 8, 0.01);
  EXPECT_NEAR(offload.starved_ms, 20, 0.01);
  EXPECT_NEAR(offload.launches_ms, 3, 0.01);
  EXPECT_NEAR(offload.transfers_ms, 7, 0.01);
  EXPECT_EQ(offload.tiny_kernels, 1);
}

TEST_F(Events, NothingThatAProgramScribblesThereUpsetsTheReader) {
  std::mt19937_64 random(1);
  const auto any = [&]() -> int64_t {
    return std::array<int64_t, 5>{
        INT64_MIN, INT64_MAX, -1, static_cast<int64_t>(random() % 4),
        static_cast<int64_t>(random() %
                             1000)}[std::min<std::size_t>(random() % 16, 4 - random() % 2)];
  };
  for (int event = 0; event < 990; ++event) {
    log.add({static_cast<TraceKind>(random() % 11),
             static_cast<TraceText>(any()),
             any(),
             any(),
             {any(), any(), any(), any()}});
  }
  const Recording recording = read(1000);
  Summary summary{.verdicts = {{}}};
  add_rows(recording, summary);
  summary.offload = offload_of(recording);
  EXPECT_GT(summary.tasks.size(), 10);
  EXPECT_EQ(read_summary(summary_text(summary)).tasks.size(), summary.tasks.size());
  EXPECT_EQ(trace_text(recording, lanes_of(recording)).find(":-"), std::string::npos);
}

TEST(Lanes, HoldNoTwoSpansThatOverlap) {
  Recording recording;
  for (const Range time : {Range{5, 9}, {0, 10}, {2, 5}, {10, 11}, {3, 4}})
    recording.add_span({.process = 1}, {time});
  std::vector<std::vector<int>> spans;
  for (const Lane& lane : lanes_of(recording)) spans.push_back(lane.spans);
  EXPECT_EQ(spans, (std::vector<std::vector<int>>{{1, 3}, {2, 0}, {4}}));
}

TEST(Intervals, CountWhatOverlapsOnce) {
  const Intervals intervals({{20, 30}, {0, 10}, {5, 12}, {6, 7}});
  EXPECT_EQ(intervals.within({-5, 100}), 22);
  EXPECT_EQ(intervals.within({11, 25}), 6);
  EXPECT_EQ(intervals.within({12, 20}), 0);
}

TEST(Series, KeepTheirTotalAndMeanInBoundedRoom) {
  Series counts({.is_count = true});
  Series levels({});
  for (int64_t point = 0; point < 200'000; ++point) {
    for (Series* series : {&counts, &levels})
      series->add({{point, point + 1}, point < 50'000 ? 4.0 : 0});
  }
  EXPECT_LT(levels.points().size(), 40'000);
  EXPECT_EQ(counts.overall(), 200'000);
  EXPECT_NEAR(levels.overall(), 1, 1e-9);
  EXPECT_EQ(levels.points().back().time.end, 200'000);
}

}  // namespace
}  // namespace keener::profile
