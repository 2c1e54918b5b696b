#include "model/levels/levels.hpp"

#include <cmath>

namespace lindep {

std::vector<Members::Description> LevelMembers::describe() const {
  std::vector<Description> all;
  all.reserve(members.size());
  for (const Member& member : members)
    all.push_back({member.view, member.temperature, member.name});
  return all;
}

bool LevelMembers::reads(Index n_columns) const {
  return std::ranges::all_of(members,
                             [&](const Member& member) { return member.column < n_columns; });
}

void LevelMembers::probabilities(const Input& block, double* out, Arena& /*arena*/) const {
  const Index n = ssize(priors);
  for (Index i = 0; i < block.x.rows; ++i) {
    for (const Member& member : members) {
      double code = 0;
      read_cells(block.x, i, {&member.column, 1}, &code);
      const bool is_level = code >= 0 && code == std::floor(code);
      const bool is_known = is_level && (code + 1) * static_cast<double>(n) <=
                                            static_cast<double>(member.logits.size());
      for (Index l = 0; l < n; ++l)
        out[l] = is_known   ? member.logits[static_cast<Index>(code) * n + l]
                 : is_level ? std::log(priors[l] + 1e-30)
                            : NAN;
      to_probabilities(priors, member.temperature, out);
      out += n;
    }
  }
}

void LevelMembers::sum_by_column(const Input& block, const Terms& part, Arena& /*arena*/) const {
  const Index n = ssize(priors);
  const double* term = part.terms;
  for (Index i = 0; i < block.x.rows; ++i) {
    for (const Member& member : members) {
      for (Index l = 0; l < n; ++l)
        part.sums[(i * block.x.columns + member.column) * n + l] += *term++;
    }
  }
}

void LevelMembers::write(format::Writer& out) const {
  out.array(priors);
  for (const Member& member : members) {
    out.array(Indices{member.column, member.view});
    out.text(member.name);
    out.number<double>(member.temperature);
    out.list(member.logits);
  }
}

std::shared_ptr<const Members> LevelMembers::read(format::Reader& in, format::Size size) {
  const auto set = std::make_shared<LevelMembers>();
  set->priors = in.within(size.n_classes, 0, 1.001, "a class's prior");
  for (Index k = 0; k < size.n_sources; ++k) {
    const Indices positions = in.within<std::int32_t>(2, 0, INT32_MAX, "a member's column or view");
    set->members.push_back({positions[0], positions[1], in.text(),
                            in.within(1, 1e-300, 1e300, "a member's temperature")[0],
                            in.list<float>(-1e3, 1e3, "a level's logit")});
    format::expect(is_utf8(set->members.back().name), "a member's name is not UTF-8");
  }
  return set;
}

}  // namespace lindep
