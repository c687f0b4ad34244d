#include <sys/stat.h>

#include <cmath>
#include <random>

#include "bank/fixtures.h"
#include "bank/snapshot.h"

namespace keener {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::ThrowsMessage;

class BankTest : public testing::Test {
 protected:
  void fill(int count) const {
    std::vector<Record> records;
    for (int i = 0; i < count; ++i) {
      records.push_back(record_of(std::to_string(i) + std::string(300, 'w')));
    }
    Bank(folder).merge(records);
  }

  /// The writer refuses, the reader goes on without it, and neither leaves a trace.
  void expect_left_alone(const std::string& cause) const {
    const auto before = files_in(folder);
    const auto says_why = AllOf(HasSubstr(file), HasSubstr(cause), HasSubstr("--bank"));
    EXPECT_THAT([&] { Bank{folder}; }, ThrowsMessage<Error>(says_why));
    const StoredSchedules stored = stored_in(folder);
    EXPECT_THAT(stored.choices, IsEmpty());
    EXPECT_THAT(stored.bank_trouble, says_why);
    EXPECT_EQ(files_in(folder), before);
  }

  ScratchFolder scratch;
  fs::path folder = scratch.path();
  fs::path file = folder / "bank.sqlite";
};

TEST_F(BankTest, KeepsTheLatestRecordForEachTargetAndWorkload) {
  const fs::path odd = folder / "new" / "100% sure?mode=ro#'";
  const Record quoted = record_of("Conv '; DROP TABLE records; --");
  Record one_thread = record_of("Add", 7);
  one_thread.target.threads = 1;
  Bank(odd).merge({{record_of("Add", 1), quoted, one_thread}});
  {
    Bank again(odd);
    overwrite(again, {{record_of("Add", 2)}});
  }

  EXPECT_THAT(Bank(odd).records_for(test_target), ElementsAre(record_of("Add", 2), quoted));
  EXPECT_THAT(Bank(odd).records_for(one_thread.target), ElementsAre(one_thread));
  EXPECT_EQ(stored_in(odd).choices.at("Add").tile_rows, 2);
  EXPECT_THAT(files_in(odd), ElementsAre(Key("bank.sqlite")));
  EXPECT_EQ(Sql(odd / "bank.sqlite")("PRAGMA journal_mode"), "wal");
}

TEST_F(BankTest, StoresOnlyDurationsThatJsonCanCarry) {
  Record record = record_of("Add");
  record.tuned_microseconds = std::nan("");
  record.budget_seconds = HUGE_VAL;
  Bank bank(folder);
  bank.merge({{record}});
  EXPECT_EQ(bank.records_for(test_target).at(0).tuned_microseconds, 0);
  EXPECT_EQ(bank.records_for(test_target).at(0).budget_seconds, std::numeric_limits<double>::max());
}

TEST_F(BankTest, AFailedSaveStoresNothing) {
  Bank bank(folder);
  ASSERT_EQ(Sql{file}("ALTER TABLE records ADD COLUMN fussy CHECK (workload != 'Mul')"), "");
  EXPECT_THROW(bank.merge({{record_of("Add"), record_of("Mul")}}), Error);
  bank.merge({{record_of("Sub")}});
  EXPECT_THAT(bank.records_for(test_target), ElementsAre(record_of("Sub")));
}

TEST_F(BankTest, MergeKeepsTheBetterFoundedAndThenTheFaster) {
  const auto made = [](bool is_final, double budget, double microseconds) {
    return Record{test_target, "Add", "direct", 99, microseconds, is_final, budget};
  };
  const std::vector rising{made(false, 0, 1),   made(false, 5, 9), made(false, 5, 8),
                           made(false, 60, 20), made(true, 9, 40), made(true, 0, 30)};
  Bank bank(folder);
  for (std::size_t held = 0; held < rising.size(); ++held) {
    for (std::size_t offered = 0; offered < rising.size(); ++offered) {
      overwrite(bank, {{rising[held]}});
      const MergeCounts counts = bank.merge({{rising[offered]}});
      EXPECT_THAT(bank.records_for(test_target), ElementsAre(rising[std::max(held, offered)]));
      EXPECT_EQ(counts.replaced, offered > held);
      EXPECT_EQ(counts.kept, offered <= held);
    }
  }
}

TEST_F(BankTest, ReadingMakesNothing) {
  EXPECT_EQ(stored_in(folder / "absent").bank_trouble, "");
  EXPECT_THAT(files_in(folder), IsEmpty());

  fill(3);
  const auto before = files_in(folder);
  read_snapshot(file, {}, [&](auto& /*bank*/) {
    EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
  });
  EXPECT_EQ(stored_in(folder).choices.size(), 3);
  EXPECT_EQ(files_in(folder), before);
}

TEST_F(BankTest, ReadersSeeWhatAnOpenWriterHasSaved) {
  Bank bank(folder);
  bank.merge({{record_of("Add")}});
  fs::create_directory(folder / "linked");
  fs::create_symlink(file, folder / "linked" / "bank.sqlite");
  EXPECT_THAT(stored_in(folder).choices, ElementsAre(Key("Add")));
  EXPECT_THAT(stored_in(folder / "linked").choices, ElementsAre(Key("Add")));
}

TEST_F(BankTest, AReadThatAWriterOvertakesStartsAgain) {
  fill(1);
  std::vector<std::size_t> seen;
  read_snapshot(file, {}, [&](sqlite::Database& bank) {
    seen.push_back(select_records(bank, test_target).size());
    if (seen.size() == 1) Bank(folder).merge({{record_of("late")}});
  });
  EXPECT_THAT(seen, ElementsAre(1, 2));
}

TEST_F(BankTest, AnEmptyFileIsANewBank) {
  scratch.write("bank.sqlite", "");
  EXPECT_EQ(stored_in(folder).bank_trouble, "");
  fill(2);
  EXPECT_EQ(stored_in(folder).choices.size(), 2);
}

TEST_F(BankTest, TextIsLeftAlone) {
  for (const std::string& text :
       {std::string("\n"), std::string("notes"), std::string(9000, 'x')}) {
    scratch.write("bank.sqlite", text);
    expect_left_alone("not a bank");
  }
}

TEST_F(BankTest, AnotherProgramsDatabaseIsLeftAlone) {
  ASSERT_EQ(Sql{file}("CREATE TABLE records (artist, title)"), "");
  expect_left_alone("another program's");
  ASSERT_EQ(Sql{file}("PRAGMA user_version = 1; PRAGMA journal_mode = WAL"), "wal");
  expect_left_alone("another program's");
}

TEST_F(BankTest, ALaterReleasesIsLeftAlone) {
  {
    Bank open(folder);
    ASSERT_EQ(Sql{file}("PRAGMA user_version = 2"), "");
    EXPECT_THAT([&] { open.merge({{record_of("Add")}}); },
                refuses(Error::Kind::unsupported, "later release"));
  }
  expect_left_alone("upgrade Keener");
}

TEST_F(BankTest, ATruncatedOneIsLeftAlone) {
  fill(300);
  fs::resize_file(file, fs::file_size(file) / 2);
  expect_left_alone("damaged");
}

TEST_F(BankTest, OneWithoutItsTableIsLeftAlone) {
  fill(1);
  ASSERT_EQ(Sql{file}("DROP TABLE records"), "");
  expect_left_alone("damaged");
}

TEST_F(BankTest, OneWithABlankedPageIsLeftAlone) {
  fill(300);
  std::string bytes = read_file(file);
  constexpr std::size_t page = 16384;
  scratch.write("bank.sqlite", bytes.replace(4 * page, page, page, '\0'));
  expect_left_alone("damaged");
}

TEST_F(BankTest, NoDamageStopsAReaderOrIsWrittenOver) {
  fill(100);
  const std::string sound = read_file(file);
  std::mt19937 random(1);
  int refusals = 0;
  for (int trial = 0; trial < 60; ++trial) {
    // The file's header, the schema and the pages' tables of contents are at the pages' starts.
    std::string bytes = sound;
    const std::size_t page = random() % (bytes.size() / 16384) * 16384;
    for (int i = 0; i < 3; ++i) bytes[page + random() % 128] = static_cast<char>(random());
    scratch.write("bank.sqlite", bytes);
    const auto before = files_in(folder);
    EXPECT_NO_THROW(stored_in(folder));
    try {
      const Bank bank(folder);
    } catch (const Error&) {
      ++refusals;
      EXPECT_EQ(files_in(folder), before) << trial;
    }
  }
  EXPECT_GT(refusals, 20);
}

TEST_F(BankTest, APipeOrAFileForAFolderIsRefusedAtOnce) {
  ASSERT_EQ(mkfifo(file.c_str(), 0600), 0);
  EXPECT_THAT(stored_in(folder).bank_trouble, HasSubstr("not a bank"));
  EXPECT_THAT([&] { Bank{scratch.write("plain", "text")}; },
              refuses(Error::Kind::file, "Not a directory"));
}

TEST_F(BankTest, ALockedOneIsGivenUpOn) {
  fill(1);
  const Sql holder(file);
  ASSERT_EQ(holder("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE"), "exclusive");
  EXPECT_THAT(stored_in(folder).bank_trouble, HasSubstr("locked"));
}

TEST_F(BankTest, AnUnfinishedWriteIsNeitherSeenNorWaitedFor) {
  fill(2);
  const Sql writer(file);
  ASSERT_EQ(writer("BEGIN IMMEDIATE; DELETE FROM records"), "");
  EXPECT_EQ(stored_in(folder).choices.size(), 2);
}

}  // namespace
}  // namespace keener
