// A restricted game with its blocks written out in double precision, for the direct methods.
#pragma once

#include "lp/saddle.hpp"
#include "numeric/dense.hpp"

namespace lindep {

class DenseBlock final : public Block {
 public:
  DenseBlock(Index n_slots, Index n_weights)
      : n_slots_(n_slots), n_weights_(n_weights), entries_(n_slots * n_weights) {}

  [[nodiscard]] double* row(Index slot) const { return entries_.data() + slot * n_weights_; }

  void multiply(const double* weights, double* by_slot) const override {
    for (Index s = 0; s < n_slots_; ++s) by_slot[s] = dot(row(s), weights, n_weights_);
  }

  Index add_transposed(const double* by_slot, double* by_weight) const override {
    for (Index s = 0; s < n_slots_; ++s) add_scaled(by_slot[s], row(s), by_weight, n_weights_);
    return bytes();
  }

  [[nodiscard]] Index bytes() const override {
    return n_slots_ * n_weights_ * Index{sizeof(double)};
  }

 private:
  Index n_slots_;
  Index n_weights_;
  Buffer<double> entries_;
};

struct Core {
  Saddle saddle;
  Point point;
  std::vector<std::shared_ptr<DenseBlock>> blocks;  ///< The saddle's.
};

}  // namespace lindep
