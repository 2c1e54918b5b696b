import re
import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_fusion_beats_every_source_alone(path, capsys):
    runpy.run_path(str(path), run_name="__main__")
    output = capsys.readouterr().out
    sign = -1 if "EER" in output else 1
    alone = [sign * float(figure) for figure in re.findall(r"alone: ([\d.]+)%", output)]
    assert len(alone) >= 3
    assert sign * float(re.search(r"Fused: ([\d.]+)%", output)[1]) > max(alone)
