"""The flags that say how a file is read: given for all files or for one, or kept from the fit."""

from argparse import Namespace
from dataclasses import dataclass
from typing import Any

PER_FILE = "id", "header", "comment", "delimiter", "encoding", "decimal", "dates"
LABELS = "labels"  # stands for the labels' file, where a view's name would


@dataclass(frozen=True)
class Flags:
    """One file's. The fit's settle only what a new file leaves open."""

    given: dict[str, Any]
    fitted: dict[str, Any]

    @classmethod
    def of(cls, options: Namespace, view: str = "") -> "Flags":
        def own(flags: dict[str, Any]) -> dict[str, Any]:
            return flags | flags.get("files", {}).get(view, {})

        return cls(own(given_flags(options)), own(options.remembered))

    def __getitem__(self, name: str) -> Any:
        return self.given.get(name, self.fitted.get(name))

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
