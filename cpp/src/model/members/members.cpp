#include "model/members/members.hpp"

#include <algorithm>

#include "numeric/elementary.hpp"

namespace lindep {
namespace {

void in_blocks(const Members& members, const Input& input, Team& team,
               Callback<const Input&, Index, Arena&> visit) {
  const Arena::Scope scope(team.arena(0));
  const Input all{by_rows(input.x, team.arena(0)), input.outside};
  team.run_blocks(input.x.rows, members.block_rows(),
                  static_cast<double>(input.x.rows) * members.row_operations(),
                  [&](Index begin, Index end, int worker) {
                    const Arena::Scope of_block(team.arena(worker));
                    visit(all.slice(begin, end), begin, team.arena(worker));
                  });
}

bool is_all_missing(const MatrixView& x, Index row) {
  bool missing = is_dense(x);
  if (!missing) return false;
  with_dense(x, [&](const auto& dense) {
    for (Index k = 0; missing && k < x.columns; ++k)
      missing = std::isnan(dense.values[row * dense.row_stride + k * dense.column_stride]);
  });
  return missing;
}

const MemberSources& as_members(const Sources& sources) {
  const auto* members = dynamic_cast<const MemberSources*>(&sources);
  require(members != nullptr, "the model mixes members with sources of another kind");
  return *members;
}

}  // namespace

void Members::sum_by_view(const Input& block, const Terms& part, Arena& /*arena*/) const {
  const std::vector<Description> members = describe();
  const Index n = ssize(part.factors) / ssize(members);
  const Index n_views = ssize(part.views);
  const double* term = part.terms;
  for (Index i = 0; i < block.x.rows; ++i) {
    for (const Description& member : members) {
      const bool reads_all = member.view == kAllViews;
      const double share = reads_all ? 1 / static_cast<double>(n_views) : 1;
      for (Index v = 0; v < n_views; ++v) {
        for (Index l = 0; l < n && (reads_all || v == member.view); ++l)
          part.sums[(i * n_views + v) * n + l] += share * term[l];
      }
      term += n;
    }
  }
}

void to_probabilities(Values priors, double temperature, double* line) {
  const double sharpness = 1 / temperature;
  vectorized([=, n = ssize(priors), prior = priors.data()]() LINDEP_INLINE {
    double top = -HUGE_VAL;
    double left = 1;
    for (Index l = 0; l < n; ++l) {
      top = line[l] > top ? line[l] : top;
      left -= std::isnan(line[l]) ? prior[l] : 0;
    }
    if (top == -HUGE_VAL) return;
    for (Index l = 0; l < n; ++l)
      line[l] = std::isnan(line[l]) ? -1 : exp_negative((line[l] - top) * sharpness);
    double total = 0;
    for (Index l = 0; l < n; ++l) total += std::max(line[l], 0.0);
    for (Index l = 0; l < n; ++l) line[l] = line[l] >= 0 ? line[l] * (left / total) : prior[l];
  });
}

void write_probabilities(const Members& members, const Input& input, Index row_size, double* out,
                         Team& team) {
  in_blocks(members, input, team, [&](const Input& block, Index row, Arena& arena) {
    members.probabilities(block, out + row * row_size, arena);
  });
}

void write_distances(const Members& members, const Input& input, double* out, Team& team) {
  in_blocks(members, input, team, [&](const Input& block, Index row, Arena& arena) {
    members.distances(block, out + row, arena);
  });
}

bool warn_of_abstentions(const Input& input, Index first_row, Team& team) {
  Index count = 0;
  Index first = 0;
  for (Index i = input.x.rows; i-- > 0;) {
    if (!is_all_missing(input.x, i) || !is_all_missing(input.outside, i)) continue;
    ++count;
    first = first_row + i;
  }
  if (count == 0) return false;
  team.warn(
      message("Every source abstains on ", count, " of ", input.x.rows, " rows, first on row ",
              first, ", whose cells are missing. Only the priors ",
              "are left to decide them. Refit with max_features=None if they have columns that ",
              "were dropped, or use a classifier that accepts NaN."));
  return true;
}

MemberSources::MemberSources(std::shared_ptr<const Members> members,
                             std::shared_ptr<const Outputs> reader)
    : members_(std::move(members)), reader_(std::move(reader)) {
  require(members_->size() == size() && reader_->reads(size() * reader_->n_classes()),
          "the combiner does not match the members");
}

void MemberSources::check(const Input& input, Positions columns) const {
  members_->check(input, columns);
}

void for_each_block(std::span<const std::shared_ptr<const Members>> sets, const Input& input,
                    Index row_size, Team& team, Callback<const MatrixView&, Index, Team&> use) {
  const auto& costliest = *std::ranges::max_element(sets, {}, &Members::row_operations);
  Index n_members = 0;
  for (const auto& set : sets) n_members += set->size();
  in_blocks(*costliest, input, team, [&](const Input& block, Index row, Arena& arena) {
    auto* all = arena.take<double>(block.x.rows * row_size);
    for (Index first = 0; const auto& set : sets) {
      const Arena::Scope scope(arena);
      const Index size = set->size() * row_size / n_members;
      auto* own = sets.size() == 1 ? all : arena.take<double>(block.x.rows * size);
      set->probabilities(block, own, arena);
      for (Index i = 0; i < block.x.rows && own != all; ++i)
        std::copy_n(own + i * size, size, all + i * row_size + first);
      first += size;
    }
    Team serial({}, &arena);
    use(row_major(all, block.x.rows, row_size), row, serial);
  });
}

void MemberSources::write_scores(const Input& input, double* out, Team& team) const {
  for_each_block({&members_, 1}, input, size() * reader_->n_classes(), team,
                 [&](const MatrixView& x, Index row, Team& serial) {
                   reader_->write_scores({x}, out + row * x.columns, serial);
                 });
}

void MemberSources::write_probabilities(const Input& input, double* out, Team& team) const {
  lindep::write_probabilities(*members_, input, size() * reader_->n_classes(), out, team);
}

void MemberSources::share_out(const Input& input, const Terms& part, Team& team) const {
  const Index n = reader_->n_classes();
  const Index n_owners = part.views.empty() ? input.x.columns : ssize(part.views);
  // The linear link's terms are no multiples of logits, so views share them by weight alone.
  const Vector zeros(part.factors.size());
  const Values factors = reader_->link() == Link::log || part.views.empty() ? part.factors : zeros;
  in_blocks(*members_, input, team, [&](const Input& block, Index row, Arena& arena) {
    const Terms own{part.terms + row * size() * n, factors, part.views,
                    part.sums + row * n_owners * n};
    part.views.empty() ? members_->sum_by_column(block, own, arena)
                       : members_->sum_by_view(block, own, arena);
  });
}

void MemberSources::write(format::Writer& out) const {
  reader_->write(out);
  members_->write(out);
}

Fusion with_members(Fusion combiner, const MemberSets& sets) {
  const auto* all = combiner.sources_as<Outputs>();
  require(all != nullptr && combiner.sources.size() == 1, "the members have no combiner");
  std::vector<std::shared_ptr<const Sources>> sources;
  for (Index first = 0; const auto& members : sets) {
    const Index count = members->size();
    require(first + count <= all->size(), "the combiner does not match the members");
    sources.push_back(
        std::make_shared<MemberSources>(members, std::make_shared<Outputs>(*all, first, count)));
    first += count;
  }
  combiner.sources = std::move(sources);
  return combiner;
}

FittedModel members_alone(const MemberSets& sets, Layout layout) {
  const Index n_classes = ssize(layout.names.labels);
  Index n_members = 0;
  for (const auto& members : sets) n_members += members->size();
  const auto reader = std::make_shared<Outputs>(n_members, n_classes, Link::linear);
  FittedModel model{with_members(Fusion::sum_rule({reader}, n_classes), sets), std::move(layout)};
  name_members(model);
  return model;
}

Fusion combiner_of(Fusion fusion) {
  const auto all = std::make_shared<Outputs>(as_members(*fusion.sources.front()).reader(), 0, 0);
  for (const auto& sources : fusion.sources)
    all->append(as_members(*sources).reader(), 0, sources->size());
  fusion.sources = {all};
  return fusion;
}

FittedModel combiner_of(const FittedModel& model) {
  const Index n = model.fusion.n_classes;
  FittedModel combiner{combiner_of(model.fusion),
                       Layout::unnamed(model.fusion.n_sources() * n, n),
                       {},
                       model.metadata};
  combiner.layout.names.labels = model.layout.names.labels;
  combiner.layout.names.sources = model.layout.names.sources;
  combiner.held_out.own_probabilities = model.held_out.own_probabilities;
  return combiner;
}

MemberSets members_of(const Fusion& fusion) {
  MemberSets sets;
  if (fusion.sources_as<MemberSources>() == nullptr) return sets;
  for (const auto& sources : fusion.sources) sets.push_back(as_members(*sources).members());
  return sets;
}

std::vector<Members::Description> describe_members(const Fusion& fusion) {
  std::vector<Members::Description> all;
  for (const auto& set : members_of(fusion))
    std::ranges::copy(set->describe(), std::back_inserter(all));
  return all;
}

void name_members(FittedModel& model) {
  Names& names = model.layout.names;
  const auto members = describe_members(model.fusion);
  for (Index k = ssize(names.sources); k < ssize(members); ++k) {
    const Index view = members[k].view;
    const std::string reads =
        view == Members::kAllViews ? "all views" : model.layout.view_name(view);
    names.sources.push_back(message(reads, ": ", members[k].kind));
  }
}

}  // namespace lindep
