// The constants that change a fitted model's answers. Each names the benchmark set that it moves,
// or the wrong answer that it prevents; `python -m bench.ablation` shows the former. They may
// improve between releases. Those that change only speed or rounding stand beside their code, and
// the solver's are in lp/tuning.hpp.
#pragma once

#include <array>

#include "base/ablation.hpp"
#include "lp/problem/problem.hpp"
#include "model/kernels/pool.hpp"

namespace lindep::defaults {

// Evidence, and how much of it is enough.

/// A gain in summed log loss that chance gives about once in a hundred times. Without the test, a
/// coin gets a weight.
constexpr double kGainByChance = 3;

/// One fit replaces another only if it has this share of its held-out loss. Taking any gain would
/// undo the cut of planted signals by luck, and give votes by size to clothing.
constexpr double kClearlyLowerLoss = 0.9;

/// Rows for each number that is learnt from them. With fewer, the Laplace kernel's held-out scores
/// look too good, and densities of common words drown the table of clothing.
constexpr Index kRowsPerColumn = 8;

constexpr Index kFolds = 5;

/// Estimates that more data would hardly change are made on so many rows, or cells. A pilot, which
/// only compares, has fewer.
constexpr Index kSampledRows = 4096;
constexpr Index kSampledCells = Index{1} << 23U;
constexpr Index kStackedScores = Index{1} << 19U;
constexpr Index kPilotRows = 384;

/// The share of max_time after which only the final fusion is left to do.
constexpr double kShareOfTime = 0.75;

// The profile.

/// Columns are sparse if at most this share of their cells is filled, as those of bbcsport are.
constexpr double kSparseFill = 0.2;

/// A view of so many columns can vote, and shows its own law of signal. Fewer sparse columns, such
/// as the indicators of adult's levels, also tell by their zeros.
constexpr Index kWideView = 100;

/// The screen cannot test the means of fewer groups than this, and would drop the signal.
constexpr Index kFewGroups = 20;

/// With fewer independent sets for each row, LFDM's left-out rows make it sure of noise.
constexpr double kUnrelatedShare = 0.8;

// The LP.

/// The paper's, which is LCDM's unless another is asked for.
constexpr Setting kPaper{.nu = 0.5, .max_deviation = 1};

/// The automatic max_deviation of positive weights stops here, or few sources would decide alone.
/// Signed weights need more (warpar, yale).
constexpr double kMostDeviation = 2;
constexpr double kSignedDeviation = 4;

/// Equal weights are hard to beat with few rows (digit). So LCDM's freedom is the root of a class's
/// rows over this. A blend, whose source weights have done most of the work, starts with a third.
constexpr double kRootRowsPerDeviation = 12;

// Selection.

/// The mixture's signal strengths double from this one. Weaker signal cannot be told from noise.
constexpr double kWeakestSignal = 0.25;

/// EM steps for that mixture, from equal masses. It is then smooth, and has nearly converged.
constexpr int kLawSteps = 300;

/// The models weigh their columns, so they lose less to noise than a plain sum does. A cut must
/// raise that sum's ratio of signal to noise by this factor, even beside so many more columns of
/// noise. Otherwise it would cost rosmap and small tables their weak columns.
constexpr double kGainOfCut = 1.5;
constexpr double kToleratedColumns = 20;

/// A view is at chance if less than this share of its statistics is signal (clothing's characters).
constexpr double kShareAtChance = 0.25;

/// Above this share of signal in what the kept columns show, other rows would choose much the same.
/// Below it, held-out scores would be sure of noise unless folds chose anew.
constexpr double kReliableChoice = 0.97;

/// Columns often lack the same rows. Keeping more for their gaps alone would bring the noise back.
constexpr Index kMostGapsKept = 32;

/// A signature is picked among so many of the best columns. Each pick takes this share of what it
/// explains, since whole steps fit the noise of few rows (nakayama). Hundreds have explained all.
constexpr Index kSignatureCandidates = 2000;
constexpr double kSignatureStep = 0.5;
constexpr Index kMostGreedyPicks = 300;

// Source weights.

/// A rare class hardly moves the plain log loss (mammography, bssr1). Equal class totals go too
/// far: its few hardest rows then decide. So a row's cost is its class's total to this power, where
/// a class counts as having at least so many rows (anneal).
constexpr double kClassTotalPower = -0.75;
constexpr double kLeastReliableRows = 10;

/// Two classes have one offset between them, which any rows can settle (bssr1). Many classes have
/// few rows for each (pigcvp), so their offsets are drawn towards zero, with a deviation of 1/2.
constexpr double kBinaryOffsetPrecision = 0.05;
constexpr double kOffsetPrecision = 4;

/// Two sources count as copies by exp(-(1 - r) / this), where r is the correlation of their errors.
/// Fifty copies of one model would otherwise crowd out another.
constexpr double kCopyDistance = 0.01;

/// The deviations that a calibrated source's weight may have under its prior (rentals). The search
/// for the greatest evidence starts at the second.
inline constexpr std::array kWeightWidths{0.05, 0.12, 0.3, 1.0, 3.0};

/// Raw scores are taken as logarithms if their middle four fifths span this factor. A few large
/// likelihood ratios would otherwise decide alone. The squares of normal scores span less.
constexpr double kSpanOfRatios = 300;

/// Log odds beyond this are rare, and match scores common. An infinity among those is refused.
constexpr double kSaturated = 14;

/// Log probabilities are compressed below this, so that a source that is sure and wrong has no
/// veto. This quantile of a source's own counts if it is lower, or an overconfident one would lose
/// its order.
constexpr double kHighestKnee = -10;
constexpr double kKneeQuantile = 0.1;

/// The spread of the fused scores, in log odds, when no source is better than chance. With none,
/// the priors would decide every label.
constexpr double kSpreadAtChance = 0.1;

/// One wild row would decide a source's centre and weight. So no line may lie more than this many
/// times as far from the median line as the bulk of any class does.
constexpr double kOutlyingLine = 5;
constexpr double kBulkOfLines = 0.98;

// Densities.

/// Between these numbers of columns for each row, held-out loss chooses the tall recipe (Digit's
/// fou) or the wide one (warpar).
inline constexpr std::array kNearlyWide{0.75, 2.0};

/// The limits of the widening (clinc150) and of the shrinkage (leaves100) that many features get.
constexpr double kMostWidening = 4;
constexpr double kLeastShrinkage = 0.5;
constexpr double kMostShrinkage = 3;

/// The pooled rule: this factor on the deviation within the classes, or on this share of the
/// overall one if that is more, so that a feature constant within its classes keeps a bandwidth.
constexpr double kPooledFactor = 1.5;
constexpr double kOverallShare = 0.05;

/// A rare class needs its own, wider kernel (bssr1). But all share one in a feature whose commonest
/// value has this share of the rows (qsar_biodeg).
constexpr double kCommonValue = 0.3;

/// One wild value would set that deviation, so the values are clipped at kFence times the kBulk
/// quantile of the distances from the median. That is 4.9 deviations of normal data.
constexpr double kBulk = 0.9;
constexpr double kFence = 3;

/// The diffusion rule leaves out a value this many times as far from the median as three quarters
/// of the others, or those would share a few bins. Beyond this share of repeats it would resolve
/// ties.
constexpr double kWild = 50;
constexpr double kManyRepeats = 0.1;

/// Wide data get this multiple of the normal rule, which leaves a posterior little more than a
/// slope and a bend (glioma). The kernel of tied ranks has to keep the ties apart from the rest
/// (webkb).
constexpr double kRankWidening = 4.5;
constexpr double kTiedRankBandwidth = 0.125;

/// The rule for ranks pools the variance within the classes (mice_coat) with this many samples'
/// worth of a uniform feature's, so that no feature gains much by looking tight in a few rows.
constexpr double kRankPriorSamples = 30;

/// nu is this multiple of its value for a zero margin, below which all scores become alike. It is
/// at least the weights per row (agnews), or this, since a smaller one lets a few rows decide.
constexpr double kNuHeadroom = 1.05;
constexpr double kLeastNu = 0.1;

/// max_deviation for independent features, with one row for each weight. With more, the LP loses to
/// the sum rule where classes overlap.
constexpr double kDeviationByRows = 0.3;

/// Beside many copies of one feature, the others need large weights (madelon). So that limit grows
/// by 1 for so many features, up to fourfold.
constexpr double kFeaturesPerDeviation = 6;

/// A feature of a tall table is ranked if the classes then explain this many times more of its
/// variance, beyond chance. qsar_biodeg and dilution series gain by ranks, and wikipedia loses.
constexpr double kGainOfRanks = 1.5;

/// nu counts pairs of a row and a rival class. With signed weights it grows by this for each rival
/// beyond nine (yale), which also shortens the fit.
constexpr double kSignedNuPerRival = 0.125;

/// The penalty on LFDM's offsets, for each row of a class. It about halves them where they rest on
/// the same few rows as the weights (nakayama), and vanishes where the rows are many (bssr1).
constexpr double kFeatureOffsetPrecision = 0.1;

// Votes.

/// The linear link is a class's count over the column's total plus this, and the log link is
/// log(1 + this times the count). A filled cell counts about 1 (news20, languages).
constexpr double kVotePull = 4;
constexpr double kVoteLogScale = 2;

/// A column with fewer filled cells has no median of its own, and shows nothing by itself: a screen
/// would drop the rare words that decide polarity.
constexpr Index kCellsOfCommonColumn = 6;

/// A column with a greater share of filled cells is a measurement, as in clothing's table.
constexpr double kFullColumn = 0.98;

/// A costlier form must take this share off the votes' log loss. An LP for the common words of
/// authors50 does not, and would lose four points.
constexpr double kGainWorthItsCost = 0.03;

/// The votes' max_deviation is the root of a weight's mean number of cells, times this. With more,
/// the LP fits the noise of rare words (bbcsport); with less, it misses their dependence
/// (authors50).
constexpr double kVoteDeviationPerRootCell = 0.07;
constexpr double kMostVoteDeviation = 0.2;

/// The LP changes the votes' accuracy little. With the trust that it gets for densities, the
/// probabilities of weak words would be fourteen points too sure.
constexpr double kVoteTrust = 0.25;

/// Where LFDM's words or its table are absent, the other gets this share of its weight by itself,
/// which then grows. It would otherwise leave phospholipidosis to the offsets.
constexpr double kLeastFallback = 0.35;

// Kernel members.

enum class Reads : std::uint8_t { one_view, all_views, ranks, strongest };

struct KernelRecipe {
  Reads reads;
  Index metric;
  Shape shape;
  double ridge;  ///< Against a kernel whose diagonal is about 1. The Laplace kernel's is learnt.
  /// Missing cells make the kernel noisy (leaves100), so this times their share is added to the
  /// ridge.
  double ridge_per_gap = 0;
};

/// In turn for msrc, sonar, leaves100, yale, segment and mice_coat; see
/// fit/kernels/pool_training.hpp.
inline constexpr std::array kKernelRecipes{
    KernelRecipe{Reads::one_view, Pool::kFocused, Shape::narrow_gaussian, 0.1},
    KernelRecipe{Reads::one_view, Pool::kBroad, Shape::cauchy, 0.03},
    KernelRecipe{Reads::all_views, Pool::kFocused, Shape::gaussian, 0.03, 4},
    KernelRecipe{Reads::all_views, Pool::kBroad, Shape::linear, 0.2},
    KernelRecipe{Reads::ranks, Pool::kFocused, Shape::laplace, 0},
    KernelRecipe{Reads::strongest, Pool::kFocused, Shape::sharp_gaussian, 0.1}};

/// The sharp kernel reads so many columns, and mostly one for each so many pairs of a row and a
/// rival class (mice_coat, pigcvp, west). With fewer rows, which columns lead is mostly luck
/// (lung).
constexpr Index kSharpColumns = 500;
constexpr double kScoresPerSharpColumn = 100;
constexpr Index kRowsToRank = 30;

/// A view's skill counts beyond four times the mean of what noise explains, in its own units, or
/// the joint members would learn from a view's being absent. On few rows the members can miss a
/// weak view's use, so its class means can earn it a little (clothing).
constexpr double kSkillByChance = 8;
constexpr double kMostSkillOfMeans = 0.05;

/// Up to this many rows the work is small, unless they are long, and is done in double precision.
constexpr Index kMostRowsInDouble = 512;

/// In such large fits, a row is held out of the focused weights only if it would otherwise gain
/// this share of its score. That doubles the time of wide data (adiac).
constexpr double kNegligibleBias = 0.04;

/// The centres of a member that has too many rows for each to be one. From kRowsOfMostCentres on
/// they shrink slowly to half, so the time still grows with the rows.
constexpr double kUsualCentres = 2048;
constexpr double kRowsOfMostCentres = 10'000;

/// The less noise there is, the more detail is worth fitting (letter). So the number of centres
/// follows the cube root of this over the learnt ridge, within these factors.
constexpr double kUsualRidge = 0.1;
constexpr double kLeastDemand = 0.75;
constexpr double kMostDemand = 2;

/// After a pilot, a member gets all the centres if it has this share of the leader's weight, and
/// otherwise one in so many. That saves tables a third of their time.
constexpr double kLeadingShare = 0.3;
constexpr Index kLesserCentres = 6;

/// The Laplace kernel's weights, for at most so many columns, are learnt on so many rows and in so
/// many steps. Their logarithms have a normal prior of this precision (churn, segment).
constexpr Index kMostLearntColumns = 128;
constexpr Index kLearningRows = 500;
constexpr int kLearningSteps = 15;
constexpr double kLogWeightPrecision = 0.5;

/// A column's bulk lies within so many median deviations of its distinct values, or more (pigcvp).
/// Other values, such as -999, would squeeze it into a point. They are put this share of its range
/// beyond its ends, and no coordinate exceeds so many standard deviations.
constexpr double kWildDeviations = 10;
constexpr double kBeyondBulk = 0.05;
constexpr double kMostDeviations = 10;

/// A row may lack this share more of a kernel's weights than nearly all the training rows did. With
/// more, segment would lose 30 points to a refit.
constexpr double kToleratedGaps = 0.1;

/// A column that is observed in less than this share of its view's rows counts less in proportion.
/// Forty such columns of noise would otherwise cost ten points.
constexpr double kUsuallyObserved = 0.6;

/// A column of so few levels gets an indicator for each (kr_vs_kp). Of more, only those with this
/// share of the rows do. If the others make up this share of the rows, the column gets a member of
/// its own (amazon_access), whose counts are drawn to the priors by one of these numbers of rows.
constexpr Index kFewLevels = 12;
constexpr double kCommonLevel = 0.02;
constexpr double kRareRowsForMember = 0.1;
inline constexpr std::array kLevelPulls{0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0};

/// So many views of at most so many columns also count as one. Two hundred such views would
/// otherwise score twenty points less than their columns together.
constexpr Index kManyViews = 4;
constexpr Index kNarrowView = 5;

/// A sparse view of so many columns is a bag of words (webkb's links). It is also read as amounts
/// if the classes explain this share of the variance of the rows' totals, which words would erase.
constexpr Index kWordsWidth = 20;
constexpr double kShareOfTotals = 0.15;

/// More sparse columns than this are words, even beside measurements and with more rows.
constexpr Index kWidestTable = 2000;

}  // namespace lindep::defaults
