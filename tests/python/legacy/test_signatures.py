"""Every call that a released version accepted is accepted today, with the same defaults."""

import pkgutil
from inspect import Parameter, signature
from pathlib import Path

import pytest

RECORD = Path(__file__).parents[2] / "data" / "release-0.3.0" / "signatures.txt"
# Each has its upgrade step in the changelog.
CHANGED = {"lindep.LFDMClassifier": {"tol=1e-08": "tol='auto'"}}


def parse(parameters):
    return signature(eval(f"lambda {parameters}: None"))


def breaks(recorded, today):
    """Whether some call that fits the recorded signature now fails, or means something else."""
    old, new = recorded.parameters, today.parameters
    for position, (name, was) in enumerate(old.items()):
        now = new.get(name)
        if now is None or now.kind not in (was.kind, Parameter.POSITIONAL_OR_KEYWORD):
            return True
        if was.kind < Parameter.KEYWORD_ONLY and list(new).index(name) != position:
            return True
        if was.default is not Parameter.empty and repr(now.default) != repr(was.default):
            return True
    variadic = Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD
    added = [now for name, now in new.items() if name not in old and now.kind not in variadic]
    return any(now.default is Parameter.empty for now in added)


@pytest.mark.parametrize("line", RECORD.read_text().splitlines(), ids=lambda x: x.split("(")[0])
def test_a_recorded_call_is_accepted(line):
    name, callable_, parameters = line.removesuffix(")").partition("(")
    for old, new in CHANGED.get(name, {}).items():
        parameters = parameters.replace(old, new)
    today = pkgutil.resolve_name(name)
    if callable_:
        assert not breaks(parse(parameters), signature(today)), signature(today)


@pytest.mark.parametrize(
    ("today", "broken"),
    [
        ("a, b=1, *, c=2", False),
        ("a=0, b=1, d=3, *, e=4, c=2, **more", False),
        ("a, b=1, c=2", False),
        ("a, b=1", True),
        ("a, d=3, b=1, *, c=2", True),
        ("a, *, b=1, c=2", True),
        ("a, /, b=1, *, c=2", True),
        ("a, b=5, *, c=2", True),
        ("a, b, *, c=2", True),
        ("a, b=1, *, c=2, d", True),
    ],
)
def test_only_additions_pass(today, broken):
    assert breaks(parse("a, b=1, *, c=2"), parse(today)) == broken
