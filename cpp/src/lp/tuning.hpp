// Every tuned constant of the solver. They decide how fast the optimum is reached, and never what
// it is: the certificate is computed from the whole LP whatever their values.
#pragma once

#include <array>

#include "base/support.hpp"

namespace lindep {

/// How many variables that are at a bound join a working set; see problem/working_set.hpp.
struct WorkingSetRule {
  double gaps = 0;   ///< Take them until their reduced costs add up to this many duality gaps.
  double share = 0;  ///< At each bound of a group, take at least this many per free variable,
  double count = 0;  ///< plus this many.
  double slack = 0;  ///< A variable within this share of its range from a bound is at that bound.
};

/// Where there are two values, the first is for the weights and the second for the duals.
struct Tuning {
  struct {
    /// Of refining and certifying. One is usual; the cap only ends a cycle that rounding causes.
    Index max_rounds = 30;
    /// The subproblem is solved to this share of the tolerance, which leaves room for the rest.
    double subproblem_tolerance = 0.3;
    /// Rows times weights. HiGHS takes minutes on a larger working set if it has no basis.
    Index max_cold_simplex = 5'000'000;
    /// Settings of a path that share their passes. More would push the sums out of the cache.
    Index max_batch = 10;
    /// Variables of a whole batch, which keeps its vectors within about 100 MB.
    Index max_batch_variables = 500'000;
    /// After a start that takes longer, the last certificate must begin before max_time.
    double slow_start_seconds = 0.1;
  } solver;

  struct {
    /// A round of PDHG cannot add variables, so it starts with a generous margin.
    std::array<WorkingSetRule, 2> screen{{{0.5, 0.2, 5}, {1.7, 0.5, 20}}};
    /// Refining costs the cube of the size, and the step guard adds what is missed: a thin margin.
    std::array<WorkingSetRule, 2> refine{{{1, 0.1, 5}, {1, 0.05, 10}}};
    /// After refining the gap is too small to rank by, and no variable is exactly at its bound.
    std::array<WorkingSetRule, 2> refine_again{{{0, 0.2, 5, 1e-5}, {0, 0.15, 20, 1e-5}}};
    /// The rows that the step guard follows. They are cheap, so all that are remotely near.
    WorkingSetRule guard{20, 10, 10000, 1e-5};
    /// The weights that it follows after sifting, when they must be read from the tensor.
    WorkingSetRule guard_weights{10, 3, 100, 1e-5};
    /// The first candidates are the weights that the sample leaves in doubt.
    std::array<WorkingSetRule, 2> sift{{{0, 0, 5}, {1, 0.5, 20}}};
    /// A candidate that is missed costs a pass over the tensor, so the margin is wide.
    std::array<WorkingSetRule, 2> sift_again{{{2, 0.5, 20}, {5, 0.5, 50}}};
    /// A threshold among more reduced costs than this is estimated from this many.
    Index quantile_keys = 100'000;
  } working_set;

  struct {
    /// The sample has this factor times K^(2/3) p^(1/3) sources, and at least `least_sample`.
    double sample_factor = 0.5;
    double least_sample = 500;
    /// A larger sample and the further passes would cost more than quantising every source.
    double max_sample_share = 0.1;
    /// The sample is solved to this relative gap, in units of p / m. Its own error is larger.
    double sample_gap = 0.5;
    /// The share of the weights that are in doubt, in units of sqrt(p / m).
    double doubt = 1.1;

    /// A round ends when its gap is this share of the last exact one. By then the variables that
    /// are no candidates account for more.
    double gap_ratio = 2e-3;
    /// Like the screen's `effort_near`, but larger: stopping short may cost a further pass.
    double effort = 0.4;
    /// The saving that warrants a further round, in passes over the tensor. The round costs about
    /// one, but refining takes several times its usual steps while many weights are in doubt.
    double round_passes = 0.35;
    /// A working set seldom gets smaller than this.
    double weights_per_row = 5;
    /// Sifting ends after a round that leaves this share of the cost of refining.
    double least_progress = 0.7;
    /// Two or three are usual.
    Index max_rounds = 12;
  } sift;

