#include "model/kernels/pool.hpp"

#include "base/choices.hpp"
#include "model/kernels/evaluation.hpp"

namespace lindep {
namespace {

using Form = Embedding::Form;

Index n_dense_dims(const Pool& pool) {
  Index n = 1;
  for (const Pool::View& view : pool.views) n += view.centres->n_dense_dims();
  return n;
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
      if (sums[k] != nullptr) at.write_scores(k, sums[k], out + k * n, row_size);
      for (Index i = 0; i < block.x.rows; ++i) {
        double* line = out + i * row_size + k * n;
        const double factor = sums[k] != nullptr ? at.joint_factor(i) : 1;
        const bool abstains = std::isnan(line[0] * factor);
        for (Index l = 0; l < n; ++l)
          line[l] = members[k].has_seen[l] != 0 ? line[l] * factor : NAN;
        to_probabilities(priors, members[k].temperature, line);
        // A member that has seen no class gives the priors.
        if (!abstains && std::isnan(line[0])) std::ranges::copy(priors, line);
      }
    }
  });
}

}  // namespace lindep
