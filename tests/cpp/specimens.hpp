// A small model of every kind, with the rows that it was fitted to.
#pragma once

#include <numeric>

#include "toy.hpp"

namespace lindep::toy {

struct Specimen {
  std::string name;
  Model model;
  Data data;
  bool reads_features = true;
};

/// Two numbers, a column of three levels, one of many, and then some counts of words.
inline Data table(Index rows, Index n_words) {
  Data data = features(0, rows, 4 + n_words);
  for (Index i = 0; i < rows; ++i) {
    double* row = &data.values[i * data.columns];
    row[1] = row[3];
    row[2] = static_cast<double>(i / 2 % 3);
    row[3] = static_cast<double>(i % 60);
    for (Index k = 0; k < n_words; ++k)
      row[4 + k] = (i + k) % 9 == 0 ? static_cast<double>(1 + 9 * (i % 3)) : 0;
  }
  return data;
}

/// Probabilities, logits, scores and distances of three classes, and then a label.
inline Data outputs() {
  const Data all = probabilities(0);
  Data data{{}, all.labels, 13};
  for (Index i = 0; i < all.rows(); ++i) {
    const double* row = &all.values[i * all.columns];
    data.values.insert(data.values.end(), row, row + 9);
    for (Index l = 0; l < 3; ++l) data.values.push_back(1 - row[9 + l]);
    data.values.push_back(static_cast<double>(i % 4 == 0 ? 0 : i % 3));
  }
  return data;
}

inline std::vector<Specimen> specimens() {
  std::vector<Specimen> all;
  const auto add = [&](const char* name, auto fit, const Data& data, const FitOptions& options) {
    all.push_back({name, fit(data.x(), data.labels, options, {}), data, fit != fit_lcdm});
  };
  FitOptions options;
  add("lfdm", fit_lfdm, features(0), options);
  add("lfdm-wide", fit_lfdm, features(0, 18, 40), options);
  add("lfdm-votes", fit_lfdm, words(0, 45, 200), options);
  add("lcdm", fit_lcdm, probabilities(0), options);
  options.max_features = 2;
  add("lfdm-selected", fit_lfdm, features(0), options);

  options = {};
  options.link = Link::linear;
  options.density.exact = true;
  add("lfdm-exact", fit_lfdm, features(0, 30), options);
  options.density = {};
  options.density.categorical = {2, 3};
  options.density.ranks = options.density.centre = true;
  add("lfdm-levels", fit_lfdm, table(60, 0), options);

  options = {};
  options.density.categorical = {2, 3};
  add("pool-single", fit_views, table(520, 0), options);
  options.views = {{"table", {0, 1, 2, 3}}, {"words", std::vector<std::int32_t>(24)}};
  std::iota(options.views[1].columns.begin(), options.views[1].columns.end(), 4);
  add("pool", fit_views, table(120, 24), options);
  add("pool-votes", fit_views, words(0, 60, 200), {});

  const Data given = outputs();
  const std::vector<Output> kinds{{OutputKind::probabilities},
                                  {OutputKind::logits},
                                  {OutputKind::scores},
                                  {OutputKind::distances},
                                  {OutputKind::labels}};
  all.push_back({"blend", fit_blend(given.x(), kinds, given.labels), given, false});
  const Data matches{{10, 70, 40, 30, 20, 90}, {0, 1, 0, 1, 0, 1}, 1};
  all.push_back({"matches", fit_blend(matches.x(), {{OutputKind::scores, 1}}, matches.labels),
                 matches, false});
  return all;
}

}  // namespace lindep::toy
