// The pickles of releases 0.1.0 and 0.2.0 hold a model in parts, with its names apart. These join
// them, for lindep/_legacy.
#include "convert.hpp"
#include "model/file/migration.hpp"
#include "model/members/outside.hpp"

namespace lindep::bindings {
namespace {

Predictor named(const Predictor& unnamed, const Layout& layout) {
  return Predictor({unnamed.fusion(), layout, unnamed.model().importances.among(layout)});
}

const Pool* pool_of(const Sources& sources) {
  return dynamic_cast<const Pool*>(dynamic_cast<const MemberSources&>(sources).members().get());
}

Predictor join_members(const Layout& layout, const Indices& views, const Vector& temperatures,
                       const Vector& priors, const Predictor* pool, const Indices& pool_columns,
                       const Indices& pool_views) {
  MemberSets sets;
  if (!views.empty()) {
    const auto outside = std::make_shared<OutsideMembers>();
    std::tie(outside->views, outside->temperatures, outside->priors) =
        std::tie(views, temperatures, priors);
    sets.push_back(outside);
  }
  if (pool != nullptr)
    sets.push_back(format::moved(*pool_of(*pool->fusion().sources[0]), pool_columns,
                                 ssize(layout.columns), pool_views));
  return Predictor(members_alone(sets, layout));
}

// Each member's weighted spread goes to its views, and within a view by squared relevance. A
// categorical column counts as its most relevant level.
Vector importances_of(const Pool& pool, const Fusion& fusion, const Layout& layout) {
  Vector shares(layout.n_inputs);
  for (Index v = 0; v < ssize(pool.views); ++v) {
    const Pool::View& view = pool.views[v];
    double of_view = 0;
    for (Index k = 0; const Pool::Member& member : pool.members) {
      const Vector factors = fusion.factors(k++, 1, fusion.n_classes);
      const double share =
          member.view == Pool::kJoint ? view.joint_weight : (member.view == v ? 1 : 0);
      of_view += share * std::reduce(factors.begin(), factors.end()) * member.spread;
    }
    Vector squares(view.columns.size());
    for (Index k = 0; const Index slot : view.embedding->slots_of_dims())
      squares[slot] =
          std::max(squares[slot], square(view.centres->metrics()[Pool::kFocused].weights[k++]));
    const double total = std::reduce(squares.begin(), squares.end());
    for (Index slot = 0; slot < ssize(squares) && total > 0; ++slot)
      shares[layout.columns[view.columns.columns()[slot]]] += of_view * squares[slot] / total;
  }
  return shares;
}

// Those pickles have importances only if they have members of the user's.
Predictor join_steps(const Predictor& members, const Predictor& combiner, const Vector& priors,
                     Vector importances) {
  Fusion fusion = combiner.fusion();
  if (!priors.empty())
    fusion.sources = {
        std::make_shared<Outputs>(fusion.n_sources(), fusion.n_classes, fusion.link, priors)};
  MemberSets sets;
  for (const auto& sources : members.fusion().sources)
    sets.push_back(dynamic_cast<const MemberSources&>(*sources).members());
  if (const Pool* pool = pool_of(*members.fusion().sources[0])) {
    importances = importances_of(*pool, fusion, members.model().layout);
    const double total = std::reduce(importances.begin(), importances.end());
    for (double& importance : importances) importance /= total > 0 ? total : 1;
  }
  return Predictor(
      {with_members(fusion, sets), members.model().layout, Importances::of(importances)});
}

}  // namespace

void bind_pickles(py::module_& module) {
  module.def("named", named);
  module.def("join_members", join_members);
  module.def("join_steps", join_steps);
}

}  // namespace lindep::bindings
