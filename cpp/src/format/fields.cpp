#include "format/fields.hpp"

#include <array>
#include <cmath>

#include "base/choices.hpp"
#include "fusion/names.hpp"
#include "fusion/report.hpp"

namespace lindep::format {

// The report is saved by name, so that releases may add and drop figures.
void write(Writer& out, const Report& report) {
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

void write(Writer& out, const Label& label) {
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

void write(Writer& out, const Names& names) {
  for (const Label& label : names.labels) write(out, label);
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

void write(Writer& out, const Levels& levels) {
  out.count(levels.size());
  for (const auto& [column, own] : levels) {
    out.number<std::int32_t>(column);
    out.count(own.size());
    for (const std::string& level : own) out.text(level);
  }
}

Levels read_levels(Reader& in) {
  Levels levels;
  for (Index n = in.count(sizeof(std::int32_t) + kCountSize); n > 0; --n) {
    const auto [entry, is_new] = levels.try_emplace(in.number<std::int32_t>());
    expect(is_new, "column ", entry->first, " has two lists of levels");
    for (Index m = in.count(kCountSize); m > 0; --m) entry->second.push_back(in.text());
  }
  return levels;
}

void write(Writer& out, const Metadata& metadata) {
  out.count(metadata.size());
  for (const auto& [key, value] : metadata) {
    out.text(key);
    out.text(value);
  }
}

Metadata read_metadata(Reader& in) {
  Metadata metadata;
  for (Index n = in.count(2 * kCountSize); n > 0; --n) {
    std::string key = in.text();
    std::string value = in.text();
    expect(is_utf8(key) && is_utf8(value), "a metadata entry is not UTF-8");
    metadata[std::move(key)] = std::move(value);
  }
  return metadata;
}

}  // namespace lindep::format
