"""What the two combiners share that the compiled core fits."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

from lindep import _core
from lindep._base.explanation import Explanation
from lindep._base.fusion import FusedClassifier
from lindep._base.handle import Handle
from lindep._input.outputs import Outputs
from lindep._input.targets import Targets
from lindep._input.views import default_names
from lindep.combiners._base import OnOutputs


class FusedCombiner(FusedClassifier, OnOutputs):
    @property
    def n_features_in_(self) -> int:
        return self.model_.core.n_sources

    @property
    def source_names_(self) -> list[str] | None:  # type: ignore[override]
        return self.model_.source_names or None

    @property
    def source_columns_(self) -> dict[str, list[str] | None] | None:  # type: ignore[override]
        return self.model_.note("source_columns")

    def explain(self, X: Any) -> Explanation:
        """Return each source's exact contribution to the class scores of X."""
        terms, _ = self._call("explain", X)
        return Explanation(terms, terms, self.intercept_, self._names, self._names, self.classes_)

    @property
    def _names(self) -> list[str]:
        return self.source_names_ or default_names(self.n_features_in_)

    def _fit_job(self, job: _core.Job, outputs: Outputs, targets: Targets) -> Handle:
        self._set_fusion(job, targets, self.cv)
        with _naming(lambda: list(outputs.tables)):
            return self._solve(job, targets, monotonic(), source_columns=outputs.columns)

    def _call(self, method: str, X: Any, *settings: float) -> Any:
        with _naming(lambda: self._names):
            return super()._call(method, X, *settings)


@contextmanager
def _naming(names: Callable[[], list[str]]) -> Iterator[None]:
    """The core knows the sources by number. Put their names into its messages."""
    try:
        yield
    except ValueError as error:
        error.args = (
            re.sub(r"(?<=of source )\d+", lambda k: repr(names()[int(k[0])]), str(error)),
        )
        raise
