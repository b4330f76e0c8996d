// Locating, reading and validating domains' files.
#include <fstream>
#include <functional>

#include <gmock/gmock.h>
#include <dialgym/error.hpp>

#include "domain_directory.hpp"
#include "test_environment.hpp"

namespace dialgym::slot_filling {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

class Data : public testing::Test {
 protected:
  void SetUp() override { directory.write("Own", make_demo_domain()); }

  std::uint64_t load_fingerprint(const std::string& id = "Own/env3") const {
    return Task(find_task(id, {directory.path()})).domain.fingerprint;
  }
  std::string get_error_message(const std::string& id = "Own/env3") const {
    try {
      load_fingerprint(id);
    } catch (const BadInput& exception) {
      return exception.what();
    }
    return "none";
  }
  std::string get_availability(const std::string& id) const {
    const std::vector<TaskEntry> tasks = list_tasks({directory.path() / "absent", directory.path()});
    const auto found = std::ranges::find(tasks, id, &TaskEntry::id);
    if (found == tasks.end()) return "unlisted";
    return found->available ? "available" : "unavailable";
  }

  DomainDirectory directory;
  const std::uint64_t demo = Domain(make_demo_domain()).fingerprint;
};

TEST_F(Data, IsFoundInTheDirectoryOrItsPydialSubdirectory) {
  EXPECT_EQ(get_availability("demo/ser45"), "available");
  EXPECT_EQ(get_availability("Own/env6"), "available");
  EXPECT_EQ(load_fingerprint(), demo);

  fs::create_directory(directory.path() / "pydial");
  fs::rename(directory.rules("Own"), directory.rules("pydial/Copy"));
  fs::rename(directory.database("Own"), directory.database("pydial/Copy"));
  EXPECT_EQ(get_availability("Own/env6"), "unlisted");
  EXPECT_EQ(get_availability("Copy/env6"), "available");
  EXPECT_THAT(Task(find_task("Copy/env1", {directory.path()})).spec().data_files,
              testing::ElementsAre(directory.rules("pydial/Copy"), directory.database("pydial/Copy")));
}

TEST_F(Data, MissingFilesAreNamedInTheError) {
  EXPECT_EQ(get_availability("cr/env1"), "unavailable");
  EXPECT_THAT(get_error_message("cr/env1"),
              AllOf(HasSubstr(directory.path() / "pydial"), HasSubstr("dialgym data get pydial")));
  EXPECT_THAT(get_error_message("Own/env7"), HasSubstr("unknown task 'Own/env7'"));
  fs::remove(directory.database("Own"));
  EXPECT_EQ(get_availability("Own/env1"), "unavailable");
  EXPECT_THAT(get_error_message(), HasSubstr("Own-dbase.db beside Own-rules.json"));
}

TEST_F(Data, BenchmarkTaskRejectsAnotherDomain) {
  directory.write("CamRestaurants", make_demo_domain());
  EXPECT_THAT(get_error_message("cr/env1"), HasSubstr("not the benchmark's"));
  EXPECT_EQ(get_error_message("CamRestaurants/env1"), "none");
}

TEST_F(Data, BenchmarkTaskRejectsAChangedCell) {
  if (get_data_directories().empty()) GTEST_SKIP() << "needs DIALGYM_DATA";
  const TaskSource real = find_task("cr/env1", get_data_directories());
  directory.write("CamRestaurants", real.data);
  EXPECT_EQ(get_error_message("cr/env1"), "none");
  directory.execute("CamRestaurants", "UPDATE CamRestaurants SET area = 'south' WHERE rowid = 1");
  EXPECT_THAT(get_error_message("cr/env1"), HasSubstr("not the benchmark's"));
}

TEST_F(Data, FingerprintIgnoresFileEncoding) {
  std::string rules;
  std::getline(std::ifstream(directory.rules("Own")), rules);
  std::ofstream(directory.rules("Own")) << "\xef\xbb\xbf" << rules << "\r\n";
  directory.execute("Own",
                    "UPDATE Own SET area = upper(area) || ' ', seats = seats + 0; CREATE INDEX by_food ON Own(food);"
                    "ALTER TABLE Own RENAME phone TO Phone; ALTER TABLE Own ADD notes; CREATE TABLE other(a)");
  EXPECT_EQ(load_fingerprint(), demo);

  directory.execute("Own", "UPDATE Own SET food = 'not available' WHERE rowid < 5");
  const std::uint64_t unknown_foods = load_fingerprint();
  directory.execute("Own", "UPDATE Own SET food = iif(rowid < 3, NULL, '') WHERE rowid < 5");
  EXPECT_EQ(load_fingerprint(), unknown_foods);
}

TEST_F(Data, TruncatedFilesAreRejected) {
  for (const fs::path& file : {directory.rules("Own"), directory.database("Own")}) {
    for (std::uintmax_t size = fs::file_size(file); size > 0;) {
      size -= std::min<std::uintmax_t>(size, size % 4096 == 0 ? 1 : 455);
      fs::resize_file(file, size);
      ASSERT_THAT(get_error_message(), HasSubstr(file)) << size;
    }
    SetUp();
  }
}

TEST_F(Data, MalformedFilesAreRejected) {
  const std::vector<std::pair<std::string, std::string>> errors{
      {"[]", "'informable' is missing"},
      {R"({"informable": {}})", "'system_requestable' is missing"},
      {R"({"type": 1, "informable": {}, "system_requestable": []})", "'type' must be text"},
      {R"({"system_requestable": [], "informable": []})", "'informable' must give"},
      {R"({"system_requestable": [], "informable": {"area": "north"}})", "'informable.area' must be a list"},
      {R"({"system_requestable": [], "informable": {"area": [[]]}})", "must hold text, not array"},
      {std::string(100'000, '['), "levels"},
  };
  for (const auto& [text, cause] : errors) {
    std::ofstream(directory.rules("Own")) << text;
    EXPECT_THAT(get_error_message(), AllOf(HasSubstr("Own-rules.json"), HasSubstr(cause)));
  }
  SetUp();
  directory.execute("Own", "ALTER TABLE Own DROP phone");
  EXPECT_THAT(get_error_message(), HasSubstr("no column 'phone'"));
  fs::copy_file(directory.rules("Own"), directory.database("Own"), fs::copy_options::overwrite_existing);
  EXPECT_THAT(get_error_message(), HasSubstr("cannot be read as an SQLite database"));
}

TEST_F(Data, InconsistentDataIsRejected) {
  using Change = std::function<void(DomainData&)>;
  const std::vector<std::pair<Change, std::string>> errors{
      {[](DomainData& data) { data.informable[0].values.emplace_back(129, 'a'); }, "1 to 128 bytes"},
      {[](DomainData& data) {
         for (int value = 0; value < 10'000; ++value) data.informable[0].values.push_back(std::to_string(value));
       },
       "the limit is 10000"},
      {[](DomainData& data) { data.informable[0].name = "zone"; }, "has no column 'zone'"},
      {[](DomainData& data) { data.requestable.back() = "a=b"; }, "cannot name a slot"},
      {[](DomainData& data) { data.rows[6][1] = "moon"; }, "row 7 has area 'moon'"},
      {[](DomainData& data) { data.rows[6][0] = ""; }, "row 7 has name"},
      {[](DomainData& data) { data.rows[6][5].resize(5000, 'a'); }, "'phone' in row 7 is over the limit"},
      {[](DomainData& data) { data.rows.clear(); }, "has no rows"},
      {[](DomainData& data) { data.system_requestable = {"name"}; }, "'system_requestable' has 0 slots"},
      {[](DomainData& data) { data.rows.resize(1); }, "no goal can be drawn"},
      {[](DomainData& data) { data.rows = std::vector(4, data.rows[0]); }, "no goal can be drawn"},
  };
  for (const auto& [change, cause] : errors) {
    DomainData data = make_demo_domain();
    change(data);
    directory.write("Own", data);
    EXPECT_THAT(get_error_message(), AllOf(HasSubstr("Own-"), HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace dialgym::slot_filling
