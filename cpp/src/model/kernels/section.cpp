// The pool's section of the model file.
#include "model/kernels/pool.hpp"

namespace lindep {
namespace {

using format::expect;
using format::Reader;
using format::Writer;

// Within these limits no score overflows.
constexpr double kLargestCoordinate = 0x1p24;
constexpr double kLargestFactor = 1e30;
constexpr double kLargestSingleFactor = 1e9;

// Version 2 gives every code below a count a dimension, and has no gaps, sentinels, shares or
// limits.
std::shared_ptr<const Embedding> read_numbers(Reader& in, Index n_columns) {
  const bool is_old = in.version() == 2;
  const auto embedding = std::make_shared<NumberEmbedding>();
  Index n_dims = 0;
  for (Index n = in.count(sizeof(std::int32_t)); n > 0; --n) {
    auto& column = embedding->categoricals.emplace_back();
    column.codes = is_old ? up_to(in.within<std::int32_t>(1, 1, 1 << 16, "a number of levels")[0])
                          : in.ascending("a level's code");
    column.has_others = !is_old && in.choice(true, "the flag of rare levels");
    n_dims += ssize(column.codes);
    expect(!column.codes.empty() && in.has(n_dims),
           "a categorical column has no levels, or too many");
  }
  const Index n_numbers = n_columns - ssize(embedding->categoricals);
  expect(n_numbers >= 0, "a view has more categorical columns than columns");
  if (!is_old) {
    embedding->gaps =
        in.list<std::int32_t>(0, static_cast<double>(n_columns - 1), "a gap's column");
    embedding->sentinel_slots =
        in.list<std::int32_t>(0, static_cast<double>(n_numbers - 1), "a sentinel's column");
    embedding->sentinels = in.array<double>(ssize(embedding->sentinel_slots));
  }
  n_dims += n_numbers + ssize(embedding->gaps);
  embedding->factors = in.within(n_numbers, -1e301, 1e301, "a column's factor");
  embedding->means = in.within(n_dims, -2, 2, "a column's mean");
  embedding->scales = in.within(n_dims, 0, 1e301, "a column's scale");
  embedding->shares =
      is_old ? Vector(n_columns, 1) : in.within(n_columns, 1e-9, 1, "a column's share");
  embedding->highs = is_old ? Vector(n_dims, 10) : in.within(n_dims, 0, 10, "a column's limit");
  embedding->lows =
      in.version() > 3 ? in.within(n_dims, -10, 0, "a column's limit") : embedding->highs;
  for (double& low : embedding->lows) low = -std::abs(low);
  return embedding;
}

std::shared_ptr<const Embedding> read_ranks(Reader& in, Index n_columns) {
  using Dim = RankEmbedding::Dim;
  const auto embedding = std::make_shared<RankEmbedding>();
  embedding->view_ends = in.ascending("the end of a view");
  expect(!embedding->view_ends.empty() && embedding->view_ends.back() == n_columns,
         "the ranks' views do not end with their columns");
  for (Index n = in.count(1); n > 0; --n) {
    Dim& dim = embedding->dims.emplace_back(
        Dim{in.choice(Dim::Kind::gap, "a dimension's kind"),
            in.within<std::int32_t>(1, 0, static_cast<double>(n_columns - 1),
                                    "a dimension's column")[0]});
    if (dim.kind != Dim::Kind::number) continue;
    dim.knots = in.list(-1e307, 1e307, "a knot");
    expect(!dim.knots.empty() && std::ranges::is_sorted(dim.knots), "knots do not ascend");
    dim.values = in.within(ssize(dim.knots), -100, 100, "a knot's value");
  }
  expect(!embedding->dims.empty(), "a view has no dimensions");
  return embedding;
}

std::shared_ptr<const Embedding> read_embedding(Reader& in, Index n_columns) {
  const auto form = in.choice(in.version() > 2 ? Embedding::Form::ranks : Embedding::Form::words,
                              "the kind of a view");
  if (form == Embedding::Form::numbers) return read_numbers(in, n_columns);
  if (form == Embedding::Form::ranks) return read_ranks(in, n_columns);
  const auto embedding = std::make_shared<SparseEmbedding>();
  embedding->n_columns = n_columns;
  embedding->scales =
      in.within(form == Embedding::Form::amounts ? n_columns : 0, 0, 1e301, "a column's scale");
  embedding->one_gap_is_absence = in.version() > 3 && in.choice(true, "the flag of absence");
  return embedding;
}

void write_centres(Writer& out, const Centres& centres) {
  Arena arena;
  const Points points = centres.points(centres.size(), arena);
  const float step = centres.step();
  if (step > 0) out.number<std::int8_t>(static_cast<std::int8_t>(std::ilogb(step)));
  std::vector<std::int16_t> multiples(step > 0 ? points.n_dims : 0);
  for (Index j = 0; j < points.size; ++j) {
    const Index count = points.start(j + 1) - points.start(j);
    out.choice(points.present[j] > 0);
    if (points.is_sparse())
      out.list(Indices(points.dims + points.start(j), points.dims + points.start(j + 1)));
    const float* point = points.values + points.start(j);
    for (Index k = 0; k < ssize(multiples); ++k)
      multiples[k] = static_cast<std::int16_t>(point[k] / step);
    step > 0 ? out.array(multiples) : out.array(point, count);
  }
  out.choice(centres.metrics().size() == 2);
  for (const Metric& metric : centres.metrics()) {
    out.array(metric.weights);
    out.number<double>(metric.scale);
  }
}

std::shared_ptr<const Centres> read_centres(Reader& in, const Embedding& embedding, Index n_centres,
                                            bool is_single) {
  const double largest = is_single ? kLargestSingleFactor : kLargestFactor;
  const float step =
      has_16_bits(embedding, is_single)
          ? std::ldexp(1.F, in.within<std::int8_t>(1, -15, 9, "the centres' step")[0])
          : 0;
  const Index n_dims = ssize(embedding.slots_of_dims());
  const bool is_sparse = dynamic_cast<const SparseEmbedding*>(&embedding) != nullptr;
  std::vector<float> values, present;
  std::vector<Index> starts{0};
  Indices dims;
  for (Index j = 0; j < n_centres; ++j) {
    present.push_back(in.choice(true, "a centre's presence") ? 1 : 0);
    if (step > 0) {
      for (const std::int16_t multiple : in.array<std::int16_t>(n_dims))
        values.push_back(step * multiple);
      continue;
    }
    const Indices own =
        is_sparse ? in.list<std::int32_t>(0, static_cast<double>(n_dims - 1), "a word") : Indices();
    const auto point = in.within<float>(is_sparse ? ssize(own) : n_dims, -kLargestCoordinate,
                                        kLargestCoordinate, "a centre's coordinate");
    dims.insert(dims.end(), own.begin(), own.end());
    values.insert(values.end(), point.begin(), point.end());
    starts.push_back(ssize(values));
  }
  const bool has_two = in.version() > 3 ? in.choice(true, "the number of metrics")
                                        : embedding.form() != Embedding::Form::ranks;
  std::vector<Metric> metrics(has_two ? 2 : 1);
  for (Metric& metric : metrics) {
    metric.weights = in.within(n_dims, 0, largest, "a dimension's weight");
    metric.scale = in.within(1, 0, kLargestFactor, "a metric's scale")[0];
  }
  const Points points{
      n_centres,  n_dims, values.data(), present.data(), is_sparse ? starts.data() : nullptr,
      dims.data()};
  return std::make_shared<Centres>(points, embedding, std::move(metrics), step);
}

Pool::Member read_member(Reader& in, const Pool& pool) {
  Pool::Member member;
  member.view = in.within<std::int32_t>(1, Pool::kJoint, static_cast<double>(ssize(pool.views) - 1),
                                        "a member's view")[0];
  member.metric = in.choice(Pool::kBroad, "a member's metric");
  member.shape = in.choice(Shape::sharp_gaussian, "a member's kernel");
  member.has_seen = in.within<std::uint8_t>(pool.n_classes(), 0, 1, "a class's flag");
  member.temperature = in.within(1, 1e-300, 1e300, "a member's temperature")[0];
  if (in.version() == 2) member.spread = in.within(1, 0, kLargestFactor, "a member's spread")[0];
  const Index n_used = in.count(sizeof(float));
  for (Index v = 0; v < ssize(pool.views); ++v) {
    const Centres& centres = *pool.views[v].centres;
    if (v != member.view && (member.view != Pool::kJoint || pool.views[v].joint_weight == 0))
      continue;
    expect(n_used <= centres.size() && member.metric < ssize(centres.metrics()),
           "a member does not suit its view");
  }
  expect(n_used > 0, "a member has no centres");
  if (pool.is_single) {
    const auto values = in.within<float>(n_used * pool.n_classes(), -kLargestSingleFactor,
                                         kLargestSingleFactor, "a coefficient");
    member.coefficients.assign(values.begin(), values.end());
  } else {
    member.coefficients =
        in.within(n_used * pool.n_classes(), -kLargestFactor, kLargestFactor, "a coefficient");
  }
  return member;
}

}  // namespace

void NumberEmbedding::write(Writer& out) const {
  out.count(categoricals.size());
  for (const auto& [codes, has_others] : categoricals) {
    out.list(codes);
    out.choice(has_others);
  }
  out.list(gaps);
  out.list(sentinel_slots);
  for (const Vector* values : {&sentinels, &factors, &means, &scales, &shares, &highs, &lows})
    out.array(*values);
}

void SparseEmbedding::write(Writer& out) const {
  out.array(scales);
  out.choice(one_gap_is_absence);
}

void RankEmbedding::write(Writer& out) const {
  out.list(view_ends);
  out.count(dims.size());
  for (const Dim& dim : dims) {
    out.choice(dim.kind);
    out.number<std::int32_t>(dim.slot);
    if (dim.kind == Dim::Kind::number) out.list(dim.knots);
    out.array(dim.values);
  }
}

void Pool::write(Writer& out) const {
  out.number<std::int32_t>(static_cast<std::int32_t>(n_inputs));
  out.array(priors);
  out.choice(is_single);
  out.count(views.size());
  for (const View& view : views) {
    out.number<std::int32_t>(static_cast<std::int32_t>(view.number));
    out.count(view.centres->size());
    out.number<double>(view.joint_weight);
    out.list(view.columns.columns());
    out.choice(view.embedding->form());
    view.embedding->write(out);
    write_centres(out, *view.centres);
    out.array(Vector{view.tolerated, view.usual_distance, view.distance_deviation});
  }
  out.number<double>(joint_tolerated);
  out.list(labels);
  for (const Member& member : members) {
    out.number<std::int32_t>(static_cast<std::int32_t>(member.view));
    out.choice(member.metric);
    out.choice(member.shape);
    out.array(member.has_seen);
    out.number<double>(member.temperature);
    out.count(member.n_centres());
    is_single
        ? out.array(std::vector<float>(member.coefficients.begin(), member.coefficients.end()))
        : out.array(member.coefficients);
  }
}

// Version 2 has one number of centres for all the views, and numbers them in order.
std::shared_ptr<const Pool> Pool::read(Reader& in, format::Size size) {
  const bool is_old = in.version() == 2;
  const auto pool = std::make_shared<Pool>();
  pool->n_inputs = in.number<std::int32_t>();
  pool->priors = in.within(size.n_classes, 0, 1.001, "a class's prior");
  pool->is_single = !is_old && in.choice(true, "the pool's precision");
  const Index n_common = is_old ? in.count(1) : 0;
  const Index n_views = in.count(format::kCountSize);
  expect(n_views > 0, "the pool has no views");
  for (Index v = 0; v < n_views; ++v) {
    View& view = pool->views.emplace_back(
        View{is_old ? v : in.within<std::int32_t>(1, kAllViews, INT32_MAX, "a view's number")[0],
             {},
             {}});
    const Index n_centres = is_old ? n_common : in.count(1);
    view.joint_weight = in.within(1, 0, 1, "a view's weight")[0];
    Indices columns =
        in.list<std::int32_t>(0, static_cast<double>(pool->n_inputs - 1), "a view's column");
    view.columns = ColumnSet(columns);
    std::ranges::sort(columns);
    expect(
        n_centres > 0 && !columns.empty() && std::ranges::adjacent_find(columns) == columns.end(),
        "a view has no centres or no columns, or repeats one");
    view.embedding = read_embedding(in, ssize(columns));
    view.centres = read_centres(in, *view.embedding, n_centres, pool->is_single);
    if (in.version() < 4) continue;
    view.tolerated = in.within(1, 0, 2, "a tolerated share")[0];
    view.usual_distance = in.within(1, -kLargestFactor, kLargestFactor, "a distance")[0];
    view.distance_deviation = in.within(1, 0, kLargestFactor, "a distance")[0];
  }
  if (in.version() > 3) {
    pool->joint_tolerated = in.within(1, 0, 2, "a tolerated share")[0];
    pool->labels =
        in.list<std::int32_t>(0, static_cast<double>(size.n_classes - 1), "a centre's class");
    for (const View& view : pool->views)
      expect(pool->labels.empty() || view.centres->size() <= ssize(pool->labels),
             "a centre has no class");
  }
  for (Index k = 0; k < size.n_sources; ++k) pool->members.push_back(read_member(in, *pool));
  pool->prepare();
  return pool;
}

}  // namespace lindep
