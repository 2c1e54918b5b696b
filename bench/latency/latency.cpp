// The time to score one row in C++, for models fitted to synthetic data of several sizes.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <lindep/lindep.hpp>
#include <random>

namespace {

using lindep::Index;
using Clock = std::chrono::steady_clock;

constexpr Index kClasses = 10;
constexpr Index kTrainingRows = 200;
constexpr Index kTestRows = 1000;
constexpr Index kPasses = 5;

// Row i is of class i % kClasses, whose mean differs from feature to feature.
std::vector<double> features(Index rows, Index columns, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> noise;
  std::vector<double> values(rows * columns);
  for (Index at = 0; at < rows * columns; ++at) {
    const Index phase = (1 + at / columns % kClasses) * (1 + at % columns);
    values[at] = std::sin(static_cast<double>(phase)) + noise(random);
  }
  return values;
}

void measure(const char* name, const lindep::Model& model, const std::vector<double>& rows) {
  const Index width = model.n_inputs();
  std::vector<double> scores(kTestRows * kClasses);
  std::vector<double> alone;
  double in_batch = HUGE_VAL;
  for (Index pass = 0; pass < kPasses; ++pass) {
    for (Index i = 0; i < kTestRows; ++i) {
      const auto start = Clock::now();
      model.scores(lindep::row_major(&rows[i * width], 1, width), scores.data());
      alone.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
    }
    const std::clock_t start = std::clock();  // A batch is long enough to be interrupted.
    model.scores(lindep::row_major(rows.data(), kTestRows, width), scores.data());
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    in_batch = std::min(in_batch, 1e6 * seconds / kTestRows);
  }
  std::sort(alone.begin(), alone.end());
  std::printf("| %s | %td | %.2f | %.2f | %.2f |\n", name, model.n_sources(),
              alone[alone.size() / 2], alone[alone.size() * 99 / 100], in_batch);
}

}  // namespace

int main() try {
  std::vector<Index> labels(kTrainingRows);
  for (Index i = 0; i < kTrainingRows; ++i) labels[i] = i % kClasses;
  std::puts("| Model, 10 classes | Sources | One row: median, us | 99th percentile | In a batch |");
  std::puts("|---|---|---|---|---|");
  for (const Index columns : {10, 100, 1000, 10'000}) {
    const std::vector<double> train = features(kTrainingRows, columns, 0);
    const std::vector<double> test = features(kTestRows, columns, 1);
    const auto x = lindep::row_major(train.data(), kTrainingRows, columns);
    if (columns == 10) {
      std::vector<double> own;
      const lindep::Posteriors posteriors(x, labels, {}, &own);
      measure("LCDM", fit_lcdm(lindep::row_major(own.data(), x.rows, columns * kClasses), labels),
              posteriors.transform(lindep::row_major(test.data(), kTestRows, columns)));
    }
    measure("LFDM", fit_lfdm(x, labels), test);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
