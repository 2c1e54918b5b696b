#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "model/densities/feature_sources.hpp"
#include "model/file/envelope.hpp"
#include "model/file/model.hpp"
#include "toy.hpp"

namespace lindep::toy {
namespace {

namespace fs = std::filesystem;

struct TemporaryFolder {
  TemporaryFolder() { fs::create_directory(folder); }
  ~TemporaryFolder() { fs::remove_all(folder); }
  fs::path folder = fs::temp_directory_path() / message("lindep-test-", getpid());
};

// The toy LFDM after `change(fusion, its continuous feature, its discrete one)`, through the
// format.
void reload_with(void (*change)(Fusion&, Feature&, Feature&)) {
  static const FittedModel kFitted = format::decode(lfdm().to_bytes());
  FittedModel model = kFitted;
  Fusion& fusion = model.fusion;
  const auto densities =
      std::make_shared<Densities>(fusion.sources_as<FeatureSources>()->densities());
  fusion.sources = {std::make_shared<FeatureSources>(densities, fusion.link)};
  change(fusion, densities->features[0], densities->features[1]);
  format::decode(format::encode(model, {}));
}

Vector read_numbers(const fs::path& path) {
  Vector numbers;
  std::ifstream file(path);
  for (std::string word; file >> word;) numbers.push_back(std::stod(word));
  return numbers;
}

}  // namespace

TEST_CASE("a reloaded model has the same bits") {
  const TemporaryFolder scratch;
  FitOptions options;
  options.source_names = {"a", "b", "c", "d", "e", "f", "", std::string("nul\0", 4)};
  const Model scored = lcdm(options);
  options.views = {{"left", {3, 2, 1, 0}}, {"right", {3, 4, 5, 6, 7}}};
  const Model tabulated = lfdm(options);
  options.density.exact = true;
  for (const Model& model : {scored, tabulated, lfdm(options)}) {
    model.save(scratch.folder / "model");
    const Model loaded = Model::load(scratch.folder / "model");
    const Data test = model.n_inputs() == 8 ? features(1) : probabilities(1);
    CHECK(scores(loaded, test.x()) == scores(model, test.x()));
    CHECK(loaded.names().sources == options.source_names);
    CHECK(loaded.to_bytes() == model.to_bytes());
  }
}

TEST_CASE("levels are saved, and give their codes") {
  FittedModel saved = format::decode(lfdm().to_bytes());
  const auto reload = [&](Levels levels) {
    saved.layout.names.levels = std::move(levels);
    return Model::from_bytes(format::encode(saved, {})).names();
  };
  const Names names = reload({{1, {"north", "south", "\u00e9ast"}}, {7, {}}});
  CHECK(level_code(names, 1, "north") == 0);
  CHECK(level_code(names, 1, "\u00e9ast") == 2);
  for (const char* unseen : {"", "North", "nort", "\u00ff"}) {
    CHECK(std::isnan(level_code(names, 1, unseen)));
  }
  CHECK(std::isnan(level_code(names, 7, "north")));
  CHECK_THROWS_AS(level_code(names, 0, "north"), std::invalid_argument);
  const std::vector<Levels> faulty{
      {{8, {"a"}}}, {{-1, {"a"}}}, {{0, {"b", "a"}}}, {{0, {"a", "a"}}}, {{0, {"\xff"}}}};
  for (const Levels& levels : faulty) CHECK_THROWS_AS(reload(levels), std::invalid_argument);
}

TEST_CASE("a fit records its options as JSON, for Python") {
  FitOptions options;
  options.tolerance = INFINITY;
  options.density.kernel = Kernel::box;
  options.density.shrinkage = 0.25;
  const Metadata metadata = format::decode(lfdm(options).to_bytes()).metadata;
  CHECK(metadata.at("parameter.tol") == "Infinity");
  CHECK(metadata.at("parameter.kernel") == R"("box")");
  CHECK(metadata.at("parameter.shrinkage") == "0.25");
  CHECK(metadata.at("parameter.solver") == R"("interior-point")");
}

TEST_CASE("files of every version open, and score as they did") {
  const fs::path folder = LINDEP_TEST_DATA;
  for (const std::string name :
       {"version1/tables", "version1/exact",     "version1/lcdm",  "version2/pool",
        "version2/ranks",  "version2/blend",     "version2/lcdm",  "version3/pool",
        "version3/single", "version3/table",     "version3/tall",  "version3/words",
        "version3/votes",  "version3/signature", "version3/blend", "version3/lcdm",
        "version4/pool",   "version4/words",     "version4/lfdm",  "version4/blend"}) {
    const Model model = Model::load(folder / (name + ".lindep"));
    const Vector rows = read_numbers(folder / (name + ".rows.txt"));
    const MatrixView x = row_major(rows.data(), ssize(rows) / model.n_inputs(), model.n_inputs());
    REQUIRE(x.rows > 0);
    INFO(name);
    const double rounding = name == "version3/single" ? 1e-4 : 1e-9;
    CHECK(distance(scores(model, x), read_numbers(folder / (name + ".scores.txt"))) < rounding);
  }
}

TEST_CASE("every cut and every altered byte is noticed") {
  const std::string whole = lcdm().to_bytes();
  for (std::size_t at = 0; at < whole.size(); ++at) {
    CHECK_REFUSED(Model::from_bytes(whole.substr(0, at)), "cut short");
    std::string altered = whole;
    altered[at] = static_cast<char>(altered[at] + 16);
    const char* cause = at < 8 ? "not a lindep" : at < 12 ? "newer" : "corrupt";
    CHECK_REFUSED(Model::from_bytes(altered), cause);
  }
  CHECK_REFUSED(Model::from_bytes(whole + '\0'), "too long");
}

TEST_CASE("content that passes the checksum is still checked") {
#define CHECK_INVALID(cause, ...)                                                           \
  CHECK_REFUSED(                                                                            \
      reload_with([]([[maybe_unused]] Fusion& fusion, [[maybe_unused]] Feature& continuous, \
                     [[maybe_unused]] Feature& discrete) { __VA_ARGS__; }),                 \
      cause)
  CHECK_INVALID("a weight", fusion.weights[0] = NAN);
  CHECK_INVALID("temperature", fusion.temperature = 0);
  CHECK_INVALID("intercept", fusion.log_priors[1] = INFINITY);
  CHECK_INVALID("a posterior", continuous.table[0] = 2);
  CHECK_INVALID("ascend", continuous.grid = Grid({1, 1}));
  CHECK_INVALID("no nodes", continuous.grid = Grid());
  CHECK_INVALID("a bandwidth", discrete.mixture.bandwidths[0] = 0);
  CHECK_INVALID("floor", discrete.mixture.floor = 0);
  CHECK_INVALID("a mass", discrete.mixture.masses[0] = -1);
  CHECK_INVALID("total", discrete.mixture.totals[0] = 0);

  format::Writer huge = format::new_envelope();
  huge.count(2);
  huge.count(2'000'000'000);
  CHECK_REFUSED(Model::from_bytes(seal(huge, format::Content::model)), "too large");
}

TEST_CASE("only well-formed UTF-8 is text") {
  for (const char* good : {"", "a\x7F", "\xC2\x80", "\xED\x9F\xBF", "\xF4\x8F\xBF\xBF"}) {
    CHECK(is_utf8(good));
  }
  for (const char* bad : {"\x80", "\xC1\xBF", "\xE2\x82", "\xE2\x28\xA1", "\xED\xA0\x80",
                          "\xF4\x90\x80\x80", "\xFF"}) {
    CHECK(!is_utf8(bad));
  }
}

TEST_CASE("a failed save leaves the old file whole, and nothing else") {
  const TemporaryFolder scratch;
  const fs::path path = scratch.folder / "model";
  const Model old = lcdm();
  const Model larger = lfdm();
  old.save(path);

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit cramped{100, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &cramped);
  CHECK_THROWS_AS(larger.save(path), fs::filesystem_error);
  setrlimit(RLIMIT_FSIZE, &usual);
  CHECK(Model::load(path).to_bytes() == old.to_bytes());
  CHECK(std::distance(fs::directory_iterator(scratch.folder), {}) == 1);

  CHECK_THROWS_AS(old.save(scratch.folder), fs::filesystem_error);
  CHECK_THROWS_AS(old.save(scratch.folder / "absent" / "model"), fs::filesystem_error);
  CHECK_THROWS_AS(static_cast<void>(Model::load(scratch.folder / "absent")), fs::filesystem_error);
}

TEST_CASE("saving keeps the owner, where the process may" * doctest::skip(geteuid() != 0)) {
  const TemporaryFolder scratch;
  const fs::path path = scratch.folder / "model";
  lfdm().save(path);
  REQUIRE(chown(path.c_str(), 1234, 5678) == 0);
  lfdm().save(path);
  struct stat saved{};
  REQUIRE(stat(path.c_str(), &saved) == 0);
  CHECK(std::pair(saved.st_uid, saved.st_gid) == std::pair<uid_t, gid_t>(1234, 5678));
}

TEST_CASE("saving follows a link, and keeps the permissions") {
  const TemporaryFolder scratch;
  lcdm().save(scratch.folder / "model");
  const fs::perms only_owner = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(scratch.folder / "model", only_owner);
  fs::create_symlink("model", scratch.folder / "link");
  lfdm().save(scratch.folder / "link");
  CHECK(Model::load(scratch.folder / "model").n_inputs() == 8);
  CHECK(fs::status(scratch.folder / "model").permissions() == only_owner);
}

}  // namespace lindep::toy
