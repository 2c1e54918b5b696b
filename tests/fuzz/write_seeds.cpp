// write_seeds FOLDER: writes a model of every kind in today's format, for the fuzzer to start from.
// It fails if some kind of source is in none of them.
#include <iostream>
#include <set>

#include "model/densities/feature_sources.hpp"
#include "model/file/model.hpp"
#include "model/kernels/pool.hpp"
#include "model/members/outside.hpp"
#include "specimens.hpp"

namespace lindep {
namespace {

// Only pickles hold members that the caller runs, and only Python names levels and times.
FittedModel from_python() {
  const auto members = std::make_shared<OutsideMembers>();
  members->views = {0};
  members->temperatures = {1};
  members->priors = {0.5, 0.5};
  Layout layout = Layout::unnamed(3, 2);
  layout.names.inputs = {"site", "born", "wait"};
  layout.names.levels = {{0, {"north", "south"}}};
  layout.names.times = {{1, Time::date}, {2, Time::duration}};
  return members_alone({members}, layout);
}

void tick_off(const Sources& sources, std::set<std::string>& lacking) {
  lacking.erase(std::string(sources.tag()));
  if (const auto* features = dynamic_cast<const FeatureSources*>(&sources)) {
    constexpr std::array kKinds{"continuous", "discrete", "exact", "categorical"};
    if (features->densities().ranked) lacking.erase("ranked tables");
    for (const Feature& feature : features->densities().features)
      lacking.erase(kKinds.at(static_cast<int>(feature.kind)));
  }
  const auto* members = dynamic_cast<const MemberSources*>(&sources);
  if (const auto* pool = members ? dynamic_cast<const Pool*>(members->members().get()) : nullptr) {
    constexpr std::array kForms{"numbers", "words", "amounts", "ranks"};
    lacking.erase(pool->is_single ? "single precision" : "double precision");
    for (const Pool::View& view : pool->views)
      lacking.erase(kForms.at(static_cast<int>(view.embedding->form())));
  }
}

void write_seeds(const std::filesystem::path& folder) {
  std::set<std::string> lacking{
      "densities", "outputs", "kernels",          "level members",   "outside", "continuous",
      "discrete",  "exact",   "categorical",      "ranked tables",   "numbers", "words",
      "amounts",   "ranks",   "single precision", "double precision"};
  const auto write = [&](const std::string& name, const Model& model) {
    model.save(folder / (name + ".lindep"));
    const FittedModel parts = format::decode(model.to_bytes());
    for (const auto& sources : parts.fusion.sources) tick_off(*sources, lacking);
  };
  std::filesystem::create_directories(folder);
  for (const toy::Specimen& specimen : toy::specimens()) write(specimen.name, specimen.model);
  write("outside", Model::from_bytes(format::encode(from_python(), {})));
  for (const std::string& kind : lacking) require(false, "no seed has this kind: ", kind);
}

}  // namespace
}  // namespace lindep

int main(int argc, char** argv) try {
  lindep::require(argc == 2, "usage: write_seeds FOLDER");
  lindep::write_seeds(argv[1]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
