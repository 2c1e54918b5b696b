// What a fit needs of a kind of member, and what the kinds share.
#pragma once

#include "fit/options.hpp"
#include "model/members/members.hpp"

namespace lindep {

/// Some members' part of a (rows of X, members, classes) tensor.
struct HeldOut {
  double* first;
  Index row_size;
  Index n_classes;

  [[nodiscard]] double* line(Index row, Index member) const {
    return first + row * row_size + member * n_classes;
  }

  /// Whether any of the first members has scored a row.
  [[nodiscard]] bool has_scores(Index row, Index n_members) const {
    return !std::all_of(line(row, 0), line(row, n_members), [](double p) { return std::isnan(p); });
  }
};

/// Each input's share of something, up to a factor. An input may come more than once.
using InputShares = std::vector<std::pair<std::int32_t, double>>;

/// Its constructor does nothing that takes long.
class MemberTrainer : Interface {
 public:
  struct Memory {
    double kept = 0;     ///< The bytes of the fitted members.
    double working = 0;  ///< What training takes besides.
  };

  [[nodiscard]] virtual Index size() const = 0;
  [[nodiscard]] virtual Memory memory() const = 0;

  /// Fits the members, and writes their held-out probabilities over the NaN of each row that has
  /// any.
  virtual std::shared_ptr<const Members> train(const HeldOut& held_out, Team& team) = 0;

  virtual void scale_temperature(Index member, double factor) = 0;

  /// The held-out rows' `Members::distances`, by row of X and NaN where unknown; or none.
  [[nodiscard]] virtual Values distances() const { return {}; }

  /// Whether max_time left them with less than all the rows.
  [[nodiscard]] virtual bool was_cut_short() const { return false; }

  /// How the fitted members' importance is divided among the inputs. `factors` has
  /// a line of weights for each member, and `leads` its importance on held-out rows.
  [[nodiscard]] virtual InputShares input_shares(Values factors, Values leads,
                                                 Team& team) const = 0;
};

/// One member's held-out logits, of the samples that have one for their own class, and of the
/// classes that any of those has one for.
struct ScoredLogits {
  ScoredLogits(const HeldOut& logits, Index member, const Samples& samples);

  /// Of least log loss; 1 if the samples are not of two classes.
  [[nodiscard]] double temperature() const;

  Index n_classes = 0;
  Vector lines;
  Indices labels;
  Vector weights;
};

}  // namespace lindep
