#include "model/file/model.hpp"

#include <limits>

#include "model/densities/feature_sources.hpp"
#include "model/file/envelope.hpp"
#include "model/file/fields.hpp"
#include "model/file/kinds.hpp"
#include "model/file/migration.hpp"
#include "model/votes/by_column.hpp"

namespace lindep::format {
namespace {

constexpr double kLargestWeight = 1e100;  // Keeps every score finite.

// A reader that does not know a section's tag refuses the file if predictions need that section.
enum class Need : std::uint8_t { optional, needed };

void write_fusion(Writer& out, const Fusion& fusion) {
  out.choice(fusion.link);
  out.array(fusion.weights);
  out.array(fusion.log_priors);
  out.array(Vector{fusion.temperature, fusion.margin, fusion.nu, fusion.max_deviation});
  out.choice(fusion.signed_weights);
  out.list(fusion.offsets);
  out.list(fusion.source_weights);
}

Vector read_all_or_none(Reader& in, Index n, std::string_view what) {
  Vector values = in.list(-kLargestWeight, kLargestWeight, what);
  expect(values.empty() || ssize(values) == n, "there are ", values.size(), " values for ", n);
  return values;
}

Fusion read_fusion(Reader& in, Size size) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  Fusion fusion;
  fusion.n_classes = size.n_classes;
  fusion.link = in.choice(Link::log, "the link");
  fusion.weights =
      in.within(size.n_classes * size.n_sources, -kLargestWeight, kLargestWeight, "a weight");
  fusion.log_priors = in.array<double>(size.n_classes);
  for (double* value : {&fusion.temperature, &fusion.margin, &fusion.nu, &fusion.max_deviation})
    *value = in.within(1, -kLargest, kLargest, "a setting")[0];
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

// Version 1 has the same fields in a fixed order, without tags.
FittedModel read_untagged(Reader& in, Size size) {
  FittedModel model{read_fusion(in, size), {}};
  const SourceReader read =
      reader_of(in.choice(true, "the kind of model") ? "densities" : "probabilities");
  model.fusion.sources = {read(in, size, model.fusion.link)};
  model.fusion.report = read_report(in);
  read_names(in, size.n_classes, model.layout);
  model.metadata = read_metadata(in);
  in.finish();
  return from_version_2(std::move(model), nullptr);
}

FittedModel read_sections(Reader& file, Size size) {
  FittedModel model;
  std::shared_ptr<const Pool> pool;  // Version 2 has one in front of its sources.
  for (bool is_first = true; !file.at_end(); is_first = false) {
    const std::string tag = file.text();
    expect(is_utf8(tag), "a section's tag is not UTF-8");
    expect(is_first == (tag == "fusion"), "the fusion must come first, and only once");
    const Need need = file.choice(Need::needed, "a section's need");
    Reader in = file.part();
    if (tag == "fusion") {
      model.fusion = read_fusion(in, size);
    } else if (const SourceReader read = reader_of(tag)) {
      const Index n = in.size(1, size.n_sources, "a section's count of sources");
      model.fusion.sources.push_back(read(in, {size.n_classes, n}, model.fusion.link));
    } else if (tag == "pool" && file.version() == 2) {
      pool = Pool::read(in, size);
    } else if (tag == "inputs" && file.version() > 2) {
      read_inputs(in, model.layout);
    } else if (tag == "names") {
      read_names(in, size.n_classes, model.layout);
    } else if (tag == "levels") {
      model.layout.names.levels = read_levels(in);
    } else if (tag == "importances") {
      model.importances = read_importances(in, model.layout.n_inputs);
    } else if (tag == "ranges" && file.version() > 2) {
      model.ranges = read_ranges(in);
    } else if (tag == "reweighting" && file.version() > 3) {
      model.fusion.reweighting = Reweighting::read(in, size.n_sources);
    } else if (tag == "fallback" && file.version() > 3) {
      model.fusion.fallback = {in.list(0, kLargestWeight, "a fallback's weight"),
                               in.within(1, 0, 0.999, "the usual missing share")[0]};
    } else if (tag == "held out" && file.version() > 3) {
      model.held_out = HeldOutQuantiles::read(in);
    } else if (tag == "report") {
      model.fusion.report = read_report(in);
    } else if (tag == "metadata") {
      model.metadata = read_metadata(in);
    } else {
      require(need == Need::optional, "the model file has a section '", tag,
              "' that this release does not know: upgrade lindep");
      continue;
    }
    in.finish();
  }
  expect(!model.fusion.sources.empty(), "it has no sources");
  for (Index s = 0; const auto& set : model.fusion.sources) {
    const bool follows_votes = s++ > 0 && model.fusion.sources[0]->tag() == "votes";
    expect((set->tag() == "dense columns") == follows_votes && (s == 1 || set->tag() != "votes"),
           "votes must come first, and only dense columns may follow them");
  }
  return file.version() == 2 ? from_version_2(std::move(model), pool) : model;
}

}  // namespace

std::string encode(const FittedModel& model, const Metadata& metadata) {
  model.check();
  Writer out = new_envelope();
  const auto section = [&](std::string_view tag, Need need, Callback<> write_content) {
    out.text(tag);
    out.choice(need);
    out.part(write_content);
  };
  const Fusion& fusion = model.fusion;
  out.count(fusion.n_classes);
  out.count(fusion.n_sources());
  section("fusion", Need::needed, [&] { write_fusion(out, model.fusion); });
  for (const auto& sources : fusion.sources) {
    section(sources->tag(), Need::needed, [&] {
      out.count(sources->size());
      sources->write(out);
    });
  }
  section("inputs", Need::needed, [&] { write_inputs(out, model.layout); });
  section("names", Need::needed, [&] { write_names(out, model.layout); });
  if (!model.layout.names.levels.empty())
    section("levels", Need::needed, [&] { write(out, model.layout.names.levels); });
  if (!model.importances.empty())
    section("importances", Need::optional, [&] { write(out, model.importances); });
  if (fusion.reweighting.ridge > 0)
    section("reweighting", Need::needed, [&] { fusion.reweighting.write(out); });
  if (!fusion.fallback.weights.empty()) {
    section("fallback", Need::needed, [&] {
      out.list(fusion.fallback.weights);
      out.number<double>(fusion.fallback.usual);
    });
  }
  if (!model.held_out.own_probabilities.empty())
    section("held out", Need::optional, [&] { model.held_out.write(out); });
  if (!model.ranges.columns.empty())
    section("ranges", Need::optional, [&] { write(out, model.ranges); });
  section("report", Need::optional, [&] { write(out, model.fusion.report); });
  section("metadata", Need::optional, [&] { write(out, metadata); });
  return seal(std::move(out));
}

FittedModel decode(std::string_view bytes) {
  auto [content, in] = unseal(bytes);
  const Index n_classes = in.size(2, kMaxClasses, "a number of classes");
  const Size size{n_classes, in.count(1)};
  expect(size.n_sources > 0, "it has no sources");
  FittedModel model = content != Content::model ? read_sources_alone(in, size, content)
                      : in.version() == 1       ? read_untagged(in, size)
                                                : read_sections(in, size);
  model.check();
  model.fusion.report.n_fallbacks = 0;
  for (const Densities* densities : densities_of(model.fusion))
    model.fusion.report.n_fallbacks += densities->n_fallbacks;
  return model;
}

}  // namespace lindep::format
