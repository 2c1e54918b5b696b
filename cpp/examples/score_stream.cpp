// score_stream MODEL [ROWS]: reads rows of comma-separated numbers from a file or standard input,
// and prints each row's label and class probabilities. An empty field is a missing value.
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <lindep/model.hpp>
#include <sstream>

namespace {

void parse(const std::string& line, std::vector<double>& row) {
  row.clear();
  std::istringstream fields(line + ',');
  for (std::string field; std::getline(fields, field, ',');) {
    char* end = nullptr;
    const double value = std::strtod(field.c_str(), &end);
    if (field.find_first_not_of(" \t\r", end - field.c_str()) != std::string::npos) {
      throw std::invalid_argument("'" + field + "' is not a number");
    }
    row.push_back(end == field.c_str() ? NAN : value);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 3) throw std::invalid_argument("usage: score_stream MODEL [ROWS]");
  const auto model = lindep::Model::load(argv[1]);
  std::ifstream file;
  if (argc == 3) file.open(argv[2]);
  if (!file) throw std::invalid_argument(std::string("cannot read ") + argv[2]);

  std::vector<double> row;
  std::vector<double> probabilities(model.n_classes());
  std::cout.precision(10);
  for (std::string line; std::getline(argc == 3 ? file : std::cin, line);) {
    parse(line, row);
    const auto width = static_cast<lindep::Index>(row.size());
    model.probabilities(lindep::row_major(row.data(), 1, width), probabilities.data());
    std::cout << lindep::to_string(model.best_label(probabilities.data()));
    for (const double probability : probabilities) std::cout << ',' << probability;
    std::cout << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
