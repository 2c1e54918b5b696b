#include "model/members/outside.hpp"

namespace lindep {

std::vector<Members::Description> OutsideMembers::describe() const {
  std::vector<Description> all(views.size());
  for (Index k = 0; k < ssize(all); ++k) all[k] = {views[k], temperatures[k], "classifier"};
  return all;
}

void OutsideMembers::check(const Input& input, Positions /*columns*/) const {
  require(is_dense(input.outside) && input.outside.rows == input.x.rows &&
              input.outside.columns == ssize(views) * ssize(priors),
          "the model needs the logits of ", views.size(), " classifiers that it does not hold");
  validate(input.outside);
}

void OutsideMembers::probabilities(const Input& block, double* out, Arena& /*arena*/) const {
  for (Index i = 0; i < block.outside.rows; ++i) {
    read_row(block.outside, i, 0, {out, views.size() * priors.size()});
    for (const double temperature : temperatures) {
      to_probabilities(priors, temperature, out);
      out += priors.size();
    }
  }
}

void OutsideMembers::write(format::Writer& out) const {
  out.array(views);
  out.array(temperatures);
  out.array(priors);
}

std::shared_ptr<const Members> OutsideMembers::read(format::Reader& in, format::Size size) {
  const auto members = std::make_shared<OutsideMembers>();
  members->views = in.within<std::int32_t>(size.n_sources, kAllViews, INT32_MAX, "a member's view");
  members->temperatures = in.within(size.n_sources, 1e-300, 1e300, "a member's temperature");
  members->priors = in.within(size.n_classes, 0, 1.001, "a class's prior");
  return members;
}

}  // namespace lindep
