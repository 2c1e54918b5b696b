#include "model/kernels/pool.hpp"

#include "base/choices.hpp"
#include "model/gaps.hpp"
#include "model/kernels/evaluation.hpp"
#include "model/kernels/local_ridge.hpp"

namespace lindep {
namespace {

using Form = Embedding::Form;

Index n_dense_dims(const Pool& pool) {
  Index n = 1;
  for (const Pool::View& view : pool.views) n += view.centres->n_dense_dims();
  return n;
}

void replace_for_gaps(const Pool& pool, const MatrixView& x, double* logits, Arena& arena) {
  const Arena::Scope scope(arena);
  const Index n = pool.n_classes();
  auto* cells = arena.take<double>(pool.n_inputs);
  auto* lacking = arena.take<double>(ssize(pool.views));
  auto* scratch = arena.take<double>(pool.partial_linear.scratch_size());
  LocalRidge local(pool, arena);
  for (Index i = 0; i < x.rows; ++i) {
    if (!has_gaps(x, i)) continue;
    for (Index v = 0; v < ssize(pool.views); ++v) lacking[v] = pool.views[v].lacking(x, i, cells);
    for (Index k = 0; k < pool.size(); ++k) {
      const Pool::Member& member = pool.members[k];
      const bool is_joint = member.view == Pool::kJoint;
      double* line = logits + (i * pool.size() + k) * n;
      if (std::isnan(*line) ||
          (is_joint ? pool.joint_lacking(lacking) <= pool.joint_tolerated
                    : lacking[member.view] <= pool.views[member.view].tolerated))
        continue;
      if (!is_joint && pool.views[member.view].embedding->form() == Form::numbers) {
        local.write_logits(member, x, i, line);
      } else if (pool.partial_linear.serves(k)) {
        pool.partial_linear.write_logits(pool, x, i, scratch, line);
      } else {
        std::fill_n(line, n, NAN);
      }
    }
  }
}

}  // namespace

void Pool::prepare() {
  const auto fill = [&]<class Real>(std::vector<FixedLines<Real>>& all) {
    all.clear();
    for (Member& member : members) {
      for (double& value : member.coefficients) value = static_cast<Real>(value);
      all.emplace_back(member.coefficients.data(), n_classes(), member.n_centres());
    }
  };
  is_single ? fill(std::get<0>(prepared)) : fill(std::get<1>(prepared));
  for (View& view : views) {
    if (dynamic_cast<const SparseEmbedding*>(view.embedding.get()) != nullptr) continue;
    const Vector& weights = view.centres->metrics()[kFocused].weights;
    const double total = std::reduce(weights.begin(), weights.end()) + 1e-300;
    view.slot_shares.assign(view.columns.size(), 0);
    for (Index k = 0; const Index slot : view.embedding->slots_of_dims())
      view.slot_shares[slot] += weights[k++] / total;
  }
  partial_linear = PartialLinear(*this);
}

double Pool::View::lacking(const MatrixView& x, Index row, double* cells) const {
  if (slot_shares.empty()) {
    bool has_gap = false, has_value = false;
    columns.for_each_nonzero(x, row, cells, [&](Index, double value) {
      (std::isnan(value) ? has_gap : has_value) = true;
    });
    return has_gap && !has_value ? 1 : 0;
  }
  columns.read(x, row, cells);
  double share = 0;
  for (Index slot = 0; slot < columns.size(); ++slot)
    share += std::isnan(cells[slot]) ? slot_shares[slot] : 0;
  return std::min(share, 1.0);
}

double Pool::joint_lacking(const double* by_view) const {
  double share = 0;
  for (const View& view : views) share += view.joint_weight * *by_view++;
  return std::min(share, 1.0);
}

// Few enough rows for their lines to stay in the cache; or, if the centres do not, many.
Index Pool::block_rows() const {
  const Index n_dims = n_dense_dims(*this);
  return n_dims < 256 ? 24 : std::clamp<Index>((Index{1} << 23U) / n_dims, 6, 96);
}

double Pool::row_operations() const {
  return static_cast<double>(views.front().centres->size() * (n_dense_dims(*this) + 100));
}

std::vector<Members::Description> Pool::describe() const {
  std::vector<Description> all;
  all.reserve(members.size());
  for (const Member& member : members) {
    const bool is_joint = member.view == kJoint;
    const Index number = is_joint ? kAllViews : views[member.view].number;
    const Form form = is_joint ? Form::numbers : views[member.view].embedding->form();
    const char* of = form == Form::words ? " of words" : form == Form::amounts ? " of amounts" : "";
    Description own{number, member.temperature, message(name_of(member.shape), of)};
    if (std::ranges::any_of(all, [&](const Description& other) { return own.is_like(other); }))
      own.kind += " of the leading columns";
    all.push_back(std::move(own));
  }
  return all;
}

void Pool::probabilities(const Input& block, double* out, Arena& arena) const {
  const Index n = n_classes();
  const Index row_size = ssize(members) * n;
  evaluate(*this, block.x, arena, [&]<class Real>(Evaluation<Real> at) {
    // Each joint member sums its views' kernels in lines of its own.
    Real** sums = arena.take<Real*>(ssize(members));
    for (Index k = 0; k < ssize(members); ++k)
      sums[k] = members[k].view == kJoint ? at.new_lines() : nullptr;
    at.for_each_step([&](const typename Evaluation<Real>::Step& step) {
      if (sums[step.member] != nullptr) return step.add_kernel(sums[step.member]);
      const Arena::Scope scope(arena);
      Real* lines = at.new_lines();
      step.add_kernel(lines);
      at.write_scores(step.member, lines, out + step.member * n, row_size);
      for (Index i = 0; i < block.x.rows; ++i) {
        if (step.points.present[i] == 0) std::fill_n(out + i * row_size + step.member * n, n, NAN);
      }
    });
    for (Index k = 0; k < ssize(members); ++k) {
      if (sums[k] == nullptr) continue;
      at.write_scores(k, sums[k], out + k * n, row_size);
      for (Index i = 0; i < block.x.rows; ++i) {
        for (double& logit : std::span(out + i * row_size + k * n, n)) logit *= at.joint_factor(i);
      }
    }
  });
  if (!labels.empty() && has_gaps(block.x)) replace_for_gaps(*this, block.x, out, arena);
  for (Index e = 0; e < block.x.rows * ssize(members); ++e) {
    const Member& member = members[e % ssize(members)];
    double* line = out + e * n;
    const bool abstains = std::isnan(line[0]);
    for (Index l = 0; l < n; ++l) line[l] = member.has_seen[l] != 0 ? line[l] : NAN;
    to_probabilities(priors, member.temperature, line);
    // A member that has seen no class gives the priors.
    if (!abstains && std::isnan(line[0])) std::ranges::copy(priors, line);
  }
}

// Numbers are compared without their labels' weights, which could hide what is new. Words are
// compared by their cosine, so that a row without any known word is far from all.
std::pair<Pool::Member, Index> Pool::nearness(Index view) const {
  const bool are_numbers = views[view].embedding->form() == Form::numbers;
  const Member own{view, are_numbers ? kBroad : kFocused,
                   are_numbers ? Shape::cauchy : Shape::linear};
  Index count = 0;
  for (const Member& member : members) {
    if (member.metric == own.metric && views[view].joint_weight > 0 &&
        (member.view == view || member.view == kJoint))
      count = std::max(count, member.n_centres());
  }
  return {own, count};
}

double Pool::distance_of(const Member& nearness, double kernel) {
  return nearness.shape == Shape::linear ? -kernel
                                         : std::sqrt(std::max(1 / (kernel + 1e-9) - 1, 0.0));
}

void Pool::distances(const Input& block, double* out, Arena& arena) const {
  const Index n_rows = block.x.rows;
  const Arena::Scope scope(arena);
  auto* rows = arena.take<std::int32_t>(n_rows);
  std::iota(rows, rows + n_rows, 0);
  auto* sums = arena.zeros<double>(n_rows);
  auto* masses = arena.zeros<double>(n_rows);
  const auto add_view = [&]<class Real>(Real, Index v) {
    const View& view = views[v];
    const auto [kernel, m] = nearness(v);
    if (view.distance_deviation == 0 || m == 0) return;
    const Arena::Scope of_view(arena);
    const Points points =
        view.embedding->embed(block.x, view.columns, Positions(rows, n_rows), arena);
    const auto queries =
        view.centres->weigh<Real>(points, Positions(rows, n_rows), kernel.metric, arena);
    const Index stride = round_up(m, kPanelWidth);
    const Centres::Block<Real> products{arena.take<Real>(n_rows * stride), stride, 0, m};
    view.centres->products<Real>(queries, products, arena);
    Real* lines = arena.zeros<Real>(n_rows * stride);
    view.centres->add_kernel(queries, kernel.metric, products, kernel.shape, 1, lines, stride);
    for (Index i = 0; i < n_rows; ++i) {
      const double distance =
          distance_of(kernel, *std::max_element(lines + i * stride, lines + i * stride + m));
      masses[i] += view.joint_weight * points.present[i];
      sums[i] += view.joint_weight * points.present[i] * (distance - view.usual_distance) /
                 view.distance_deviation;
    }
  };
  for (Index v = 0; v < ssize(views); ++v) is_single ? add_view(0.F, v) : add_view(0.0, v);
  for (Index i = 0; i < n_rows; ++i) out[i] = masses[i] > 0 ? sums[i] / masses[i] : NAN;
}

}  // namespace lindep