  struct {
    /// Below this relative gap the working set has about its final size.
    double near_gap = 3e-3;
    /// From there the screen may spend this share of what refining would cost, so that a large
    /// working set buys a long screen.
    double effort_near = 0.12;
    /// The same for a screen that has not got there after `steps_far` steps.
    double effort_far = 5;
    Index steps_far = 100;
    /// A cap for problems on which PDHG stagnates.
    Index max_steps = 50'000;
    /// The gradients are recomputed exactly each time the gap falls by this factor, before the
    /// error of the quantised scores can dominate it.
    double refresh_ratio = 1e-3;
    /// The duals' first step, in inverse spreads of the margins. From zero it is shorter, which
    /// spreads the duals over more rows than will keep them.
    double cold_dual_step = 1.3;
    double warm_dual_step = 3;
  } screen;

  /// In nanoseconds, measured on one core. A clock would make results vary between runs.
  struct {
    double quantized_byte = 0.06;  ///< Reading one byte of a block.
    double step_variable = 5;      ///< A variable's projection and averaging, in one PDHG step.
    double step_overhead = 200;    ///< The fixed part of that step, counted in variables.
    double choice_variable = 30;   ///< A variable's part in choosing a working set.
    double aggregate_pair = 3;     ///< An entry of the preconditioner's matrix, in one step.
    double refine_steps = 15;      ///< The usual number of interior-point steps.
    double flops = 25;             ///< BLAS's operations per nanosecond.
    double refine_entry = 6;       ///< An entry of the blocks, in that step's dozen products.
    double refine_variable = 100;  ///< A variable's vector work in an interior-point step.
    double refine_overhead = 2e4;  ///< The fixed part of that step.
    double exact_entry = 0.4;      ///< A score's part in a pass over the tensor.
    double sparse_entry = 4;       ///< A sparse entry of a Gram product, counted in dense ones.
  } cost;

  struct {
    /// A round ends when the gap is this share of what it was: PDLP's restart on sufficient decay.
    double restart_ratio = 0.3;
    /// Steps between two computations of the gap, which costs about as much as two steps.
    Index check_interval = 10;
    /// PDLP's exponents for the adaptive step size.
    double reduction_exponent = 0.3;
    double growth_exponent = 0.6;
  } pdhg;

  struct {
    /// Added to a column's relative spread, so that a constant column gets a finite step.
    double least_spread = 0.1;
    /// A step is scaled by sqrt(at_bound + per_depth * depth): variables at a bound mostly stay
    /// there, and their share of the step size is better spent on the free ones.
    double at_bound = 0.55;
    double per_depth = 4.5;
    /// The first primal weight, relative to the ratio of the two boxes' diameters.
    double first_primal_weight = 1.5;
    /// From a cold start the duals are far off, so the primal weights start at this share and
    /// grow by `warm_up_growth` a round.
    double warm_up = 0.25;
    double warm_up_growth = 1.7;
    /// The share of the mean movement that is added to each class's, against noisy ratios.
    double pooling = 0.02;
    /// The ratio of movements is multiplied by this, which favours the duals: they find the rows.
    double bias = 0.75;
    /// A square root would equalise the movements at once, and oscillate. This is a quarter of it.
    double smoothing_exponent = 0.125;
    /// Caps on a primal weight's change in one round, and on the ratio between two classes'.
    double largest_change = 4;
    double widest_ratio = 300;
  } scaling;

  struct {
    /// The error allowed in a projection, as a share of its squared length. One trial usually does.
    double inexactness = 0.02;
    int max_trials = 30;
    /// Each trial factors a matrix of this order.
    Index max_aggregates = 600;
  } preconditioner;

