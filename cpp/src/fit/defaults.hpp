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

/// Where sources are good at different classes, that freedom is tripled for as long as the last
/// step lowered the log loss by this much for each weight, which is twice Akaike's penalty.
constexpr double kGainPerWeight = 2;

/// The share of max_time that folds may take, so that some is left for the final fit.
constexpr double kFoldsShare = 0.75;

// Selection.

/// Fewer columns than this are too few to fit a mixture to, and cost little to keep.
constexpr Index kLeastColumnsToCut = 100;

/// The mixture's signal strengths double from this one. Weaker signal cannot be told from noise.
constexpr double kWeakestSignal = 0.25;

/// EM steps for that mixture, from equal masses. It is then smooth, and has nearly converged.
constexpr int kLawSteps = 300;

/// The models weigh their columns, so they lose less to noise than a plain sum does. A cut must
/// raise that sum's ratio of signal to noise by this factor.
constexpr double kGainOfCut = 1.5;

/// A view is at chance if less than this share of its statistics is signal. It is dropped if the
/// others are this many times better without it.
constexpr double kShareAtChance = 0.25;
constexpr double kGainOfDroppingView = 1.5;

/// Above this share of signal in what the kept columns show, other rows would choose much the same.
/// Below it, so many folds choose anew.
constexpr double kReliableChoice = 0.97;
constexpr Index kSelectionFolds = 5;

/// Columns often lack the same rows, so this many are enough to keep for their gaps alone.
constexpr Index kMostGapsKept = 32;

/// Two rows that agree in so many filled cells are taken for copies.
constexpr Index kCellsOfCopy = 16;

/// The screen cannot test the means of fewer groups than this.
constexpr Index kFewSites = 20;

/// Leaving out one row of a related set flatters LFDM. That matters if the sets are fewer than this
/// share of the rows, and fewer than this many for each weight.
constexpr double kUnrelatedShare = 0.8;
constexpr Index kSetsPerWeight = 10;

/// The screen tests each column alone, so it misses those that tell only together. If the rows are
/// enough to learn that, and the table is small, the members are also fitted to every column. That
/// fit stands if its held-out log loss is below this share of the other's, by this much.
constexpr Index kRowsPerUncutColumn = 2;
constexpr Index kMostUncutCells = Index{1} << 22U;
constexpr double kUncutLossShare = 0.9;
constexpr double kUncutGain = 10;

/// A signature is picked among so many of the best columns. Each pick takes this share of what it
/// explains: whole steps fit the noise of few rows. Hundreds of picks have explained all.
constexpr Index kSignatureCandidates = 2000;
constexpr double kSignatureStep = 0.5;
constexpr Index kMostGreedyPicks = 300;

// Source weights.

/// A rare class hardly moves the plain log loss, which leaves its likelihood ratios ill calibrated.
/// Equal class totals go too far: the few hardest of its rows then decide the weights. So a row's
/// cost is its class's total to this power, unless the class has too few rows to rely on. The
/// rarest of the others then still count for this share of the commonest.
constexpr double kClassTotalPower = -0.75;
constexpr double kLeastClassShare = 0.5;
constexpr double kLeastReliableRows = 10;

/// Where those costs lower the commonest class's log share by more, the blend is calibrated anew.
constexpr double kUnequalClasses = 0.1;

/// Two classes have one offset between them, which any rows can settle. Many classes have few rows
/// for each, so their offsets are drawn towards the centred sources' own, with a deviation of 1/2.
constexpr double kBinaryOffsetPrecision = 0.05;
constexpr double kOffsetPrecision = 4;

/// A source is useless if its gain in log loss over the priors is one that chance gives about once
/// in a hundred times, and is also far below the best source's.
constexpr double kGainByChance = 3;
constexpr double kShareOfBestGain = 0.1;

/// Among this many sources that are each no better than the best of as many useless ones, some
/// would be kept by luck. They are all dropped, unless their sum beats chance.
constexpr Index kManyWeakSources = 20;

/// A source's own temperature only sets the scale of its prior, so this many rows of each class
/// are enough for it.
constexpr Index kRowsToCalibrate = 4096;

/// Two sources count as copies by exp(-(1 - r) / this), where r is the correlation of their errors
/// on so many rows. Models that are merely alike, with r up to 0.95, count in full.
constexpr double kCopyDistance = 0.01;
constexpr Index kRowsToCompare = 512;

/// The deviations that a calibrated source's weight may have under its prior. The search for the
/// greatest evidence starts at the second. The common factor is uncertain by its own size.
inline constexpr std::array kWeightWidths{0.05, 0.12, 0.3, 1.0, 3.0};
constexpr double kCommonFactorPrecision = 1;

