#include "format/model.hpp"

#include <array>
#include <limits>

#include "format/densities.hpp"
#include "format/envelope.hpp"
#include "format/fields.hpp"
#include "format/given.hpp"
#include "format/pool.hpp"
#include "fusion/names.hpp"

namespace lindep::format {
namespace {

constexpr double kLargestWeight = 1e100;  // Keeps every score finite.

// A reader that does not know a section's tag refuses the file if predictions need that section.
enum class Need : std::uint8_t { optional, needed };

void write_section(Writer& out, std::string_view tag, Need need, Callback<> write_content) {
  out.text(tag);
  out.choice(need);
  out.part(write_content);
}

void write_fusion(Writer& out, const Fusion& fusion) {
  out.choice(fusion.link);
  out.array(fusion.weights);
  out.array(fusion.log_priors);
  out.array(Vector{fusion.temperature, fusion.margin, fusion.nu, fusion.max_deviation});
  out.choice(fusion.signed_weights);
  for (const Vector* values : {&fusion.offsets, &fusion.source_weights}) {
    out.count(values->size());
    out.array(*values);
  }
}

Vector read_all_or_none(Reader& in, Index n, std::string_view what) {
  Vector values = in.array<double>(in.count(sizeof(double)));
  expect(values.empty() || ssize(values) == n, "there are ", values.size(), " values for ", n);
  expect_within(values, -kLargestWeight, kLargestWeight, what);
  return values;
}

Fusion read_fusion(Reader& in, Size size) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  Fusion fusion;
  fusion.n_classes = size.n_classes;
  fusion.link = in.choice(Link::log, "the link");
  fusion.weights = in.array<double>(size.n_classes * size.n_sources);
  expect_within(fusion.weights, -kLargestWeight, kLargestWeight, "a weight");
  fusion.log_priors = in.array<double>(size.n_classes);
  for (double* value : {&fusion.temperature, &fusion.margin, &fusion.nu, &fusion.max_deviation}) {
    *value = in.number<double>();
    expect_within(std::array{*value}, -kLargest, kLargest, "a setting");
  }
  if (in.version() > 1) {
    fusion.signed_weights = in.choice(true, "the sign of the weights");
    fusion.offsets = read_all_or_none(in, size.n_classes, "an offset");
    fusion.source_weights = read_all_or_none(in, size.n_sources, "a source's weight");
    if (!fusion.source_weights.empty()) expect_within(fusion.weights, -1e30, 1e30, "a weight");
  }
  expect(fusion.temperature > 0, "the temperature is not positive");
  expect_within(fusion.intercepts(), -kLargest, kLargest, "an intercept");
  return fusion;
}

void write_sources(Writer& out, const Sources& sources) {
  const auto section = [&](std::string_view tag, Callback<> write_content) {
    write_section(out, tag, Need::needed, [&] {
      out.count(sources.size());
      write_content();
    });
  };
  switch (sources.kind()) {
    case Sources::Kind::probabilities:
      return section("probabilities",
                     [&] { write(out, dynamic_cast<const GivenProbabilities&>(sources)); });
    case Sources::Kind::outputs:
      return section("outputs", [&] { write(out, dynamic_cast<const GivenOutputs&>(sources)); });
    case Sources::Kind::features:
      return section("densities", [&] {
        write(out, *dynamic_cast<const FeatureSources&>(sources).densities());
      });
  }
}

// Null if the tag is not that of a kind of source.
std::shared_ptr<const Sources> read_sources(Reader& in, std::string_view tag, Fusion& fusion) {
  const auto size = [&]() -> Size {
    const auto all = static_cast<std::uint64_t>(fusion.n_sources());
    const auto n = in.version() > 1 ? in.number<std::uint64_t>() : all;
    expect(0 < n && n <= all, "a section has ", n, " of the ", all, " sources");
    return {fusion.n_classes, static_cast<Index>(n)};
  };
  if (tag == "probabilities") return read_probabilities(in, size(), fusion.link);
  if (tag == "outputs") return read_outputs(in, size());
  if (tag == "densities") {
    const auto densities = std::make_shared<Densities>(read_densities(in, size()));
    expect(!densities->ranked || fusion.link == Link::linear, "ranked tables need the linear link");
    return std::make_shared<FeatureSources>(densities, fusion.link);
  }
  return nullptr;
}

// Version 1 has the same fields in a fixed order, without tags.
Saved read_untagged(Reader& in, Size size) {
  Saved saved;
  saved.fusion = read_fusion(in, size);
  const bool has_densities = in.choice(true, "the kind of model");
  saved.fusion.sources = {
      read_sources(in, has_densities ? "densities" : "probabilities", saved.fusion)};
  saved.fusion.report = read_report(in);
  saved.names = read_names(in, size.n_classes);
  saved.metadata = read_metadata(in);
  in.finish();
  return saved;
}

Saved read_sections(Reader& file, Size size) {
  Saved saved;
  for (bool is_first = true; !file.at_end(); is_first = false) {
    const std::string tag = file.text();
    expect(is_utf8(tag), "a section's tag is not UTF-8");
    expect(is_first == (tag == "fusion"), "the fusion must come first, and only once");
    const Need need = file.choice(Need::needed, "a section's need");
    Reader in = file.part();
    if (tag == "fusion") {
      saved.fusion = read_fusion(in, size);
    } else if (tag == "pool") {
      saved.fusion.pool = read_pool(in, size);
    } else if (tag == "report") {
      saved.fusion.report = read_report(in);
    } else if (tag == "names") {
      saved.names = read_names(in, size.n_classes);
    } else if (tag == "levels") {
      saved.names.levels = read_levels(in);
    } else if (tag == "importances") {
      saved.fusion.importances = in.array<double>(in.count(sizeof(double)));
      expect_within(saved.fusion.importances, 0.0, 1.0, "an importance");
    } else if (tag == "metadata") {
      saved.metadata = read_metadata(in);
    } else if (auto sources = read_sources(in, tag, saved.fusion)) {
      saved.fusion.sources.push_back(std::move(sources));
    } else {
      require(need == Need::optional, "the model file has a section '", tag,
              "' that this release does not know: upgrade lindep");
      continue;
    }
    in.finish();
  }
  Index n_sources = 0;
  for (const auto& sources : saved.fusion.sources) {
    const Index n_inputs =
        saved.fusion.pool ? size.n_sources * size.n_classes : saved.fusion.n_inputs();
    expect(sources->n_inputs() == n_inputs, "its sources read different inputs");
    n_sources += sources->size();
  }
  expect(n_sources == size.n_sources, "it has ", n_sources, " of its ", size.n_sources, " sources");
  const Index n_importances = ssize(saved.fusion.importances);
  expect(n_importances == 0 || n_importances == saved.fusion.n_inputs(), "it has ", n_importances,
         " importances for ", saved.fusion.n_inputs(), " columns");
  return saved;
}

void check(const Names& names, const Fusion& fusion) {
  std::function<bool(Index)> is_read;
  if (const auto densities = fusion.densities())
    is_read = [=](Index k) { return densities->places[k] >= 0; };
  check_levels(names.levels, fusion.n_inputs());
  if (!fusion.pool) return check_names(names, fusion.n_classes, fusion.n_sources(), is_read);
  // They also keep the number of columns in proportion to the file.
  expect(ssize(fusion.importances) == fusion.n_inputs(), "the pool's columns have no importances");
  expect(std::max<std::size_t>(names.views.size(), 1) == fusion.pool->views.size(),
         "the pool's views do not match their names");
  std::vector<bool> is_in_pool(fusion.n_inputs());
  for (const Pool::View& view : fusion.pool->views) {
    for (const Index k : view.embedding.columns.columns()) is_in_pool[k] = true;
  }
  check_names(names, fusion.n_classes, fusion.n_inputs(),
              [&](Index k) -> bool { return is_in_pool[k]; });
}

}  // namespace

