#include "model/predictor.hpp"

#include <algorithm>
#include <cmath>

#include "model/gaps.hpp"

namespace lindep {

namespace {

// Every later fit records its plan.
bool is_before_version_4(const FittedModel& model) { return !model.metadata.contains("plan"); }

void require_held_out(const FittedModel& model, const std::vector<float>& quantiles) {
  require(!quantiles.empty(), "The model has no held-out scores. ",
          is_before_version_4(model) ? "It is from before release 0.4.0, and needs a refit."
                                     : "Fit it with calibrate=True.");
}

}  // namespace

Predictor::Predictor(FittedModel model) : model_(std::move(model)), read_({}) {
  model_.check();
  if (ssize(model_.layout.columns) < model_.layout.n_inputs)
    read_ = ColumnIndex(model_.layout.columns);
  if (!model_.ranges.columns.empty()) model_.ranges.find_views(model_.layout);
  members_ = members_of(fusion());
  sum_ = members_.empty() && reads_features() ? FusedSum::of_features(model_)
                                              : FusedSum::of_outputs(model_);
}

bool Predictor::reads_features() const { return fusion().sources_as<Outputs>() == nullptr; }

void Predictor::for_each_block(const Input& input, Index values_per_row, Team& team,
                               Callback<const Input&, Index> visit) const {
  constexpr Index kBlockValues = Index{1} << 22U;
  const Layout& layout = model_.layout;
  const bool has_others = input.x.columns != ssize(layout.columns);
  require(!has_others || input.x.columns == layout.n_inputs, "X has ", input.x.columns,
          " columns, but the model was fitted on ", layout.n_inputs);
  for (const auto& sources : fusion().sources)
    sources->check(input, has_others ? Positions(layout.columns) : Positions());
  team.announce("predict", 0);
  const auto use = [&](const Input& block, Index first) {
    if (team.warns() && first == 0) model_.ranges.warn(block.x, layout, team);
    if (team.warns()) warn_of_gaps(block, first, team);
    visit(block, first);
  };
  if (const auto* outputs = fusion().sources_as<Outputs>(); team.warns() && outputs != nullptr)
    outputs->warn_of_scale(input.x, layout.names.sources, team);

  if (has_others && input.x.rows > 0)
    values_per_row += std::min(ssize(layout.columns), 4 * n_stored(input.x) / input.x.rows);
  const Index n_rows = std::max<Index>(kBlockValues / std::max<Index>(values_per_row, 1), 32);
  Arena& arena = team.arena(0);
  const Arena::Scope scope(arena);
  if (!has_others && (values_per_row == 0 || input.x.rows <= n_rows)) return use(input, 0);
  const Input all{by_rows(input.x, arena), input.outside};
  for (Index first = 0; first < input.x.rows; first += n_rows) {
    const Arena::Scope of_block(arena);
    Input block = all.slice(first, std::min(first + n_rows, input.x.rows));
    if (has_others) block.x = take_columns(block.x, read_, arena);
    use(block, first);
  }
}

void Predictor::warn_of_gaps(const Input& block, Index first_row, Team& team) const {
  const bool has_dropped = ssize(model_.layout.columns) < model_.layout.n_inputs;
  if ((!members_.empty() || has_dropped) && warn_of_abstentions(block, first_row, team)) return;
  if (!is_before_version_4(model_) || !has_gaps(block.x) || !stored_by_rows(block.x)) return;
  for (Index i = 0; i < block.x.rows; ++i) {
    if (!sum_->is_unreliable(block, i)) continue;
    return team.warn(message("Row ", first_row + i,
                             " lacks much of what this model relies on, and a model "
                             "from before release 0.4.0 cannot make up for that. Fit it again."));
  }
}

void Predictor::scores(const Input& input, double* out, Team& team) const {
  for_each_block(input, 0, team, [&](const Input& block, Index first) {
    sum_->write(block, out + first * fusion().n_classes, team);
  });
}

void Predictor::to_softmax(double* scores, Index n_rows) const {
  for (Index i = 0; i < n_rows; ++i) {
    const std::span row(scores + i * fusion().n_classes, fusion().n_classes);
    const double top = std::ranges::max(row);
    double total = 0;
    for (double& value : row) total += value = std::exp((value - top) / fusion().temperature);
    for (double& value : row) value /= total;
  }
}

void Predictor::probabilities(const Input& input, double* out, Team& team) const {
  scores(input, out, team);
  to_softmax(out, input.x.rows);
}

void Predictor::prediction_sets(const Input& input, double coverage, std::uint8_t* out,
                                Team& team) const {
  require_held_out(model_, model_.held_out.own_probabilities);
  const double least = model_.held_out.least_probability(coverage);
  const Index n = fusion().n_classes;
  for_each_block(input, n, team, [&](const Input& block, Index first) {
    auto* lines = team.arena(0).take<double>(block.x.rows * n);
    sum_->write(block, lines, team);
    to_softmax(lines, block.x.rows);
    for (Index e = 0; e < block.x.rows * n; ++e) out[first * n + e] = lines[e] >= least ? 1 : 0;
  });
}

void Predictor::novelty(const Input& input, double* out, Team& team) const {
  require(!members_.empty(), "only a model with members, such as the default, measures novelty");
  require_held_out(model_, model_.held_out.strangeness);
  const Index n = fusion().n_classes;
  for_each_block(input, n, team, [&](const Input& block, Index first) {
    auto* lines = team.arena(0).take<double>(block.x.rows * n);
    sum_->write(block, lines, team);
    to_softmax(lines, block.x.rows);
    std::fill_n(out + first, block.x.rows, NAN);
    for (const auto& set : members_) write_distances(*set, block, out + first, team);
    for (Index i = 0; i < block.x.rows; ++i) {
      const Values line(lines + i * n, n);
      out[first + i] =
          model_.held_out.novelty(model_.held_out.strangeness_of(line, out[first + i]));
    }
  });
}

void Predictor::labels(const Input& input, std::int32_t* out, Team& team) const {
  const Index n = fusion().n_classes;
  for_each_block(input, n, team, [&](const Input& block, Index first) {
    auto* lines = team.arena(0).take<double>(block.x.rows * n);
    sum_->write(block, lines, team);
    for (Index i = 0; i < block.x.rows; ++i) {
      const double* line = &lines[i * n];
      out[first + i] = static_cast<std::int32_t>(std::max_element(line, line + n) - line);
    }
  });
}

void Predictor::log_likelihood_ratios(const Input& input, double* out, Team& team) const {
  require(fusion().n_classes == 2, "a likelihood ratio needs two classes, but there are ",
          fusion().n_classes);
  const double prior = fusion().log_priors[1] - fusion().log_priors[0];
  for_each_block(input, 2, team, [&](const Input& block, Index first) {
    auto* both = team.arena(0).take<double>(2 * block.x.rows);
    sum_->write(block, both, team);
    for (Index i = 0; i < block.x.rows; ++i)
      out[first + i] = (both[2 * i + 1] - both[2 * i]) / fusion().temperature - prior;
  });
}

void Predictor::write_tensor(
    const Input& input, double* out, Team& team,
    Callback<const Sources&, Index, const Input&, Index, double*> write) const {
  const Index n = fusion().n_classes;
  const Index row_size = fusion().n_sources() * n;
  const bool in_position = out != nullptr && fusion().sources.size() == 1;
  Vector part;
  for_each_block(input, in_position ? 0 : row_size, team, [&](const Input& block, Index row) {
    if (in_position) return write(*fusion().sources[0], 0, block, row, out + row * row_size);
    for (Index first = 0; const auto& sources : fusion().sources) {
      const Index size = sources->size() * n;
      part.resize(block.x.rows * size);
      write(*sources, first, block, row, part.data());
      for (Index i = 0; out != nullptr && i < block.x.rows; ++i)
        std::copy_n(&part[i * size], size, out + (row + i) * row_size + first * n);
      first += sources->size();
    }
  });
}

void Predictor::source_probabilities(const Input& input, double* out, Team& team) const {
  write_tensor(input, out, team,
               [&](const Sources& sources, Index, const Input& block, Index, double* part) {
                 sources.write_probabilities(block, part, team);
               });
}

void Predictor::explain(const Input& input, double* by_source, Owner owner, double* sums,
                        Team& team) const {
  const Index n = fusion().n_classes;
  const auto views = owner == Owner::view ? model_.layout.views() : std::vector<Indices>();
  const Index row_size = (owner == Owner::view ? ssize(views) : ssize(model_.layout.columns)) * n;
  std::fill_n(sums, input.x.rows * row_size, 0.0);
  std::vector<Reweighted> by_row;
  const auto write = [&](const Sources& sources, Index first, const Input& block, Index row,
                         double* terms) {
    if (first == 0) by_row = reweighted(block);
    sources.write_scores(block, terms, team);
    const Vector usual = fusion().factors(first, sources.size(), n);
    const Index size = ssize(usual);
    for (Index i = 0, end = 1; i < block.x.rows; i = end++) {  // Over rows of the same factors.
      const bool is_usual = by_row[i].factors.empty();
      while (is_usual && end < block.x.rows && by_row[end].factors.empty()) ++end;
      const Values factors =
          is_usual ? Values(usual) : Values(by_row[i].factors).subspan(first * n, size);
      for (Index j = i; j < end; ++j) {
        for (Index e = 0; e < size; ++e) terms[j * size + e] *= factors[e];
      }
      double* own = sums + (row + i) * row_size;
      sources.share_out(block.slice(i, end), {terms + i * size, factors, views, own}, team);
      if (by_row[i].rest.empty() || first + sources.size() < fusion().n_sources()) continue;
      std::vector<double*> lines;
      for (Index e = 0; e < row_size; e += n) lines.push_back(own + e);
      by_row[i].share_rest(lines);
    }
  };
  write_tensor(input, by_source, team, write);
}

std::vector<Reweighted> Predictor::reweighted(const Input& block) const {
  std::vector<Reweighted> by_row(block.x.rows);
  Arena arena;
  sum_->for_each_reweighted({by_rows(block.x, arena), block.outside}, fusion(),
                            [&](Index i, const Reweighted& own) { by_row[i] = own; });
  return by_row;
}

void Predictor::contributions(const Input& input, double* out, Team& team) const {
  if (reads_features()) return explain(input, nullptr, Owner::view, out, team);
  Vector totals(input.x.rows * model_.layout.n_views() * fusion().n_classes);
  explain(input, out, Owner::view, totals.data(), team);
}

}  // namespace lindep
