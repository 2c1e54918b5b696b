// A fitted model: predict with it, save it, load it. This is all of lindep::runtime.
#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "lindep/control.hpp"
#include "lindep/names.hpp"
#include "lindep/options.hpp"

namespace lindep {

/// Immutable, so safe to share between threads. Copies are cheap, and share their tables.
///
/// An input row has `n_inputs()` columns. They are the features, or else each classifier's
/// outputs in turn, and dense, as in fitting. Results are row-major, with the classes in the order
/// of `names().labels`. Bad input throws std::invalid_argument.
class LINDEP_API Model {
 public:
  /// Reads a file from `save` or from Python's `lindep.save`. Throws std::invalid_argument if it
  /// is cut, altered or too new, and std::filesystem::filesystem_error if it cannot be read.
  [[nodiscard]] static Model load(const std::filesystem::path& path);
  [[nodiscard]] static Model from_bytes(std::string_view bytes);

  /// Atomic: if it throws std::filesystem::filesystem_error, any old file is still whole.
  void save(const std::filesystem::path& path) const;
  [[nodiscard]] std::string to_bytes() const;

  /// Each row's label.
  [[nodiscard]] std::vector<Label> predict(const MatrixView& x, const Control& control = {}) const;

  /// Writes the position of each row's label in `names().labels`.
  void label_positions(const MatrixView& x, std::int32_t* out, const Control& control = {}) const;

  /// Writes `x.rows * n_classes()` class scores.
  void scores(const MatrixView& x, double* out, const Control& control = {}) const;

  /// Likewise for the softmax of those scores, at the fitted temperature.
  void probabilities(const MatrixView& x, double* out, const Control& control = {}) const;

  /// Writes `x.rows * n_classes()` flags. A row's set holds its class about as often as `coverage`
  /// says, and may be empty. The fit must have had held-out scores, and enough of them.
  void prediction_sets(const MatrixView& x, double coverage, std::uint8_t* out,
                       const Control& control = {}) const;

  /// For the default model, writes each row's share of the held-out training rows that look less
  /// strange.
  void novelty(const MatrixView& x, double* out, const Control& control = {}) const;

  /// For two classes, writes each row's log odds of the second, without the training priors.
  void log_likelihood_ratios(const MatrixView& x, double* out, const Control& control = {}) const;

  /// Writes what each of `view_names()` adds to each score, as rows by views by classes. Their sum
  /// and `intercepts()` make the scores.
  void contributions(const MatrixView& x, double* out, const Control& control = {}) const;

  /// The label with the largest of one row's scores or probabilities; the first, if they tie.
  [[nodiscard]] const Label& best_label(const double* scores) const;

  [[nodiscard]] Index n_classes() const;
  [[nodiscard]] Index n_sources() const;  ///< Features, classifiers or kernel members.
  [[nodiscard]] Index n_inputs() const;
  [[nodiscard]] const Names& names() const;
  /// The columns whose values matter, ascending. Any others may hold anything.
  [[nodiscard]] const std::vector<std::int32_t>& columns_read() const;
  /// Features without views make one view. In a blend or LCDM each source is a view.
  [[nodiscard]] std::vector<std::string> view_names() const;
  /// Classes by sources. LFDM builds them at the first call, and may throw TooLarge.
  [[nodiscard]] const std::vector<double>& weights() const;
  [[nodiscard]] std::vector<double> intercepts() const;  ///< The scores include them.
  /// A blend's factor on each source, by which `weights()` are multiplied; otherwise empty.
  [[nodiscard]] const std::vector<double>& source_weights() const;
  [[nodiscard]] double temperature() const;
  [[nodiscard]] double nu() const;  ///< With `max_deviation`, the setting that the LP got.
  [[nodiscard]] double max_deviation() const;
  [[nodiscard]] const Report& report() const;
  /// Lines for people: how each view was read and fitted, and why. Empty before release 0.4.0.
  [[nodiscard]] std::string plan() const;

  // Moving copies, so that no model is ever empty.
  Model(const Model&) = default;
  Model& operator=(const Model&) = default;
  ~Model() = default;

 private:
  struct Parts;
  friend struct ModelFactory;
  friend class Scratch;
  explicit Model(std::shared_ptr<const Parts> parts);

  std::shared_ptr<const Parts> parts_;
};

/// Working memory for one thread. Given that of its model as `Control::scratch`, one dense or CSR
/// row gets any result but its contributions without an allocation or a lock.
class LINDEP_API Scratch {
 public:
  explicit Scratch(const Model& model);

 private:
  friend class Model;
  struct alignas(64) CacheLine : std::array<std::byte, 64> {};

  std::vector<CacheLine> lines_;
};

}  // namespace lindep
