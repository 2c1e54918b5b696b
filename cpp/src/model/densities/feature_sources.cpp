#include "model/densities/feature_sources.hpp"

#include "base/matrix.hpp"
#include "model/densities/ranked_sum.hpp"
#include "model/link.hpp"
#include "model/row_blocks.hpp"

namespace lindep {
namespace {

constexpr Index kSparseBlockRows = 1024;

class WeightedFeatures final : public WeightedSum {
 public:
  WeightedFeatures(const Densities& densities, Link link, Vector weights)
      : densities_(densities),
        link_(link),
        width_(line_width(densities.n_classes)),
        weights_(std::move(weights)),
        ranked_(densities, weights_),
        zero_row_(densities.n_classes) {
    Vector line(width_);
    for (Index k = 0; k < densities.n_columns(); ++k) {
      const Index position = densities.feature_of[k];
      if (position < 0) continue;
      densities.read(position, std::array{0.0}, link, line.data());
      for (Index l = 0; l < densities.n_classes; ++l)
        zero_row_[l] += line[l] *= weights_[k * width_ + l];
      if (densities.is_ranked(position)) continue;
      unranked_.push_back(static_cast<std::int32_t>(k));
      at_zero_.insert(at_zero_.end(), line.begin(), line.end());
    }
  }

  void add(const Input& input, double* out, Team& team) const override {
    const MatrixView& x = input.x;
    if (!is_dense(x)) return add_sparse(x, out, team);
    const auto add_rows = [&](Index begin, Index end, double* lines, double* sums) {
      ranked_.add(x, begin, end, sums);
      end - begin == 1 ? add_row(x, begin, lines, sums) : add_block(x, begin, end, lines, sums);
    };
    add_by_blocks(x.rows, densities_.n_classes, x.columns, out, team, add_rows);
  }

 private:
  // With the same bits as in a block of rows. A lone row would wait on memory for every table, and
  // on every logarithm, so each step is taken for a batch of features.
  void add_row(const MatrixView& x, Index row, double* lines, double* sum) const {
    constexpr Index kMost = 32;
    const Index n_classes = densities_.n_classes;
    const Index batch = std::clamp<Index>(kLeastScratch / width_, 1, kMost);
    const double shift = link_ == Link::linear ? -1 / static_cast<double>(n_classes) : 0;
    std::array<double, kMost> values;
    std::array<const Feature*, kMost> features;
    std::array<Feature::Cell, kMost> cells;
    for (Index first = 0; first < ssize(unranked_); first += batch) {
      const Positions columns =
          Positions(unranked_).subspan(first, std::min(batch, ssize(unranked_) - first));
      read_cells(x, row, columns, values.data());
      for (Index c = 0; c < ssize(columns); ++c) {
        features[c] = &densities_.feature(densities_.feature_of[columns[c]]);
        cells[c] = features[c]->cell_of(values[c]);
        if (cells[c].line != nullptr) {
          prefetch(cells[c].line, 2 * n_classes + 15);
        } else {
          features[c]->posteriors({&values[c], 1}, shift, lines + c * width_);
        }
      }
      vectorized([=, width = width_, cell = cells.data()]() LINDEP_INLINE {
        for (Index c = 0; c < ssize(columns); ++c) {
          const double t = cell[c].fraction;
          if (cell[c].line != nullptr)
            blend(cell[c].line, n_classes, width, 1 - t, t, shift, lines + c * width);
        }
      });
      if (link_ == Link::log) apply_link(link_, lines, ssize(columns), n_classes);
      for (Index c = 0; c < ssize(columns); ++c)
        features[c]->take_off_centre(values[c], lines + c * width_);
      vectorized([=, width = width_, weights = weights_.data()]() LINDEP_INLINE {
        for (Index l = 0; l < width; l += 4) {
          Quad total = quad(sum + l);
          for (Index c = 0; c < ssize(columns); ++c)
            total += quad(weights + columns[c] * width + l) * quad(lines + c * width + l);
          quad(sum + l) = total;
        }
      });
    }
  }

  void add_block(const MatrixView& x, Index begin, Index end, double* lines, double* sums) const {
    std::array<double, kMaxBlockRows> buffer;
    const std::span values(buffer.data(), end - begin);
    for (const Index k : unranked_) {
      const Feature& feature = densities_.feature(densities_.feature_of[k]);
      read_column(x, k, begin, values);
      if (link_ == Link::linear && feature.centre.empty()) {
        feature.add_weighted(values, &weights_[k * width_], lines, sums);
      } else {
        feature.read(values, link_, lines);
        add_products(&weights_[k * width_], width_, lines, ssize(values) * width_, sums);
      }
    }
  }

  // Starts from the scores of a row of zeros, and swaps in the terms of the non-zeros.
  void add_sparse(const MatrixView& x, double* out, Team& team) const {
    const Index n_classes = densities_.n_classes;
    for (Index i = 0; i < x.rows; ++i) {
      for (Index l = 0; l < n_classes; ++l) out[i * n_classes + l] += zero_row_[l];
    }
    const auto swap_in = [&](Index begin, Index end, int worker) {
      const Arena::Scope scope(team.arena(worker));
      auto* line = team.arena(worker).take<double>(2 * width_);
      double* spare = line + width_;
      for_each_nonzero(x, begin, end, [&](Index i, Index k, double value) {
        const Index position = densities_.feature_of[k];
        if (position < 0) return;
        densities_.read(position, {&value, 1}, link_, line);
        const double* at_zero = densities_.is_ranked(position)
                                    ? spare
                                    : &at_zero_[(position - densities_.n_ranked()) * width_];
        if (densities_.is_ranked(position)) {
          densities_.read(position, std::array{0.0}, link_, spare);
          for (Index l = 0; l < n_classes; ++l) spare[l] *= weights_[k * width_ + l];
        }
        for (Index l = 0; l < n_classes; ++l) {
          out[i * n_classes + l] += weights_[k * width_ + l] * line[l] - at_zero[l];
        }
      });
    };
    const auto operations = static_cast<double>(x.rows * ssize(weights_));
    if (stored_by_rows(x)) return team.run_blocks(x.rows, kSparseBlockRows, operations, swap_in);
    for (Index k = 0; k < x.columns; ++k) {  // Columns share the rows' sums, so they take turns.
      swap_in(k, k + 1, 0);
      if (k % 16 == 0) team.poll();
    }
  }

  const Densities& densities_;
  Link link_;
  Index width_;
  Vector weights_;
  RankedSum ranked_;
  Indices unranked_;  // The informative columns that are not in the ranked tables.
  Vector at_zero_;    // Each informative feature's terms when it is zero, unless ranked.
  Vector zero_row_;   // Their sum.
};

}  // namespace

void FeatureSources::share_out(const Input& input, const Terms& part, Team& team) const {
  const Index n = densities_->n_classes;
  if (part.views.empty()) {
    std::transform(part.terms, part.terms + input.x.rows * size() * n, part.sums, part.sums,
                   std::plus());
    return;
  }
  add_by_view(input.x.rows, size(), n, part, team);
}

std::unique_ptr<WeightedSum> FeatureSources::weighted(Vector weights) const {
  return std::make_unique<WeightedFeatures>(*densities_, link_, std::move(weights));
}

}  // namespace lindep
