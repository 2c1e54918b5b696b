"""What find_package(lindep) answers where only the runtime is installed."""

import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs CMake")
@pytest.mark.parametrize(
    ("components", "is_found"),
    [("runtime OPTIONAL_COMPONENTS highs", True), ("runtime highs", False), ("", False)],
)
def test_only_a_required_component_can_be_missed(components, is_found, tmp_path):
    template = Path(__file__).parents[2] / "cmake" / "lindep-config.cmake.in"
    shutil.copy(template, tmp_path / "lindep-config.cmake")
    (tmp_path / "lindep_runtime-targets.cmake").write_text("")
    lines = ["cmake_minimum_required(VERSION 3.21)", "project(user C)"]
    lines.append(f"find_package(lindep REQUIRED {components} PATHS . NO_DEFAULT_PATH)")
    (tmp_path / "CMakeLists.txt").write_text("\n".join(lines))
    done = subprocess.run(["cmake", "-B", "out"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode == 0, "RUNTIME_ONLY" in done.stderr) == (is_found, not is_found)


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs CMake")
def test_a_build_with_msvc_stops_and_says_what_to_use(tmp_path):
    command = ["cmake", "-S", Path(__file__).parents[2], "-B", tmp_path, "-DMSVC=ON"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode != 0
    assert "MinGW-w64" in done.stderr
