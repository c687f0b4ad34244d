// The stored formats. Users hold version 1 of each, so these texts must never change.
#include <random>

#include "bank/fixtures.h"
#include "bank/record_json.h"
#include "bank/tuned_model.h"
#include "bank/upkeep.h"
#include "formats/model_file.h"
#include "ops/formula.h"

namespace keener {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* bank_version_1 = R"(
  PRAGMA page_size = 16384;
  PRAGMA journal_mode = WAL;
  PRAGMA application_id = 1264936302;
  PRAGMA user_version = 1;
  CREATE TABLE records (
    fingerprint TEXT NOT NULL, threads INTEGER NOT NULL, kernel_version INTEGER NOT NULL,
    workload TEXT NOT NULL, schedule TEXT NOT NULL, untuned_us REAL NOT NULL,
    tuned_us REAL NOT NULL, is_final INTEGER NOT NULL, budget_seconds REAL NOT NULL,
    measured_at INTEGER NOT NULL, PRIMARY KEY (fingerprint, threads, kernel_version, workload)
  ) WITHOUT ROWID;
  INSERT INTO records VALUES
    ('a chip', 2, 1, 'Conv', 'winograd4 tile_rows=6 prefetch=1', 20.5, 10.25, 0, 60, 1790000000);)";

const std::string json_version_1 =
    R"({"format":"keener.schedules","version":1,"records":[)"
    "\n"
    R"({"fingerprint":"a chip","threads":2,"kernel_version":1,"workload":"Conv",)"
    R"("schedule":"winograd4 tile_rows=6 prefetch=1","untuned_us":20.5,"tuned_us":10.25,)"
    R"("is_final":false,"budget_seconds":60.0,"measured_at":1790000000})"
    "\n]}\n";

const Record their_record{
    test_target, "Conv", "winograd4 tile_rows=6 prefetch=1", 20.5, 10.25, false, 60, 1790000000};
const Choices their_choices{
    {"Conv", {.algorithm = Algorithm::winograd4, .tile_rows = 6, .prefetch = true}}};

Metadata carrying(const std::string& text) { return {.properties = {{"keener.schedules", text}}}; }

std::string changed(const std::string& from, const std::string& to) {
  return std::string(json_version_1).replace(json_version_1.find(from), from.size(), to);
}

TEST(Version1, BanksOpen) {
  const ScratchFolder scratch;
  ASSERT_EQ(Sql(scratch.path() / "bank.sqlite")(bank_version_1), "wal");
  EXPECT_EQ(stored_in(scratch.path()).choices, their_choices);
  Bank bank(scratch.path());
  bank.merge({{record_of("Mul")}});
  EXPECT_THAT(bank.records_for(test_target), ElementsAre(their_record, record_of("Mul")));
}

TEST(Version1, ExportsOpen) {
  const ScratchFolder scratch;
  merge_into_bank(scratch.path(), {{scratch.write("export.json", json_version_1)}});
  EXPECT_THAT(all_records(scratch.path()), ElementsAre(their_record));
}

TEST(Version1, TunedModelsOpen) {
  // A ModelProto with an ir_version, an empty graph, an opset and one entry in metadata_props.
  using namespace std::string_literals;
  const ScratchFolder scratch;
  const auto model = scratch.write(
      "tuned.onnx",
      "\x08\x08\x3a\x00\x42\x02\x10\x11\x72\xa8\x02\x0a\x10keener.schedules\x12\x93\x02"s +
          json_version_1);
  const Metadata metadata = read_metadata(model);
  EXPECT_THAT(records_in(metadata), ElementsAre(their_record));
  EXPECT_EQ(read_stored_schedules(test_target, {}, metadata).choices, their_choices);
}

// A chain's workload holds its functions' numbers, and an epilogue its function's name.
TEST(Version1, FunctionsKeepTheirNumbersAndNames) {
  const std::vector<std::string_view> names{
      "identity", "clamp",      "leaky_relu", "hard_sigmoid", "hard_swish", "sigmoid",
      "silu",     "gelu",       "gelu_tanh",  "mish",         "elu",        "tanh",
      "erf",      "exp",        "log",        "softplus",     "sin",        "cos",
      "sqrt",     "reciprocal", "negate",     "abs",          "add",        "subtract",
      "multiply", "divide",     "minimum",    "maximum",      "prelu"};
  for (std::size_t number = 0; number < names.size(); ++number) {
    EXPECT_EQ(name_of(static_cast<Function>(number)), names[number]);
  }
}

