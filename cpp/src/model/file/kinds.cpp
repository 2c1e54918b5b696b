#include "model/file/kinds.hpp"

#include "model/densities/feature_sources.hpp"
#include "model/kernels/pool.hpp"
#include "model/levels/levels.hpp"
#include "model/members/outside.hpp"
#include "model/votes/dense_columns.hpp"
#include "model/votes/members.hpp"

namespace lindep::format {
namespace {

template <auto kRead>
std::shared_ptr<const Sources> of_sources(Reader& in, Size size, Link link) {
  return kRead(in, size, link);
}

template <auto kRead>
std::shared_ptr<const Sources> of_members(Reader& in, Size size, Link link) {
  auto reader = Outputs::read(in, size, link);
  return std::make_shared<MemberSources>(kRead(in, size), std::move(reader));
}

}  // namespace

// A new kind is registered here.
SourceReader reader_of(std::string_view tag) {
  if (tag == "densities") return of_sources<FeatureSources::read>;
  if (tag == "votes") return of_sources<Votes::read>;
  if (tag == "dense columns") return of_sources<DenseColumns::read>;
  if (tag == "outputs") return of_sources<Outputs::read>;
  if (tag == "probabilities") return of_sources<Outputs::read_posteriors>;  // Before version 3.
  if (tag == "kernels") return of_members<Pool::read>;
  if (tag == "level members") return of_members<LevelMembers::read>;
  if (tag == "vote members") return of_members<VoteMembers::read>;
  if (tag == "outside") return of_members<OutsideMembers::read>;
  return nullptr;
}

}  // namespace lindep::format
