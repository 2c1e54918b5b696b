// The C++ interface of the releases, used as its programs may use it. Add to this file, but never
// change what it has: structs only grow at their ends, by members that have a default value.
#include <concepts>

#include "lindep/lindep.hpp"
#include "toy.hpp"

namespace lindep::released {

using std::same_as;
using Doubles = std::vector<double>;
using Path = std::filesystem::path;

template <class M, class P>
concept HasReleasedMethods =
    requires(const M model, const P posteriors, const MatrixView x, const Targets y,
             const Control control, double* out, const Path path, Doubles training) {
      { M::load(path) } -> same_as<Model>;
      { M::from_bytes(std::string_view()) } -> same_as<Model>;
      { model.save(path) };
      { model.to_bytes() } -> same_as<std::string>;
      { model.predict(x) } -> same_as<std::vector<Label>>;
      { model.predict(x, control) };
      { model.scores(x, out) };
      { model.scores(x, out, control) };
      { model.probabilities(x, out) };
      { model.probabilities(x, out, control) };
      { model.best_label(out) } -> same_as<const Label&>;
      { model.n_classes() } -> same_as<Index>;
      { model.n_sources() } -> same_as<Index>;
      { model.n_inputs() } -> same_as<Index>;
      { model.names() } -> same_as<const Names&>;
      { model.weights() } -> same_as<const Doubles&>;
      { model.intercepts() } -> same_as<Doubles>;
      { model.temperature() } -> same_as<double>;
      { model.report() } -> same_as<const Report&>;
      { P(x, y) };
      { P(x, y, {}, &training, control) };
      { posteriors.transform(x) } -> same_as<Doubles>;
      { posteriors.transform(x, control) };
      { posteriors.classes() } -> same_as<const std::vector<Label>&>;
      { posteriors.bandwidths() } -> same_as<Doubles>;
      { posteriors.n_fallbacks() } -> same_as<Index>;
    };

template <class X, class Value, class Integer>
concept HasReleasedFunctions =
    requires(const X x, const Targets y, const FitOptions options, const Control control,
             const Value* values, const Integer* at) {
      { fit_lfdm(x, y) } -> same_as<Model>;
      { fit_lfdm(x, y, {}, {}) };
      { fit_lfdm(x, y, options, control) };
      { fit_lcdm(x, y) } -> same_as<Model>;
      { fit_lcdm(x, y, {}, {}) };
      { fit_lcdm(x, y, options, control) };
      { assemble_lp(x, y, 0.5) } -> same_as<CscProgram>;
      { assemble_lp(x, y, 0.5, 1.0) };
      { to_string(y.labels[0]) } -> same_as<std::string>;
      { row_major(values, 1, 1) } -> same_as<X>;
      { column_major(values, 1, 1) } -> same_as<X>;
      { csr(values, at, at, 1, 1) } -> same_as<X>;
      { csc(values, at, at, 1, 1) } -> same_as<X>;
    };

template <class M>
concept HasTheThirdRelease =
    requires(const M model, const MatrixView x, const Targets y, const FitOptions options,
             const std::vector<Output> outputs, const Control control, const Names names,
             double* out, std::int32_t* positions) {
      { fit_views(x, y) } -> same_as<Model>;
      { fit_views(x, y, options, control) };
      { fit_blend(x, outputs, y) } -> same_as<Model>;
      { fit_blend(x, outputs, y, options, control) };
      { Scratch(model) };
      { model.label_positions(x, positions, control) };
      { model.log_likelihood_ratios(x, out, control) };
      { model.contributions(x, out, control) };
      { model.columns_read() } -> same_as<const std::vector<std::int32_t>&>;
      { model.view_names() } -> same_as<std::vector<std::string>>;
      { model.source_weights() } -> same_as<const Doubles&>;
      { find_column(names, "x") } -> same_as<std::int32_t>;
      { level_code(names, 0, "a") } -> same_as<double>;
      { to_number(names, 0, "1") } -> same_as<double>;
    };

static_assert(HasTheThirdRelease<Model>);
static_assert(HasReleasedMethods<Model, Posteriors>);
static_assert(HasReleasedFunctions<MatrixView, double, std::int32_t>);
static_assert(HasReleasedFunctions<MatrixView, float, std::int64_t>);
static_assert(std::copyable<Model> && std::copyable<Posteriors>);
static_assert(same_as<Index, std::ptrdiff_t>);
static_assert(same_as<Label, std::variant<std::int64_t, std::uint64_t, double, bool, std::string>>);
static_assert(std::convertible_to<std::vector<int>, Targets>);
static_assert(std::derived_from<TooLarge, std::length_error>);
static_assert(std::derived_from<Cancelled, std::runtime_error>);

template <auto... kValues>
constexpr bool counts_from_zero() {
  int next = 0;
  return ((static_cast<int>(kValues) == next++) && ...);
}
static_assert(counts_from_zero<Bandwidth::automatic, Bandwidth::pooled, Bandwidth::normal,
                               Bandwidth::diffusion, Bandwidth::given>());
static_assert(
    counts_from_zero<Kernel::gaussian, Kernel::epanechnikov, Kernel::box, Kernel::triangle>());
static_assert(counts_from_zero<Link::linear, Link::log>());
static_assert(counts_from_zero<Compressed::rows, Compressed::columns>());

// A program built with -Wextra -Werror must not hear of the members that it does not know.
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wmissing-field-initializers"

TEST_CASE("the released options keep their places") {
  const DensityOptions density{Bandwidth::given, {1}, Kernel::box, 2.0, false, true};
  const FitOptions fit{0.3, 0.4, Link::log, 0.5, {6}, density, nullptr, {"x"}, {View{"v", {7}}}};
  CHECK(
      (fit.nu == 0.3 && fit.max_deviation == 0.4 && fit.link == Link::log && fit.tolerance == 0.5));
  CHECK((fit.class_weights[0] == 6 && !fit.solver && fit.source_names[0] == "x"));
  CHECK((fit.views[0].name == "v" && fit.views[0].columns[0] == 7));
  CHECK((fit.density.bandwidth == Bandwidth::given && density.given_bandwidths[0] == 1));
  CHECK((density.kernel == Kernel::box && density.shrinkage == 2.0));
  CHECK((density.leave_one_out == false && density.exact));

  const Control control{2, 3.0, [](std::string_view, double done) { return done < 1; }};
  CHECK((control.n_threads == 2 && control.max_time == 3 && control.progress("screen", 0)));
  const MatrixView x{2, 3, Dense<float>{nullptr, 4, 5}};
  CHECK((x.rows == 2 && x.columns == 3 && std::get<1>(x.storage).column_stride == 5));
  Targets y(std::vector{1, 2});
  y.weights = {1, 2};
  y.classes = y.labels;
}

TEST_CASE("the released results keep their places") {
  const Report report{1, 2, 3, true, 4, 5, {6, 7, 8, 9, 10, 11}, {12, 13, 14, 15}, 16};
  CHECK((report.objective == 1 && report.lower_bound == 2 && report.gap == 3 && report.converged));
  CHECK((report.core_rows == 4 && report.core_weights == 5 && report.n_fallbacks == 16));
  const auto& s = report.seconds;
  CHECK(Doubles{s.posteriors, s.prepare, s.screen, s.refine, s.finish, s.certify} ==
        Doubles{6, 7, 8, 9, 10, 11});
  const auto& c = report.counts;
  CHECK(std::vector{c.screen_steps, c.screen_bytes, c.refine_steps, c.rounds} ==
        std::vector<Index>{12, 13, 14, 15});

  const Names names{{true}, {"x"}, {View{"v", {0}}}};
  CHECK((names.labels[0] == Label(true) && names.sources[0] == "x" && names.views[0].name == "v"));
  const CscProgram lp{{1}, {2}, {3}, {4}, {5}, {6}, {7}, {8}};
  CHECK(Doubles{lp.cost[0], lp.col_lower[0], lp.col_upper[0], lp.row_lower[0], lp.row_upper[0],
                lp.values[0]} == Doubles{1, 2, 3, 4, 5, 8});
  CHECK((lp.starts[0] == 6 && lp.indices[0] == 7));
}

TEST_CASE("the third release's members keep their places") {
  const DensityOptions density{{}, {}, {}, {}, {}, false, true, false, true, {3}};
  CHECK((density.ranks == true && density.hold == false && density.centre == true));
  CHECK(density.categorical[0] == 3);
  const FitOptions fit{{}, {}, {}, 0.5, {}, {}, nullptr, {}, {}, true, Combiner::lcdm, 4, 5};
  CHECK((fit.signed_weights == true && fit.combiner == Combiner::lcdm));
  CHECK((fit.max_features == 4 && fit.max_sources == 5));
  const Output output{OutputKind::labels, 1, 2.0};
  CHECK((output.kind == OutputKind::labels && output.only_class == 1 && output.weight == 2.0));

  const Report report{0, 0, 0, false, 0, 0, {}, {}, 0, Status::stalled, Finisher::highs, 6, 7};
  CHECK((report.status == Status::stalled && report.finished_by == Finisher::highs));
  CHECK((report.n_features == 6 && report.n_kept == 7));
  const Names names{{true}, {}, {}, {{0, {"a"}}}, {"x"}, {{1, Time::duration}}};
  CHECK((names.levels.at(0)[0] == "a" && names.inputs[0] == "x"));
  CHECK(names.times.at(1) == Time::duration);
}

#pragma GCC diagnostic pop

}  // namespace lindep::released
