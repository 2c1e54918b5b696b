#include "base/scores.hpp"

#include <algorithm>

namespace lindep {

void Scores::read_by_sample(Index source, double* scratch, double* out) const {
  if (shape_.n_groups == 0) {
    read(source, out);
    return;
  }
  read(source, scratch);
  const Positions numbers = lines(source);
  const Index width = shape_.width();
  const Index n_own = ssize(numbers) - shape_.n_groups;
  for (Index j = 0; j < shape_.n_samples; ++j) {
    std::copy_n(scratch + (n_own + shape_.group[j]) * width, width, out + j * width);
  }
  for (Index i = 0; i < n_own; ++i) {
    for (Index l = 0; l < width; ++l) out[numbers[i] * width + l] += scratch[i * width + l];
  }
}

}  // namespace lindep