std::string encode(const Fusion& fusion) {
  Names names;
  for (std::int64_t l = 0; l < fusion.n_classes; ++l) names.labels.emplace_back(l);
  return encode(fusion, names, {});
}

std::string encode(const Fusion& fusion, const Names& names, const Metadata& metadata) {
  check(names, fusion);
  Writer out = new_envelope();
  write(out, Size{fusion.n_classes, fusion.n_sources()});
  write_section(out, "fusion", Need::needed, [&] { write_fusion(out, fusion); });
  if (fusion.pool) write_section(out, "pool", Need::needed, [&] { write(out, *fusion.pool); });
  for (const auto& sources : fusion.sources) write_sources(out, *sources);
  write_section(out, "names", Need::needed, [&] { write(out, names); });
  if (!names.levels.empty())
    write_section(out, "levels", Need::needed, [&] { write(out, names.levels); });
  if (!fusion.importances.empty()) {
    write_section(out, "importances", Need::optional, [&] {
      out.count(fusion.importances.size());
      out.array(fusion.importances);
    });
  }
  write_section(out, "report", Need::optional, [&] { write(out, fusion.report); });
  write_section(out, "metadata", Need::optional, [&] { write(out, metadata); });
  return seal(std::move(out), Content::model);
}

Saved decode_model(std::string_view bytes) {
  Reader in = unseal(bytes, Content::model);
  const Size size = read_size(in);
  Saved saved = in.version() == 1 ? read_untagged(in, size) : read_sections(in, size);
  check(saved.names, saved.fusion);
  if (const auto densities = saved.fusion.densities())
    saved.fusion.report.n_fallbacks = densities->n_fallbacks;
  return saved;
}

}  // namespace lindep::format
