"""Tables 4 to 6 and Figure 6: action recognition on Weizmann and KTH, split by person."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut
from tqdm import tqdm

from bench.paper import cuboids, videos
from bench.paper.context import Context, MissingDataError
from bench.paper.figure import draw_figure_6
from bench.paper.methods import (
    BANDWIDTHS,
    COARSE_NUS,
    COSTS,
    classifier_rules,
    exponential_kernel,
    feature_rules,
    fuse_features,
    fuse_kernels,
    fuse_scores,
    kde_posteriors,
    kernel_svms,
)
from bench.paper.printed import TABLES_4_TO_6
from bench.paper.protocol import Outcome, Split, by_method, summary
from bench.paper.tables import Table

# The training, validation and test persons of Schuldt, Laptev and Caputo.
KTH_PERSONS = (
    (11, 12, 13, 14, 15, 16, 17, 18),
    (1, 4, 19, 20, 21, 23, 24, 25),
    (2, 3, 5, 6, 7, 8, 9, 10, 22),
)


@dataclass(frozen=True)
class Actions:
    name: str
    source: str
    videos: list[videos.Video]
    y: NDArray
    splits: list[Split]
    n_words: int


@dataclass(frozen=True)
class Encoding:
    """The videos as one split sees them: its vocabularies never met its test persons."""

    split: Split
    bags: dict[str, NDArray]
    kernels: dict[str, NDArray]
    svms: dict[str, Outcome]
    scores: NDArray


def _labels(clips: list[videos.Video]) -> tuple[NDArray, NDArray]:
    """Each video's class index and person."""
    persons, actions = np.transpose([(clip.person, clip.action) for clip in clips])
    return np.unique(actions, return_inverse=True)[1], persons


def _folds(context: Context) -> GroupKFold:
    return GroupKFold(context.size(full=4, quick=2))


def load_weizmann(context: Context) -> Actions:
    if context.data and (clips := videos.find_videos(context.data, videos.WEIZMANN_NAME)):
        source = "videos"
    elif path := context.find(videos.SILHOUETTES):
        clips, source = videos.load_silhouettes(path), "stand-in silhouettes"
    else:
        raise MissingDataError(f"it needs videos such as daria_bend.avi, or {videos.SILHOUETTES}")
    y, persons = _labels(clips)
    splits = [
        Split.of(y, train, test, _folds(context), groups=persons)
        for train, test in LeaveOneGroupOut().split(y, groups=persons)
    ]
    return Actions("Weizmann", source, clips, y, splits, context.size(full=100, quick=6))


def load_kth(context: Context) -> Actions:
    if not (context.data and (clips := videos.find_videos(context.data, videos.KTH_NAME))):
        raise MissingDataError("it needs videos such as person01_boxing_d1_uncomp.avi")
    y, persons = _labels(clips)
    train, validation, test = (np.flatnonzero(np.isin(persons.astype(int), p)) for p in KTH_PERSONS)
    if not (train.size and validation.size and test.size):
        raise ValueError(f"KTH needs videos of some person from each of the sets {KTH_PERSONS}.")
    split = Split.of(y, train, test, _folds(context), validation=validation, groups=persons)
    return Actions("KTH", "videos", clips, y, [split], context.size(full=600, quick=6))


def _costs(context: Context) -> tuple[float, ...]:
    return context.size(full=COSTS, quick=(10,))


def encode(actions: Actions, context: Context) -> Iterator[Encoding]:
    described = []
    for clip in tqdm(actions.videos, desc=f"{actions.name}, descriptors"):
        try:
            described.append(context.cached(cuboids.describe)(clip.read()))
        except ValueError as error:
            raise ValueError(f"Video {clip.action!r} of person {clip.person!r}: {error}") from error
    for split in tqdm(actions.splits, desc=actions.name):
        bags = {
            name: context.cached(cuboids.bags_of_words)(
                [video[name] for video in described], split.known, actions.n_words
            )
            for name in described[0]
        }
        kernels = {
            name: exponential_kernel(-additive_chi2_kernel(bag), split.train)
            for name, bag in bags.items()
        }
        svms = context.cached(kernel_svms)(kernels, actions.y, split, split.tuning, _costs(context))
        yield Encoding(split, bags, kernels, *svms)


def run(load: Callable[[Context], Actions], context: Context) -> list[Table]:
    actions = load(context)
    y, nus = actions.y, context.size(full=np.arange(1, 10) / 10, quick=(0.3, 0.7))
    untuned = feature_rules(nus=[0.5], shrinkages=[0.1])
    rules = context.size(full=feature_rules(COARSE_NUS), reduced=untuned, quick=untuned)
    views, features, classifiers = [], [], []
    for encoding in encode(actions, context):
        split, X = encoding.split, np.hstack(list(encoding.bags.values()))
        views.append(encoding.svms)
        classifiers.append(fuse_scores(classifier_rules(nus), encoding.scores, y, split))
        features.append(fuse_kernels(encoding.kernels, y, split, _costs(context)))
        for estimate, bandwidth in BANDWIDTHS.items():
            density = kde_posteriors(bandwidth=bandwidth)
            outcomes = fuse_features(rules, X, y, split.first_folds(1), density)
            features[-1] |= {f"{name} ({estimate})": each for name, each in outcomes.items()}

    where = f"{actions.name}, {len(y)} {actions.source}"
    truth = np.concatenate([y[split.test] for split in actions.splits])
    figure = draw_figure_6(where, by_method(classifiers), by_method(features), truth)
    figure.savefig(context.output / f"{actions.name.lower()}.png", dpi=110)
    printed = TABLES_4_TO_6[actions.name]
    return [
        Table(
            f"{title}: {where}",
            {name: summary(runs, printed.get(name)) for name, runs in by_method(results).items()},
        )
        for title, results in [
            ("Table 4, single descriptors", views),
            ("Tables 5 and 6, feature level", features),
            ("Table 6, classifier level", classifiers),
        ]
    ]
