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
#include "model/outputs/scale.hpp"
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
    double floor = 0;    ///< What a zero stands for. Scores that have one are taken as logarithms.
    /// A log probability below this is compressed, smoothly, to no less than twice this.
    double knee = -1e300;
    Scale scale{};
    Index first_column = 0;

    /// Throws unless a row suits the kind. The numbers are for the message.
    void check(const Extent& row, Index row_number, Index number, Index n_classes) const;

    /// Copies some rows' cells to the starts of lines that are `stride` apart.
    void read(const MatrixView& x, Positions rows, Index stride, double* lines) const;

    /// Gives such lines a cell for each class, which rises with the evidence for it.
    void widen(Index n_classes, Index stride, std::span<double> lines) const;

    /// Then takes the logarithms of probabilities. A line that lacked a cell keeps a NaN.
    void take_logarithms(Index n_classes, Index stride, std::span<double> lines) const;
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

  [[nodiscard]] bool is_absent(const MatrixView& x, Index row, Index source) const;

  /// Writes one source's scores for some rows, as padded lines. A row that has any NaN gets zeros.
  void read_scores(const MatrixView& x, Positions rows, Index source, double* out) const;

  /// Warns of the sources whose rows in `x` are on another scale than their training rows.
  void warn_of_scale(const MatrixView& x, std::span<const std::string> names, Team& team) const;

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
  void read_evidence(const MatrixView& x, Positions rows, Index source, double* out) const;
  void read_as_posteriors(const MatrixView& x, Positions rows, Index source, double* out) const;

  std::vector<Source> sources_;
  Vector lines_;  // The centres, or else the priors.
  Index n_classes_;
  bool as_posteriors_;
  Link link_;
};

/// For a message: its name in quotes. Without names, the sources are view_0, view_1, ...
std::string source_name(std::span<const std::string> names, Index source);

}  // namespace lindep
