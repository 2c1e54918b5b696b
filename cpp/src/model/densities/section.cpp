// The densities' section of the model file.
#include "model/densities/feature_sources.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <numeric>

namespace lindep::format {
namespace {

using Kind = Feature::Kind;

enum class Tables : std::uint8_t { general, ranked, both };

// A column's code is 0 if it says nothing, and otherwise 1 more than its kind.
constexpr int code_of(Kind kind) { return static_cast<int>(kind) + 1; }

constexpr double kLargestCentre = 100;  // Beyond any score of either link.

// Within these limits no difference of positions and no sum of masses overflows.
constexpr double kLargestPosition = 1e307;
constexpr double kLargestMass = 1e100;
constexpr double kSmallest = std::numeric_limits<double>::min();
constexpr double kLargest = std::numeric_limits<double>::max();

Vector read_positions(Reader& in) {
  Vector positions = in.list(-kLargestPosition, kLargestPosition, "a node or atom");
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
    const Vector masses = in.within(ssize(values), 0, kLargestMass, "a mass");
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
  out.list(nodes);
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

void write_ranks(Writer& out, const RankMap& map) {
  out.array(map.values.data(), map.values.size());
  out.array(map.slopes.data(), map.slopes.size());
  out.number<double>(map.first);
}

// Every rank must lie between 0 and 1, since it is used as an index.
RankMap read_ranks(Reader& in) {
  RankMap map{};
  for (double& value : map.values) value = in.number<double>();
  for (double& slope : map.slopes) slope = in.number<double>();
  map.first = in.number<double>();
  expect_within(map.values, -kLargestPosition, kLargestPosition, "a knot");
  expect(std::ranges::is_sorted(map.values), "knots do not ascend");
  expect_within(map.slopes, 0, kLargest, "a slope");
  expect_within(std::array{map.first}, -kPositions / 2.0, kPositions / 2.0, "a position");
  expect_within(std::array{map.rank(map.values.back())}, 0, 1, "a rank");
  return map;
}

std::vector<float> read_centres(Reader& in, Index n) {
  return in.within<float>(in.choice(true, "the centring") ? n : 0, -kLargestCentre, kLargestCentre,
                          "a centre");
}

void write_feature(Writer& out, const Feature& feature) {
  if (feature.kind != Kind::categorical) out.array(feature.mixture.bandwidths);
  if (feature.kind != Kind::exact) write_table(out, feature);
  if (feature.has_formula()) write_formula(out, feature.mixture);
  out.choice(feature.ranks.has_value());
  feature.ranks ? write_ranks(out, *feature.ranks) : out.array(Vector{feature.low, feature.high});
  out.choice(!feature.centre.empty());
  out.array(feature.centre);
}

Feature read_feature(Reader& in, Kind kind, Index n_classes) {
  Feature feature;
  feature.kind = kind;
  feature.mixture.bandwidths =
      kind == Kind::categorical ? Vector(n_classes, 1) : in.array<double>(n_classes);
  expect_within(feature.mixture.bandwidths, kSmallest, kLargest, "a bandwidth");
  if (kind != Kind::exact) read_table(in, feature);
  if (feature.has_formula()) read_formula(in, feature.mixture);
  if (in.version() == 1) return feature;
  if (in.choice(true, "a feature's axis")) {
    feature.ranks = read_ranks(in);
  } else {
    feature.low = in.number<double>();
    feature.high = in.number<double>();
    expect(feature.low < feature.high, "a feature's range is empty");
  }
  expect(kind != Kind::categorical ||
             (!feature.ranks && std::isinf(feature.low) && std::isinf(feature.high)),
         "a categorical feature has an axis");
  feature.centre = read_centres(in, n_classes);
  return feature;
}

void write_ranked(Writer& out, const Densities& densities) {
  const RankTables& tables = *densities.ranked;
  for (const Index index : densities.feature_of) out.choice(densities.is_ranked(index));

  Indices indices = densities.feature_of;
  std::erase_if(indices, [&](Index index) { return !densities.is_ranked(index); });
  for (const Index index : indices) out.number<double>(tables.bandwidths[index]);
  for (const Index index : indices) write_ranks(out, tables.maps[index]);
  for (const Index index : indices) out.array(tables.table(index), tables.table_size());
  out.choice(!tables.centres.empty());
  if (tables.centres.empty()) return;
  for (const Index index : indices)
    out.array(&tables.centres[index * tables.n_classes], tables.n_classes);
}

void read_ranked(Reader& in, Size size, Densities& densities) {
  std::int32_t n = 0;
  for (Index k = 0; k < size.n_sources; ++k)
    densities.feature_of.push_back(in.choice(true, "a feature's presence") ? n++ : -1);
  Vector bandwidths = in.within(n, kSmallest, kLargest, "a bandwidth");
  std::vector<RankMap> maps;
  while (ssize(maps) < n) maps.push_back(read_ranks(in));
  const Index n_posteriors = n * kRankNodes * size.n_classes;
  const char* posteriors = in.take(n_posteriors, sizeof(float));
  const auto ranked = std::make_shared<RankTables>(n, size.n_classes, false);
  densities.ranked = ranked;
  RankTables& tables = *ranked;
  tables.maps = std::move(maps);
  tables.bandwidths = std::move(bandwidths);
  std::memcpy(tables.table(0), posteriors, n_posteriors * sizeof(float));
  expect_within(std::span(tables.table(0), n_posteriors), -1e-3, 1 + 1e-3, "a posterior");
  tables.centres = read_centres(in, n * size.n_classes);
}

void write_densities(Writer& out, const Densities& densities) {
  out.count(densities.n_fallbacks);
  const Tables tables = !densities.ranked            ? Tables::general
                        : densities.features.empty() ? Tables::ranked
                                                     : Tables::both;
  out.choice(tables);
  if (tables != Tables::general) write_ranked(out, densities);
  if (tables == Tables::ranked) return;
  for (const Index index : densities.feature_of) {
    if (densities.is_ranked(index)) continue;
    out.choice(index < 0 ? 0 : code_of(densities.feature(index).kind));
    if (index >= 0) write_feature(out, densities.feature(index));
  }
}

Densities read_densities(Reader& in, Size size) {
  Densities densities;
  densities.n_classes = size.n_classes;
  densities.n_fallbacks = in.size(0, PTRDIFF_MAX, "a count of fall-backs");
  const Tables tables =
      in.version() > 1
          ? in.choice(in.version() > 2 ? Tables::both : Tables::ranked, "the densities' layout")
          : Tables::general;
  if (tables != Tables::general) read_ranked(in, size, densities);
  if (tables == Tables::ranked) return densities;
  const int last_code = code_of(in.version() > 1 ? Kind::categorical : Kind::exact);
  for (Index k = 0; k < size.n_sources; ++k) {
    if (tables == Tables::general) densities.feature_of.push_back(-1);
    if (densities.feature_of[k] >= 0) continue;
    const int code = in.choice(last_code, "a feature's kind");
    if (code == 0) continue;
    densities.feature_of[k] =
        static_cast<std::int32_t>(densities.n_ranked() + ssize(densities.features));
    densities.features.push_back(read_feature(in, static_cast<Kind>(code - 1), size.n_classes));
  }
  return densities;
}

}  // namespace
}  // namespace lindep::format

namespace lindep {

void FeatureSources::write(format::Writer& out) const { format::write_densities(out, *densities_); }

std::shared_ptr<const Sources> FeatureSources::read(format::Reader& in, format::Size size,
                                                    Link link) {
  const auto densities = std::make_shared<Densities>(format::read_densities(in, size));
  format::expect(!densities->ranked || link == Link::linear, "ranked tables need the linear link");
  return std::make_shared<FeatureSources>(densities, link);
}

}  // namespace lindep
