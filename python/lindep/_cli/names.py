"""Which column a name means, whether a flag gives it or a model."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

from lindep._input.levels import as_level


def folded(name: str) -> str:
    """What two spellings of a name have in common, such as Age and AGE, or 400.0 and 400."""
    return as_level(" ".join(unicodedata.normalize("NFKC", name).split())).casefold()


def match_names(wanted: Iterable[str], names: Collection[str]) -> dict[str, str]:
    """The wanted names that are among `names`, each with its spelling there.

    An exact name wins. Another spelling counts if it is the only one, and no other name wants it.
    """
    asked, offered = set(wanted), set(names)
    found = {name: name for name in asked & offered}
    alike: dict[str, list[str]] = defaultdict(list)
    for name in [*(asked - offered), *(offered - asked)] if asked - offered else []:
        alike[folded(name)].append(name)
    pairs = (pair for pair in alike.values() if len(pair) == 2)
    return found | {ours: theirs for ours, theirs in pairs if ours in asked and theirs in offered}


def listed(texts: Iterable[str], known: Collection[str]) -> list[str]:
    """A flag's names and patterns. Commas part them, except within a `known` name."""
    parted = ([text] if text in known else filter(None, text.split(",")) for text in texts)
    return [item for items in parted for item in items]


def select(texts: Iterable[str], names: list[str], known: Collection[str]) -> set[int]:
    """The places of the `names` that a flag lists, given the names in all the files."""
    items = listed(texts, known)
    exact = set(match_names(items, known).values()) if items else set()
    found = {j for j, name in enumerate(names) if name in exact}
    for pattern in (item for item in items if item not in known and re.search(r"[*?[]", item)):
        found.update(j for j, name in enumerate(names) if name and fnmatchcase(name, pattern))
    return found


def numbered_apart(names: list[str]) -> list[str]:
    """Repeated names, which gene symbols often are, become "a", "a (2)", and so on."""
    seen: Counter[str] = Counter()
    distinct, taken = [], set(names)
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        distinct.append(f"{name} ({seen[name]})" if name and seen[name] > 1 else name)
    return distinct
