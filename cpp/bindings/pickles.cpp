// The pickles of releases 0.1.0 and 0.2.0 hold a model in parts, with its names apart. These join
// them, for lindep/_legacy.
#include "convert.hpp"
#include "fit/kernels/kernel_trainer.hpp"
#include "model/file/migration.hpp"
#include "model/members/outside.hpp"

namespace lindep::bindings {
namespace {

Predictor named(const Predictor& unnamed, const Layout& layout) {
  FittedModel model{unnamed.fusion(), layout};
  if (const Vector& by_place = unnamed.model().importances; !by_place.empty()) {
    model.importances.resize(layout.n_inputs);
    scatter(by_place, layout.columns, model.importances);
  }
  return Predictor(std::move(model));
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
    importances = input_shares(*pool, fusion.total_factors(), members.model().layout);
    const double total = std::reduce(importances.begin(), importances.end());
    for (double& importance : importances) importance /= total > 0 ? total : 1;
  }
  return Predictor({with_members(fusion, sets), members.model().layout, std::move(importances)});
}

}  // namespace

void bind_pickles(py::module_& module) {
  module.def("named", named);
  module.def("join_members", join_members);
  module.def("join_steps", join_steps);
}

}  // namespace lindep::bindings