/// A negative weight rests on the small differences between sources, which few rows cannot show.
constexpr double kRowsForNegativeWeights = 200;

/// A match score between 0 and 1 looks like a probability, and must never count against a match.
/// But matchers are few, so this many such columns are taken for classifiers.
constexpr Index kManyColumns = 10;

/// Raw scores are taken as logarithms if their middle four fifths span this factor. The squares of
/// normal scores span less.
constexpr double kSpanOfRatios = 300;

/// Log probabilities are compressed below this, or below this quantile of a source's own if that
/// is lower. A source that is sure and wrong then has no veto.
constexpr double kHighestKnee = -10;
constexpr double kKneeQuantile = 0.1;

/// The spread of the fused scores, in log odds, when no source is better than chance.
constexpr double kSpreadAtChance = 0.1;

/// One wild row would decide a source's centre and weight. So no line may lie more than this many
/// times as far from the median line as the bulk of any class does.
constexpr double kOutlyingLine = 5;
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

/// All classes share one bandwidth in a feature whose commonest value has this share of the rows.
constexpr double kCommonValue = 0.3;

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

/// nu is this multiple of its value for a zero margin. It is at least the weights per row, since a
/// smaller one lets a few rows decide them, within these bounds; the upper is a share of the
/// rivals.
constexpr double kNuHeadroom = 1.05;
constexpr double kLeastNu = 0.1;
constexpr double kMostNu = 0.95;

/// max_deviation for independent features, with one row for each weight.
constexpr double kDeviationByRows = 0.3;

/// Beside many copies of one feature, the others need large weights. But among few features, such a
/// weight would let one decide alone.
constexpr double kFeaturesPerDeviation = 6;
constexpr double kMostFeatureDeviation = 8;

/// A feature of a tall table is ranked if the classes then explain this many times more of its
/// variance, and more by this many times what chance explains.
constexpr double kGainOfRanks = 1.5;
constexpr double kGainOfRanksByChance = 2;

/// With signed weights, accuracy is flat from about 3 to 10.
constexpr double kSignedDeviation = 4;

/// Signed weights can separate any training rows, so only nu keeps them from fitting a few. It
/// counts pairs of a row and a rival class, and so grows by this for each rival beyond nine. That
/// also shortens the fit.
constexpr double kSignedNuPerRival = 0.125;

/// Where LFDM's sum rule is near chance, so is the model: it gets at most this multiple of that
/// rule's sharpness. But it keeps the least one, lest the priors alone decide every label.
constexpr double kMostSharpnessGain = 4;
constexpr double kLeastSharpness = 0.3;

/// So many sources show, to about a percent, what leaving each row out does to its scores.
constexpr double kSourcesToCalibrate = 8192;

/// The penalty on LFDM's offsets, for each row of a class. It about halves them, since they rest on
/// the same few rows as the weights.
constexpr double kFeatureOffsetPrecision = 0.1;

// Votes.

/// A view votes if it has so many columns that are not empty, and at most this share of their cells
/// is filled. Fewer or fuller columns also tell by their zeros, which only densities read.
constexpr Index kLeastVotingColumns = 100;
constexpr double kSparseFill = 0.2;

/// The linear link is a class's count over the column's total plus this, and the log link is
/// log(1 + this times the count). A filled cell counts about 1.
constexpr double kVotePull = 4;
constexpr double kVoteLogScale = 2;

/// A column with fewer filled cells cannot show by itself that it tells of the class.
constexpr Index kLeastScreenedCells = 4;

/// A column with fewer filled cells has no median of its own, and shares its view's.
constexpr Index kCellsForThreshold = 8;

/// In a sparse view, a column that is all but full keeps its densities. So do the fullest of the
/// others that are not sparse, one for so many rows of a class. More would drown a table in the
/// same view (clothing), and with none the words of acm lose a point.
constexpr double kAlwaysDenseFill = 0.98;
constexpr Index kRowsPerDenseColumn = 8;

/// Dense columns get an LP if their sum rule takes this share off the votes' log loss. The common
/// words of authors50 do not, and their LP would take longer than all the rest.
constexpr double kGainOfDenseColumns = 0.03;

/// The votes' max_deviation is the root of a weight's mean number of cells, times this. With more,
/// the LP fits the noise of rare words (pcmac); with less, it misses their dependence (acm).
constexpr double kVoteDeviationPerRootCell = 0.07;
constexpr double kMostVoteDeviation = 0.2;

