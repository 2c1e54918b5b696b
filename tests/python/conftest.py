import signal

import pytest


@pytest.fixture(autouse=True, scope="session")
def _ctrl_c_raises():
    """A shell starts its background jobs with SIGINT ignored, and the tests of Ctrl-C need it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
