#include "model/file/fields.hpp"

#include <array>
#include <cmath>

#include "base/choices.hpp"
#include "model/report.hpp"

namespace lindep::format {
namespace {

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

void write_texts(Writer& out, const std::vector<std::string>& texts) {
  out.count(texts.size());
  for (const std::string& text : texts) out.text(text);
}

std::vector<std::string> read_texts(Reader& in) {
  std::vector<std::string> texts(in.count(kCountSize));
  for (std::string& text : texts) text = in.text();
  return texts;
}

void write_runs(Writer& out, const Runs& columns) {
  out.count(2 * columns.runs.size());
  for (const auto [first, length] : columns.runs) out.array(std::array{first, length}.data(), 2);
}

Runs read_runs(Reader& in, Index n_inputs) {
  const Indices pairs = in.list<std::int32_t>(0, static_cast<double>(n_inputs), "a run of columns");
  expect(pairs.size() % 2 == 0, "a run of columns has no length");
  Runs columns;
  for (Index i = 0, total = 0; i < ssize(pairs); total += pairs[i + 1], i += 2) {
    expect(std::max<Index>(pairs[i], total) + pairs[i + 1] <= n_inputs,
           "a run has too many columns");
    columns.runs.push_back({pairs[i], pairs[i + 1]});
  }
  return columns;
}

}  // namespace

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

void write_inputs(Writer& out, const Layout& layout) {
  out.count(layout.n_inputs);
  write_runs(out, Runs::of(layout.columns));
  write_texts(out, layout.names.inputs);
  out.count(layout.names.times.size());
  for (const auto& [column, time] : layout.names.times) {
    out.number<std::int32_t>(column);
    out.choice(time);
  }
}

void read_inputs(Reader& in, Layout& layout) {
  layout.n_inputs = in.within<std::int64_t>(1, 1, INT32_MAX, "a number of inputs")[0];
  layout.columns = read_runs(in, layout.n_inputs).columns();
  layout.names.inputs = read_texts(in);
  for (Index n = in.count(sizeof(std::int32_t)); n > 0; --n) {
    const auto column = in.number<std::int32_t>();
    layout.names.times[column] = in.choice(Time::duration, "a column's kind of time");
  }
}

void write_names(Writer& out, const Layout& layout) {
  const Names& names = layout.names;
  for (const Label& label : names.labels) write(out, label);
  write_texts(out, names.sources);
  out.count(layout.named_views.size());
  for (const NamedView& view : layout.named_views) {
    out.text(view.name);
    write_runs(out, view.columns);
  }
}

void read_names(Reader& in, Index n_classes, Layout& layout) {
  Names& names = layout.names;
  for (Index l = 0; l < n_classes; ++l) names.labels.push_back(read_label(in));
  names.sources = read_texts(in);
  for (Index n = in.count(2 * kCountSize); n > 0; --n) {
    layout.named_views.push_back(
        {in.text(), in.version() > 2 ? read_runs(in, layout.n_inputs)
                                     : Runs::of(in.list<std::int32_t>(0, INT32_MAX, "a column"))});
  }
}

void write(Writer& out, const Importances& importances) {
  write_runs(out, Runs::of(importances.columns));
  out.array(importances.shares);
}

Importances read_importances(Reader& in, Index n_inputs) {
  if (in.version() < 3) return Importances::of(in.list(0, 1, "an importance"));
  Indices columns = read_runs(in, n_inputs).columns();
  Vector shares = in.within(ssize(columns), 0, 1, "an importance");
  return {n_inputs, std::move(columns), std::move(shares)};
}

void write(Writer& out, const Ranges& ranges) {
  out.count(ranges.n_rows);
  out.list(ranges.columns);
  out.array(ranges.lows);
  out.array(ranges.highs);
  out.array(ranges.extremes);
  out.list(ranges.least_sizes);
}

Ranges read_ranges(Reader& in) {
  Ranges ranges;
  ranges.n_rows = in.within<std::int64_t>(1, 1, INT32_MAX, "a number of rows")[0];
  ranges.columns = in.ascending("a range's column");
  ranges.lows = in.array<double>(ssize(ranges.columns));
  ranges.highs = in.array<double>(ssize(ranges.columns));
  ranges.extremes = in.array<double>(ssize(ranges.columns));
  if (in.version() > 3) ranges.least_sizes = in.list(0, 1, "a row's size");
  return ranges;
}

void write(Writer& out, const Levels& levels) {
  out.count(levels.size());
  for (const auto& [column, own] : levels) {
    out.number<std::int32_t>(column);
    write_texts(out, own);
  }
}

Levels read_levels(Reader& in) {
  Levels levels;
  for (Index n = in.count(sizeof(std::int32_t) + kCountSize); n > 0; --n) {
    const auto [entry, is_new] = levels.try_emplace(in.number<std::int32_t>());
    expect(is_new, "column ", entry->first, " has two lists of levels");
    entry->second = read_texts(in);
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
