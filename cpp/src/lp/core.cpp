#include "lp/core.hpp"

#include <numeric>

#include "numeric/simd.hpp"

namespace lindep {
namespace {

// A column of a block that has entries to be read: all of them, or only those of the new slots.
struct Request {
  std::int32_t source, label, column;
  bool whole;
};

// The slots of a block that are to be read, and their samples.
struct Slots {
  Indices slots, samples;
};

// The position in `all` of each of `some`, or with `others`, the positions of the rest.
Indices positions(const Indices& all, const Indices& some, bool others) {
  Indices found;
  auto next = some.begin();
  for (std::int32_t i = 0; i < ssize(all); ++i) {
    const bool present = next != some.end() && *next == all[i];
    next += static_cast<int>(present);
    if (present != others) found.push_back(i);
  }
  return found;
}

class Reader {
 public:
  explicit Reader(const Sources& tensor)
      : tensor_(tensor),
        shape_(tensor.shape()),
        lines_(shape_.n_lines() * shape_.width()),
        differences_(shape_.n_groups > 0 ? shape_.n_samples : 0) {}

  // Reading a whole source pays if that serves several classes.
  void open(Index source, Index n_wanted) {
    source_ = source;
    whole_ = shape_.n_groups > 0 || n_wanted >= shape_.n_samples;
    if (whole_) tensor_.read(source, lines_.data());
  }

  void fill(const Request& request, const Slots& wanted, const DenseBlock& block) {
    const Index width = shape_.width();
    const double* scores = lines_.data() + request.label;
    const auto write = [&](const auto& score) {
      for (Index i = 0; i < ssize(wanted.slots); ++i)
        block.row(wanted.slots[i])[request.column] = score(i, wanted.samples[i]);
    };
    if (!whole_) {
      tensor_.read(source_, wanted.samples, lines_.data());
      write([=](Index i, Index) { return scores[i * width]; });
    } else if (shape_.n_groups == 0) {
      write([=](Index, Index j) { return scores[j * width]; });
    } else {
      const Positions lines = tensor_.lines(source_);
      const Index n_own = ssize(lines) - shape_.n_groups;
      for (Index i = 0; i < n_own; ++i) differences_[lines[i]] = scores[i * width];
      write([&](Index, Index j) {
        return scores[(n_own + shape_.group[j]) * width] + differences_[j];
      });
      for (Index i = 0; i < n_own; ++i) differences_[lines[i]] = 0;
    }
  }