/// The LP changes the votes' accuracy little, so its sharpness counts less than for densities.
constexpr double kVoteTrust = 0.25;

// Kernel members.

enum class Reads : std::uint8_t { one_view, all_views, ranks };

struct Recipe {
  Reads reads;
  Index metric;
  Shape shape;
  double ridge;  ///< Against a kernel whose diagonal is about 1. The Laplace kernel's is learnt.
  /// Missing cells make the kernel noisy, so this times their share is added to the ridge.
  double ridge_per_gap = 0;
};

/// fit/kernels/pool_training.hpp says what each member is for.
inline constexpr std::array kRecipes{
    Recipe{Reads::one_view, Pool::kFocused, Shape::narrow_gaussian, 0.1},
    Recipe{Reads::one_view, Pool::kBroad, Shape::cauchy, 0.03},
    Recipe{Reads::all_views, Pool::kFocused, Shape::gaussian, 0.03, 4},
    Recipe{Reads::all_views, Pool::kBroad, Shape::linear, 0.2},
    Recipe{Reads::ranks, Pool::kFocused, Shape::laplace, 0}};

/// Up to this many rows the work is small, and is done in double precision.
constexpr Index kMostRowsInDouble = 512;

/// The centres of a member that has too many rows for each to be one. From kRowsOfMostCentres on
/// they shrink slowly to half, so the time still grows with the rows.
constexpr double kUsualCentres = 2048;
constexpr double kRowsOfMostCentres = 10'000;

/// The less noise there is, the more detail is worth fitting. So the number of centres follows the
/// cube root of this over the learnt ridge, within these factors.
constexpr double kUsualRidge = 0.1;
constexpr double kLeastDemand = 0.75;
constexpr double kMostDemand = 2;

/// After a pilot on so many rows, a member gets all the centres if it has this share of the
/// leader's weight, and otherwise one in so many.
constexpr Index kPilotRows = 384;
constexpr double kLeadingShare = 0.3;
constexpr Index kLesserCentres = 6;

/// The Laplace kernel's weights are learnt on so many rows, in so many steps, and their logarithms
/// have a normal prior of this precision. They make the held-out scores look too good unless the
/// rows, and any groups, are many for each column.
constexpr Index kLearningRows = 500;
constexpr int kLearningSteps = 15;
constexpr double kLogWeightPrecision = 0.5;
constexpr Index kLeastLearningRows = 100;
constexpr Index kRowsPerLearntColumn = 8;
constexpr Index kGroupsPerLearntColumn = 2;
constexpr Index kMostLearntColumns = 128;

/// Coordinates are cut at this many deviations. A column has wild cells if the deviation shrinks
/// tenfold without those beyond kBulkDeviations, which finds up to a fifth of them. They are then
/// cut just beyond the others.
constexpr double kMostDeviations = 10;
constexpr double kBulkDeviations = 2;
constexpr double kWildDeviations = 3.5;

/// A sentinel is a column's extreme value, if so many rows have it and it lies this many times
/// further from the other values than they range.
constexpr double kSentinelRows = 5;
constexpr double kSentinelDistance = 5;

/// A column that is observed in less than this share of its view's rows counts less in proportion.
constexpr double kUsuallyObserved = 0.6;

/// A column of so few levels gets an indicator for each. Of more, only those with this share of the
/// rows do. If the others make up this share of the rows, the column gets a member of its own,
/// whose counts are drawn to the priors by one of these numbers of rows.
constexpr Index kFewLevels = 12;
constexpr double kCommonLevel = 0.02;
constexpr double kRareRowsForMember = 0.1;
inline constexpr std::array kLevelPulls{0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0};

/// So many views of at most so many columns are too weak one by one, and also count as one view.
constexpr Index kManyViews = 4;
constexpr Index kNarrowView = 5;

/// A wider view stays sparse even if it looks like a table. Words also count as amounts if they are
/// too few for a vocabulary, or if the classes explain this share of the variance of the rows'
/// totals.
constexpr Index kWidestTable = 2000;
constexpr Index kLeastVocabulary = 200;
constexpr double kTellingTotals = 0.15;

/// A view with this many varying columns, this empty, is a bag of words.
constexpr Index kWordsWidth = 20;
constexpr double kWordsDensity = 0.2;

/// A view's skill counts beyond four times the mean of what noise explains, in its own units. On
/// few rows the members can miss a weak view's use, so its class means can earn it a little.
constexpr double kSkillByChance = 8;
constexpr double kMostSkillOfMeans = 0.05;

}  // namespace lindep::defaults
