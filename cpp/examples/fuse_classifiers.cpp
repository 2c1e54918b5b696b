// Fuses two classifiers by LCDM, finishing with HiGHS. One is an expert, and one tosses a coin.
#include <iostream>
#include <lindep/highs.hpp>
#include <random>

int main() try {
  std::mt19937 random(0);  // NOLINT(bugprone-random-generator-seed): the same data in each run.
  std::uniform_real_distribution<double> uniform;
  std::vector<double> probabilities;  // Per row: the expert's two, then the coin's two.
  std::vector<bool> labels;
  for (int i = 0; i < 200; ++i) {
    labels.push_back(i % 2 == 1);
    const double expert = 0.4 * uniform(random) + (labels.back() ? 0.6 : 0);
    const double coin = uniform(random);
    probabilities.insert(probabilities.end(), {1 - expert, expert, 1 - coin, coin});
  }

  lindep::FitOptions options;
  options.nu = 0.9;
  options.solver = lindep::highs();
  options.source_names = {"expert", "coin"};
  const auto rows = lindep::row_major(probabilities.data(), 200, 4);
  const auto model = lindep::fit_lcdm(rows, labels, options);
  for (lindep::Index k = 0; k < model.n_sources(); ++k) {
    std::cout << model.names().sources[k] << ' ' << model.weights()[k] << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
