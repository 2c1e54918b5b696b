// The outputs' section of the model file.
#include "model/outputs/outputs.hpp"

namespace lindep {

void Outputs::write(format::Writer& out) const {
  out.choice(as_posteriors_);
  if (as_posteriors_) return out.list(lines_);
  for (Index k = 0; k < size(); ++k) {
    out.choice(sources_[k].kind);
    out.choice(sources_[k].n_columns == 1);
    out.choice(sources_[k].only_class);
    out.number<double>(sources_[k].floor);
    out.array(&lines_[k * n_classes_], n_classes_);
    const Scale& scale = sources_[k].scale;
    out.array(Vector{sources_[k].knee, scale.least, scale.most, scale.usual, scale.fewest_proper,
                     scale.most_proper});
  }
}

std::shared_ptr<const Outputs> Outputs::read_posteriors(format::Reader& in, format::Size size,
                                                        Link link) {
  Vector priors = in.version() > 1 ? in.list(1e-300, 1e300, "a source's prior") : Vector();
  format::expect(priors.empty() || ssize(priors) == size.n_sources * size.n_classes,
                 "the sources' priors have the wrong size");
  return std::make_shared<Outputs>(size.n_sources, size.n_classes, link, std::move(priors));
}

std::shared_ptr<const Outputs> Outputs::read(format::Reader& in, format::Size size, Link link) {
  if (in.version() > 2 && in.choice(true, "the outputs' reading"))
    return read_posteriors(in, size, link);
  std::vector<Source> sources;
  Vector centres;
  for (Index k = 0; k < size.n_sources; ++k) {
    Source& source = sources.emplace_back();
    source.kind = in.choice(OutputKind::labels, "a source's kind");
    format::expect(source.kind != OutputKind::automatic, "a source has no kind");
    source.n_columns = in.choice(true, "a source's width") ? 1 : size.n_classes;
    source.only_class = in.choice(1, "a source's class");
    source.floor =
        in.within(1, source.kind == OutputKind::probabilities ? 1e-300 : 0, 1, "a floor")[0];
    const Vector centre = in.within(size.n_classes, -1e150, 1e150, "a centre");
    centres.insert(centres.end(), centre.begin(), centre.end());
    if (in.version() < 3 && source.kind == OutputKind::scores) source.floor = 0;
    if (in.version() < 3) continue;
    source.knee = in.within(1, -1e300, -1, "a knee")[0];
    const Vector scale = in.within(5, -1e300, 1e300, "a source's scale");
    source.scale = {scale[0], scale[1], scale[2], scale[3], scale[4]};
  }
  return std::make_shared<Outputs>(std::move(sources), std::move(centres), size.n_classes);
}

}  // namespace lindep
