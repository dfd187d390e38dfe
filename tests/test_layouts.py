import numpy as np
import pytest

from ragcn import RagcnError, Skeleton
from ragcn.core.layouts import LAYOUTS, layout, layout_of_size
from ragcn.core.mapping import joint_key


@pytest.mark.parametrize("name", [name for name in LAYOUTS if name != "hand21"])
def test_each_built_in_layout_is_a_connected_symmetric_person(name):
    skeleton = LAYOUTS[name]
    joints = skeleton.joints
    mirror = [joints.index(j.replace("left", "#").replace("right", "left").replace("#", "right")) for j in joints]
    assert skeleton.name.endswith(str(len(joints)))
    assert np.isfinite(skeleton.hops).all()
    assert (skeleton.hops[np.ix_(mirror, mirror)] == skeleton.hops).all()
    assert list(skeleton.parts) == ["trunk", "left arm", "right arm", "left leg", "right leg"]
    for limb in ("arm", "leg"):
        assert all("left" in joints[joint] for joint in skeleton.parts[f"left {limb}"])
        assert [mirror[joint] for joint in skeleton.parts[f"left {limb}"]] == list(skeleton.parts[f"right {limb}"])
    assert sorted(mirror[joint] for joint in skeleton.hands) == list(skeleton.hands) != []
    assert skeleton.center in skeleton.parts["trunk"]
    assert Skeleton(**skeleton.to_dict()).to_dict() == skeleton.to_dict()


@pytest.mark.parametrize(("count", "names"), [(25, "ntu25 or body25"), (17, "h36m17 or coco17"), (20, "utd20 or kin")])
def test_a_shared_joint_count_picks_no_layout(count, names):
    with pytest.raises(RagcnError, match=names):
        layout_of_size(count)


def test_a_layout_from_toml(tmp_path):
    path = tmp_path / "leg.toml"
    path.write_text('joints = ["hip", "knee", "foot"]\nbones = [["hip", "knee", "foot"]]\ncenter = "knee"\nup = "z"')
    leg = layout(path)
    assert (leg.name, leg.bones, leg.center, leg.up) == ("leg", ((0, 1), (1, 2)), 1, "z")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('joints = ["a", "b"]\nbones = [["a", "c"]]', "Unknown joint 'c'"),
        ('joints = ["a", "b"]\nbones = [[1, 2]]', "names joint 2"),
        ('joints = ["a", "b"]\nbones = [0, 1]', "list of bones"),
        ('joints = ["a", "b"]\nbones = []\ncentre = "a"', "Did you mean 'center'"),
        ('joints = ["a", "b"]\nbones = []\nparts.top = ["a"]', "exactly one part"),
        ('joints = ["a"]\nbones = []\nformat_version = 2', "format version 2"),
        ('joints = ["a"]', "needs `joints` and `bones`"),
        ('joints = ["a"]\nbones = oops', "line 2"),
    ],
)
def test_a_bad_layout_file_is_named_with_its_cause(tmp_path, text, cause):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(RagcnError, match=f"bad.toml.*{cause}"):
        layout(tmp_path / "bad.toml")


def test_the_spellings_of_a_joint_are_one_joint():
    assert {joint_key(name) for name in ["left wrist", "LEFT_WRIST", "WristLeft", "LWrist", "wrist.l"]} == {"leftwrist"}
    for skeleton in LAYOUTS.values():
        assert len(set(map(joint_key, skeleton.joints))) == len(skeleton.joints)
