#include "model/file/migration.hpp"

#include "model/densities/feature_sources.hpp"

namespace lindep::format {
namespace {

void keep_features(Fusion& fusion, const Densities& all, Positions columns) {
  const auto densities = std::make_shared<Densities>(all);
  densities->feature_of = gather(all.feature_of, columns);
  Vector weights;
  for (Index l = 0; l < fusion.n_classes; ++l) {
    for (const Index k : columns) weights.push_back(fusion.weights[l * all.n_columns() + k]);
  }
  fusion.weights = std::move(weights);
  fusion.sources = {std::make_shared<FeatureSources>(densities, fusion.link)};
}

}  // namespace

std::shared_ptr<const Pool> moved(const Pool& pool, Positions columns, Index n_columns,
                                  Positions views) {
  require(ssize(columns) == pool.n_inputs && views.size() == pool.views.size(),
          "the pool does not match its views");
  const auto copy = std::make_shared<Pool>(pool);
  copy->n_inputs = n_columns;
  for (Index v = 0; v < ssize(views); ++v) {
    ColumnSet& set = copy->views[v].columns;
    Indices positions = set.columns();
    for (std::int32_t& position : positions) position = columns[position];
    expect_within(positions, 0, static_cast<double>(n_columns - 1), "a column that is in no view");
    set = ColumnSet(std::move(positions));
    copy->views[v].number = views[v];
  }
  return copy;
}

FittedModel from_version_2(FittedModel model, const std::shared_ptr<const Pool>& pool) {
  auto& [n_inputs, columns, names, named_views] = model.layout;
  const auto* features = model.fusion.sources_as<FeatureSources>();
  const auto* outputs = model.fusion.sources_as<Outputs>();
  expect(model.fusion.sources.size() == 1 && (features != nullptr || outputs != nullptr) &&
             model.fusion.sources[0]->size() == model.fusion.n_sources(),
         "its sources are not of one kind");
  n_inputs = pool ? pool->n_inputs : features != nullptr ? features->size() : outputs->n_columns();
  // The importances keep the number of a pool's columns in proportion to the file.
  expect(!pool || model.importances.n_inputs == n_inputs, "the pool's columns have no importances");
  columns = model.layout.columns_in_views().columns();
  expect(!columns.empty() && columns.back() < n_inputs, "a view has columns that the model lacks");
  if (pool || features != nullptr) names.inputs = std::exchange(names.sources, {});
  if (pool) {
    Indices positions(n_inputs, -1);
    scatter(up_to(ssize(columns)), columns, positions);
    const Indices views = up_to(model.layout.n_views());
    model.fusion = with_members(model.fusion, {moved(*pool, positions, ssize(columns), views)});
    name_members(model);
  } else if (features != nullptr && ssize(columns) < n_inputs) {
    keep_features(model.fusion, features->densities(), columns);
  }
  return model;
}

FittedModel read_sources_alone(Reader& in, Size size, Content content) {
  if (content == Content::densities) {
    const auto sources = FeatureSources::read(in, size, Link::linear);
    in.finish();
    return {Fusion::sum_rule({sources}, size.n_classes),
            Layout::unnamed(size.n_sources, size.n_classes)};
  }
  const auto pool = Pool::read(in, size);
  in.finish();
  require_memory(4 * static_cast<double>(pool->n_inputs), "Loading the model",
                 "Free some memory first.");
  return members_alone({pool}, Layout::unnamed(pool->n_inputs, size.n_classes));
}

}  // namespace lindep::format
