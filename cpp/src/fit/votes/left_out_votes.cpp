#include "fit/votes/left_out_votes.hpp"

#include "fit/defaults.hpp"
#include "numeric/elementary.hpp"

namespace lindep {

LeftOutVotes::Count LeftOutVotes::count_of(double count) {
  if (!(count > 0)) return {0, 0};
  return {static_cast<float>(count),
          static_cast<float>(log_positive(1 + defaults::kVoteLogScale * count))};
}

LeftOutVotes::LeftOutVotes(const FilledCells& filled, const Samples& samples, Positions folds,
                           Vector thresholds, Team& team)
    : factors(2 * filled.views.size(), 1.0),
      samples_(samples),
      folds_(folds.begin(), folds.end()),
      n_folds_(folds.empty() ? 0 : std::ranges::max(folds) + 1),
      n_cells_(std::reduce(filled.lengths.begin(), filled.lengths.end(), Index{0})),
      scales_(filled.sums.size()),
      cells_(n_cells_) {
  shape_ = {samples.size(), 0, samples.n_classes};
  model_.n_classes = samples.n_classes;
  model_.n_views = ssize(filled.views);
  model_.thresholds = std::move(thresholds);
  find_pairs(filled);
  counts_ = Buffer<Count>((1 + n_folds_) * table_size_);
  shared_.resize(2 * (1 + n_folds_));
  totals_.resize(filled.n_columns() * (model_.thresholds.empty() ? 1 : 2));
  const Vector restores = find_units(filled);
  if (model_.n_views > 1) model_.views.resize(filled.n_columns());
  Vector sums;
  for (Index v = 0; v < model_.n_views; ++v) {
    for (const Index k : filled.views[v]) {
      if (model_.n_views > 1) model_.views[k] = static_cast<std::uint16_t>(v);
      count_column(filled, k, v, restores, sums);
      if (++shape_.n_sources % 4096 == 0) team.poll();
    }
  }
}

void LeftOutVotes::find_pairs(const FilledCells& filled) {
  const Index most = INT32_MAX / (model_.thresholds.empty() ? 1 : 2);
  model_.starts.reserve(filled.starts.size());
  for (Index k = 0; k < filled.n_columns(); ++k) {
    for (Index e = filled.starts[k], last = -1; e < filled.starts[k + 1]; ++e) {
      const Index label = filled.labels[filled.samples[e]];
      if (label != std::exchange(last, label))
        model_.classes.push_back(static_cast<std::uint16_t>(label));
    }
    n_pairs_ += ssize(model_.classes) - model_.starts.back();
    // A column that many classes have gets a count for each, so that vector instructions read it.
    if (const Index size = ssize(model_.classes) - model_.starts.back();
        size > 2 && 3 * size >= samples_.n_classes) {
      model_.classes.resize(model_.starts.back() + samples_.n_classes);
      std::iota(model_.classes.begin() + model_.starts.back(), model_.classes.end(), 0);
    }
    if (ssize(model_.classes) > most || model_.n_views > UINT16_MAX)
      throw TooLarge(message("Votes can have at most ", most,
                             " pairs of a column and a class, in 65535 views."));
    model_.starts.push_back(static_cast<std::int32_t>(model_.classes.size()));
  }
  table_size_ = ssize(model_.classes) * (model_.thresholds.empty() ? 1 : 2);
}

// Returns the factors that restore a class's total without a fold, as views by folds by classes.
Vector LeftOutVotes::find_units(const FilledCells& filled) {
  const Index n_views = model_.n_views;
  const Index n_classes = samples_.n_classes;
  for (Index begin = 0; const Index length : filled.lengths) {
    segments_.push_back({begin, begin});
    begin += length;
  }
  const auto restore = [](double total, double part) {
    return total - part > 1e-9 * total ? total / (total - part) : 0;
  };
  Vector restores;
  for (Index v = 0; v < n_views; ++v) {
    const auto mass = [&](Index j) {
      const double length = filled.lengths[j * n_views + v];
      return length * cell_mass(samples_.weights[j], length);
    };
    Vector totals(n_classes);
    Vector by_fold(n_folds_ * n_classes);
    double n_cells = 0;
    for (Index j = 0; j < samples_.size(); ++j) {
      totals[samples_.labels[j]] += mass(j);
      if (n_folds_ > 0) by_fold[folds_[j] * n_classes + samples_.labels[j]] += mass(j);
      n_cells += filled.lengths[j * n_views + v];
    }
    const double of_samples = std::reduce(totals.begin(), totals.end());
    for (Index l = 0; l < n_classes; ++l) totals[l] += filled.sums[l * n_views + v];
    if (of_samples > 0) n_cells *= std::reduce(totals.begin(), totals.end()) / of_samples;
    const double common_total =
        n_cells / static_cast<double>(n_classes - std::ranges::count(totals, 0.0));
    for (Index l = 0; l < n_classes; ++l)
      scales_[l * n_views + v] = totals[l] > 0 ? common_total / totals[l] : 0;
    for (Index j = 0; j < samples_.size(); ++j) {
      if (mass(j) == 0) continue;
      const Index l = samples_.labels[j];
      segments_[j * n_views + v].unit =
          scales_[l * n_views + v] * mass(j) / filled.lengths[j * n_views + v];
      segments_[j * n_views + v].restore = restore(totals[l], mass(j));
    }
    for (Index e = 0; e < ssize(by_fold); ++e)
      restores.push_back(restore(totals[e % n_classes], by_fold[e]));
  }
  return restores;
}

// A table has the counts of the low values, and then of any high ones. `sums` gets the column's
// counts in each table and half, each followed by their total.
void LeftOutVotes::count_column(const FilledCells& filled, Index column, Index view,
                                Values restores, Vector& sums) {
  const Index n_halves = model_.thresholds.empty() ? 1 : 2;
  const Index first = model_.starts[column];
  const Index size = model_.starts[column + 1] - first;
  const auto line = [&](Index table, Index half) {
    return &sums[(table * n_halves + half) * (size + 1)];
  };
  const auto for_each_filled_cell = [&](const auto& visit) {
    for (Index e = filled.starts[column], own = 0; e < filled.starts[column + 1]; ++e) {
      const Index j = filled.samples[e];
      const Index label = filled.labels[j];
      own =
          size == samples_.n_classes ? label : own + (model_.classes[first + own] != label ? 1 : 0);
      const bool is_high = n_halves > 1 && filled.values[e] > model_.thresholds[column];
      visit(e, j, own, Index{is_high});
    }
  };

  sums.assign((1 + n_folds_) * n_halves * (size + 1), 0.0);
  for_each_filled_cell([&](Index e, Index j, Index own, Index half) {
    const Index label = filled.labels[j];
    const bool is_sum = j >= samples_.size();
    const double unit = is_sum ? filled.values[e] * scales_[label * model_.n_views + view]
                               : segments_[j * model_.n_views + view].unit;
    line(0, half)[own] += unit;
    for (Index f = 0; f < n_folds_; ++f) {
      if (is_sum || f != folds_[j])
        line(1 + f, half)[own] +=
            unit * restores[(view * n_folds_ + f) * samples_.n_classes + label];
    }
  });
  for (Index table = 0; table <= n_folds_; ++table) {
    for (Index half = 0; half < n_halves; ++half) {
      double* counts = line(table, half);
      const bool has_all = size == samples_.n_classes;
      const Count least = shared_[table * n_halves + half] =
          count_of(has_all ? *std::min_element(counts, counts + size) : 0);
      for (Index i = 0; i < size; ++i) {
        counts_[table * table_size_ + half * ssize(model_.classes) + first + i] =
            count_of(counts[i]) - least;
        counts[size] += counts[i];
      }
      if (table == 0)
        totals_[half * model_.n_columns() + column] = static_cast<float>(counts[size]);
    }
  }

  const Index n_cells = filled.starts[column + 1] - filled.starts[column];
  shape_.operations +=
      static_cast<double>(n_cells * (10 + size)) / static_cast<double>(samples_.size());
  if (n_cells < 2) return;
  for_each_filled_cell([&](Index, Index j, Index own, Index half) {
    if (j >= samples_.size()) return;
    Segment& row = segments_[j * model_.n_views + view];
    const Index table = n_folds_ > 0 ? 1 + folds_[j] : 0;
    if (line(table, 0)[size] + line(table, n_halves - 1)[size] == 0) return;
    const double* counts = line(table, half);
    const double left = n_folds_ > 0 ? counts[own] : (counts[own] - row.unit) * row.restore;
    cells_[row.end++] = {
        static_cast<std::int32_t>(half * ssize(model_.classes) + first),
        static_cast<std::uint16_t>(size), static_cast<std::uint16_t>(own),
        static_cast<float>(1 / (counts[size] - counts[own] + left + defaults::kVotePull)),
        count_of(left) - shared_[table * n_halves + half]};
  });
}

// Long rows are cut into parts, and all the samples take each part in turn. Their cells ascend by
// column, so the counts of one part stay in the cache. As for a new row, a row's length counts only
// the columns that other rows have.
template <class Visit>
void LeftOutVotes::for_each_cell(Positions samples, const Visit& visit) const {
  constexpr Index kCellsPerPart = 128;
  constexpr Index kAhead = 8;
  const Index n_pairs = ssize(model_.classes);
  const Index n_parts =
      ssize(samples) > 1 ? std::max<Index>(n_cells_ / ssize(segments_) / kCellsPerPart, 1) : 1;
  widely_vectorized([&]() LINDEP_INLINE {
    for (Index part = 0; part < model_.n_views * n_parts; ++part) {
      const Index v = part / n_parts;
      for (Index i = 0; i < ssize(samples); ++i) {
        const Count* table = &counts_[n_folds_ > 0 ? (1 + folds_[samples[i]]) * table_size_ : 0];
        const Segment& row = segments_[samples[i] * model_.n_views + v];
        const Index length = row.end - row.begin;
        const double factor = 1 / std::sqrt(std::max<Index>(length, 1));
        const Index end = row.begin + length * (part % n_parts + 1) / n_parts;
        for (Index e = row.begin + length * (part % n_parts) / n_parts; e < end; ++e) {
          __builtin_prefetch(table + cells_[std::min(e + kAhead, end - 1)].first);
          const Index first = cells_[e].first;
          visit(Voter{cells_[e], i, v, table + first, first < n_pairs ? first : first - n_pairs,
                      factor});
        }
      }
    }
  });
}

void LeftOutVotes::sums_by_factor(Positions samples, double* lines) const {
  const Index n = samples_.n_classes;
  Vector own(samples.size() * factors.size());
  std::fill_n(lines, ssize(own) * n, 0.0);
  for_each_cell(samples, [&](const Voter& cell) {
    const Index at = cell.i * ssize(factors) + 2 * cell.view;
    const double share = cell.factor * cell.inverse_total;
    model_.for_each_class(
        cell.pair, cell.size,
        [=, linear = lines + at * n, counts = cell.counts, factor = cell.factor](Index p, Index l) {
          linear[l] += share * counts[p].plain;
          linear[n + l] += factor * counts[p].logged;
        });
    own[at] += share * cell.left.plain;
    own[at + 1] += cell.factor * cell.left.logged;
  });
  for (Index at = 0; at < ssize(own); ++at)
    lines[at * n + samples_.labels[samples[at / ssize(factors)]]] = own[at];
}

void LeftOutVotes::sum(Positions samples, Values weights, double* lines) const {
  const Index n = samples_.n_classes;
  Vector own(samples.size());
  std::fill_n(lines, ssize(own) * n, 0.0);
  for_each_cell(samples, [&](const Voter& cell) {
    const double linear = factors[2 * cell.view] * cell.factor * cell.inverse_total;
    const double logged = factors[2 * cell.view + 1] * cell.factor;
    const double* weight = &weights[cell.pair];
    model_.for_each_class(cell.pair, cell.size,
                          [=, line = lines + cell.i * n, counts = cell.counts](Index p, Index l) {
                            line[l] +=
                                weight[p] * (linear * counts[p].plain + logged * counts[p].logged);
                          });
    own[cell.i] += weight[cell.own] * (linear * cell.left.plain + logged * cell.left.logged);
  });
  for (Index i = 0; i < ssize(own); ++i) lines[i * n + samples_.labels[samples[i]]] = own[i];
}

double LeftOutVotes::vote(const Voter& cell, Count count) const {
  return cell.factor * (factors[2 * cell.view] * cell.inverse_total * count.plain +
                        factors[2 * cell.view + 1] * count.logged);
}

SparseTerms LeftOutVotes::terms(Index sample, Index label) const {
  const Index most =
      segments_[(sample + 1) * model_.n_views - 1].end - segments_[sample * model_.n_views].begin;
  SparseTerms terms{Indices(most), Vector(most)};
  Index n = 0;
  const bool is_own = label == samples_.labels[sample];
  for_each_cell(std::array{static_cast<std::int32_t>(sample)}, [&](const Voter& cell) {
    Index p = is_own ? cell.own : label;
    bool is_there = true;
    if (!is_own && cell.size < samples_.n_classes) {  // A binary search without branches.
      const std::uint16_t* classes = &model_.classes[cell.pair];
      p = 0;
      for (Index left = cell.size; left > 1; left -= left / 2)
        p += classes[p + left / 2] <= label ? left / 2 : 0;
      is_there = classes[p] == label;
    }
    terms.weights[n] = static_cast<std::int32_t>(cell.pair + p);
    terms.scores[n] = vote(cell, is_own ? cell.left : cell.counts[p]);
    n += std::min<Index>(is_there, terms.scores[n] != 0);
  });
  terms.weights.resize(n);
  terms.scores.resize(n);
  return terms;
}

// A cell adds its own class's vote, less the mean of all. That mean needs only its table's sums.
Vector LeftOutVotes::leads(Values weights, Values costs) const {
  Vector totals(samples_.n_classes, 1e-300);
  for (Index j = 0; j < samples_.size(); ++j) totals[samples_.labels[j]] += costs[j];
  const Index n_pairs = ssize(model_.classes);
  std::vector<Count> sums((1 + n_folds_) * table_size_);  // At the first of a column's counts.
  for (Index line = 0; line < ssize(sums); line += n_pairs) {
    for (Index k = 0; k < model_.n_columns(); ++k) {
      for (Index p = model_.starts[k]; p < model_.starts[k + 1]; ++p) {
        sums[line + model_.starts[k]].plain +=
            static_cast<float>(weights[p]) * counts_[line + p].plain;
        sums[line + model_.starts[k]].logged +=
            static_cast<float>(weights[p]) * counts_[line + p].logged;
      }
    }
  }
  const double prior = 1 / static_cast<double>(samples_.n_classes);
  Vector by_first(n_pairs);
  for (std::int32_t j = 0; j < samples_.size(); ++j) {
    const double share = costs[j] / totals[samples_.labels[j]];
    for_each_cell(std::array{j}, [&](const Voter& cell) {
      const double weight = weights[cell.pair + cell.own];
      const double others = vote(cell, sums[cell.counts - counts_.data()]) -
                            weight * vote(cell, cell.counts[cell.own]);
      by_first[cell.pair] +=
          share * ((1 - prior) * weight * vote(cell, cell.left) - prior * others);
    });
  }
  Vector by_column(model_.n_columns());
  for (Index k = 0; k < model_.n_columns(); ++k)
    by_column[k] = model_.starts[k] < model_.starts[k + 1] ? by_first[model_.starts[k]] : 0;
  return by_column;
}

Votes LeftOutVotes::weighted(Values weights, Votes::WeightScale scale) const {
  Votes votes = model_;
  votes.scale = scale;
  votes.weights.resize(weights.size());
  std::ranges::transform(weights, votes.weights.begin(),
                         [&](double weight) { return scale.code(weight); });
  votes.votes.resize(table_size_);
  for (Index half = 0; half < table_size_; half += ssize(votes.classes)) {
    for (Index k = 0; k < votes.n_columns(); ++k) {
      const double* factor = &factors[votes.views.empty() ? 0 : 2 * votes.views[k]];
      const double total = defaults::kVotePull + totals_[half > 0 ? votes.n_columns() + k : k];
      for (Index p = votes.starts[k]; p < votes.starts[k + 1]; ++p) {
        const auto [plain, logged] = counts_[half + p];
        votes.votes[half + p] = static_cast<float>(
            (weights.empty() ? 1 : weights[p]) * (factor[0] * plain / total + factor[1] * logged));
      }
    }
  }
  return votes;
}

}  // namespace lindep
