import numpy as np
import pytest

from bench.paper import cuboids, miniatures, videos

FRAMES = miniatures.swinging_spot(0.0, np.random.default_rng(0))


def test_weizmann_names_give_person_and_action(tmp_path):
    names = ["walk/lena_walk2.avi", "Ido_Wave1.AVI", "a/b/eli_pjump.avi", "bg_015.avi"]
    for name in names:
        miniatures.write_video(tmp_path / name, FRAMES)
    (tmp_path / "._eli_pjump.avi").write_text("left by an archiver")
    found = videos.find_videos(tmp_path, videos.WEIZMANN_NAME)
    labels = [(video.person, video.action) for video in found]
    assert labels == [("eli", "pjump"), ("ido", "wave1"), ("lena", "walk")]
    np.testing.assert_allclose(found[0].read(), FRAMES, atol=1)


def test_a_repeated_or_unreadable_video_is_named(tmp_path):
    name = "person07_boxing_d3_uncomp.avi"
    (tmp_path / name).write_text("not a video")
    (video,) = videos.find_videos(tmp_path, videos.KTH_NAME)
    assert (video.person, video.action) == ("07", "boxing")
    with pytest.raises(ValueError, match=f"{name} is not a readable video"):
        video.read()
    miniatures.write_video(tmp_path / "copy" / name, FRAMES)
    with pytest.raises(ValueError, match=f"{name} more than once"):
        videos.find_videos(tmp_path, videos.KTH_NAME)


def test_silhouettes_are_cut_at_their_offsets(tmp_path):
    masks = (FRAMES > 128).astype(np.uint8)
    names = {"group_names": ["ada", "ben"], "class_names": ["bend", "jack"]}
    np.savez(tmp_path / "s.npz", frames=masks, offsets=[0, 8, 20], y=[1, 0], groups=[0, 1], **names)
    first, second = videos.load_silhouettes(tmp_path / "s.npz")
    assert (first.person, first.action, second.person) == ("ada", "jack", "ben")
    np.testing.assert_array_equal(second.read(), 255 * masks[8:])


def test_descriptors_have_the_widths_that_the_paper_states():
    widths = [rows.shape[1] for rows in cuboids.describe(FRAMES).values()]
    assert widths == [405, 324, 40, 40, 160, 160, 64, 64]


def test_the_detector_finds_a_flicker_and_ignores_a_still_scene():
    video = np.tile(np.random.default_rng(0).random((30, 30)), (15, 1, 1))
    with pytest.raises(ValueError, match="no interest points"):
        cuboids.describe((255 * video).astype(np.uint8))
    video[7, 12, 20] += 1
    points = cuboids.interest_points(video)
    assert points.tolist() == [[6, 12, 20], [8, 12, 20]]  # as the light comes on, and goes off
    np.testing.assert_array_equal(cuboids.cut(video, points)[0], video[4:9, 8:17, 16:25])


def test_flow_follows_a_drifting_pattern():
    time, row, column = np.ogrid[:5, :32, :32]
    video = np.sin((row - 0.5 * time) / 3) + np.sin((column + 0.25 * time) / 3)
    points = np.array([[2, 16, 16]])
    flow = cuboids.cut(cuboids.optical_flow(video, points), points)
    np.testing.assert_allclose(flow, -0.25 + 0.5j, atol=0.05)


def test_histograms_put_each_vector_in_its_cell_and_sector():
    vectors = np.zeros((1, 5, 9, 9), complex)
    vectors[0, 0, 1, 7], vectors[0, 4, 8, 0] = 3j, -4
    cells = [
        ((5, 8), (0, 2), (4, 4)),
        ((5, 2, 2, 8), (0, 0, 1, 2), (4, 1, 0, 4)),
        ((2, 2, 2, 8), (0, 0, 1, 2), (1, 1, 0, 4)),
    ]
    for histogram, (shape, first, second) in zip(
        cuboids.orientation_histograms(vectors), cells, strict=True
    ):
        expected = np.zeros(shape)
        expected[first], expected[second] = 0.6, 0.8
        np.testing.assert_allclose(histogram.reshape(shape), expected)


def test_the_vocabulary_never_sees_other_videos():
    descriptors = [np.array(rows)[:, None] for rows in ([0.0, 0, 0, 1], [1.0, 1], [900.0, 1000])]
    bags = cuboids.bags_of_words(descriptors, np.array([0, 1]), n_words=2)
    np.testing.assert_allclose(bags[:, np.argsort(bags[1])], [[0.75, 0.25], [0, 1], [0, 1]])
