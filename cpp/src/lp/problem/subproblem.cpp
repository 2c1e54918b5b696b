#include "lp/problem/subproblem.hpp"

namespace lindep {
namespace {

using Blocks = std::vector<std::shared_ptr<const ExactBlock>>;

// A column of a block that has entries to be read: all of them, or only those of the new slots.
struct Request {
  std::int32_t source, label, column;
  bool whole;
};

// Some slots of a block, and their samples.
struct Slots {
  Indices slots, samples;
};

// The positions in `all` of the members of `some`, and those of the rest.
std::pair<Indices, Indices> split(const Indices& all, const Indices& some) {
  std::pair<Indices, Indices> positions;
  auto next = some.begin();
  for (std::int32_t i = 0; i < ssize(all); ++i) {
    const bool present = next != some.end() && *next == all[i];
    next += static_cast<int>(present);
    (present ? positions.first : positions.second).push_back(i);
  }
  return positions;
}

class DenseReader {
 public:
  DenseReader(const Restriction& subproblem, const MergedSources& tensor)
      : subproblem_(subproblem),
        tensor_(tensor),
        blocks_(subproblem.samples.size()),
        wanted_(blocks_.size()),
        requests_(blocks_.size()) {}

  // Makes a class's block, copies what the smaller subproblem knows of it, and requests the rest.
  void prepare(std::int32_t label, const Subproblem* smaller) {
    const Indices& samples = subproblem_.samples[label];
    const Indices& sources = subproblem_.sources[label];
    const auto [old_slots, new_slots] =
        split(samples, smaller != nullptr ? smaller->samples[label] : Indices());
    const auto [old_columns, new_columns] =
        split(sources, smaller != nullptr ? smaller->sources[label] : Indices());
    wanted_[label] = {Slots{new_slots, gather(samples, new_slots)},
                      Slots{up_to(ssize(samples)), samples}};
    for (const std::int32_t c : new_columns)
      requests_[label].push_back({sources[c], label, c, true});
    for (const std::int32_t c : new_slots.empty() ? Indices() : old_columns)
      requests_[label].push_back({sources[c], label, c, false});

    const auto known = smaller != nullptr ? smaller->blocks[label]->dense() : nullptr;
    if (known && new_slots.empty() && new_columns.empty()) {
      blocks_[label] = known;
      return;
    }
    blocks_[label] = std::make_shared<DenseBlock>(samples.size(), sources.size());
    for (Index s = 0; s < ssize(old_slots); ++s) {
      const double* from = known->row(s);
      double* to = blocks_[label]->row(old_slots[s]);
      for (const Index column : old_columns) to[column] = *from++;
    }
  }

  Blocks read(double n_entries, Team& team) const {
    std::vector<Request> requests;
    for (const auto& of_class : requests_)
      requests.insert(requests.end(), of_class.begin(), of_class.end());
    std::ranges::stable_sort(requests, {}, &Request::source);
    const Index block = std::max(ceil_div(ssize(requests), 32), ssize(blocks_));
    team.run_blocks(ssize(requests), block, 10 * n_entries, [&](Index begin, Index end, int) {
      Vector values;
      Vector scratch;
      for (Index first = begin, last = begin; first < end; first = last) {
        while (last < end && requests[last].source == requests[first].source) ++last;
        serve(std::span(requests).subspan(first, last - first), values, scratch);
      }
    });
    return {blocks_.begin(), blocks_.end()};
  }

 private:
  [[nodiscard]] const Slots& wanted(const Request& request) const {
    return wanted_[request.label][request.whole ? 1 : 0];
  }

  // The requests are for one source.
  void serve(std::span<const Request> requests, Vector& values, Vector& scratch) const {
    Index n_wanted = 0;
    for (const Request& request : requests) n_wanted += ssize(wanted(request).slots);
    values.resize(std::max(ssize(values), n_wanted));
    std::vector<Scores::Column> columns;
    for (double* next = values.data(); const Request& request : requests) {
      columns.push_back({request.label, wanted(request).samples, next});
      next += wanted(request).slots.size();
    }
    tensor_.read_columns(requests[0].source, columns, scratch);
    for (const double* next = values.data(); const Request& request : requests) {
      const DenseBlock& block = *blocks_[request.label];
      for (const Index slot : wanted(request).slots) block.row(slot)[request.column] = *next++;
    }
  }

