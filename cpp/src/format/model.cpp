#include "format/model.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "base/choices.hpp"
#include "format/densities.hpp"
#include "format/envelope.hpp"
#include "fusion/names.hpp"
#include "fusion/report.hpp"
#include "sources/given/probabilities.hpp"

namespace lindep::format {
namespace {

constexpr double kLargestWeight = 1e100;  // Keeps every score finite.
constexpr Index kCountSize = 8;

// The report is saved by name, so that releases may add and drop figures.
void write_report(Writer& out, const Report& report) {
  std::size_t n = 0;
  for_each_figure(report, [&](std::string_view, auto) { ++n; });
  out.count(n);
  for_each_figure(report, [&](std::string_view name, auto figure) {
    out.text(name);
    out.number<double>(static_cast<double>(figure));
  });
}

Report read_report(Reader& in) {
  Report report;
  bool has_status = false;
  for (Index n = in.count(kCountSize + sizeof(double)); n > 0; --n) {
    const std::string found = in.text();
    const auto value = in.number<double>();
    for_each_figure(report, [&]<class Figure>(std::string_view name, Figure& figure) {
      if (name != found) return;
      if constexpr (std::is_enum_v<Figure>) {
        expect_within(std::array{value}, 0, names_of(figure).size() - 1, name);
        figure = static_cast<Figure>(std::lround(value));
        has_status = true;
      } else {
        if (std::is_integral_v<Figure>) expect_within(std::array{value}, 0, 0x1p62, name);
        figure = static_cast<Figure>(value);
      }
    });
  }
  if (!has_status) {  // The first release did not save how a fit ended.
    report.status = report.converged ? Status::optimal : Status::time_limit;
    if (report.seconds.screen > 0) report.finished_by = Finisher::interior_point;
    if (report.seconds.finish > 0) report.finished_by = Finisher::highs;
  }
  return report;
}

void write_fusion(Writer& out, const Fusion& fusion) {
  write(out, Size{fusion.n_classes, fusion.n_sources()});
  out.choice(fusion.link);
  out.array(fusion.weights);
  out.array(fusion.log_priors);
  out.array(Vector{fusion.temperature, fusion.margin, fusion.nu, fusion.max_deviation});
  out.choice(fusion.densities() != nullptr);
  if (const auto densities = fusion.densities()) write(out, *densities);
  write_report(out, fusion.report);
}

Fusion read_fusion(Reader& in) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  const Size size = read_size(in);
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
  expect(fusion.temperature > 0, "the temperature is not positive");
  expect_within(fusion.intercepts(), -kLargest, kLargest, "an intercept");
  if (in.choice(true, "the kind of model")) {
    const auto densities = std::make_shared<Densities>(read_densities(in, size));
    fusion.sources = {std::make_shared<FeatureSources>(densities, fusion.link)};
  } else {
    fusion.sources = {
        std::make_shared<GivenProbabilities>(size.n_sources, size.n_classes, fusion.link)};
  }
  fusion.report = read_report(in);
  if (const auto densities = fusion.densities()) fusion.report.n_fallbacks = densities->n_fallbacks;
  return fusion;
}

void write_label(Writer& out, const Label& label) {
  out.choice(label.index());
  const auto write_value = [&]<class Value>(const Value& value) {
    if constexpr (Number<Value>) {
      out.number<Value>(value);
    } else if constexpr (std::is_same_v<Value, bool>) {
      out.choice(value);
    } else {
      out.text(value);
    }
  };
  std::visit(write_value, label);
}

Label read_label(Reader& in) {
  switch (in.choice(4, "a label's type")) {
    case 0:
      return in.number<std::int64_t>();
    case 1:
      return in.number<std::uint64_t>();
    case 2:
      return in.number<double>();
    case 3:
      return in.choice(true, "a boolean label");
    default:
      return in.text();
  }
}

void write_names(Writer& out, const Names& names) {
  for (const Label& label : names.labels) write_label(out, label);
  out.count(names.sources.size());
  for (const std::string& name : names.sources) out.text(name);
  out.count(names.views.size());
  for (const View& view : names.views) {
    out.text(view.name);
    out.count(view.columns.size());
    out.array(view.columns);
  }
}

Names read_names(Reader& in, Index n_classes) {
  Names names;
  for (Index l = 0; l < n_classes; ++l) names.labels.push_back(read_label(in));
  for (Index n = in.count(kCountSize); n > 0; --n) names.sources.push_back(in.text());
  for (Index n = in.count(2 * kCountSize); n > 0; --n) {
    names.views.push_back({in.text(), in.array<std::int32_t>(in.count(sizeof(std::int32_t)))});
  }
  return names;
}

void check(const Names& names, const Fusion& fusion) {
  std::function<bool(Index)> is_read;
  if (const auto densities = fusion.densities())
    is_read = [=](Index k) { return densities->places[k] >= 0; };
  check_names(names, fusion.n_classes, fusion.n_sources(), is_read);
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
  write_fusion(out, fusion);
  write_names(out, names);
  out.count(metadata.size());
  for (const auto& [key, value] : metadata) {
    out.text(key);
    out.text(value);
  }
  return seal(std::move(out), Content::model);
}

Saved decode_model(std::string_view bytes) {
  Reader in = unseal(bytes, Content::model);
  Saved saved;
  saved.fusion = read_fusion(in);
  saved.names = read_names(in, saved.fusion.n_classes);
  check(saved.names, saved.fusion);
  for (Index n = in.count(2 * kCountSize); n > 0; --n) {
    std::string key = in.text();
    std::string value = in.text();
    expect(is_utf8(key) && is_utf8(value), "a metadata entry is not UTF-8");
    saved.metadata[std::move(key)] = std::move(value);
  }
  in.finish();
  return saved;
}

}  // namespace lindep::format
