import pytest

from lindep._cli.main import main


@pytest.fixture
def run(capsys):
    def run(line, status=0):
        try:
            assert main([*line.split(), "--quiet"]) == status, capsys.readouterr().err
        except SystemExit as ending:
            assert ending.code == status  # noqa: PT017
        return capsys.readouterr()

    return run
