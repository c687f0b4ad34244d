#include "convert/model_folder.h"

#include <set>

#include "base/file.h"
#include "base/scratch.h"

namespace keener::converter {
namespace {

namespace fs = std::filesystem;

class ReplacingAFolder : public testing::Test {
 protected:
  /// The renames with these numbers fail.
  void replace(const std::set<int>& failing) const {
    int count = 0;
    replace_in_two_steps(fresh, target, [&](const fs::path& from, const fs::path& to) {
      if (failing.contains(++count))
        throw fs::filesystem_error("", std::make_error_code(std::errc::io_error));
      fs::rename(from, to);
    });
  }

  ScratchFolder folder;
  fs::path fresh = folder.write("fresh/graph.nnef", "new").parent_path();
  fs::path target = folder.write("target/graph.nnef", "old").parent_path();
  fs::path aside = folder.path() / "fresh.old";
};

TEST_F(ReplacingAFolder, RemovesTheOldOne) {
  replace({});
  EXPECT_EQ(read_file(target / "graph.nnef"), "new");
  EXPECT_FALSE(fs::exists(aside));
}

TEST_F(ReplacingAFolder, PutsTheOldOneBackOnFailure) {
  EXPECT_THROW(replace({2}), fs::filesystem_error);
  EXPECT_EQ(read_file(target / "graph.nnef"), "old");
}

TEST_F(ReplacingAFolder, SaysWhereTheOldOneIsIfItCannotGoBack) {
  const auto fail_twice = [&] { replace({2, 3}); };
  EXPECT_THAT(fail_twice, refuses(Error::Kind::file, aside.string()));
  EXPECT_EQ(read_file(aside / "graph.nnef"), "old");
}

}  // namespace
}  // namespace keener::converter