 private:
  const Sources& tensor_;
  const Scores::Shape& shape_;
  Buffer<double> lines_;
  Vector differences_;  // By sample; zero between calls.
  Index source_ = 0;
  bool whole_ = false;
};

}  // namespace

// Four rows at a time, here and below: the vector is then read once for all of them.
void DenseBlock::multiply(const double* weights, double* by_slot) const {
  const Index whole_slots = n_slots_ / 4 * 4;
  vectorized([=, n = n_weights_, entries = entries_.data()]() LINDEP_INLINE {
    for (Index s = 0; s < whole_slots; s += 4) {
      const double* rows = entries + s * n;
      std::array<Quad, 4> sums{};
      Index k = 0;
      for (; k + 4 <= n; k += 4) {
        for (Index i = 0; i < 4; ++i) sums[i] += quad(rows + i * n + k) * quad(weights + k);
      }
      for (Index i = 0; i < 4; ++i) {
        double sum = (sums[i][0] + sums[i][1]) + (sums[i][2] + sums[i][3]);
        for (Index rest = k; rest < n; ++rest) sum += rows[i * n + rest] * weights[rest];
        by_slot[s + i] = sum;
      }
    }
  });
  for (Index s = whole_slots; s < n_slots_; ++s) by_slot[s] = dot(row(s), weights, n_weights_);
}

Index DenseBlock::add_transposed(const double* by_slot, double* by_weight) const {
  const Index whole_slots = n_slots_ / 4 * 4;
  vectorized([=, n = n_weights_, entries = entries_.data()]() LINDEP_INLINE {
    for (Index s = 0; s < whole_slots; s += 4) {
      const double* rows = entries + s * n;
      const std::array by{by_slot[s], by_slot[s + 1], by_slot[s + 2], by_slot[s + 3]};
#pragma omp simd
      for (Index k = 0; k < n; ++k) {
        by_weight[k] += by[0] * rows[k] + by[1] * rows[n + k] + by[2] * rows[2 * n + k] +
                        by[3] * rows[3 * n + k];
      }
    }
  });
  for (Index s = whole_slots; s < n_slots_; ++s)
    add_scaled(by_slot[s], row(s), by_weight, n_weights_);
  return bytes();
}

Core::Core(Restriction restriction, const Sources& tensor, Team& team, const Core* smaller)
    : Restriction(std::move(restriction)), blocks(saddle.n_classes()) {
  const Index n_classes = saddle.n_classes();
  double n_entries = 0;
  for (Index l = 0; l < n_classes; ++l)
    n_entries += static_cast<double>(samples[l].size() * sources[l].size());
  require_memory(8 * n_entries, "The undecided part of the LP", "Use fewer rows or features.");

  std::vector<std::array<Slots, 2>> wanted(n_classes);  // The new slots, and all.
  std::vector<Indices> old_columns(n_classes);
  team.run(n_classes, n_entries, [&](Index l, int) {
    wanted[l][1] = {positions(samples[l], {}, true), samples[l]};
    if (smaller != nullptr) {
      wanted[l][0].slots = positions(samples[l], smaller->samples[l], true);
      wanted[l][0].samples = gather(samples[l], wanted[l][0].slots);
      old_columns[l] = positions(sources[l], smaller->sources[l], false);
      if (wanted[l][0].slots.empty() && old_columns[l].size() == sources[l].size()) {
        blocks[l] = smaller->blocks[l];
        return;
      }
    }
    blocks[l] = std::make_shared<DenseBlock>(samples[l].size(), sources[l].size());
    if (smaller == nullptr) return;
    const Indices old_slots = positions(samples[l], smaller->samples[l], false);
    for (Index s = 0; s < ssize(old_slots); ++s) {
      const double* from = smaller->blocks[l]->row(s);
      double* to = blocks[l]->row(old_slots[s]);
      for (const Index column : old_columns[l]) to[column] = *from++;
    }
  });
  saddle.blocks.assign(blocks.begin(), blocks.end());

  std::vector<Request> requests;
  for (std::int32_t l = 0; l < n_classes; ++l) {
    auto old = old_columns[l].begin();
    for (std::int32_t c = 0; c < ssize(sources[l]); ++c) {
      const bool whole = old == old_columns[l].end() || *old != c;
      old += static_cast<int>(!whole);
      if (!wanted[l][whole ? 1 : 0].slots.empty()) requests.push_back({sources[l][c], l, c, whole});
    }
  }
  std::ranges::stable_sort(requests, {}, &Request::source);
  const auto slots_of = [&](const Request& request) -> const Slots& {
    return wanted[request.label][request.whole ? 1 : 0];
  };
  const Index block = std::max(ceil_div(ssize(requests), 32), n_classes);
  team.run_blocks(ssize(requests), block, 10 * n_entries, [&](Index begin, Index end, int) {
    Reader reader(tensor);
    for (Index first = begin, last = begin; first < end; first = last) {
      Index n_wanted = 0;
      for (; last < end && requests[last].source == requests[first].source; ++last)
        n_wanted += ssize(slots_of(requests[last]).slots);
      reader.open(requests[first].source, n_wanted);
      for (Index i = first; i < last; ++i)
        reader.fill(requests[i], slots_of(requests[i]), *blocks[requests[i].label]);
    }
  });
}

}  // namespace lindep
