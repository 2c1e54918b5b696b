#include "model/votes/members.hpp"

#include "model/gaps.hpp"
#include "numeric/vectors.hpp"

namespace lindep {

bool VoteMembers::Member::is_absent(const MatrixView& x, Index row) const {
  return lindep::is_absent(x, row, [&](Index k) { return votes.has_votes(k); });
}

void VoteMembers::Member::write_logits(const MatrixView& x, Index row, double* line,
                                       Arena& arena) const {
  if (is_absent(x, row)) return void(std::fill_n(line, votes.n_classes, NAN));
  std::ranges::copy(intercepts, line);
  votes.add_row(x, row, line, arena);
}

std::vector<Members::Description> VoteMembers::describe() const {
  std::vector<Description> all;
  all.reserve(members.size());
  for (const Member& member : members) all.push_back({member.view, member.temperature, "votes"});
  return all;
}

bool VoteMembers::reads(Index n_columns) const {
  return std::ranges::all_of(members,
                             [&](const Member& member) { return member.votes.reads(n_columns); });
}

void VoteMembers::probabilities(const Input& block, double* out, Arena& arena) const {
  const Arena::Scope scope(arena);
  const Index width = is_dense(block.x) ? block.x.columns : 0;
  auto* values = arena.take<double>(width);
  auto* columns = arena.take<std::int32_t>(width);
  for (Index i = 0; i < block.x.rows; ++i) {
    MatrixView row = slice_rows(block.x, i, i + 1);
    std::array<std::int32_t, 2> ends{};
    if (width > 0) {  // Every member passes over the row twice, so its zeros are skipped once.
      read_row(row, 0, 0, std::span(values, width));
      for (std::int32_t k = 0; k < width; ++k) {
        const double value = values[k];
        values[ends[1]] = value;
        columns[ends[1]] = k;
        ends[1] += static_cast<int>(value != 0);
      }
      row = csr(values, columns, ends.data(), 1, width);
    }
    for (const Member& member : members) {
      member.write_logits(row, 0, out, arena);
      to_probabilities(priors, member.temperature, out);
      out += priors.size();
    }
  }
}

void VoteMembers::sum_by_column(const Input& block, const Terms& part, Arena& arena) const {
  const Index n = ssize(priors);
  Vector line(n);
  for (Index e = 0; e < block.x.rows * ssize(members); ++e) {
    const auto [i, m] = std::pair(e / ssize(members), e % ssize(members));
    const Votes& votes = members[m].votes;
    const auto sums = [&, row = i](Index k) { return part.sums + (row * block.x.columns + k) * n; };
    Vector rest(part.terms + e * n, part.terms + (e + 1) * n);
    std::vector<Index> voters;
    votes.for_each_cell(block.x, i, arena, [&, m = m](Index k, double value, double factor) {
      std::ranges::fill(line, 0);
      votes.add(k, value, factor / members[m].temperature, line.data());
      const double mean = std::reduce(line.begin(), line.end()) / static_cast<double>(n);
      for (Index l = 0; l < n; ++l) line[l] = part.factors[m * n + l] * (line[l] - mean);
      add_scaled(1, line.data(), sums(k), n);
      add_scaled(-1, line.data(), rest.data(), n);
      voters.push_back(k);
    });
    if (voters.empty()) voters = {votes.first_column()};
    for (const Index k : voters)
      add_scaled(1 / static_cast<double>(voters.size()), rest.data(), sums(k), n);
  }
}

void VoteMembers::write(format::Writer& out) const {
  out.array(priors);
  for (const Member& member : members) {
    out.number<std::int32_t>(member.view);
    out.number<double>(member.temperature);
    out.array(member.intercepts);
    member.votes.write_votes(out);
  }
}

std::shared_ptr<const Members> VoteMembers::read(format::Reader& in, format::Size size) {
  const auto set = std::make_shared<VoteMembers>();
  set->priors = in.within(size.n_classes, 0, 1.001, "a class's prior");
  for (Index k = 0; k < size.n_sources; ++k) {
    Member& member = set->members.emplace_back();
    member.view = in.within<std::int32_t>(1, 0, INT32_MAX, "a member's view")[0];
    member.temperature = in.within(1, 1e-300, 1e300, "a member's temperature")[0];
    member.intercepts = in.array<double>(size.n_classes);
    format::expect(std::ranges::none_of(member.intercepts,
                                        [](double value) { return std::abs(value) > 1e100; }),
                   "an intercept is too large");
    member.votes.read_votes(in, size.n_classes);
  }
  return set;
}

}  // namespace lindep
