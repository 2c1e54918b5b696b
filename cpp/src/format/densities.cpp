#include "format/densities.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/samples.hpp"
#include "format/envelope.hpp"

namespace lindep::format {
namespace {

using Kind = Feature::Kind;

// A column's code is 0 if it says nothing, and otherwise 1 more than its kind.
constexpr int kLastCode = static_cast<int>(Kind::exact) + 1;

// Within these limits no difference of positions and no sum of masses overflows.
constexpr double kLargestPosition = 1e307;
constexpr double kLargestMass = 1e100;
constexpr double kSmallest = std::numeric_limits<double>::min();
constexpr double kLargest = std::numeric_limits<double>::max();

Vector read_positions(Reader& in) {
  Vector positions = in.array<double>(in.count(sizeof(double)));
  expect_within(positions, -kLargestPosition, kLargestPosition, "a node or atom");
  expect(std::ranges::adjacent_find(positions, std::greater_equal()) == positions.end(),
         "nodes or atoms do not ascend");
  return positions;
}

void write_formula(Writer& out, const Mixture& mixture) {
  out.choice(mixture.kernel);
  out.number<double>(mixture.floor);
  out.number<double>(mixture.reach);
  out.array(mixture.totals);
  for (Index l = 0; l < mixture.n_classes(); ++l) {
    const auto [values, masses] = mixture.atoms(l);
    out.count(values.size());
    out.array(values.data(), values.size());
    out.array(masses.data(), masses.size());
  }
}

void read_formula(Reader& in, Mixture& mixture) {
  mixture.kernel = in.choice(Kernel::triangle, "a kernel");
  mixture.floor = in.number<double>();
  mixture.reach = in.number<double>();
  expect_within(std::array{mixture.floor, mixture.reach}, kSmallest, kLargest, "a floor or reach");
  mixture.totals = in.array<double>(mixture.n_classes());
  mixture.starts = {0};
  for (const double total : mixture.totals) {
    const Vector values = read_positions(in);
    const Vector masses = in.array<double>(ssize(values));
    expect_within(masses, 0, kLargestMass, "a mass");
    const double sum = std::accumulate(masses.begin(), masses.end(), 0.0);
    expect(std::abs(total - sum) <= 1e-6 * sum, "a class's total is not the sum of its masses");
    mixture.values.insert(mixture.values.end(), values.begin(), values.end());
    mixture.masses.insert(mixture.masses.end(), masses.begin(), masses.end());
    expect(mixture.values.size() <= INT32_MAX, "a feature has too many atoms");
    mixture.starts.push_back(static_cast<std::int32_t>(mixture.values.size()));
  }
  expect(std::ranges::max(mixture.totals) > 0, "a feature has no mass");
}

void write_table(Writer& out, const Feature& feature) {
  const Vector& nodes = feature.grid.nodes();
  out.count(nodes.size());
  out.array(nodes);
  out.array(feature.table.data(), nodes.size() * feature.mixture.n_classes());
}

void read_table(Reader& in, Feature& feature) {
  const Index n_classes = feature.mixture.n_classes();
  feature.grid = Grid(read_positions(in));
  const Index size = ssize(feature.grid.nodes()) * n_classes;
  expect(size > 0, "a table has no nodes");
  feature.table = in.array<float>(size, n_classes + kTablePadding);
  expect_within(feature.table, -1e-3, 1 + 1e-3, "a posterior");
  feature.table.resize(size + n_classes, 1 / static_cast<float>(n_classes));
  feature.table.resize(size + n_classes + kTablePadding);
}

}  // namespace

void write(Writer& out, Size size) {
  out.count(size.n_classes);
  out.count(size.n_sources);
}

Size read_size(Reader& in) {
  const auto n_classes = in.number<std::uint64_t>();
  expect(2 <= n_classes && n_classes <= kMaxClasses, "it has ", n_classes, " classes");
  const Index n_sources = in.count(1);
  expect(n_sources > 0, "it has no sources");
  return {static_cast<Index>(n_classes), n_sources};
}

void write(Writer& out, const Densities& densities) {
  out.count(densities.n_fallbacks);
  for (const Index place : densities.places) {
    out.choice(place < 0 ? 0 : static_cast<int>(densities.features[place].kind) + 1);
    if (place < 0) continue;
    const Feature& feature = densities.features[place];
    out.array(feature.mixture.bandwidths);
    if (feature.kind != Kind::exact) write_table(out, feature);
    if (feature.kind != Kind::continuous) write_formula(out, feature.mixture);
  }
}

Densities read_densities(Reader& in, Size size) {
  Densities densities;
  densities.n_classes = size.n_classes;
  densities.n_fallbacks = in.number<std::int64_t>();
  expect(densities.n_fallbacks >= 0, "the count of fall-backs is negative");
  for (Index k = 0; k < size.n_sources; ++k) {
    const int code = in.choice(kLastCode, "a feature's kind");
    const auto place = static_cast<std::int32_t>(densities.features.size());
    densities.places.push_back(code == 0 ? -1 : place);
    if (code == 0) continue;
    Feature& feature = densities.features.emplace_back();
    feature.kind = static_cast<Kind>(code - 1);
    feature.mixture.bandwidths = in.array<double>(size.n_classes);
    expect_within(feature.mixture.bandwidths, kSmallest, kLargest, "a bandwidth");
    if (feature.kind != Kind::exact) read_table(in, feature);
    if (feature.kind != Kind::continuous) read_formula(in, feature.mixture);
  }
  return densities;
}

std::string encode(const Densities& densities) {
  Writer out = new_envelope();
  write(out, Size{densities.n_classes, densities.n_columns()});
  write(out, densities);
  return seal(std::move(out), Content::densities);
}

Densities decode_densities(std::string_view bytes) {
  Reader in = unseal(bytes, Content::densities);
  const Size size = read_size(in);
  Densities densities = read_densities(in, size);
  in.finish();
  return densities;
}

}  // namespace lindep::format