  const Restriction& subproblem_;
  const MergedSources& tensor_;
  std::vector<std::shared_ptr<const DenseBlock>> blocks_;
  std::vector<std::array<Slots, 2>> wanted_;  // By class, the new slots and all of them.
  std::vector<std::vector<Request>> requests_;
};

Blocks dense_blocks(const Restriction& subproblem, const MergedSources& tensor,
                    const Subproblem* smaller, Team& team) {
  double n_entries = 0;
  for (Index l = 0; l < ssize(subproblem.samples); ++l)
    n_entries += static_cast<double>(subproblem.samples[l].size() * subproblem.sources[l].size());
  require_memory(8 * n_entries, "The LP's working set", "Use fewer rows or features.");
  DenseReader reader(subproblem, tensor);
  team.run(ssize(subproblem.samples), n_entries,
           [&](Index l, int) { reader.prepare(static_cast<std::int32_t>(l), smaller); });
  return reader.read(n_entries, team);
}

// A class's scores on some sources, at every sample.
std::shared_ptr<const GroupedBlock> whole_columns(const MergedSources& tensor, Index label,
                                                  const Indices& sources,
                                                  const Subproblem* smaller) {
  const Scores::Shape& shape = tensor.shape();
  if (smaller != nullptr && smaller->sources[label] == sources) return smaller->columns[label];
  auto block = std::make_shared<GroupedBlock>(shape.group, shape.n_groups);
  const Positions known = smaller != nullptr ? Positions(smaller->sources[label]) : Positions();
  const Buffer<double> lines(shape.n_lines() * shape.width());
  Index next = 0;
  for (const Index source : sources) {
    if (next < ssize(known) && known[next] == source) {
      block->copy_column(*smaller->columns[label], next++);
      continue;
    }
    tensor.read(source, lines.data());
    block->add_column(tensor.lines(source), &lines[label], shape.width());
  }
  return block;
}

double dense_flops(const Saddle& saddle) {
  const auto n_rows = static_cast<double>(saddle.box[kDuals].size());
  return n_rows * n_rows * (n_rows / 3 + 40);
}

// The classes' blocks and the solves do without BLAS, and count for more.
double split_flops(const Saddle& saddle) {
  const auto n_rows = static_cast<double>(saddle.box[kDuals].size());
  const double n_samples = static_cast<double>(saddle.slot_starts.back()) - n_rows;
  const double block = n_rows / static_cast<double>(saddle.n_classes());
  return n_rows * (n_samples + block) * (n_samples + 6 * block + 300) +
         n_samples * square(n_samples);
}

}  // namespace

Subproblem::Subproblem(Restriction restriction, const MergedSources& tensor, Team& team,
                       const Subproblem* smaller)
    : Restriction(std::move(restriction)) {
  const Scores::Shape& shape = tensor.shape();
  if (shape.n_groups == 0) {
    blocks = dense_blocks(*this, tensor, smaller, team);
  } else {
    blocks.resize(shape.n_classes);
    columns.resize(shape.n_classes);
    team.run(shape.n_classes, static_cast<double>(tensor.n_lines() * shape.width()),
             [&](Index l, int) {
               columns[l] = whole_columns(tensor, l, sources[l], smaller);
               const bool same = smaller != nullptr && columns[l] == smaller->columns[l] &&
                                 samples[l] == smaller->samples[l];
               blocks[l] = same ? smaller->blocks[l] : columns[l]->at(samples[l]);
             });
  }
  saddle.blocks.assign(blocks.begin(), blocks.end());
}

bool splits_rows(const Saddle& saddle) { return split_flops(saddle) < dense_flops(saddle); }

// The cubic terms are the Cholesky factorisation, and the others assemble its matrix.
Point Subproblem::repaired(Team& team) const {
  Point feasible = point;
  for (const Side side : kSides) {
    Vector value = feasible.value[side];
    repair(saddle.box[side], value);
    saddle.move(side, value, feasible, team);
  }
  return feasible;
}

BothSides<double> newton_step_flops(const Saddle& saddle, double column_height) {
  const Box& weights = saddle.box[kWeights];
  const auto n_rows = static_cast<double>(saddle.box[kDuals].size());
  const auto n_weights = static_cast<double>(weights.size());
  const auto n_classes = static_cast<double>(saddle.n_classes());
  BothSides<double> operations{};
  operations[kDuals] = std::min(dense_flops(saddle), split_flops(saddle));
  operations[kWeights] = n_weights * n_weights * (n_weights / 3 + 40 + 6 * n_classes) +
                         2 * n_rows * square(n_weights / n_classes + 10);
  for (Index l = 0; l < saddle.n_classes(); ++l) {
    const auto slots = static_cast<double>(saddle.n_slots(l));
    const auto columns = static_cast<double>(weights.size(l));
    const double height = std::min(slots, column_height);
    operations[kDuals] += height * columns * (height + 100);
    operations[kWeights] += slots * columns * (columns + 100);
  }
  return operations;
}

}  // namespace lindep
