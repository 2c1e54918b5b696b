// Sources that the caller has already computed, in any form: probabilities, logits, raw scores,
// distances or hard labels.
//
// Each form becomes a line of L numbers that rise with the evidence for a class, and sum to zero.
// The source's centre is then taken off: its mean line over the training rows, with every class
// counting equally. That removes whatever priors or origin the source has, so that a line of
// zeros, which is what an absent source gives, favours no class.
//
// Shapes: a row of input has each source's columns in turn. A source has L columns, or one for a
// label, or one for either of two classes.
#pragma once

#include <array>

#include "base/samples.hpp"
#include "lindep/blend.hpp"
#include "sources/sources.hpp"

namespace lindep {

constexpr auto names_of(OutputKind) {
  return std::array{"auto", "probabilities", "logits", "scores", "distances", "labels"};
}

class GivenOutputs final : public Sources {
 public:
  struct Source {
    OutputKind kind = OutputKind::scores;  ///< Never automatic.
    Index first_column = 0;
    Index n_columns = 0;
    int only_class = 1;  ///< Whose value it is, if there is one column for two classes.
    double floor = 0;    ///< Added to probabilities before their logarithm, so that none is a veto.
    Vector centre;
  };

  /// Throws unless each source's columns suit its kind. Sets their `first_column`.
  GivenOutputs(std::vector<Source> sources, Index n_classes);

  [[nodiscard]] Kind kind() const override { return Kind::outputs; }
  [[nodiscard]] Index size() const override { return ssize(sources_); }
  [[nodiscard]] Index n_inputs() const override;
  [[nodiscard]] const std::vector<Source>& sources() const { return sources_; }
  void check(const MatrixView& x) const override;
  void write_scores(const MatrixView& x, double* out, Team& team) const override;
  [[nodiscard]] std::unique_ptr<WeightedSum> weighted(Vector weights) const override;

  /// Writes one source's lines for some rows, `stride` apart. A row that has any NaN gets
  /// `absent` throughout.
  void read(const MatrixView& x, Positions rows, Index source, double absent, Index stride,
            double* out) const;

  /// Sets a source's centre, and returns its (samples, L) lines.
  Vector centre(const MatrixView& x, const Samples& samples, Index source);

 private:
  std::vector<Source> sources_;
  Index n_classes_;
};

/// Resolves the automatic kinds and the floors from the training rows. The centres are zero.
std::shared_ptr<GivenOutputs> describe_outputs(const MatrixView& x, const Samples& samples,
                                               std::span<const Output> outputs);

}  // namespace lindep
