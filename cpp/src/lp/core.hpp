// A restricted game with its blocks written out in double precision, for the direct methods.
#pragma once

#include "lp/saddle.hpp"
#include "lp/sources.hpp"
#include "numeric/dense.hpp"

namespace lindep {

class DenseBlock final : public Block {
 public:
  DenseBlock(Index n_slots, Index n_weights)
      : n_slots_(n_slots), n_weights_(n_weights), entries_(n_slots * n_weights) {}

  [[nodiscard]] double* row(Index slot) const { return entries_.data() + slot * n_weights_; }

  void multiply(const double* weights, double* by_slot) const override;
  Index add_transposed(const double* by_slot, double* by_weight) const override;
  [[nodiscard]] Index bytes() const override {
    return n_slots_ * n_weights_ * Index{sizeof(double)};
  }

 private:
  Index n_slots_;
  Index n_weights_;
  Buffer<double> entries_;
};

struct Core : Restriction {
  /// Reads the blocks from the tensor, but for the entries that a `smaller` core already has.
  Core(Restriction restriction, const Sources& tensor, Team& team, const Core* smaller = nullptr);

  std::vector<std::shared_ptr<DenseBlock>> blocks;  ///< The saddle's.
};

}  // namespace lindep
