"""The Weizmann and KTH action videos, found by their published file names."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

SILHOUETTES = "weizmann_silhouettes.npz"
WEIZMANN_NAME = re.compile(
    r"(?P<person>[a-z]+)_(?P<action>bend|jack|p?jump|run|side|skip|walk|wave[12])[12]?\.avi"
)
KTH_NAME = re.compile(r"person(?P<person>\d\d)_(?P<action>[a-z]+)_d[1-4](_uncomp)?\.avi")


@dataclass(frozen=True)
class Video:
    """A labelled clip; `read()` gives its grey levels, of shape (frames, height, width)."""

    person: str
    action: str
    read: Callable[[], NDArray[np.uint8]]


def read_grey(path: Path) -> NDArray[np.uint8]:
    try:
        with av.open(path) as file:
            return np.stack([frame.to_ndarray(format="gray") for frame in file.decode(video=0)])
    except (av.FFmpegError, IndexError, ValueError) as error:
        raise ValueError(f"{path} is not a readable video: {error}") from error


def find_videos(folder: Path, name: re.Pattern[str]) -> list[Video]:
    """The videos at any depth under `folder` whose file names match, in order of name."""
    found: dict[str, Video] = {}
    for path in folder.rglob("*"):
        if match := name.fullmatch(path.name.lower()):
            if match[0] in found:
                raise ValueError(f"{folder} holds {path.name} more than once")
            found[match[0]] = Video(match["person"], match["action"], partial(read_grey, path))
    return [found[key] for key in sorted(found)]


def load_silhouettes(path: Path) -> list[Video]:
    """Binary masks stored end to end: video i is `frames[offsets[i]:offsets[i + 1]]`."""
    with np.load(path) as file:
        masks = np.split(file["frames"], file["offsets"][1:-1])
        persons = file["group_names"][file["groups"]].tolist()
        actions = file["class_names"][file["y"]].tolist()
    return [
        Video(person, action, partial(np.multiply, mask, 255, dtype=np.uint8))
        for person, action, mask in zip(persons, actions, masks, strict=True)
    ]
