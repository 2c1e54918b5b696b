from pathlib import Path

import lindep


def test_the_python_and_cpp_packages_have_one_version():
    cmake = (Path(__file__).parents[2] / "CMakeLists.txt").read_text()
    assert f"project(lindep VERSION {lindep.__version__} " in cmake
