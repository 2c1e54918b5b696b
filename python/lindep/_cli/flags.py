"""How a file is read: by the flags, for all files or for one, and by what the fit remembers."""

from argparse import Namespace
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

PER_FILE = "id", "header", "comment", "delimiter", "encoding", "decimal", "dates", "base"
LABELS = "labels"  # stands for the labels' file, where a view's name would


@dataclass(frozen=True)
class Flags:
    """One file's."""

    given: dict[str, Any]
    fitted: dict[str, Any] = field(default_factory=dict)  # those that were given to fit
    found: dict[str, Any] = field(default_factory=dict)  # what fit finds out; its readers fill it
    headings: Collection[str] | None = None  # those that a model knows; None in fit
    are_outputs: bool = False  # other models' saved outputs, and not features

    @classmethod
    def of(cls, options: Namespace, view: str = "", in_fit: str = "") -> "Flags":
        """`in_fit` is the view's name as the model spells it."""
        given, fitted = (
            flags | flags.get("files", {}).get(name, {})
            for flags, name in ((given_flags(options), view), (options.remembered, in_fit))
        )
        found = dict(options.remembered.get("found", {}).get(in_fit, {}))
        return cls(given, fitted, found, options.headings, options.method == "blend")

    def __getitem__(self, name: str) -> Any:
        return self.fitted.get(name) if self.settled(name) is None else self.settled(name)

    def settled(self, name: str) -> Any:
        """An answer that the file's own contents do not overrule."""
        return self.given.get(name, self.found.get(name))

    def all(self, name: str) -> list[str]:
        return [*self.given[name], *self.fitted.get(name, [])]


def given_flags(options: Namespace) -> dict[str, Any]:
    """As a model file keeps them. Those written NAME=VALUE, for one file, are under "files"."""
    flags = {"missing": options.missing, "ignore": options.ignore, "files": {}}
    flags["words"] = list(filter(None, [options.target, options.groups, *options.categorical]))
    names = {LABELS, *dict(options.view)}
    for flag in PER_FILE:
        for text in getattr(options, flag):
            name, _, value = text.partition("=")
            if value and name in names:
                flags["files"].setdefault(name, {})[flag] = value
            elif value and flag != "id":
                raise ValueError(f"--{flag} {text}: there is no --view {name!r}.")
            else:
                flags[flag] = text
    return flags
