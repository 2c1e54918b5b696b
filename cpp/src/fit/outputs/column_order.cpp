#include "fit/outputs/column_order.hpp"

#include "fit/outputs/reading.hpp"

namespace lindep {
namespace {

// By how many pairs one sample exceeds another, beyond half of them; and that count's variance.
struct RankSum {
  // Values within `tie` of each other count as equal.
  void add(Values first, Vector second, double tie) {
    std::ranges::sort(second);
    for (const double value : first) {
      const Index below = std::ranges::lower_bound(second, value - tie) - second.begin();
      const Index above = second.end() - std::ranges::upper_bound(second, value + tie);
      excess += static_cast<double>(below - above) / 2;
    }
    n_pairs += static_cast<double>(first.size() * second.size());
    variance +=
        static_cast<double>(first.size() * second.size() * (first.size() + second.size() + 1)) / 12;
  }

  [[nodiscard]] double z() const { return variance > 0 ? excess / std::sqrt(variance) : 0; }

  [[nodiscard]] double area_under_curve() const { return 0.5 + excess / n_pairs; }

  double excess = 0, n_pairs = 0, variance = 0;
};

// One source's widened lines, by class.
class LinesByClass {
 public:
  LinesByClass(Values lines, Positions labels, Index n_classes)
      : n_(n_classes), by_class_(n_classes), middle_(n_classes) {
    std::vector<const double*> present;
    for (Index j = 0; j < ssize(labels); ++j) {
      if (!Extent(&lines[j * n_], n_).absent())
        by_class_[labels[j]].push_back(present.emplace_back(&lines[j * n_]));
    }
    Vector some(std::min<Index>(ssize(present), 65));
    for (Index l = 0; l < n_ && !some.empty(); ++l) {
      for (Index i = 0; i < ssize(some); ++i) some[i] = present[i][l];
      std::nth_element(some.begin(), some.begin() + ssize(some) / 2, some.end());
      middle_[l] = some[some.size() / 2];
    }
  }

  // The test with the least z score.
  [[nodiscard]] RankSum worst(double tie) const {
    RankSum pooled;
    RankSum least;
    for (Index k = 0; k < n_; ++k) {
      const std::array<Index, 2> rivals{favoured(k, 1), favoured(k, 0)};
      RankSum own;
      for (Index half = 0; half < 2; ++half) {
        const Index l = rivals.at(half);
        if (l != k) own.add(differences(k, half, 2, k, l), differences(l, 0, 1, k, l), tie);
      }
      // The halves are compared with the same rows, and a pair of classes may count twice.
      own.variance *= 4.0 / 3;
      pooled.n_pairs += own.n_pairs;
      pooled.excess += own.excess;
      pooled.variance += 2 * own.variance;
      if (own.z() < least.z()) least = own;
    }
    return pooled.z() < least.z() ? pooled : least;
  }

 private:
  // The column that half of a class's rows most often put furthest above its median.
  [[nodiscard]] Index favoured(Index k, Index half) const {
    Indices votes(n_);
    for (Index i = half; i < ssize(by_class_[k]); i += 2) {
      const double* line = by_class_[k][i];
      Index best = k;
      for (Index l = 0; l < n_; ++l)
        best = line[l] - middle_[l] > line[best] - middle_[best] ? l : best;
      ++votes[best];
    }
    const auto most = std::ranges::max_element(votes);
    return *most > votes[k] ? most - votes.begin() : k;
  }

  [[nodiscard]] Vector differences(Index label, Index first, Index step, Index k, Index l) const {
    Vector values;
    for (Index i = first; i < ssize(by_class_[label]); i += step)
      values.push_back(by_class_[label][i][k] - by_class_[label][i][l]);
    return values;
  }

  Index n_;
  std::vector<std::vector<const double*>> by_class_;
  Vector middle_;
};

}  // namespace

Indices check_column_order(const MatrixView& x, const Samples& samples,
                           std::span<const Output> outputs, const Names& names, Team& team) {
  const Index n = samples.n_classes;
  const std::vector<Outputs::Source> sources = lay_out_outputs(x, outputs, n);
  const Samples some = samples.take(
      first_of_each_class(samples.shuffled(), samples.labels, n, std::max<Index>(512 / n, 32)));
  // Chance gives this in about one fit of ten thousand.
  const double limit = -std::sqrt(2 * std::log(1000 * static_cast<double>(ssize(sources) * n)));
  std::vector<RankSum> tests(sources.size());
  team.run(ssize(sources), static_cast<double>(4 * some.size() * x.columns), [&](Index m, int) {
    if (outputs[m].weight == 0) return;
    Vector lines(some.size() * n);
    sources[m].read(x, some.rows, n, lines.data());
    Outputs::Source source = sources[m];
    if (source.kind == OutputKind::automatic) source.kind = guess_kind(lines, source.n_columns, n);
    source.floor = source.kind == OutputKind::probabilities ? 1e-300 : 0;
    source.widen(n, n, lines);
    source.take_logarithms(n, n, lines);
    // Held-out probabilities of noise lean slightly against each row's own class.
    const bool are_log_odds =
        source.kind == OutputKind::probabilities || source.kind == OutputKind::logits;
    const double tie = are_log_odds ? 0.25 : 0;
    tests[m] = LinesByClass(lines, some.labels, n).worst(tie);
  });
  Indices wrong = up_to(ssize(sources));
  std::erase_if(wrong, [&](Index m) { return tests[m].z() >= limit; });
  if (wrong.empty()) return wrong;

  std::string listed;
  for (Index i = 0; i < std::min<Index>(ssize(wrong), 5); ++i)
    listed += message(i > 0 ? ", " : "", source_name(names.sources, wrong[i]));
  std::string order;
  for (Index l = 0; l < std::min<Index>(ssize(names.labels), 12); ++l)
    order += message(l > 0 ? ", " : "", to_string(names.labels[l]));
  const std::string text = message(
      "The sources [", listed,
      "] are far below chance for some classes. Their columns are read in the order ", order,
      n > 12 ? ", ..." : "",
      ". If that is not theirs, give the fit their labels in order as classes=, or name the "
      "columns after them.",
      " A column must rise for its class, unless its kind is distances, as for ranks.");
  const Index n_plain = std::ranges::count_if(wrong, [&](Index m) {
    return sources[m].n_columns > 1 && tests[m].area_under_curve() < 0.25;
  });
  require(team.warns() && 2 * n_plain <= ssize(sources), text);
  team.warn(text);
  return wrong;
}

}  // namespace lindep
