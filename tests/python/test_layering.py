"""Dependencies run one way: a part of the code uses only the parts listed before it."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGE, CORE = ROOT / "python" / "lindep", ROOT / "cpp" / "src"

PYTHON_LAYERS = """
    _core _platform _input _runtime _base datasets metrics lp combiners _members _estimators
    _diagnostics _storage _compare plot _benchmark _cli _legacy pickling __init__ __main__
""".split()  # noqa: SIM905
CPP_LAYERS = """
    platform base numeric model linalg
    lp/tuning lp/log lp/problem lp/quantized lp/screen lp/sift lp/refine lp/finish lp
    fit rivals library
""".split()  # noqa: SIM905


def layer(path, layers):
    """The place of the longest name that starts a path, such as lp/screen/pdhg."""
    names = [name for name in layers if f"{path}/".startswith(f"{name}/")]
    assert names, f"{path} is in no layer"
    return layers.index(max(names, key=len))


def imports(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for name in (prefix + alias.name for alias in node.names):
                if name.partition(".")[0] == "lindep":
                    path = name.partition(".")[2].replace(".", "/")
                    top = path.partition("/")[0]
                    yield path if top and any(PACKAGE.glob(f"{top}*")) else "__init__"


def includes(file):
    """Without the public headers, which any layer may use."""
    return re.findall(r'#include "(?!lindep/)(.+)\.hpp"', file.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("root", "pattern", "uses", "layers"),
    [(PACKAGE, "*.py", imports, PYTHON_LAYERS), (CORE, "*.?pp", includes, CPP_LAYERS)],
    ids=["Python", "C++"],
)
def test_no_file_uses_a_later_layer(root, pattern, uses, layers):
    edges = [
        (file.relative_to(root).with_suffix("").as_posix(), used)
        for file in root.rglob(pattern)
        for used in uses(file)
    ]
    assert len(edges) > 100
    assert not [(a, b) for a, b in edges if layer(b, layers) > layer(a, layers)]


def test_public_headers_include_no_private_ones():
    headers = list((ROOT / "cpp" / "include").rglob("*.hpp"))
    assert headers
    assert not [(file.name, used) for file in headers for used in includes(file)]


def test_no_code_reads_another_objects_private_attributes():
    def is_foreign(node):
        private = isinstance(node, ast.Attribute) and re.match("_[a-z]", node.attr)
        return private and ast.unparse(node.value) not in ("self", "cls", "super()")

    trees = {file: ast.parse(file.read_text(encoding="utf-8")) for file in PACKAGE.rglob("*.py")}
    assert not [
        (name, node.lineno)
        for name, tree in trees.items()
        for node in ast.walk(tree)
        if is_foreign(node)
    ]


def test_no_two_headers_define_one_name():
    """The linker would take one class's destructor for the other's, and say nothing."""
    headers = CORE.rglob("*.hpp")
    definition = re.compile(r"^(?:class|struct|enum class) (\w+)[^;<]*?\{", re.MULTILINE)
    names = [name for header in headers for name in set(definition.findall(header.read_text()))]
    assert [name for name in set(names) if names.count(name) > 1] == []


@pytest.mark.parametrize(
    ("root", "pattern", "asks"),
    [
        (
            PACKAGE,
            "*.py",
            r"sys\.platform|os\.name|import resource|_at_fork|forkserver|SIG(?!INT|_)",
        ),
        (ROOT / "cpp", "*.?pp", r"_WIN32|__APPLE__|__linux__|<(sys/\w+|unistd|windows|dlfcn)\.h>"),
    ],
    ids=["Python", "C++"],
)
def test_only_the_platform_layer_knows_the_system(root, pattern, asks):
    files = [file for file in root.rglob(pattern) if re.search(asks, file.read_text("utf-8"))]
    assert files
    assert [x for x in files if "platform" not in str(x.relative_to(root))] == []
