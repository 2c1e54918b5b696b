// The pool's section of the model file.
#include <algorithm>

#include "model/kernels/pool.hpp"

namespace lindep::format {
namespace {

// Within these limits no score overflows.
constexpr double kLargestCoordinate = 1e6;
constexpr double kLargestFactor = 1e30;

void write_embedding(Writer& out, const Embedding& embedding) {
  out.list(embedding.columns.columns());
  out.choice(embedding.is_words);
  if (embedding.is_words) return;
  out.list(embedding.n_levels);
  for (const Vector* values : {&embedding.factors, &embedding.means, &embedding.scales})
    out.array(*values);
}

Embedding read_embedding(Reader& in, Index n_inputs) {
  Embedding embedding;
  Indices columns = in.list<std::int32_t>(0, n_inputs - 1, "a view's column");
  embedding.columns = ColumnSet(columns);
  std::ranges::sort(columns);
  expect(!columns.empty() && std::ranges::adjacent_find(columns) == columns.end(),
         "a view has no columns, or repeats one");
  embedding.is_words = in.choice(true, "the kind of a view");
  if (embedding.is_words) return embedding;
  embedding.n_levels = in.list<std::int32_t>(1, Embedding::kMaxLevels, "a number of levels");
  expect(embedding.n_numbers() >= 0, "a view has more categorical columns than columns");
  const Index n_dims =
      std::accumulate(embedding.n_levels.begin(), embedding.n_levels.end(), embedding.n_numbers());
  embedding.factors = in.within(embedding.n_numbers(), -1e301, 1e301, "a column's factor");
  embedding.means = in.within(n_dims, -2, 2, "a column's mean");
  embedding.scales = in.within(n_dims, 0, 1e301, "a column's scale");
  return embedding;
}

void write_centres(Writer& out, const Centres& centres) {
  const Points& points = centres.points();
  for (Index j = 0; j < points.size(); ++j) {
    out.choice(points.present[j] > 0);
    if (points.is_sparse)
      out.list(Indices{points.dims.begin() + points.starts[j],
                       points.dims.begin() + points.starts[j + 1]});
    out.array(std::vector<float>(points.values.begin() + points.starts[j],
                                 points.values.begin() + points.starts[j + 1]));
  }
  for (const Metric& metric : centres.metrics()) {
    out.array(metric.weights);
    out.number<double>(metric.scale);
  }
}

std::shared_ptr<const Centres> read_centres(Reader& in, const Embedding& embedding,
                                            Index n_centres) {
  Points points{embedding.n_dims(), embedding.is_words, {0}, {}, {}, {}};
  for (Index j = 0; j < n_centres; ++j) {
    points.present.push_back(in.choice(true, "a centre's presence") ? 1 : 0);
    const Indices dims =
        points.is_sparse ? in.list<std::int32_t>(0, points.n_dims - 1, "a word") : Indices();
    const auto values = in.array<float>(points.is_sparse ? ssize(dims) : points.n_dims);
    expect_within(values, -kLargestCoordinate, kLargestCoordinate, "a centre's coordinate");
    points.dims.insert(points.dims.end(), dims.begin(), dims.end());
    points.values.insert(points.values.end(), values.begin(), values.end());
    points.starts.push_back(ssize(points.values));
  }
  std::vector<Metric> metrics(2);
  for (Metric& metric : metrics) {
    metric.weights = in.within(points.n_dims, 0, kLargestFactor, "a dimension's weight");
    metric.scale = in.within(1, 0, kLargestFactor, "a metric's scale")[0];
  }
  return std::make_shared<Centres>(std::move(points), std::move(metrics));
}

void write_member(Writer& out, const Pool::Member& member) {
  out.number<std::int32_t>(static_cast<std::int32_t>(member.view));
  out.choice(member.metric);
  out.choice(member.shape);
  out.array(member.has_seen);
  out.array(Vector{member.temperature, member.spread});
  out.count(member.coefficients.size() / member.has_seen.size());
  out.array(member.coefficients);
}

Pool::Member read_member(Reader& in, const Pool& pool, Index n_centres) {
  Pool::Member member;
  member.view = in.number<std::int32_t>();
  expect(Pool::kJoint <= member.view && member.view < ssize(pool.views), "a member has no view");
  member.metric = in.choice(Pool::kBroad, "a member's metric");
  member.shape = in.choice(Shape::linear, "a member's kernel");
  member.has_seen = in.array<std::uint8_t>(pool.n_classes());
  expect_within(member.has_seen, 0, 1, "a class's flag");
  member.temperature = in.within(1, 1e-300, 1e300, "a member's temperature")[0];
  member.spread = in.within(1, 0, kLargestFactor, "a member's spread")[0];
  const Index n_used = in.count(sizeof(double));
  expect(0 < n_used && n_used <= n_centres, "a member has ", n_used, " of ", n_centres, " centres");
  member.coefficients =
      in.within(n_used * pool.n_classes(), -kLargestFactor, kLargestFactor, "a coefficient");
  return member;
}

void write_pool(Writer& out, const Pool& pool) {
  out.number<std::int32_t>(static_cast<std::int32_t>(pool.n_inputs));
  out.array(pool.priors);
  out.count(pool.views.front().centres->points().size());
  out.count(pool.views.size());
  for (const Pool::View& view : pool.views) {
    out.number<std::int32_t>(static_cast<std::int32_t>(view.number));
    out.number<double>(view.joint_weight);
    write_embedding(out, view.embedding);
    write_centres(out, *view.centres);
  }
  for (const Pool::Member& member : pool.members) write_member(out, member);
}

std::shared_ptr<const Pool> read_pool(Reader& in, Size size) {
  const auto pool = std::make_shared<Pool>();
  pool->n_inputs = in.number<std::int32_t>();
  pool->priors = in.within(size.n_classes, 0, 1.001, "a class's prior");
  const Index n_centres = in.count(1);
  const Index n_views = in.count(kCountSize);
  expect(n_centres > 0 && n_views > 0, "the pool has no centres, or no views");
  for (Index v = 0; v < n_views; ++v) {
    Pool::View& view = pool->views.emplace_back();
    view.number =
        in.version() > 2 ? in.within<std::int32_t>(1, 0, INT32_MAX, "a view's number")[0] : v;
    view.joint_weight = in.within(1, 0, 1, "a view's weight")[0];
    view.embedding = read_embedding(in, pool->n_inputs);
    view.centres = read_centres(in, view.embedding, n_centres);
  }
  for (Index k = 0; k < size.n_sources; ++k)
    pool->members.push_back(read_member(in, *pool, n_centres));
  return pool;
}

}  // namespace
}  // namespace lindep::format

namespace lindep {

void Pool::write(format::Writer& out) const { format::write_pool(out, *this); }

std::shared_ptr<const Pool> Pool::read(format::Reader& in, format::Size size) {
  return format::read_pool(in, size);
}

}  // namespace lindep
