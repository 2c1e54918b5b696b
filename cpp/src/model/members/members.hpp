// Members: classifiers of whole views, as sources.
//
// A kind of member gives probabilities. They become scores just as saved outputs do, so a model
// with members predicts what its combiner would from their probabilities.
#pragma once

#include "model/fusion.hpp"
#include "model/outputs/outputs.hpp"

namespace lindep {

/// Some members of one kind.
class Members : Interface {
 public:
  static constexpr Index kAllViews = -1;

  struct Description {
    Index view;  ///< Its position among the layout's views, or kAllViews.
    double temperature;
    std::string kind;  ///< Such as "Cauchy kernel".

    [[nodiscard]] bool is_like(const Description& other) const {
      return view == other.view && kind == other.kind;
    }
  };

  [[nodiscard]] virtual Index size() const = 0;
  [[nodiscard]] virtual std::vector<Description> describe() const = 0;

  /// As for Sources.
  [[nodiscard]] virtual bool reads(Index n_columns) const = 0;
  virtual void check(const Input& input, Positions columns) const = 0;
  [[nodiscard]] virtual std::string_view tag() const = 0;
  virtual void write(format::Writer& out) const = 0;

  /// How many rows the calls below should get at once, and roughly what each row costs.
  [[nodiscard]] virtual Index block_rows() const = 0;
  [[nodiscard]] virtual double row_operations() const = 0;

  /// Writes (rows, members, classes), with NaN where a member abstains.
  virtual void probabilities(const Input& block, double* out, Arena& arena) const = 0;

  /// Overwrites each row's standardised distance from the training rows, if these members know it.
  virtual void distances(const Input& /*block*/, double* /*out*/, Arena& /*arena*/) const {}

  /// By default a member's terms go to its view, or equally to all.
  virtual void sum_by_view(const Input& block, const Terms& part, Arena& arena) const;
  virtual void sum_by_column(const Input& block, const Terms& part, Arena& arena) const = 0;
};

/// In place, the softmax of a member's logits. A class whose logit is NaN is one that the member
/// has not seen, and keeps its prior. A line that is all NaN stays so.
void to_probabilities(Values priors, double temperature, double* line);

/// Writes the members' probabilities for any number of rows.
void write_probabilities(const Members& members, const Input& input, Index row_size, double* out,
                         Team& team);

void write_distances(const Members& members, const Input& input, double* out, Team& team);

/// Warns of the rows in which every cell and every outside logit is missing, if there are any.
bool warn_of_abstentions(const Input& input, Index first_row, Team& team);

class MemberSources final : public Sources {
 public:
  /// `reader` has a source of L probabilities for each member.
  MemberSources(std::shared_ptr<const Members> members, std::shared_ptr<const Outputs> reader);

  [[nodiscard]] const std::shared_ptr<const Members>& members() const { return members_; }
  [[nodiscard]] const Outputs& reader() const { return *reader_; }

  [[nodiscard]] Index size() const override { return reader_->size(); }
  [[nodiscard]] bool reads(Index n_columns) const override { return members_->reads(n_columns); }
  void check(const Input& input, Positions columns) const override;
  void write_scores(const Input& input, double* out, Team& team) const override;
  void write_probabilities(const Input& input, double* out, Team& team) const override;

  void share_out(const Input& input, const Terms& part, Team& team) const override;
  [[nodiscard]] std::string_view tag() const override { return members_->tag(); }
  void write(format::Writer& out) const override;

 private:
  std::shared_ptr<const Members> members_;
  std::shared_ptr<const Outputs> reader_;
};

using MemberSets = std::vector<std::shared_ptr<const Members>>;

/// Those of a fusion; none if its sources are of another kind.
MemberSets members_of(const Fusion& fusion);

/// Calls `use(probabilities, first_row, team)` on blocks of rows, with a team of one thread. A row
/// has `row_size` probabilities, set after set.
void for_each_block(std::span<const std::shared_ptr<const Members>> sets, const Input& input,
                    Index row_size, Team& team, Callback<const MatrixView&, Index, Team&> use);

/// From a fusion of the members' probabilities, set after set, to one that runs the members itself.
Fusion with_members(Fusion combiner, const MemberSets& sets);

/// Under the sum rule, for members that are wanted for their own probabilities.
FittedModel members_alone(const MemberSets& sets, Layout layout);

/// The reverse of `with_members`: the model that fuses the probabilities of this one's members.
FittedModel combiner_of(const FittedModel& model);
Fusion combiner_of(Fusion fusion);

/// The members of a fusion, set after set; none if its sources are of another kind.
std::vector<Members::Description> describe_members(const Fusion& fusion);

/// Names each member that has no name yet after its view and its kind.
void name_members(FittedModel& model);

}  // namespace lindep
