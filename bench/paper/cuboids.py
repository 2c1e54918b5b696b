"""Section 4.4's features: space-time interest points, eight descriptors and bags of words."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import ndimage
from skimage.feature import peak_local_max
from skimage.registration import optical_flow_ilk
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

CUBOID = (5, 9, 9)  # frames, rows, columns
RADIUS = tuple(size // 2 for size in CUBOID)
N_ORIENTATIONS = 8

# The paper does not give the detector's settings. These scales suit the cuboid's size.
SPATIAL_SIGMA = 1.5
TEMPORAL_SIGMA = 1.5
PERIOD = 6.0
MAX_POINTS = 200


def interest_points(video: NDArray) -> NDArray[np.intp]:
    """Dollar's detector: the (n, 3) strongest peaks of a temporal Gabor filter's energy."""
    time = np.arange(-4, 5)
    envelope = np.exp(-0.5 * (time / TEMPORAL_SIGMA) ** 2)
    wave = np.exp(2j * np.pi * time / PERIOD)
    gabor = envelope * (wave - np.average(wave, weights=envelope))  # blind to a still scene
    smooth = ndimage.gaussian_filter(video, SPATIAL_SIGMA, axes=(1, 2))
    energy = np.abs(ndimage.convolve1d(smooth, gabor, axis=0, mode="nearest")) ** 2
    return peak_local_max(energy, threshold_abs=1e-4, exclude_border=RADIUS, num_peaks=MAX_POINTS)


def cut(field: NDArray, points: NDArray[np.intp]) -> NDArray:
    """The (n, 5, 9, 9) cuboids of a field that are centred on the points."""
    return sliding_window_view(field, CUBOID)[*(points - RADIUS).T]


def optical_flow(video: NDArray, points: NDArray[np.intp]) -> NDArray[np.complex64]:
    """Lucas-Kanade flow to the next frame as x + iy, in the frames that some cuboid touches."""
    flow = np.zeros(video.shape, np.complex64)
    for frame in np.unique(points[:, :1] + np.arange(-RADIUS[0], RADIUS[0] + 1)):
        first = min(frame, len(video) - 2)
        down, right = optical_flow_ilk(video[first], video[first + 1], radius=4, num_warp=1)
        flow[frame] = right + 1j * down
    return flow


def orientation_histograms(vectors: NDArray[np.complex64]) -> tuple[NDArray, NDArray, NDArray]:
    """Unit-length histograms per frame, per frame and quadrant, and per octant of each cuboid."""
    sector = np.round(np.angle(vectors) * N_ORIENTATIONS / (2 * np.pi)) % N_ORIENTATIONS
    votes = np.abs(vectors)[..., None] * (sector[..., None] == np.arange(N_ORIENTATIONS))
    # The sides are odd, so two halves share the middle slice equally.
    time, rows, columns = (
        (1 + np.outer([-1, 1], np.sign(np.arange(-radius, radius + 1)))) / 2 for radius in RADIUS
    )
    quadrants = np.einsum("ntyxo,ay,bx->ntabo", votes, rows, columns, optimize=True)
    octants = np.einsum("ntabo,ct->ncabo", quadrants, time)
    plain, grid_2d, grid_3d = (
        normalize(cells.reshape(len(votes), -1))
        for cells in (quadrants.sum(axis=(2, 3)), quadrants, octants)
    )
    return plain, grid_2d, grid_3d


def describe(frames: NDArray[np.uint8]) -> dict[str, NDArray[np.float32]]:
    """Table 4's eight descriptors of a video, each with a row per interest point."""
    video = frames.astype(np.float32) / 255
    points = interest_points(video)
    if len(points) == 0:
        raise ValueError("no interest points: nothing moves, or the video is under five frames")
    intensity = cut(video, points)
    down, right = np.gradient(video, axis=(1, 2))
    hof, hof_2d, hof_3d = orientation_histograms(cut(optical_flow(video, points), points))
    hog, hog_2d, hog_3d = orientation_histograms(cut(right + 1j * down, points))
    descriptors = {
        "Int": intensity,
        "IntDif": np.diff(intensity, axis=1),
        "HoF": hof,
        "HoG": hog,
        "HoF2D": hof_2d,
        "HoG2D": hog_2d,
        "HoF3D": hof_3d,
        "HoG3D": hog_3d,
    }
    return {
        name: values.reshape(len(points), -1).astype(np.float32)
        for name, values in descriptors.items()
    }


def bags_of_words(descriptors: list[NDArray], known: NDArray[np.intp], n_words: int) -> NDArray:
    """Word frequencies (videos, n_words), in a vocabulary learnt from the `known` videos alone."""
    vocabulary = KMeans(n_words, max_iter=30, random_state=0)
    vocabulary.fit(np.vstack([descriptors[video] for video in known]))
    counts = [np.bincount(vocabulary.predict(rows), minlength=n_words) for rows in descriptors]
    return normalize(counts, norm="l1")
