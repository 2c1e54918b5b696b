"""What a user must be told about the members: their errors, their classes and their coverage."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Number

import numpy as np

from lindep._input.items import count_gaps
from lindep._input.tables import Table
from lindep._input.targets import Targets
from lindep._members.member import Member

_NAN_REMEDY = "Use a classifier that accepts NaN, or a pipeline with an imputer."


@contextmanager
def blaming(member: Member) -> Iterator[None]:
    """Put the source's name into any error, which keeps its type."""
    try:
        yield
    except Exception as error:
        blame = f"Source {member.name!r} failed."
        if len(error.args) < 2:
            error.args = (" ".join([blame, *map(str, error.args)]),)
        if member.name not in str(error):
            error.add_note(blame)
        raise


def check_frozen_classes(member: Member, classes: np.ndarray) -> None:
    """A fitted classifier may know more classes than y, or fewer, but not other numbers."""
    own, labels = member.classes, classes.tolist()
    extra = [label for label in own if label not in labels]
    lacking = [label for label in labels if label not in own]
    renumbered = extra and lacking and isinstance(labels[0], Number)
    if renumbered or len(labels) - len(lacking) < 2:
        raise ValueError(
            f"Source {member.name!r} failed. Its classes {own} are not those of y, {labels}. "
            "Give y the labels that it was fitted on."
        )
    if extra:
        warnings.warn(
            f"Source {member.name!r} also knows the classes {extra}, which y lacks. They will "
            "never be predicted.",
            stacklevel=4,
        )


def check_coverage(members: list[Member], tables: list[Table], targets: Targets) -> None:
    """Speak up if missing cells cost a source most of its rows, or no source knows a class."""
    fitted = [member for member in members if member.rows is not None]
    if not fitted:
        raise ValueError(f"No source has usable rows of two classes. {_NAN_REMEDY}")
    for member, table in zip(members, tables, strict=True):
        present = np.count_nonzero((count_gaps(table) < table.shape[1]) * targets.weights)
        used = 0 if member.rows is None else len(member.rows)
        if 2 * used < present:
            message = f"Source {member.name!r} could use {used} of {present} rows. {_NAN_REMEDY}"
            warnings.warn(message, stacklevel=3)
    known = {label for member in fitted for label in member.classes}
    if unseen := [label for label in targets.classes.tolist() if label not in known]:
        message = f"No source has seen the classes {unseen}, so none can recognise them."
        warnings.warn(message, stacklevel=3)
