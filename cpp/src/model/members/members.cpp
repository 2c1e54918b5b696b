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

class WeightedMembers final : public WeightedSum {
 public:
  WeightedMembers(const MemberSources& sources, Vector weights)
      : sources_(sources), sum_(sources.reader().weighted(std::move(weights))) {}

  void add(const Input& input, double* out, Team& team) const override {
    sources_.for_each_block(input, team, [&](const Input& probabilities, Index row, Team& serial) {
      sum_->add(probabilities, out + row * sources_.reader().n_classes(), serial);
    });
  }

 private:
  const MemberSources& sources_;
  std::unique_ptr<WeightedSum> sum_;
};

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

void warn_of_abstentions(const Input& input, Team& team) {
  Index count = 0;
  Index first = 0;
  for (Index i = input.x.rows; i-- > 0;) {
    if (!is_all_missing(input.x, i) || !is_all_missing(input.outside, i)) continue;
    ++count;
    first = i;
  }
  if (count == 0) return;
  team.warn(message("Every source abstains on ", count, " of ", input.x.rows,
                    " rows, first on row ", first, ", whose cells are missing. Only the priors ",
                    "are left to decide them. Use a classifier that accepts NaN, or a pipeline ",
                    "with an imputer."));
}

MemberSources::MemberSources(std::shared_ptr<const Members> members,
                             std::shared_ptr<const Outputs> reader)
    : members_(std::move(members)), reader_(std::move(reader)) {
  require(ssize(members_->describe()) == size() && reader_->reads(size() * reader_->n_classes()),
          "the combiner does not match the members");
}

void MemberSources::check(const Input& input, Positions columns) const {
  members_->check(input, columns);
}

void MemberSources::for_each_block(const Input& input, Team& team,
                                   Callback<const Input&, Index, Team&> use) const {
  const Index row_size = size() * reader_->n_classes();
  in_blocks(*members_, input, team, [&](const Input& block, Index row, Arena& arena) {
    auto* probabilities = arena.take<double>(block.x.rows * row_size);
    members_->probabilities(block, probabilities, arena);
    Team serial({}, &arena);
    use({row_major(probabilities, block.x.rows, row_size)}, row, serial);
  });
}

void MemberSources::write_scores(const Input& input, double* out, Team& team) const {
  for_each_block(input, team, [&](const Input& probabilities, Index row, Team& serial) {
    reader_->write_scores(probabilities, out + row * probabilities.x.columns, serial);
  });
}

void MemberSources::write_probabilities(const Input& input, double* out, Team& team) const {
  lindep::write_probabilities(*members_, input, size() * reader_->n_classes(), out, team);
}

std::unique_ptr<WeightedSum> MemberSources::weighted(Vector weights) const {
  return std::make_unique<WeightedMembers>(*this, std::move(weights));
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
    const Index count = ssize(members->describe());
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
  for (const auto& members : sets) n_members += ssize(members->describe());
  const auto reader = std::make_shared<Outputs>(n_members, n_classes, Link::linear);
  FittedModel model{with_members(Fusion::sum_rule({reader}, n_classes), sets), std::move(layout)};
  name_members(model);
  return model;
}

FittedModel combiner_of(const FittedModel& model) {
  const Fusion& fusion = model.fusion;
  const Outputs& first = as_members(*fusion.sources.front()).reader();
  const auto all = std::make_shared<Outputs>(first, 0, 0);
  for (const auto& sources : fusion.sources)
    all->append(as_members(*sources).reader(), 0, sources->size());
  FittedModel combiner{fusion,
                       Layout::unnamed(all->size() * fusion.n_classes, fusion.n_classes),
                       {},
                       model.metadata};
  combiner.fusion.sources = {all};
  combiner.layout.names.labels = model.layout.names.labels;
  combiner.layout.names.sources = model.layout.names.sources;
  return combiner;
}

std::vector<Members::Description> describe_members(const Fusion& fusion) {
  std::vector<Members::Description> all;
  if (fusion.sources_as<MemberSources>() == nullptr) return all;
  for (const auto& sources : fusion.sources)
    std::ranges::copy(as_members(*sources).members()->describe(), std::back_inserter(all));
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
