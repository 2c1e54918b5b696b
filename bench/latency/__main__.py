"""Build and run the C++ benchmark of single-row prediction. It needs CMake and LAPACK."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build-cpp"

if __name__ == "__main__":
    for step in (["-S", ROOT, "-B", BUILD], ["--build", BUILD, "-j2", "-t", "lindep_latency"]):
        subprocess.run(["cmake", *step], check=True, stdout=sys.stderr)
    subprocess.run([BUILD / "bench" / "latency" / "lindep_latency"], check=True)
