// Sources that the caller has already computed: probabilities, logits, raw scores, distances or
// hard labels. A row of input has each source's columns in turn. A source has L columns, or one for
// a label, or one for either of two classes.
//
// A blend reads each as evidence: a line of L numbers that rise with the evidence for a class, and
// sum to zero. The source's centre is then taken off: its mean line over the training rows, with
// every class counting equally. That removes whatever priors or origin the source has, so that a
// line of zeros, which is what an absent source gives, favours no class.
//
// LCDM reads probabilities as posteriors (equation 8): it divides out any priors that they hold,
// and applies the link.
#pragma once

#include "lindep/blend.hpp"
#include "lindep/options.hpp"
#include "model/sources.hpp"

namespace lindep {

constexpr auto names_of(OutputKind) {
  return std::array{"auto", "probabilities", "logits", "scores", "distances", "labels"};
}

class Outputs final : public Sources {
 public:
  struct Source {
    OutputKind kind = OutputKind::probabilities;  ///< Never automatic, once it is fitted.
    Index n_columns = 0;
    int only_class = 1;  ///< Whose value it is, if there is one column for two classes.
    double floor = 0;    ///< Added to probabilities before their logarithm, so that none is a veto.
    Index first_column = 0;
  };

  /// As evidence. `centres` has a line for each source. Throws unless their columns suit their
  /// kinds, and sets each `first_column`.
  Outputs(std::vector<Source> sources, Vector centres, Index n_classes);

  /// As posteriors. `priors` has a line for each source, or is empty.
  Outputs(Index n_sources, Index n_classes, Link link, Vector priors = {});

  /// Some consecutive sources of another set, to which more of the same reading can be appended.
  Outputs(const Outputs& from, Index first, Index count);
  void append(const Outputs& from, Index first, Index count);

  [[nodiscard]] Index n_classes() const { return n_classes_; }
  [[nodiscard]] Index n_columns() const;
  [[nodiscard]] bool as_posteriors() const { return as_posteriors_; }
  [[nodiscard]] Link link() const { return link_; }
  [[nodiscard]] const std::vector<Source>& sources() const { return sources_; }

  /// Writes one source's scores for some rows, as padded lines. A row that has any NaN gets zeros.
  void read_scores(const MatrixView& x, Positions rows, Index source, double* out) const;

  /// The same for evidence, in lines `stride` apart, and with `absent` in place of those zeros.
  void read_evidence(const MatrixView& x, Positions rows, Index source, double absent, Index stride,
                     double* out) const;

  [[nodiscard]] Index size() const override { return ssize(sources_); }
  [[nodiscard]] bool reads(Index width) const override { return width == n_columns(); }
  void check(const Input& input, Positions columns) const override;
  void write_scores(const Input& input, double* out, Team& team) const override;
  void write_probabilities(const Input& input, double* out, Team& team) const override;
  [[nodiscard]] std::unique_ptr<WeightedSum> weighted(Vector weights) const override;
  void share_out(const Input& input, const Terms& part, Team& team) const override;

  [[nodiscard]] std::string_view tag() const override { return "outputs"; }
  void write(format::Writer& out) const override;
  static std::shared_ptr<const Outputs> read(format::Reader& in, format::Size size, Link link);
  static std::shared_ptr<const Outputs> read_posteriors(format::Reader& in, format::Size size,
                                                        Link link);

 private:
  void read_as_posteriors(const MatrixView& x, Positions rows, Index source, double* out) const;

  std::vector<Source> sources_;
  Vector lines_;  // The centres, or else the priors.
  Index n_classes_;
  bool as_posteriors_;
  Link link_;
};

/// The extremes and the sum of one row of a source. The sum is NaN if a cell is.
struct Extent {
  Extent(const MatrixView& x, Index row, const Outputs::Source& source);

  [[nodiscard]] bool absent() const { return std::isnan(sum); }
  [[nodiscard]] bool finite() const { return std::isfinite(low) && std::isfinite(high); }

  /// But for rounding to two decimals.
  [[nodiscard]] bool is_probabilities(Index n_columns) const;

  double low = HUGE_VAL, high = -HUGE_VAL, sum = 0;
};

}  // namespace lindep
