#include "model/votes/dense_columns.hpp"

namespace lindep {
namespace {

class WeightedDenseColumns final : public WeightedSum {
 public:
  WeightedDenseColumns(const DenseColumns& columns, std::unique_ptr<WeightedSum> sum)
      : columns_(columns), sum_(std::move(sum)), n_classes_(columns.densities().n_classes) {}

  void add(const Input& input, double* out, Team& team) const override {
    columns_.for_each_block(input, team, [&](const Input& block, Index first) {
      sum_->add(block, out + first * n_classes_, team);
    });
  }

 private:
  const DenseColumns& columns_;
  std::unique_ptr<WeightedSum> sum_;
  Index n_classes_;
};

}  // namespace

void DenseColumns::for_each_block(const Input& input, Team& team,
                                  Callback<const Input&, Index> use) const {
  const Arena::Scope scope(team.arena(0));
  const MatrixView x = by_rows(input.x, team.arena(0));
  const Index n_rows = std::max<Index>((Index{1} << 20U) / size(), 128);
  for (Index first = 0; first < x.rows; first += n_rows) {
    const Arena::Scope of_block(team.arena(0));
    const MatrixView rows = slice_rows(x, first, std::min(first + n_rows, x.rows));
    use({take_cells(rows, index_, team.arena(0))}, first);
  }
}

void DenseColumns::write_scores(const Input& input, double* out, Team& team) const {
  for_each_block(input, team, [&](const Input& block, Index first) {
    features_->write_scores(block, out + first * size() * densities().n_classes, team);
  });
}

void DenseColumns::write_probabilities(const Input& input, double* out, Team& team) const {
  for_each_block(input, team, [&](const Input& block, Index first) {
    features_->write_probabilities(block, out + first * size() * densities().n_classes, team);
  });
}

std::unique_ptr<WeightedSum> DenseColumns::weighted(Vector weights) const {
  return std::make_unique<WeightedDenseColumns>(*this, features_->weighted(std::move(weights)));
}

void DenseColumns::share_out(const Input& input, const Terms& part, Team& team) const {
  const Index n = densities().n_classes;
  if (part.views.empty()) {
    for (Index e = 0; e < input.x.rows * size(); ++e) {
      double* sum = part.sums + (e / size() * input.x.columns + positions()[e % size()]) * n;
      std::transform(sum, sum + n, part.terms + e * n, sum, std::plus());
    }
    return;
  }
  std::vector<Indices> views(part.views.begin(), part.views.end());
  for (Indices& view : views) {
    for (std::int32_t& k : view) k = index_.find(k);
    std::erase(view, -1);
  }
  add_by_view(input.x.rows, size(), n, {part.terms, part.factors, views, part.sums}, team);
}

void DenseColumns::write(format::Writer& out) const {
  out.list(Indices(positions().begin(), positions().end()));
  out.choice(features_->link());
  features_->write(out);
}

std::shared_ptr<const Sources> DenseColumns::read(format::Reader& in, format::Size size,
                                                  Link /*link*/) {
  const Indices positions = in.ascending("a dense column");
  format::expect(ssize(positions) == size.n_sources, "there are ", positions.size(),
                 " columns for ", size.n_sources, " dense columns");
  const Link own = in.choice(Link::log, "the link");
  return std::make_shared<DenseColumns>(positions, std::static_pointer_cast<const FeatureSources>(
                                                       FeatureSources::read(in, size, own)));
}

}  // namespace lindep
