"""What ViewScores and LCDMClassifier share: members on views, the user's and the core's."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import Tags

from lindep import _core
from lindep._base.compiled import Block, Selecting
from lindep._base.handle import core_layout
from lindep._input.column_store import offered, with_sparse_read
from lindep._input.features import Features
from lindep._input.folds import Folds, check_fold_count, held_out_folds
from lindep._input.panel import Panel
from lindep._input.parameters import is_auto, set_selection, text, time_limit
from lindep._input.samples import check_paired
from lindep._input.targets import Targets
from lindep._members import own
from lindep._members.importances import column_shares
from lindep._members.member import Member
from lindep._members.parameters import MemberParameters, member_paths
from lindep._members.wrappers import is_pairwise
from lindep._runtime.progress import reading

_BLOCK_LOGITS = 1 << 24  # The user's members are asked for about this many at a time.


@dataclass(frozen=True)
class Training:
    job: _core.Job
    features: Features
    targets: Targets
    members: list[Member]  # the user's, not yet fitted
    cv: Any


class WithMembers(Selecting, MemberParameters):
    members_: list[Member]  # The user's own, which come before the core's.

    @property
    def source_names_(self) -> list[str]:
        return self.model_.source_names

    def _plan(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> Training:
        """Check all the input, before any member is fitted."""
        check_paired(X, y, sample_weight=sample_weight, groups=groups)
        has_own = not all(is_auto(each) for _, each in member_paths(self.estimators))
        features = Features.of(X, self.views, items=has_own)
        views = list(features.layout.spans)
        members, pooled = own.plan(self.estimators, views, self.random_state)
        if items := [view for view in pooled if view in features.items]:
            raise ValueError(f'"auto" takes only tables: give view {items[0]!r} a classifier.')
        features = features.with_levels(pooled)
        targets = Targets.of(y, features.n_rows, sample_weight, groups)
        features = features.with_levels_of(targets.weights)
        with reading(getattr(self, "verbose", 0) or 0, time_limit(self)) as tick:
            features = with_sparse_read(features, tick)[0]
        matrix, columns = offered(features, pooled)
        layout = core_layout(targets.classes, features.layout, columns, [m.name for m in members])
        job = _core.Job(matrix, layout, targets.labels, targets.sample_weight)

        cv = list(self.cv) if isinstance(self.cv, Iterator) else self.cv  # It serves several steps.
        set_selection(job, self.max_features, targets.groups)
        place = {view: i for i, view in enumerate(views)}
        job.set_members(
            outside_views=[place[str(member.view)] for member in members],
            pooled_views=[place[view] for view in pooled],
            splits=self._hold_outs(cv, targets) if pooled else [],
            combiner=text(getattr(self, "combiner", "auto"), "combiner"),
        )
        return Training(job, features, targets, members, cv)

    def _hold_outs(self, cv: Any, targets: Targets) -> Folds:
        """Kernel members need no folds for a number as cv: they leave out each row or group."""
        if isinstance(cv, Integral | None) and (targets.groups is None or targets.groups.ndim == 1):
            check_fold_count(cv)
            return []
        return held_out_folds(cv, targets, self.random_state)

    def _fit_own(self, training: Training, *, with_shares: bool) -> list[Member]:
        """Fit the user's members, and hand the job their held-out logits."""
        members, targets = training.members, training.targets
        if not members:
            return []
        rows, tables = np.flatnonzero(targets.weights), own.tables_of(members, training.features)
        folds = [(rows, rows)]  # Frozen members are never fitted, so they need no folds.
        if not all(member.frozen for member in members):
            folds = held_out_folds(training.cv, targets, self.random_state)
        members, logits = own.cross_fit(members, tables, targets, folds, self.n_jobs)
        shares = column_shares(members, tables, targets) if with_shares else []
        training.job.set_outside(logits, shares)
        return members

    def _columns_read(self) -> np.ndarray:
        own_views = (self.views_.get(str(m.view), self.layout_.used) for m in self.members_)
        return np.concatenate([self.model_.columns, *own_views])

    def _blocks(self, X: Any) -> Iterator[Block]:
        if not self.members_:
            yield from super()._blocks(X)
            return
        features = self._read_whole(X)
        size = max(_BLOCK_LOGITS // (len(self.members_) * len(self.classes_)), 1)
        for block in features.blocks(features.layout.n_used, size):
            logits = own.logits_of(self.members_, block, self.classes_)
            yield block.matrix(self.model_.columns), logits

    def _read_whole(self, X: Any) -> Features:
        try:
            return Features.like(X, self.layout_, self.model_.note("item_views", ()))
        except ValueError as error:
            kept = self.get_support(indices=True)
            if len(kept) == len(self.layout_.used) or Panel.of(self.layout_, kept).find(X) is None:
                raise
            raise ValueError(
                f"X has only the {len(kept)} columns that were kept, but a model with classifiers "
                f"of your own needs all {self.n_features_in_}. The dropped ones may hold NaN."
            ) from error

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = any(
            is_pairwise(each) for _, each in member_paths(self.estimators)
        )
        return tags
