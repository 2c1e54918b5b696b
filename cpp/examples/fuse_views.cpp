// fuse_views MODEL: fits the default model to two views of made-up fruit, and saves it.
#include <array>
#include <cmath>
#include <iostream>
#include <lindep/lindep.hpp>
#include <random>

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: fuse_views MODEL");

  // Size tells the plum from the others, and colour the lime from the lemon.
  const std::array<std::string, 3> names{"plum", "lime", "lemon"};
  const std::array<std::array<double, 4>, 3> typical{
      {{40, 4, 90, 60}, {90, 6, 90, 60}, {90, 6, 200, 30}}};
  std::mt19937 random(0);  // NOLINT(bugprone-random-generator-seed): the same data in each run.
  std::normal_distribution<double> factor(1, 0.15);
  std::vector<double> values;
  std::vector<std::string> labels;
  for (int i = 0; i < 150; ++i) {
    labels.push_back(names[i % 3]);
    for (const double value : typical[i % 3]) values.push_back(value * factor(random));
  }

  lindep::FitOptions options;
  options.source_names = {"grams", "centimetres", "red", "blue"};
  options.views = {{"size", {0, 1}}, {"colour", {2, 3}}};
  const auto model = lindep::fit_views(lindep::row_major(values.data(), 150, 4), labels, options);
  model.save(argv[1]);

  // The second fruit was not measured.
  const std::array<double, 8> unseen{88, 6.2, 85, 58, NAN, NAN, 210, 28};
  for (const auto& label : model.predict(lindep::row_major(unseen.data(), 2, 4))) {
    std::cout << lindep::to_string(label) << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
