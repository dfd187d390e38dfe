import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from ragcn import RagcnError, read_clip
from ragcn.data.formats.ntu_file import parse
from tests.support.ntu_files import FIRST_ID, frames_of, person, skeleton_text

A, B, C = FIRST_ID, FIRST_ID + 1, FIRST_ID + 2  # equal as float64


@pytest.fixture
def path(tmp_path):
    return tmp_path / "S001C002P003R001A007.skeleton"


@pytest.fixture
def read(path):
    def write_and_read(frames):
        path.write_bytes(skeleton_text(frames, digits=9).encode())
        return read_clip(path)

    return write_and_read


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.integers(0, 4), min_size=1, max_size=5).filter(any), st.integers(-8, 8), st.booleans())
def test_round_trip(bodies, exponent, windows):
    rng = np.random.default_rng(sum(bodies))
    frames = [[(A + i, (rng.normal(size=(25, 3)) * 10.0**exponent).astype("f4")) for i in range(n)] for n in bodies]
    text = skeleton_text(frames, digits=9)
    found = parse((text if windows else text.replace("\r\n", " \n").strip()).encode())
    assert_array_equal(found.poses, [pose for frame in frames for _, pose in frame])
    assert found.frame_of == np.repeat(range(len(bodies)), bodies).tolist()
    assert list(map(int, found.id_of)) == [body for frame in frames for body, _ in frame]


def test_the_name_gives_the_label_and_subject(read):
    clip = read(frames_of(person(3)))
    assert (clip.label, clip.subject, clip.skeleton.name, clip.notes) == ("throw", "3", "ntu25", ())


def test_bodies_are_followed_by_id_and_the_most_active_is_first(read):
    calm, lively = person(30, -1, 1, sway=0.01), person(30, 1, 2)
    frames = [bodies[:: 1 if frame % 2 else -1] for frame, bodies in enumerate(frames_of(calm, lively))]
    assert_array_equal(read(frames).positions, np.stack([lively, calm], axis=1))


def test_two_people_who_both_change_id_keep_their_slots(read):
    left, right = person(40, -1, 1), person(40, 1, 2, sway=0.01)
    frames = frames_of(left, right)[:35] + [[(A + 7, right[t]), (A + 8, left[t])] for t in range(35, 40)]
    clip = read(frames)
    assert_array_equal(clip.positions, np.stack([left, right], axis=1))
    assert clip.notes == ("changed tracking ids joined",)


def test_furniture_and_flickers_are_dropped(read):
    actor, table, flicker = person(40, sway=0.01), person(40, seed=1)[..., [1, 0, 2]], person(40, 2, 2, sway=0.1)
    frames = [[(A, table[t]), (B, actor[t]), *[(C, flicker[t])] * (t < 6)] for t in range(40)]
    clip = read(frames)
    assert_array_equal(clip.positions[:, 0], actor)
    assert (clip.bodies, clip.notes) == (1, ("ghost bodies dropped",))


def test_a_small_lively_ghost_is_dropped_and_a_seated_person_is_not(read):
    actor, other = person(30, sway=0.005), person(30, 2, 1, sway=0.02)
    assert_array_equal(read(frames_of(other * np.float32([1, 0.39, 1]), actor)).positions, actor[:, None])
    assert read(frames_of(other * np.float32([1, 0.65, 1]), actor)).bodies == 2


def test_a_person_lying_alone_is_no_ghost(read):
    lying = person(20)[..., [1, 0, 2]]
    assert_array_equal(read(frames_of(lying)).positions[:, 0], lying)


def test_of_three_people_the_two_most_active_stay(read):
    people = [person(20, x, x, sway) for x, sway in enumerate([0.001, 0.03, 0.06])]
    assert_array_equal(read(frames_of(*people)).positions, np.stack([people[2], people[1]], axis=1))


def test_empty_frames_nan_and_zeros_are_missing_on_the_file_s_own_frames(read):
    actor = person(5)
    actor[1, 4, 0], actor[2, 5], actor[3] = np.nan, 0, 0
    clip = read([[], [], *frames_of(actor)])
    assert clip.present.sum((1, 2)).tolist() == [0, 0, 25, 24, 24, 0, 25]
    assert len(clip.notes) == 2


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda lines: [], "line 1: the file is empty"),
        (lambda lines: lines[:40], "line 40: the file is cut short"),
        (lambda lines: lines[:29], "line 29: the file is cut short"),
        (lambda lines: [*lines[:-1], lines[-1][:20]], "line 85: the file is cut short"),
        (lambda lines: ["frame,x,y", *lines], "line 1: expected the number of frames"),
        (lambda lines: ["9" * 5000, *lines[1:]], "line 1: 9+ frames is past the limit"),
        (lambda lines: [lines[0], "1000000", *lines[2:]], "line 2: 1000000 bodies is past the limit"),
        (lambda lines: [*lines[:3], "24", *lines[4:]], "line 4: expected the number of joints"),
        (lambda lines: [*lines[:9], "x" + lines[9], *lines[10:]], "line 10: expected a joint's x, y and z"),
        (lambda lines: [*lines[:9], lines[9].split(" ", 1)[1], *lines[10:]], "line 10: expected a joint's 12"),
        (lambda lines: lines[:9] + lines[10:], "line 29: expected a joint's 12"),
        (lambda lines: ["2", *lines[1:]], "line 58: the file goes on"),
        (lambda lines: ["2", "0", "0"], "line 1: no frame has a body"),
    ],
)
def test_a_bad_file_is_named_with_its_line_and_cause(path, damage, message):
    path.write_text("\n".join(damage(skeleton_text(frames_of(person(3))).splitlines())))
    with pytest.raises(RagcnError, match=f"A007.skeleton, {message}"):
        read_clip(path)


@pytest.mark.filterwarnings("error")
def test_mutations(path, survives_mutation):
    path.write_text(skeleton_text(frames_of(person(3), person(3, 1, 1))))
    survives_mutation(path, read_clip, rounds=400)