TEST(RecordJson, WritesWhatItReads) {
  EXPECT_EQ(records_to_json({{their_record}}), json_version_1);
  Record odd = record_of("\"\\\n\x1b[2J\x7f é");
  odd.tuned_microseconds = 1.0 / 3;
  const std::string text = records_to_json({{odd, their_record}});
  EXPECT_THAT(records_from_json(text), ElementsAre(odd, their_record));
  EXPECT_EQ(text.find_first_of("\x1b\x7f\xc3"), std::string::npos);
  EXPECT_THAT(records_from_json(records_to_json({})), ElementsAre());
}

TEST(RecordJson, PassesOverMembersThatItDoesNotKnow) {
  const std::string extra = R"("x":{"version":9,"threads":[{"records":[1]}]},)";
  for (const std::string before : {R"("records")", R"("workload")"}) {
    EXPECT_THAT(records_from_json(changed(before, extra + before)), ElementsAre(their_record));
  }
}

TEST(RecordJson, TakesWholeNumbersWithAPointOrAnExponent) {
  for (const std::string& text :
       {changed(":1,", ":1.0,"), changed(":2,", ":2.0,"), changed("1790000000", "1.79e9")}) {
    EXPECT_THAT(records_from_json(text), ElementsAre(their_record));
  }
}

TEST(RecordJson, NamesWhatIsWrong) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "not valid JSON"},
      {json_version_1.substr(0, 90), "line 2"},
      {json_version_1 + json_version_1, "not valid JSON"},
      {std::string(100'000, '['), "not valid JSON"},
      {"[]", R"("format")"},
      {changed(R"("version":1)", R"("version":"1")"), R"("version")"},
      {changed("records", "rows"), R"(no list of "records")"},
      {changed("[", "[7,"), "record 1 is not an object"},
      {changed("]", ",[]]"), "record 2 is not an object"},
      {changed(R"("threads":2,)", ""), R"(record 1 has no "threads")"},
      {changed(":2,", ":4294967298,"), R"("threads" must be a whole number)"},
      {changed(":2,", ":2.5,"), R"("threads" must be a whole number)"},
      {changed(":2,", ":3e9,"), R"("threads" must be a whole number)"},
      {changed("20.5", "-1"), R"("untuned_us" must be a number)"},
      {changed("20.5", "1e999"), "overflow"},
      {changed("false", "{}"), R"("is_final" must be true or false)"},
      {changed(R"("Conv")", "null"), R"("workload" must be text)"}};
  for (const auto& wrong : cases) {
    EXPECT_THAT([&] { records_from_json(wrong.first); },
                refuses(Error::Kind::invalid_input, wrong.second));
  }
  EXPECT_THAT(
      [] { records_from_json(R"({"records":[1],"version":2,"format":"keener.schedules"})"); },
      refuses(Error::Kind::unsupported, "upgrade Keener"));
}

TEST(StoredSchedules, NoDamageToMetadataThrows) {
  std::mt19937 random(1);
  int troubles = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string text = json_version_1;
    constexpr std::string_view alphabet = "{}[]\",:-0e \xff";
    text[random() % text.size()] = alphabet[random() % alphabet.size()];
    troubles += !read_stored_schedules(test_target, {}, carrying(text)).model_trouble.empty();
  }
  EXPECT_GT(troubles, 1000);
}

TEST(StoredSchedules, TheBankWinsUnlessTheModelIsNewer) {
  const ScratchFolder scratch;
  const auto dated = [](const std::string& workload, int64_t tile_rows, int64_t time) {
    Record record = record_of(workload, tile_rows);
    record.measured_at = time;
    return record;
  };
  Record unreadable = dated("unreadable", 1, 9);
  unreadable.schedule = "teleport";
  Record elsewhere = dated("older", 3, 9);
  elsewhere.target.threads = 1;
  Bank(scratch.path())
      .merge({{dated("older", 1, 5), dated("same", 1, 5), dated("newer", 1, 5), unreadable}});
  const std::string own =
      records_to_json({{dated("older", 2, 4), dated("same", 2, 5), dated("newer", 2, 6),
                        dated("only", 2, 1), dated("unreadable", 2, 1), elsewhere}});

  const StoredSchedules stored = read_stored_schedules(test_target, scratch.path(), carrying(own));
  EXPECT_THAT(stored.from_model, ElementsAre("newer", "only", "unreadable"));
  EXPECT_EQ(stored.choices.size(), 5);
  for (const auto& [workload, schedule] : stored.choices) {
    EXPECT_EQ(schedule.tile_rows, stored.from_model.contains(workload) ? 2 : 1) << workload;
  }
  const StoredSchedules despite = read_stored_schedules(test_target, scratch.path(), carrying("{"));
  EXPECT_EQ(despite.choices.size(), 3);
  EXPECT_THAT(despite.model_trouble, HasSubstr("keener.schedules"));
}

}  // namespace
}  // namespace keener
