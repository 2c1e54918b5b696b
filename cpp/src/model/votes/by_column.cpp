#include "model/votes/by_column.hpp"

#include "model/predictor.hpp"
#include "model/votes/dense_columns.hpp"
#include "model/votes/members.hpp"

namespace lindep {
namespace {

// Calls `visit(set, first_source)`.
template <class Visit>
void for_each_dense_set(const Fusion& fusion, const Visit& visit) {
  for (Index first = 0; const auto& sources : fusion.sources) {
    if (const auto* dense = dynamic_cast<const DenseColumns*>(sources.get())) visit(*dense, first);
    first += sources->size();
  }
}

Vector new_table(const FittedModel& model) {
  const Index size = model.fusion.n_classes * ssize(model.layout.columns);
  require_memory(16 * static_cast<double>(size), "A value for every class and column",
                 "Most classes never had most columns.");
  return Vector(size);
}

// `from` has a line for each class, in which the set's values begin at `first`.
void copy_dense_columns(const DenseColumns& dense, const Vector& from, Index first, Vector& table) {
  const Index n = dense.densities().n_classes;
  for (Index l = 0; l < n; ++l) {
    for (Index c = 0; c < dense.size(); ++c)
      table[l * ssize(table) / n + dense.positions()[c]] = from[l * ssize(from) / n + first + c];
  }
}

}  // namespace

bool is_lfdm(const Fusion& fusion) {
  return fusion.sources_as<FeatureSources>() != nullptr || fusion.sources_as<Votes>() != nullptr;
}

std::vector<const Densities*> densities_of(const Fusion& fusion) {
  if (const auto* features = fusion.sources_as<FeatureSources>()) return {&features->densities()};
  std::vector<const Densities*> all;
  for_each_dense_set(fusion,
                     [&](const DenseColumns& dense, Index) { all.push_back(&dense.densities()); });
  return all;
}

std::vector<const Votes*> votes_of(const Fusion& fusion) {
  if (const auto* votes = fusion.sources_as<Votes>()) return {votes};
  std::vector<const Votes*> all;
  for (const auto& members : members_of(fusion)) {
    if (const auto* set = dynamic_cast<const VoteMembers*>(members.get())) {
      for (const VoteMembers::Member& member : set->members) all.push_back(&member.votes);
    }
  }
  return all;
}

Indices dense_columns(const Fusion& fusion) {
  Indices positions;
  if (const auto all = votes_of(fusion); !all.empty() && !is_lfdm(fusion)) {
    positions = up_to(all.front()->n_columns());
    for (const Votes* votes : all)
      std::erase_if(positions, [&](Index k) { return votes->has_votes(k); });
  }
  for_each_dense_set(fusion, [&](const DenseColumns& dense, Index) {
    std::ranges::copy(dense.positions(), std::back_inserter(positions));
  });
  std::ranges::sort(positions);
  return positions;
}

Vector weights_by_column(const FittedModel& model) {
  const auto* votes = model.fusion.sources_as<Votes>();
  if (votes == nullptr) return model.fusion.weights;
  const Index width = votes->n_columns();
  Vector table = new_table(model);
  for (Index l = 0; l < votes->n_classes; ++l)
    std::fill_n(&table[l * width], width, votes->unseen_weights[l]);
  for (Index k = 0; k < width; ++k) {
    for (Index p = votes->starts[k]; p < votes->starts[k + 1]; ++p)
      table[votes->classes[p] * width + k] = votes->scale.weight(votes->weights[p]);
  }
  for_each_dense_set(model.fusion, [&](const DenseColumns& dense, Index first) {
    copy_dense_columns(dense, model.fusion.weights, first, table);
  });
  return table;
}

Vector bandwidths_by_column(const FittedModel& model) {
  require(is_lfdm(model.fusion), "the model has no densities");
  if (const auto* features = model.fusion.sources_as<FeatureSources>())
    return features->densities().bandwidths();
  Vector table = new_table(model);
  for_each_dense_set(model.fusion, [&](const DenseColumns& dense, Index) {
    copy_dense_columns(dense, dense.densities().bandwidths(), 0, table);
  });
  return table;
}

CellTerms cell_terms(const Predictor& predictor, const MatrixView& given, Team& team) {
  const FittedModel& model = predictor.model();
  const Fusion& fusion = model.fusion;
  const Layout& layout = model.layout;
  const auto* votes = fusion.sources_as<Votes>();
  require(votes != nullptr, "the model has no votes");
  const bool has_others = given.columns != votes->n_columns();
  require(!has_others || given.columns == layout.n_inputs, "X has ", given.columns,
          " columns, but the model was fitted on ", layout.n_inputs);
  validate(given, has_others ? Positions(layout.columns) : Positions());
  Arena arena;
  const MatrixView x =
      has_others ? take_columns(given, layout.columns, arena) : by_rows(given, arena);

  const Index n = fusion.n_classes;
  const std::vector<Reweighted> by_row = predictor.reweighted({x});
  CellTerms cells;
  const auto add_cell = [&](Index row, Index column, Index source, const double* scores) {
    cells.rows.push_back(static_cast<std::int32_t>(row));
    cells.columns.push_back(layout.columns[column]);
    const Vector& own = by_row[row].factors;
    for (Index l = 0; l < n; ++l)
      cells.lines.push_back((own.empty() ? fusion.factor(l, source) : own[source * n + l]) *
                            scores[l]);
  };
  Vector scores;
  for (Index i = 0; i < x.rows; ++i) {
    votes->for_each_cell(x, i, arena, [&](Index k, double value, double factor) {
      scores.assign(n, 0.0);
      votes->add(k, value, factor, scores.data());
      add_cell(i, k, 0, scores.data());
    });
  }
  for_each_dense_set(model.fusion, [&](const DenseColumns& dense, Index first) {
    const Index width = dense.size();
    scores.resize(x.rows * width * n);
    dense.write_scores({x}, scores.data(), team);
    for (Index e = 0; e < x.rows * width; ++e)
      add_cell(e / width, dense.positions()[e % width], first + e % width, &scores[e * n]);
  });
  std::vector<std::vector<double*>> lines(x.rows);
  for (Index c = 0; const Index i : cells.rows) {
    if (!by_row[i].rest.empty()) lines[i].push_back(&cells.lines[c * n]);
    ++c;
  }
  for (Index i = 0; i < x.rows; ++i) by_row[i].share_rest(lines[i]);
  return cells;
}

// Those whose vote is nearer the largest than the mean.
Indices favoured_classes(const Fusion& fusion, Index column) {
  Vector line(fusion.n_classes);
  for (const Votes* votes : votes_of(fusion)) {
    if (column < 0 || column >= votes->n_columns()) return {};
    votes->add(column, HUGE_VAL, 1, line.data());
    if (std::ranges::max(line) == 0) votes->add(column, -HUGE_VAL, 1, line.data());
  }
  const double mean = std::reduce(line.begin(), line.end()) / static_cast<double>(line.size());
  const double least = std::midpoint(mean, std::ranges::max(line));
  Indices favoured = up_to(fusion.n_classes);
  std::erase_if(favoured, [&](Index l) { return line[l] <= least; });
  std::ranges::stable_sort(favoured, std::greater(), [&](Index l) { return line[l]; });
  return favoured;
}

}  // namespace lindep
