"""Small generated files in the layouts of Oxford's flowers, Weizmann and KTH, for quick runs."""

from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray
from scipy.io import savemat
from scipy.spatial.distance import cdist

from bench.paper.oxford import MATRICES, N_CLASSES, SPLITS


def write_flowers(folder: Path, rng: np.random.Generator) -> None:
    """Twelve images per class, whose seven views are independently noisy."""
    images = np.arange(12 * N_CLASSES).reshape(N_CLASSES, 12)
    for file, views in MATRICES.items():
        matrices = {}
        for variable in views.values():
            centres = np.repeat(rng.normal(size=(N_CLASSES, 6)), 12, axis=0)
            points = rng.normal(centres, 0.8)
            matrices[variable] = cdist(points, points, "sqeuclidean")
        savemat(folder / file, matrices)
    splits = {}
    for i in (1, 2, 3):
        parts = np.split(rng.permuted(images, axis=1) + 1, [6, 9], axis=1)
        for name, part in zip(("trn", "val", "tst"), parts, strict=True):
            splits[f"{name}{i}"] = part.ravel().astype(np.uint16)
    savemat(folder / SPLITS, splits)


def swinging_spot(angle: float, rng: np.random.Generator) -> NDArray[np.uint8]:
    """Twenty noisy frames of a bright spot that moves to and fro in this direction."""
    time, row, column = np.ogrid[:20, :32, :32]
    swing = rng.uniform(4, 5) * np.sin(rng.uniform(0.7, 0.9) * time + rng.uniform(0, 2 * np.pi))
    squared = (row - 16 - swing * np.sin(angle)) ** 2 + (column - 16 - swing * np.cos(angle)) ** 2
    return rng.normal(40 + 180 * np.exp(-squared / 12), 1).astype(np.uint8)


def write_video(path: Path, frames: NDArray[np.uint8]) -> None:
    """An uncompressed AVI file of these grey frames."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w", format="avi") as file:
        stream = file.add_stream("rawvideo", rate=25, pix_fmt="gray")
        _, stream.height, stream.width = frames.shape
        for frame in frames:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="gray")))


def write_all(folder: Path) -> None:
    rng = np.random.default_rng(0)
    folder.mkdir(parents=True, exist_ok=True)
    write_flowers(folder, rng)
    angles = np.arange(3) * np.pi / 3
    for action, angle in zip(("bend", "jack", "wave1"), angles, strict=True):
        for person in ("ada", "ben", "cleo", "dan"):
            path = folder / "weizmann" / action / f"{person}_{action}.avi"
            write_video(path, swinging_spot(angle, rng))
    for action, angle in zip(("boxing", "jogging", "walking"), angles, strict=True):
        for person in (1, 2, 3, 4, 11, 12, 13, 14):
            path = folder / "kth" / action / f"person{person:02}_{action}_d1_uncomp.avi"
            write_video(path, swinging_spot(angle, rng))
