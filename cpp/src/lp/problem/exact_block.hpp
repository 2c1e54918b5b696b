// Blocks in double precision, dense or sparse, for the interior-point and simplex methods.
#pragma once

#include "base/memory.hpp"
#include "lp/problem/saddle.hpp"

namespace lindep {

class DenseBlock;

class ExactBlock : public Block {
 public:
  /// The upper triangle of A P A', slots by slots, where P is diag(theta) with the weighted mean
  /// projected out: P = diag(theta) - theta theta' / sum(theta).
  virtual void centred_gram(Values theta, double* out, Vector& scratch) const = 0;

  /// This block with all of its entries written out.
  [[nodiscard]] virtual std::shared_ptr<const DenseBlock> dense() const = 0;
};

class DenseBlock final : public ExactBlock, public std::enable_shared_from_this<DenseBlock> {
 public:
  DenseBlock(Index n_slots, Index n_weights)
      : n_slots_(n_slots), n_weights_(n_weights), entries_(n_slots * n_weights) {}

  [[nodiscard]] double* row(Index slot) const { return entries_.data() + slot * n_weights_; }

  void multiply(const double* weights, double* by_slot) const override;
  Index add_transposed(const double* by_slot, double* by_weight) const override;
  [[nodiscard]] Index bytes() const override { return 8 * n_slots_ * n_weights_; }
  void centred_gram(Values theta, double* out, Vector& scratch) const override;
  [[nodiscard]] std::shared_ptr<const DenseBlock> dense() const override {
    return shared_from_this();
  }

 private:
  Index n_slots_;
  Index n_weights_;
  Buffer<double> entries_;
};

/// A sparse tensor's block, in CSC form. As in scores.hpp, the groups are further lines
/// after the slots, and a slot's own line holds only its difference from its group's.
class GroupedBlock final : public ExactBlock {
 public:
  GroupedBlock(Indices group_of_slot, Index n_groups)
      : groups_(std::move(group_of_slot)), n_lines_(ssize(groups_) + n_groups) {}

  /// Appends a column with entries on ascending `lines`, whose values lie `stride` apart.
  void add_column(Positions lines, const double* values, Index stride);
  void copy_column(const GroupedBlock& from, Index column);

  /// This block at some of its slots, in ascending order.
  [[nodiscard]] std::shared_ptr<const GroupedBlock> at(const Indices& slots) const;

  void multiply(const double* weights, double* by_slot) const override;
  Index add_transposed(const double* by_slot, double* by_weight) const override;
  [[nodiscard]] Index bytes() const override { return 12 * ssize(values_); }
  void centred_gram(Values theta, double* out, Vector& scratch) const override;
  [[nodiscard]] std::shared_ptr<const DenseBlock> dense() const override;

 private:
  [[nodiscard]] Index n_slots() const { return ssize(groups_); }
  [[nodiscard]] Index n_weights() const { return ssize(starts_) - 1; }
  [[nodiscard]] Index group_line(Index slot) const { return n_slots() + groups_[slot]; }

  Indices groups_;
  Index n_lines_;
  std::vector<Index> starts_{0};
  Indices lines_;
  Vector values_;
};

}  // namespace lindep