  struct {
    /// The usual fraction of the way to the boundary.
    double to_boundary = 0.995;
    /// Gondzio's correctors. Each costs a solve but no factorisation; a fourth seldom helps.
    int correctors = 3;
    /// A step this long needs no corrector, and a corrector must lengthen one by this factor.
    double long_step = 0.9;
    double least_gain = 1.01;
    /// Correctors keep the complementarity products within this factor of their target.
    double neighbourhood = 10;
    /// How far from its bound a variable may start, as a share of its range. Deeper takes fewer
    /// steps, unless it moves the other side's gradient so far that the screen's work is lost.
    std::array<double, 2> deepest{0.1, 0.02};
    std::array<double, 2> shallowest{0.02, 1e-6};
    /// The gap that this may add on the other side, per variable and in units of mu.
    std::array<double, 2> disturbance{20, 0.5};
    /// The largest factor on mu in a pair's weight on the path. The duals' path is the central one.
    std::array<double, 2> off_centre{50, 1};
    /// The ridge of the normal equations grows from the first to the last until they factor.
    double first_ridge = 1e-15;
    double ridge_growth = 30;
    double last_ridge = 1e-4;
    /// RowFactor defers a pivot below this share of its row's low-rank part. Taking it would cost
    /// the step as many digits.
    double least_pivot = 1e-4;
  } interior_point;

  struct {
    /// Ten times the usual number.
    Index max_steps = 150;
    /// The method starts at least this many targets from the optimum, or it could not be central.
    double least_start = 100;
    /// From a complementarity of this many targets on, each step is judged by its true gap.
    double check_below = 20;
    /// Rounding has stopped the method once this many steps fail to cut the gap to this share.
    int max_stalls = 4;
    double stall_ratio = 0.9;
  } refine;

  /// Shares of a fixed variable's reduced cost that one interior-point step would use up.
  struct {
    /// Guarding ends after a step of `long_step` that uses no more than this of any.
    double tolerated_loss = 0.15;
    double long_step = 0.5;
    /// Growing the working set costs a new subproblem, so it waits until one variable loses
    /// `trigger`, and then takes all that lose `joining`.
    double trigger = 0.7;
    double joining = 0.4;
    /// Steps are shortened to this, so that a variable joins before its reduced cost changes sign.
    double allowed = 0.9;
    /// At most the working set's size over `growth_divisor`, plus `growth_count`, join at once.
    Index growth_divisor = 3;
    Index growth_count = 50;
  } guard;

  struct {
    /// A variable within this share of its range from a bound is put on it.
    double at_bound = 1e-5;
    /// HiGHS factors a basis as a sparse matrix: 0.4 s for 1000 columns, and as long again for each
    /// few hundred pivots. Beyond this many, the finish would take longer than all the rest.
    Index max_weights = 700;
    /// Up to this many are still cheap beside a pass of `long_pass` nanoseconds over the tensor.
    double max_weights_beside_pass = 1500;
    double long_pass = 2e8;
    /// Before a large finish, refining goes on to this share of the tolerance. Among very many
    /// weights only those last steps show the basis, and they save thousands of pivots.
    double tolerance = 3e-4;
    /// Free variables beyond those of a vertex. Each costs about one pivot on that dense basis.
    Index max_surplus = 200;
    double max_surplus_beside_pass = 1000;
  } finish;

  struct {
    /// Each pass offers the working LP this many times the rows that decide the objective.
    double rows_per_budget = 1.5;
    /// The next pass is due at this share of the gap, or of the tolerance.
    double gap_share = 0.3;
    double tolerance_share = 0.7;
    /// At this gap, or once so many steps fail to halve it, the interior-point method takes over.
    double refine_below = 1e-5;
    int patience = 20;
    /// Its matrix has the square of its rows. With more, the proximal method goes on alone.
    Index max_refined_rows = 8000;
    int max_stalls = 5;
    /// With up to this many entries, the last digits take a few milliseconds.
    Index max_cheap_entries = 20'000;
  } sparse;

  struct {
    int sweeps = 4;
    /// At a speed of 1, a usual dual's whole range moves its margin as far as the weights can.
    double first_speed = 3;
    double rho_speed = 0.01;
    /// The speed settles where the weights' side of the gap is this share of the duals' side.
    double balance = 0.3;
    /// A row's curvature is taken as at least this share of what it is with no weight at a bound.
    double least_curvature = 0.02;
    /// A sweep drops the rows that are at a bound by this many times the mean violation.
    double settled = 3;
  } proximal;
};

inline constexpr Tuning kTuning;

}  // namespace lindep
