"""Which class each named column of a source's scores stands for."""

from collections.abc import Mapping, Sequence
from itertools import takewhile

import numpy as np
from scipy import sparse

from lindep._input.levels import FEW
from lindep._input.tables import Table, as_matrix, column_names, header, match_columns, take_columns


def order_by_class(
    tables: Mapping[str, Table],
    classes: np.ndarray,
    fitted: Mapping[str, list[str] | None],
) -> dict[str, Table]:
    """Put each source's columns in the order of `classes`.

    Columns named after the classes, such as ``cat`` or ``p_cat``, are matched by name. Others are
    matched to the source's `fitted` names, or keep their places unless the names contradict those.
    """
    labels = [str(label) for label in classes.tolist()]
    ordered, first_seen = dict(tables), dict[frozenset[str], tuple[str, list[str]]]()
    for source, table in tables.items():
        if table is None or table.shape[1] != len(labels) or not header(table):
            continue
        names = column_names(table)
        if names and (places := _places(names, labels)):
            ordered[source] = take_columns(table, np.array(places))
        elif names and fitted.get(source):
            ordered[source] = match_columns(table, fitted[source], f"source {source!r}")
        elif not fitted:
            _check_unmatched(source, header(table), labels, first_seen)
            _check_alike(source, table)
    return ordered


def check_numbering(tables: Mapping[str, Table], classes: np.ndarray) -> None:
    """Refuse pandas' default header where it could name the classes, in another order."""
    labels = [str(label) for label in classes.tolist()]
    for source, table in tables.items():
        numbers = header(table)
        if not column_names(table) and numbers != labels and set(numbers) == set(labels):
            raise ValueError(
                f"The columns of source {source!r} are numbered 0, 1, 2, ..., but the labels are "
                f"text, and sort as {labels[:4]}. Give fit each column's label as classes=."
            )


def _stems(names: Sequence[str]) -> list[str]:
    """The names without their case, and without the beginning and the end that they all share."""
    names = [name.casefold() for name in names]
    start = _n_shared(names)
    end = _n_shared([name[start:][::-1] for name in names])
    return [name[start : len(name) - end] for name in names]


def _n_shared(names: Sequence[str]) -> int:
    places = zip(*names, strict=False)
    return len(list(takewhile(lambda letters: len(set(letters)) == 1, places)))


def _places(names: Sequence[str], labels: Sequence[str]) -> list[int] | None:
    """Each label's column, if the names stand for the labels one to one."""
    for own, wanted in (names, labels), (_stems(names), _stems(labels)):
        place = {name: i for i, name in enumerate(own)}
        if len(place) == len(labels) and place.keys() == set(wanted):
            return [place[label] for label in wanted]
    return None


def _check_alike(source: str, table: Table) -> None:
    """Refuse columns that are no scores of one kind, as a fold's number beside a probability."""
    values = as_matrix(table, f"source {source!r}", check_finite=False)
    if sparse.issparse(values) or len(values := values[np.isfinite(values).all(axis=1)]) <= FEW:
        return
    are_whole, in_unit = (values % 1 == 0).all(axis=0), ((values >= 0) & (values <= 1)).all(axis=0)
    is_mixed = len(set(are_whole[np.ptp(values, axis=0) > 0])) > 1
    are_numbered = all(stem.isdecimal() for stem in _stems(header(table)))
    if values.shape[1] == 2 and not are_numbered:
        (first, shared), (_, second) = np.cov(values.T)
        # One class's probability falls as the other's rises.
        falls = shared <= -0.3 * np.sqrt(first * second)
        is_mixed |= in_unit[0] != in_unit[1] or (in_unit.all() and not falls)
    if is_mixed:
        raise ValueError(
            f"The columns {header(table)[:5]} of source {source!r} are not alike, as one score for "
            "each class would be. Leave out those that hold no scores (on the command line, with "
            "--ignore), or name them after the classes."
        )


def _check_unmatched(
    source: str,
    names: list[str],
    labels: list[str],
    first_seen: dict[frozenset[str], tuple[str, list[str]]],
) -> None:
    """Refuse names which show that the columns' places are not the classes'."""
    remedy = f"Name the columns after the classes {labels[:10]}, or pass arrays in that order."
    other, others = first_seen.setdefault(frozenset(names), (source, names))
    if others != names:
        raise ValueError(
            f"Sources {other!r} and {source!r} have the same columns in different orders. {remedy}"
        )
    place = {label.casefold(): i for i, label in enumerate(labels)}
    for i, (name, stem) in enumerate(zip(names, _stems(names), strict=True)):
        # A number may count the columns, from 0 or from 1, whatever the labels are.
        if not stem.isdecimal() and place.get(name.casefold(), place.get(stem, i)) != i:
            raise ValueError(
                f"The column {name!r} of source {source!r} is in another class's place, and not "
                f"all its columns name classes. {remedy}"
            )
