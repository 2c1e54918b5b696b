"""Which class each named column of a source's scores stands for."""

from collections.abc import Mapping, Sequence
from itertools import takewhile

import numpy as np

from lindep._input.tables import Table, column_names, header, match_columns, take_columns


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
    return ordered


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
