// train MODEL: fits LFDM to made-up fruit, saves it, loads it back and predicts.
#include <array>
#include <iostream>
#include <lindep/lindep.hpp>
#include <random>

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: train MODEL");

  struct Fruit {
    std::string name;
    std::array<double, 3> typical;
  };
  const std::array<Fruit, 3> kinds{
      {{"plum", {65, 4.5, 12}}, {"apple", {170, 7.5, 13}}, {"melon", {1500, 15, 10}}}};
  std::mt19937 random(0);  // NOLINT(bugprone-random-generator-seed): the same data in each run.
  std::normal_distribution<double> factor(1, 0.15);
  std::vector<double> values;
  std::vector<std::string> labels;
  for (int i = 0; i < 150; ++i) {
    labels.push_back(kinds[i % 3].name);
    for (const double typical : kinds[i % 3].typical) values.push_back(typical * factor(random));
  }

  lindep::FitOptions options;
  options.source_names = {"grams", "centimetres", "sugar"};
  const auto model = lindep::fit_lfdm(lindep::row_major(values.data(), 150, 3), labels, options);
  std::cout << (model.report().converged ? "certified" : "stopped") << " at a gap of "
            << model.report().gap << '\n';
  model.save(argv[1]);

  const std::array<float, 6> unseen{70, 4.2F, 12, 1300, 14, 11};
  const auto loaded = lindep::Model::load(argv[1]);
  for (const auto& label : loaded.predict(lindep::row_major(unseen.data(), 2, 3))) {
    std::cout << lindep::to_string(label) << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
