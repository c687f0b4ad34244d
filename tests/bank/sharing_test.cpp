// One bank and several processes, which may be killed or belong to another user.
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <random>
#include <thread>

#include "bank/fixtures.h"

namespace keener {
namespace {

namespace fs = std::filesystem;

/// The child succeeds if `work` returns true.
template <typename Work>
pid_t start(const Work& work) {
  const pid_t child = fork();
  if (child < 0) throw std::runtime_error("cannot fork");
  if (child > 0) return child;
  try {
    _exit(work() ? 0 : 1);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    _exit(2);
  }
}

int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

/// A number that parent and children share.
class SharedCount {
 public:
  SharedCount()
      : count_(new(mmap(nullptr, sizeof(*count_), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0)) std::atomic<int>(0)) {}
  SharedCount(const SharedCount&) = delete;
  SharedCount& operator=(const SharedCount&) = delete;
  ~SharedCount() { munmap(count_, sizeof(*count_)); }

  std::atomic<int>& operator*() const { return *count_; }

 private:
  std::atomic<int>* count_;
};

constexpr int batch_size = 12;

std::string workload_of(int writer, int index) {
  return fmt::format("{} {} {}", writer, index, std::string(2000, 'w'));
}

/// Gives all of a writer's records this generation, over several pages.
void save_generation(Bank& bank, int writer, int generation) {
  std::vector<Record> batch;
  for (int i = 0; i < batch_size; ++i)
    batch.push_back(record_of(workload_of(writer, i), generation));
  overwrite(bank, batch);
}

/// The one that all of a writer's records have: 0 if there are none, and -1 if they differ.
int64_t generation_in(const Choices& choices, int writer) {
  std::set<int64_t> found;
  for (int i = 0; i < batch_size; ++i) {
    const auto choice = choices.find(workload_of(writer, i));
    found.insert(choice == choices.end() ? 0 : choice->second.tile_rows);
  }
  return found.size() == 1 ? *found.begin() : -1;
}

TEST(Sharing, ProcessesMayMakeOneBankAtTheSameMoment) {
  constexpr int writers = 4;
  for (int round = 0; round < 12; ++round) {
    const ScratchFolder scratch;
    const fs::path folder = scratch.path() / "new" / "bank";
    const SharedCount ready;
    std::vector<pid_t> children;
    for (int writer = 0; writer < writers; ++writer) {
      children.push_back(start([&] {
        for (++*ready; *ready < writers;) std::this_thread::yield();
        Bank bank(folder);
        for (int generation = 1; generation <= 3; ++generation) {
          save_generation(bank, writer, generation);
        }
        return true;
      }));
    }
    for (const pid_t child : children) EXPECT_EQ(status_of(child), 0);
    const StoredSchedules stored = stored_in(folder);
    for (int writer = 0; writer < writers; ++writer) {
      EXPECT_EQ(generation_in(stored.choices, writer), 3) << stored.bank_trouble;
    }
  }
}

/// Reopens now and then, so that kills also meet opening, recovery and the closing checkpoint.
[[noreturn]] void write_forever(const fs::path& folder, int writer, std::atomic<int>& saved) {
  while (true) {
    Bank bank(folder);
    for (int i = 0; i < 5; ++i) {
      save_generation(bank, writer, saved + 1);
      ++saved;
    }
  }
}

/// Kills two writers of one bank, time after time. Returns how many saves had returned.
int survive_kills(std::mt19937& random) {
  const ScratchFolder scratch;
  const fs::path folder = scratch.path() / "bank";
  const std::array<SharedCount, 2> saved;
  for (int round = 0; round < 8; ++round) {
    std::array<pid_t, 2> children{};
    for (const int writer : {0, 1}) {
      children[writer] = start([&]() -> bool { write_forever(folder, writer, *saved[writer]); });
    }
    // The first kills meet the making of the bank, and the last waits for a save.
    const int before = *saved[0];
    for (const pid_t child : children) {
      std::this_thread::sleep_for(std::chrono::microseconds(random() % (2000 + 3000 * round)));
      for (int i = 0; round == 7 && *saved[0] == before && i < 30'000; ++i) usleep(1000);
      kill(child, SIGKILL);
      EXPECT_EQ(status_of(child), SIGKILL);
    }

    const StoredSchedules stored = stored_in(folder);
    EXPECT_EQ(stored.bank_trouble, "");
    for (const int writer : {0, 1}) {
      // The kill may have come between a commit and its count.
      const int returned = *saved[writer];
      EXPECT_THAT(generation_in(stored.choices, writer), testing::AnyOf(returned, returned + 1));
    }
    // On a copy, so that the next writers have to recover.
    if (!fs::exists(folder)) continue;
    const ScratchFolder copy;
    fs::copy(folder, copy.path());
    EXPECT_EQ(Sql(copy.path() / "bank.sqlite")("PRAGMA integrity_check"), "ok");
  }
  return *saved[0] + *saved[1];
}

TEST(Sharing, AKillNeitherDamagesTheBankNorLosesASave) {
  std::mt19937 random(1);
  for (int bank = 0; bank < 10; ++bank) EXPECT_GT(survive_kills(random), 0);
}

TEST(Sharing, ReadersSeeWholeSavesWhileWritersComeAndGo) {
  const ScratchFolder scratch;
  constexpr int generations = 40;
  const SharedCount saved;
  const pid_t writer = start([&] {
    while (*saved < generations) {
      Bank bank(scratch.path());
      save_generation(bank, 0, *saved + 1);
      ++*saved;
    }
    return true;
  });
  int status = -1;
  while (waitpid(writer, &status, WNOHANG) == 0) {
    const int returned = *saved;
    const StoredSchedules stored = stored_in(scratch.path());
    // A slow disk may keep the closing writer longer than a reader waits.
    if (stored.bank_trouble.find("locked") != std::string::npos) continue;
    EXPECT_GE(generation_in(stored.choices, 0), returned) << stored.bank_trouble;
  }
  EXPECT_EQ(status, 0);
}

/// Reads, and fails to write, as a user whom permissions bind.
void expect_only_readable(const fs::path& folder, int generation) {
  const auto before = files_in(folder);
  const pid_t user = start([&] {
    constexpr uid_t nobody = 65534;
    if (geteuid() == 0 && (setgid(nobody) != 0 || setuid(nobody) != 0)) return false;
    return generation_in(stored_in(folder).choices, 0) == generation &&
           testing::Value([&] { Bank{folder}; }, refuses(Error::Kind::file, "read-only"));
  });
  EXPECT_EQ(status_of(user), 0);
  EXPECT_EQ(files_in(folder), before);
}

TEST(Sharing, AReadOnlyBankIsUsedAndNotTouched) {
  const ScratchFolder scratch;
  const fs::path& folder = scratch.path();
  const auto set_modes = [&](int of_folder, int of_files) {
    for (const auto& entry : fs::directory_iterator(folder)) {
      fs::permissions(entry, static_cast<fs::perms>(of_files));
    }
    fs::permissions(folder, static_cast<fs::perms>(of_folder));
  };
  for (const bool leaves_a_log : {false, true}) {
    const int generation = leaves_a_log ? 2 : 1;
    const pid_t writer = start([&] {
      Bank bank(folder);
      save_generation(bank, 0, generation);
      if (leaves_a_log) _exit(0);
      return true;
    });
    ASSERT_EQ(status_of(writer), 0);
    ASSERT_EQ(fs::exists(folder / "bank.sqlite-wal"), leaves_a_log);
    for (const int of_folder : {0555, 0777}) {
      set_modes(of_folder, 0444);
      expect_only_readable(folder, generation);
    }
    set_modes(0700, 0600);
  }
}

}  // namespace
}  // namespace keener
