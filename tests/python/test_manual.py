"""The code in the manual and in the docstrings runs."""

import ast
import doctest
import importlib
import pkgutil
import re
import textwrap
from pathlib import Path

import pytest
from matplotlib import pyplot

import lindep

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^ *```python\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if BLOCK.search(page.read_text(encoding="utf-8"))
]

# What each tutorial's text says of its results.
CLAIMS = {
    "tutorial-views": lambda ran: ran["result"].results["LCDM"].difference > 0,
    "tutorial-signature": lambda ran: ran["model"].feature_importances_.argsort()[-12:].max() < 40,
    "tutorial-text": lambda ran: (
        ran["sets"][ran["is_true"]].mean() > 0.9
        and (ran["usual"] > 0.9).mean() < 0.2 < 0.5 < (ran["foreign"] > 0.9).mean()
    ),
    "tutorial-c-program": lambda ran: ran["model"].get_support().all(),
}


def docstrings():
    """Read from the source: doctest's finder skips what has a public module as `__module__`."""
    for found in pkgutil.walk_packages(lindep.__path__, "lindep."):
        module = importlib.import_module(found.name)
        source = Path(module.__file__).read_text("utf-8") if module.__file__.endswith(".py") else ""
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
                name = f"{found.name}.{getattr(node, 'name', '__doc__')}"
                text = ast.get_docstring(node) or ""
                yield doctest.DocTestParser().get_doctest(text, vars(module), name, None, None)


DOCSTRINGS = [docstring for docstring in docstrings() if docstring.examples]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page):
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        # Blank lines in front make a traceback point to the page's own line.
        source = "\n" * text.count("\n", 0, block.start(1)) + textwrap.dedent(block[1])
        exec(compile(source, page, "exec"), namespace)
    if page.name.startswith("tutorial-"):
        shown = set(re.findall(r"!\[.*\]\((.*)\)", text))
        assert shown == {path.name for path in Path().glob("*.png")}
        assert CLAIMS[page.stem](namespace)


@pytest.mark.parametrize("docstring", DOCSTRINGS, ids=lambda docstring: docstring.name)
def test_docstring(docstring):
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE)
    assert runner.run(docstring).failed == 0


def test_the_api_reference_lists_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^::: lindep\.(\w+)$", page, re.MULTILINE)) == set(lindep.__all__)
