// fit_table METHOD MODEL WIDTH... < TABLE: fits views, lfdm, blend or lcdm, and saves the model.
// Each line of the table has a whole number as its label, and then the values of each view, or of
// each classifier, in turn. Spaces part them.
#include <iostream>
#include <lindep/lindep.hpp>

int main(int argc, char** argv) try {
  if (argc < 4) throw std::invalid_argument("usage: fit_table METHOD MODEL WIDTH... < TABLE");
  const std::string method = argv[1];
  lindep::FitOptions by_view;
  int n_columns = 0;
  for (int i = 3; i < argc; ++i) {
    by_view.views.push_back({"view_" + std::to_string(i - 3), {}});
    for (int k = std::stoi(argv[i]); k > 0; --k)
      by_view.views.back().columns.push_back(n_columns++);
  }

  std::vector<long> labels;
  std::vector<double> values;
  for (long long label = 0; std::cin >> label;) {
    labels.push_back(label);
    for (std::string word; values.size() < labels.size() * n_columns;
         values.push_back(std::stod(word))) {
      if (!(std::cin >> word)) throw std::invalid_argument("the last line is short");
    }
  }

  const auto x =
      lindep::row_major(values.data(), static_cast<lindep::Index>(labels.size()), n_columns);
  const std::vector<lindep::Output> outputs(by_view.views.size());
  if (method == "views") {
    lindep::fit_views(x, labels, by_view).save(argv[2]);
  } else if (method == "lfdm") {
    lindep::fit_lfdm(x, labels, by_view).save(argv[2]);
  } else if (method == "blend") {
    lindep::fit_blend(x, outputs, labels).save(argv[2]);
  } else if (method == "lcdm") {
    lindep::fit_lcdm(x, labels).save(argv[2]);
  } else {
    throw std::invalid_argument("the method must be views, lfdm, blend or lcdm");
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
