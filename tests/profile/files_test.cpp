// The sources that read /proc and /sys, on folders laid out as the kernel's documentation says.
#include <gmock/gmock.h>

#include "base/scratch.h"
#include "profile/sources/quota.h"
#include "profile/sources/source.h"

namespace keener::profile {
namespace {

namespace fs = std::filesystem;

constexpr int64_t second = 1'000'000'000;

class SystemFiles : public testing::Test {
 protected:
  void write(const std::string& path, const std::string& text) const { scratch.write(path, text); }

  void set_client(const std::string& process, int file, const std::string& text) const {
    write("dev/dri/renderD128", "");
    write(fmt::format("proc/{}/fdinfo/{}", process, file), "pos:\t0\nflags:\t02100002\n" + text);
    fs::create_directories(root / "proc" / process / "fd");
    std::error_code exists;
    fs::create_symlink("/dev/dri/renderD128", root / fmt::format("proc/{}/fd/{}", process, file),
                       exists);
  }

  [[nodiscard]] std::vector<double> values_of(const std::string& device,
                                              const std::string& name) const {
    std::vector<double> values;
    for (const Metric::Point& point : readings.series.at({device, name}).points())
      values.push_back(std::round(point.value));
    return values;
  }

  ScratchFolder scratch;
  fs::path root = scratch.path();
  Targets targets;
  Readings readings;
  SourceSetting setting{root, 1'000'000, targets, readings};
};

using testing::ElementsAre;

TEST_F(SystemFiles, DrmClientsCountOnceEachAndAgainstTheirEnginesCapacity) {
  const auto set = [&](int64_t render_ms, int64_t video_ms) {
    const auto client = [](int id, int64_t render, int64_t video) {
      return fmt::format(
          "drm-driver:\ti915\ndrm-pdev:\t0000:00:02.0\ndrm-client-id:\t{}\ndrm-engine-render:\t{} "
          "ns\n"
          "drm-engine-video:\t{} ns\ndrm-engine-capacity-video:\t2\n",
          id, render * 1'000'000, video * 1'000'000);
    };
    set_client("10", 3, client(7, render_ms, video_ms));
    set_client("11", 5, client(7, render_ms, video_ms));
    set_client("11", 6, client(8, video_ms / 10, 0));
  };
  set(5000, 0);
  const std::unique_ptr<Source> source = open_drm(setting);
  source->read(0, readings);
  // The second total steps back, which must not count twice once it has caught up.
  for (const auto& [time, render] : {std::pair(1, 5300), {2, 5200}, {3, 5500}}) {
    set(render, time * 1000);
    source->read(time * second, readings);
  }
  EXPECT_THAT(values_of("drm:0000:00:02.0 i915", "render busy"), ElementsAre(40, 10, 30));
  EXPECT_THAT(values_of("drm:0000:00:02.0 i915", "video busy"), ElementsAre(50, 50, 50));
  EXPECT_THAT(readings.gaps, testing::IsEmpty());
}

TEST_F(SystemFiles, DrmCyclesAreSetAgainstTheEnginesOwnClock) {
  const auto set = [&](int busy, int all) {
    set_client(
        "10", 3,
        fmt::format(
            "drm-driver: xe\ndrm-client-id: 1\ndrm-cycles-ccs: {}\ndrm-total-cycles-ccs: {}\n",
            busy, all));
  };
  set(100, 1000);
  const std::unique_ptr<Source> source = open_drm(setting);
  source->read(0, readings);
  set(250, 1200);
  source->read(second, readings);
  EXPECT_THAT(values_of("drm:xe", "ccs busy"), ElementsAre(75));
}

TEST_F(SystemFiles, ADriverThatCountsNothingIsUnavailable) {
  set_client("10", 3, "drm-driver: panfrost\n");
  const std::unique_ptr<Source> source = open_drm(setting);
  source->read(0, readings);
  source->read(second, readings);
  EXPECT_THAT(readings.series, testing::IsEmpty());
  EXPECT_THAT(readings.gaps, testing::SizeIs(1));
}

TEST_F(SystemFiles, TheNpusBusyTimeIsReadOnceASecond) {
  EXPECT_EQ(open_npu(setting), nullptr);
  EXPECT_THAT(readings.gaps.begin()->second, testing::HasSubstr("npu_busy_time_us"));
  write("sys/class/accel/accel0/device/npu_busy_time_us", "1000000\n");
  write("sys/class/accel/accel0/device/npu_memory_utilization", "3145728\n");
  const std::unique_ptr<Source> source = open_npu(setting);
  EXPECT_EQ(source->period(), second);
  source->read(0, readings);
  write("sys/class/accel/accel0/device/npu_busy_time_us", "1500000\n");
  source->read(2 * second, readings);
  EXPECT_THAT(values_of("npu:accel0", "busy"), ElementsAre(25));
  EXPECT_THAT(values_of("npu:accel0", "memory in use"), ElementsAre(3));
}

TEST_F(SystemFiles, ThrottlingIsThatOfTheWorstQuotaAboveTheProcess) {
  write("proc/self/mountinfo", "30 24 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n");
  write("proc/7/cgroup", "0::/pod/job\n");
  write("sys/fs/cgroup/pod/job/cpu.max", "max 100000\n");
  write("sys/fs/cgroup/pod/cpu.max", "50000 100000\n");
  write("sys/fs/cgroup/pod/cpu.stat",
        "usage_usec 9\nnr_periods 10\nnr_throttled 1\nthrottled_usec 4000\n");
  QuotaWatch watch(root);
  EXPECT_FALSE(watch.worst());
  watch.look({7});
  write("sys/fs/cgroup/pod/cpu.stat", "nr_periods 30\nnr_throttled 19\nthrottled_usec 904000\n");
  watch.look({7});
  fs::remove_all(root / "sys");
  watch.look({});
  EXPECT_THAT(watch.worst().value(),
              testing::FieldsAre(testing::EndsWith("pod"), 20, 18, testing::DoubleNear(900, 1e-6)));
}

TEST(Targets, AreSourcesDevicesOrAddressesInEitherSpelling) {
  Targets targets({"npu", "nvml:1", "0:59:0.0", "0000:AF:00.0", "nvml:9"});
  EXPECT_TRUE(targets.includes("npu:accel0", ""));
  EXPECT_TRUE(targets.includes("nvml:1", ""));
  EXPECT_TRUE(targets.includes("drm:a", "0000:3b:00.0"));
  EXPECT_TRUE(targets.includes("drm:b", "0000:af:00.0"));
  EXPECT_FALSE(targets.includes("nvml:0", "0000:59:00.0"));
  Readings readings;
  targets.add_unmatched(readings);
  EXPECT_THAT(readings.gaps,
              ElementsAre(testing::Pair("the target nvml:9", testing::HasSubstr("nvml:0"))));
}

}  // namespace
}  // namespace keener::profile
