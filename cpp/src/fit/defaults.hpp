// The constants that change a fitted model's answers, each with its reason. They may improve
// between releases. Those that change only speed or rounding stand beside their code, and the
// solver's are in lp/tuning.hpp.
#pragma once

#include <array>

#include "lp/problem/problem.hpp"
#include "model/kernels/pool.hpp"

namespace lindep::defaults {

// The LP.

/// The paper's, which is LCDM's unless another is asked for.
constexpr Setting kPaper{.nu = 0.5, .max_deviation = 1};

/// Equal weights are hard to beat with few rows, so their freedom grows as the root of a class's
/// rows, over this. It matches a choice by cross-validation, without the folds.
constexpr double kRootRowsPerDeviation = 12;
constexpr double kMostDeviation = 2;

/// After source weights, which have done most of the work, the LP gets a third of that freedom. It
/// gets none while a class has fewer rows than this, or few for its many rivals.
constexpr double kBlendRootRowsPerDeviation = 36;
constexpr double kBlendMostDeviation = 0.6;
constexpr double kBlendLeastRows = 10;

/// The share of max_time that folds may take, so that some is left for the final fit.
constexpr double kFoldsShare = 0.75;

// Source weights.

/// A rare class hardly moves the plain log loss, which leaves its likelihood ratios ill calibrated.
/// Equal class totals go too far: the few hardest of its rows then decide the weights. So a row's
/// cost is its class's total to this power, unless the class has too few rows to rely on.
constexpr double kClassTotalPower = -0.75;
constexpr double kLeastReliableRows = 10;

/// Two classes have one offset between them, which any rows can settle. Many classes have few rows
/// for each, so their offsets are drawn towards the centred sources' own, with a deviation of 1/2.
constexpr double kBinaryOffsetPrecision = 0.05;
constexpr double kOffsetPrecision = 4;

/// A source is useless if its gain in log loss over the priors is one that chance gives about once
/// in a hundred times, and is also far below the best source's.
constexpr double kGainByChance = 3;
constexpr double kShareOfBestGain = 0.1;

/// Of a weight's prior, in units of its mean: a deviation of 0.7 times that mean.
constexpr double kWeightPrecision = 2;

/// Of the fused scores, in log odds, when no source has shown its use.
constexpr double kFaintSpread = 0.1;

/// One wild row would decide a source's centre and weight. So no line may lie more than this many
/// times as far from the median line as the bulk of any class does.
constexpr double kWildLine = 5;
constexpr double kBulkOfLines = 0.98;

// Densities.

/// A score sums the errors of every feature's density, so the more features there are per row of a
/// class, the more it pays to widen the pooled bandwidth, and to shrink towards the prior.
constexpr double kMostWidening = 4;
constexpr double kLeastShrinkage = 0.5;
constexpr double kMostShrinkage = 3;

/// The pooled rule: this factor on the deviation within the classes, or on this share of the
/// overall one if that is more, so that a feature constant within its classes keeps a bandwidth.
constexpr double kPooledFactor = 1.5;
constexpr double kOverallShare = 0.05;

/// Dense ranks get this multiple of the normal rule, which leaves a posterior little more than a
/// slope and a bend. Sparse data rank their zeros near 1/2 and the rest near 1, and the kernel has
/// to keep those apart.
constexpr double kRankWidening = 4.5;
constexpr double kSparseRankBandwidth = 0.125;

/// The rule for ranks pools the variance within the classes with this many samples' worth of a
/// uniform feature's, so that no feature gains much by looking tight in a few rows.
constexpr double kRankPriorSamples = 30;

/// Data count as sparse if this share of a typical feature's values are tied.
constexpr double kTiedShare = 0.8;

/// With signed weights, accuracy is flat from about 3 to 10.
constexpr double kSignedDeviation = 4;

/// Where LFDM's sum rule is near chance, so is the model: it gets at most this multiple of that
/// rule's sharpness. But it keeps the least one, lest the priors alone decide every label.
constexpr double kMostSharpnessGain = 4;
constexpr double kLeastSharpness = 0.3;

/// For each row of a class. It about halves LFDM's offsets, which rest on the same few rows as all
/// else.
constexpr double kFeatureOffsetPrecision = 0.1;

// Kernel members.

struct Recipe {
  Index metric;
  Shape shape;
  double ridge;  ///< Against a kernel whose diagonal is about 1.
  /// Missing cells make the kernel noisy, so this times their share is added to the ridge.
  double ridge_per_gap = 0;
};

/// fit/kernels/pool_training.hpp says what each member is for. Accuracy changes little within a
/// factor of three of each ridge.
inline constexpr std::array kOfOneView{Recipe{Pool::kFocused, Shape::narrow_gaussian, 0.1},
                                       Recipe{Pool::kBroad, Shape::cauchy, 0.03}};
inline constexpr std::array kOfAllViews{Recipe{Pool::kFocused, Shape::gaussian, 0.03, 4},
                                        Recipe{Pool::kBroad, Shape::linear, 0.2}};

/// Up to this many rows, each is a centre. Beyond that there are as many centres as take about the
/// same time, down to a fixed number.
constexpr Index kMaxExactRows = 4096;
constexpr Index kLeastCentres = 1024;

/// A view with this many varying columns, this empty, is a bag of words.
constexpr Index kWordsWidth = 20;
constexpr double kWordsDensity = 0.2;

/// A view's skill counts beyond four times the mean of what noise explains, in its own units. On
/// few rows the members can miss a weak view's use, so its class means can earn it a little.
constexpr double kSkillByChance = 8;
constexpr double kMostSkillOfMeans = 0.05;

}  // namespace lindep::defaults
