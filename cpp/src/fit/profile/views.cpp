#include "fit/profile/views.hpp"

#include <set>

#include "fit/defaults.hpp"
#include "model/kernels/embedding.hpp"

namespace lindep {
namespace {

std::vector<bool> rows_with_view(const MatrixView& x, const Part& part, const Indices& columns) {
  std::vector<bool> is_present(part.profile.n_rows, true);
  if (std::ranges::any_of(columns, [&](Index k) { return part.profile.columns[k].n_missing == 0; }))
    return is_present;
  const ColumnSet set(columns);
  Vector cells(columns.size());
  for (Index j = 0; const Index row : part.data.samples.rows) {
    set.read(x, row, cells.data());
    is_present[j++] = !std::ranges::all_of(cells, [](double value) { return std::isnan(value); });
  }
  return is_present;
}

Indices informative_gaps(const MatrixView& x, const Part& part, const ViewProfile& view,
                         Team& team) {
  const Index n_absent = std::ranges::count(view.is_present, false);
  Indices gappy = view.columns;
  std::erase_if(gappy, [&](Index k) { return part.profile.columns[k].n_missing == n_absent; });
  std::ranges::sort(gappy);
  const Index width = ssize(gappy);
  if (width == 0 || n_absent == part.profile.n_rows) return {};
  Indices present = up_to(part.profile.n_rows);
  std::erase_if(present, [&](Index j) { return !view.is_present[j]; });
  const Samples samples = part.data.samples.take(present).thinned(
      std::max<Index>(defaults::kSampledCells / width, 128));
  Vector cells(width);
  std::vector<float> indicators;
  indicators.reserve(samples.size() * width);
  for (const Index row : samples.rows) {
    read_cells(x, row, gappy, cells.data());
    for (const double value : cells) indicators.push_back(std::isnan(value) ? 1 : 0);
  }
  return gather(gappy, informative_indicators(indicators, samples, part.related, team));
}

bool totals_differ(const MatrixView& x, const Samples& samples, const Indices& columns,
                   Team& team) {
  std::vector<char> is_in_view(x.columns);
  for (const Index k : columns) is_in_view[k] = 1;
  Vector totals(x.rows);
  for_each_nonzero(x, [&](Index row, Index k, double value) {
    totals[row] += is_in_view[k] != 0 ? std::abs(value) : 0;
  });
  Statistic statistic{};
  measure(row_major(totals.data(), x.rows, 1), {samples, {}}, &statistic, team);
  return statistic.location >
         std::max(chance_level(degrees_of_freedom(samples), 100),
                  defaults::kShareOfTotals * static_cast<double>(samples.size()));
}

Indices leaders_of(const MatrixView& x, const Part& part, Indices columns, Team& team) {
  if (ssize(columns) < defaults::kWideView) return {};
  std::ranges::sort(columns);
  Statistics statistics(columns.size());
  if (part.profile.evidence.empty()) {
    Arena arena;
    measure(take_columns(x, columns, arena), {part.data.samples, part.related.observations},
            statistics.data(), team);
  } else {
    statistics = gather(part.profile.evidence, columns);
  }
  Vector values;
  for (const Statistic own : statistics)
    values.push_back(std::isnan(own.location) ? 0 : own.location);
  const auto tenth = values.begin() + 9;
  std::nth_element(values.begin(), tenth, values.end(), std::greater());
  const double least =
      std::max(2 * *tenth, chance_level(degrees_of_freedom(part.data.samples), ssize(values)));
  Indices leaders = up_to(ssize(columns));
  std::erase_if(leaders, [&](Index c) { return !(statistics[c].location > least); });
  return gather(columns, leaders);
}

}  // namespace

Indices informative_indicators(const std::vector<float>& indicators, Samples samples,
                               const RelatedRows& related, Team& team) {
  const Index n = samples.size();
  const Index width = ssize(indicators) / n;
  const Indices groups = gather(related.observations, std::exchange(samples.rows, up_to(n)));
  Statistics statistics(width);
  Team quiet(team.part(HUGE_VAL));
  measure(row_major(indicators.data(), n, width), {samples, groups}, statistics.data(), quiet);

  const double freedom = degrees_of_freedom(samples);
  std::set<std::vector<bool>> patterns;
  Indices distinct, informative;
  double others = 0;  // The sum of the statistics that are not beyond chance.
  for (std::int32_t c = 0; c < width; ++c) {
    std::vector<bool> pattern(n);
    for (Index j = 0; j < n; ++j) pattern[j] = indicators[j * width + c] == 1;
    if (std::isnan(statistics[c].location) || !patterns.insert(std::move(pattern)).second) continue;
    distinct.push_back(c);
    if (statistics[c].location > chance_level(freedom, width)) {
      informative.push_back(c);
    } else {
      others += statistics[c].location;
    }
  }
  const auto n_others = static_cast<double>(distinct.size() - informative.size());
  return others > chance_level(freedom * n_others, 1) ? distinct : informative;
}

Indices read_codes(const MatrixView& x, Positions rows, std::int32_t column) {
  Indices codes(rows.size());
  for (Index j = 0; j < ssize(rows); ++j) {
    double code = 0;
    read_cells(x, rows[j], {&column, 1}, &code);
    require(std::isnan(code) || (code >= 0 && code < 0x1p24 && code == std::floor(code)),
            "categorical column ", column, " must hold whole codes from 0 to 2^24 - 1, but has ",
            code);
    codes[j] = std::isnan(code) ? -1 : static_cast<std::int32_t>(code);
  }
  return codes;
}

ViewProfiles::ViewProfiles(const MatrixView& x, const Part& part, Positions wanted, Team& team) {
  const std::vector<Indices> all = part.data.layout.views();
  Team quiet(team.part(HUGE_VAL));
  for (const Index v : wanted) {
    if (all.at(v).empty()) continue;
    ViewProfile& view = views[v] = {all[v], rows_with_view(x, part, all[v])};
    view.informative_gaps = informative_gaps(x, part, view, team);
    const Indices varying = part.profile.varying(view.columns);
    view.sparse = part.sparse_columns(varying, defaults::kWordsWidth);
    view.totals_differ =
        !view.sparse.empty() && totals_differ(x, part.data.samples, view.sparse, quiet);
    if (all.size() == 1) view.leaders = leaders_of(x, part, without(varying, view.sparse), quiet);
  }
  for (const std::int32_t k : part.data.categorical) {
    const Indices codes = read_codes(x, part.data.samples.rows, k);
    Indices& counts = level_counts[k] = Indices(std::ranges::max(codes) + 1);
    for (const Index code : codes) {
      if (code >= 0) ++counts[code];
    }
  }
}

}  // namespace lindep
