#include "format/given.hpp"

namespace lindep::format {

void write(Writer& out, const GivenProbabilities& sources) {
  out.count(sources.priors().size());
  out.array(sources.priors());
}

std::shared_ptr<const Sources> read_probabilities(Reader& in, Size size, Link link) {
  Vector priors = in.array<double>(in.version() > 1 ? in.count(sizeof(double)) : 0);
  expect(priors.empty() || ssize(priors) == size.n_sources * size.n_classes,
         "the sources' priors have the wrong size");
  expect_within(priors, 1e-300, 1e300, "a source's prior");
  return std::make_shared<GivenProbabilities>(size.n_sources, size.n_classes, link,
                                              std::move(priors));
}

void write(Writer& out, const GivenOutputs& sources) {
  for (const auto& source : sources.sources()) {
    out.choice(source.kind);
    out.choice(source.n_columns == 1);
    out.choice(source.only_class);
    out.number<double>(source.floor);
    out.array(source.centre);
  }
}

std::shared_ptr<const Sources> read_outputs(Reader& in, Size size) {
  std::vector<GivenOutputs::Source> sources;
  for (Index k = 0; k < size.n_sources; ++k) {
    auto& source = sources.emplace_back();
    source.kind = in.choice(OutputKind::labels, "a source's kind");
    expect(source.kind != OutputKind::automatic, "a source has no kind");
    source.n_columns = in.choice(true, "a source's width") ? 1 : size.n_classes;
    source.only_class = in.choice(1, "a source's class");
    source.floor = in.number<double>();
    expect_within(std::array{source.floor}, 1e-300, 1, "a floor");
    source.centre = in.array<double>(size.n_classes);
    expect_within(source.centre, -1e150, 1e150, "a centre");
  }
  return std::make_shared<GivenOutputs>(std::move(sources), size.n_classes);
}

}  // namespace lindep::format
