"""Redraw the tutorials' pictures by running their code: ``python docs/draw_pictures.py``."""

import re
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib
from PIL import Image

DOCS = Path(__file__).resolve().parent


def main() -> None:
    matplotlib.use("agg")
    with TemporaryDirectory() as folder, chdir(folder):
        for page in sorted(DOCS.glob("tutorial-*.md")):
            blocks = re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
            exec("\n".join(blocks), {})
        for path in Path().glob("*.png"):
            with Image.open(path) as picture:  # A palette makes the file several times smaller.
                few_colours = picture.convert("RGB").quantize(64, Image.Quantize.MAXCOVERAGE)
                few_colours.save(DOCS / path.name, optimize=True)


if __name__ == "__main__":
    main()
