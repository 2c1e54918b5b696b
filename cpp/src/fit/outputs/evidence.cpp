#include "fit/outputs/evidence.hpp"

#include "fit/defaults.hpp"
#include "fit/outputs/reading.hpp"

namespace lindep {
namespace {

// Neighbouring sources share the cache lines of X, so so many are read together.
Index sources_per_task(Index n_classes) { return n_classes == 2 ? 8 : ceil_div(8, n_classes); }

// Calls `body(n_classes)`, with a constant for two classes so that the loops over them unroll.
void with_class_count(Index n_classes, const auto& body) {
  n_classes == 2 ? body(std::integral_constant<Index, 2>()) : body(n_classes);
}

// A line that lacks a cell becomes all NaN.
void centre_each_line(std::span<double> lines, auto n) {
  for (Index e = 0; e < ssize(lines); e += n) {
    double total = 0;
    for (Index l = 0; l < n; ++l) total += lines[e + l];
    for (Index l = 0; l < n; ++l) lines[e + l] -= total / static_cast<double>(n);
  }
}

// The bulk is taken by class, because a rare class may rightly lie far out.
void pull_in_wild_lines(const Samples& samples, Indices pilot, std::span<double> lines, auto n) {
  const auto quantile = [](Vector& values, double share) {
    const auto at =
        values.begin() + static_cast<Index>(share * static_cast<double>(ssize(values) - 1));
    std::nth_element(values.begin(), at, values.end());
    return *at;
  };
  std::erase_if(pilot, [&](Index j) { return std::isnan(lines[j * n]); });
  if (pilot.empty()) return;
  Vector middle(n);
  Vector some(std::min<Index>(ssize(pilot), 101));
  for (Index l = 0; l < n; ++l) {
    for (Index i = 0; i < ssize(some); ++i) some[i] = lines[pilot[i] * n + l];
    middle[l] = quantile(some, 0.5);
  }
  const auto distance_of = [&](Index j) {
    double distance = 0;
    for (Index l = 0; l < n; ++l)
      distance = std::max(distance, std::abs(lines[j * n + l] - middle[l]));
    return distance;
  };
  std::vector<Vector> by_class(n);
  for (const Index j : pilot) by_class[samples.labels[j]].push_back(distance_of(j));
  double limit = 0;
  for (Vector& own : by_class) {
    if (!own.empty())
      limit = std::max(limit, defaults::kOutlyingLine * quantile(own, defaults::kBulkOfLines));
  }
  for (Index j = 0; j < samples.size() && limit > 0; ++j) {
    const double distance = distance_of(j);
    for (Index l = 0; l < n && distance > limit; ++l)
      lines[j * n + l] = middle[l] + (lines[j * n + l] - middle[l]) * (limit / distance);
  }
}

// Writes the mean line, with the classes counting equally. Returns how many have the source.
double write_centre(const Samples& samples, Values lines, auto n, double* centre) {
  Vector totals(n);
  for (Index j = 0; j < samples.size(); ++j) {
    if (!std::isnan(lines[j * n])) totals[samples.labels[j]] += samples.weights[j];
  }
  const auto n_seen = static_cast<double>(n - std::ranges::count(totals, 0.0));
  for (Index j = 0; j < samples.size(); ++j) {
    if (std::isnan(lines[j * n])) continue;
    const double share = samples.weights[j] / totals[samples.labels[j]];
    for (Index l = 0; l < n; ++l) centre[l] += share * lines[j * n + l];
  }
  // The rows say nothing of a class that never has this source: it stays level with the others.
  double level = 0;
  for (Index l = 0; l < n; ++l) level += totals[l] > 0 ? centre[l] / n_seen : 0;
  for (Index l = 0; l < n; ++l) centre[l] = totals[l] > 0 ? (centre[l] - level) / n_seen : 0;
  return n_seen;
}

// Takes the centre off the lines, and writes their leads.
HeldOutSource write_leads(Values lines, auto n, const double* centre, std::span<double> leads) {
  const Index n_rows = ssize(lines) / n;
  double squares = 0;
  Index n_present = 0;
  for (Index j = 0; j < n_rows; ++j) {
    // What differs from the centre by rounding alone is no evidence. Nor is a NaN.
    const auto score = [&](Index l) {
      const double rest = lines[j * n + l] - centre[l];
      return std::abs(rest) > 1e-13 * std::abs(centre[l]) ? rest : 0;
    };
    const double first = score(0);
    double own_squares = square(first);
    for (Index l = 1; l < n; ++l) {
      own_squares += square(score(l));
      leads[(l - 1) * n_rows + j] = score(l) - first;
    }
    squares += own_squares;
    n_present += static_cast<Index>(own_squares > 0);
  }
  return {leads, std::sqrt(squares / static_cast<double>(std::max<Index>(n_present, 1) * n)),
          static_cast<double>(n_present) / static_cast<double>(n_rows)};
}

}  // namespace

double Evidence::bytes(Index n_samples, Index n_sources, Index n_classes) {
  return static_cast<double>(sizeof(double) * n_samples * n_classes) *
         static_cast<double>(n_sources + 2 * sources_per_task(n_classes));
}

Evidence::Evidence(const MatrixView& x, const Samples& samples, std::span<const Output> outputs,
                   Team& team)
    : readings(lay_out_outputs(x, outputs, samples.n_classes)),
      centres(ssize(outputs) * samples.n_classes),
      leads(ssize(outputs) * samples.size() * (samples.n_classes - 1)),
      sources(outputs.size()) {
  constexpr Index kRows = 512;
  const Index n = samples.n_classes;
  const Index size = samples.size() * n;
  const Index n_leads = size - samples.size();
  const Indices pilot =
      first_of_each_class(samples.shuffled(), samples.labels, n, std::max<Index>(2 * kRows / n, 4));
  const auto to_evidence = [&](Index m, std::span<double> lines, auto n_classes) {
    Outputs::Source& reading = readings[m];
    choose_reading(reading, m, lines, samples, pilot);
    reading.widen(n, n, lines);
    reading.take_logarithms(n, n, lines);
    centre_each_line(lines, n_classes);
    if (reading.kind == OutputKind::scores || reading.kind == OutputKind::distances)
      pull_in_wild_lines(samples, pilot, lines, n_classes);
    // A source that only one class has is no evidence.
    if (write_centre(samples, lines, n_classes, &centres[m * n]) < 2) std::ranges::fill(lines, NAN);
    sources[m] =
        write_leads(lines, n_classes, &centres[m * n], std::span(&leads[m * n_leads], n_leads));
    sources[m].pinned_weight = outputs[m].weight;
  };
  team.run_blocks(
      ssize(outputs), sources_per_task(n), static_cast<double>(16 * size * ssize(outputs)),
      [&](Index begin, Index end, int worker) {
        const Arena::Scope scope(team.arena(worker));
        auto* lines = team.arena(worker).take<double>((end - begin) * size);
        for (Index first = 0; first < samples.size(); first += kRows) {
          const auto rows =
              Positions(samples.rows).subspan(first, std::min(kRows, samples.size() - first));
          for (Index m = begin; m < end; ++m)
            readings[m].read(x, rows, n, lines + (m - begin) * size + first * n);
        }
        for (Index m = begin; m < end; ++m) {
          with_class_count(n, [&](auto n_classes) {
            to_evidence(m, {lines + (m - begin) * size, static_cast<std::size_t>(size)}, n_classes);
          });
        }
      });
}

}  // namespace lindep
