"""Files and Python made from a view, without a browser."""

import ast
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ragcn
import viz
from ragcn import RagcnError
from ragcn.degrade import occlude_part
from tests.support.explorer import relabelled

CHANGES = {
    "clip": st.integers(0, 3),
    "label": st.sampled_from([None, "wave", "kick"]),
    "mistakes": st.booleans(),
    "beside": st.sampled_from([None, "demo-1s"]),
    "methods": st.sampled_from(["cam", ["random", "cam"]]),
    "target": st.sampled_from([None, np.str_("clap")]),
    "against": st.sampled_from([None, "clap", "throw"]),
    "delta": st.sampled_from([None, 0.6]),
    "hide": st.sampled_from([[], "head", ["two hands", "trunk"]]),
    "degrade": st.sampled_from([None, "frame", "jitter 0.1"]),
    "freeze": st.sampled_from([[], "left leg"]),
    "transplant": st.sampled_from([[], "right arm"]),
    "mirror": st.booleans(),
    "pace": st.sampled_from([1, np.float32(1.5)]),
    "enlarged": st.booleans(),
    "threshold": st.floats(0, 1),
    "mode": st.sampled_from(["heat", "activated", "seen"]),
    "view": st.sampled_from([None, "top", (10, 20)]),
    "frame": st.integers(0, 20),
}


@settings(max_examples=10, deadline=None, derandomize=True, database=None)
@given(st.lists(st.fixed_dictionaries({}, optional=CHANGES), min_size=1, max_size=3))
def test_the_code_on_show_reproduces_any_view(model, clips, steps):
    models = [model, ragcn.load_model("demo-1s")]
    explorer = viz.explorer(models, clips)
    for changes in steps:
        explorer.update(**changes)
    scope = {}
    exec(explorer.code, scope)
    for again in (scope["explorer"], viz.explorer(models, clips, **explorer.state)):
        assert again.state == explorer.state
        assert again.player.payload == explorer.player.payload


def test_the_code_names_things_as_the_notebook_does(model, demo, monkeypatch):
    other, outsider = model.with_settings(delta=0.9), occlude_part(demo.train[0], "head")
    notebook = vars(sys.modules["__main__"])
    for name, value in {"data": demo, "nets": {"strict": other}, "odd": outsider}.items():
        monkeypatch.setitem(notebook, name, value)
    first, second = (repr(name) for name in demo.test.names[:2])
    cases = {
        "nets['strict'], data.test, clip=odd": viz.explorer(other, demo.test, clip=outsider),
        f"['demo-3s', 'demo-1s'], data.test[{first}]": viz.explorer([model, "demo-1s"], demo.test[0]),
        f"'demo-3s', [data.test[{first}], data.test[{second}]]": viz.explorer(model, demo.test[:2]),
        "unnamed(": viz.explorer(model.with_settings(delta=0.8), demo.test[:20]),
    }
    for arguments, explorer in cases.items():
        assert f"viz.explorer( {arguments}" in " ".join(explorer.code.split())
        scope = dict(notebook)
        exec(explorer.code, scope)
        assert scope["explorer"].player.payload == explorer.player.payload


def test_the_code_on_show_follows_the_view(explorer):
    explorer.saving.code.click()
    explorer.controls.threshold.value = 0.62
    assert "threshold=0.62" in explorer.saving.message.value
    explorer.player.frame = 7
    assert "frame=7" in explorer.saving.message.value
    explorer.hide = "head"
    assert "head" in explorer.saving.message.value
    explorer.saving.code.click()
    assert explorer.saving.message.value == ""


def test_the_save_button_never_overwrites_and_keeps_odd_names_in_the_folder(model, clips, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    explorer = viz.explorer(model, relabelled(clips[0], "throw", "../it's\nodd"))
    explorer.saving.kind.value = ".html"
    explorer.saving.save.click()
    explorer.saving.save.click()
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["_it_s_odd-2.html", "_it_s_odd.html"]
    ast.parse(explorer.code)


@pytest.mark.parametrize("state", [{}, {"methods": ["cam", "random"], "hide": "head"}])
def test_a_saved_figure_shows_the_view(model, clips, tmp_path, state):
    explorer = viz.explorer(model, clips, mode="activated", threshold=0.55, frame=3, view="side", **state)
    svg = viz.save(explorer, tmp_path / "view.svg").read_text(encoding="utf-8")
    assert "δ = 0.55" in svg and "<!-- frame 3 -->" in svg and "(90.0, 0.0)" in svg
    assert ("hidden" in svg and "random" in svg.lower()) if state else "Fused" in svg and "Stream 3" in svg


def test_an_enlarged_panel_is_saved_alone_and_another_speed_beside_it(model, clips, tmp_path):
    explorer = viz.explorer(model, clips, panel=2, enlarged=True, pace=2, hide="head")
    svg = viz.save(explorer, tmp_path / "view.svg").read_text(encoding="utf-8")
    assert svg.count("<!-- predicts") == 2 and "Stream 2" in svg and "Stream 1" not in svg


def test_a_saved_video_keeps_the_speed(model, clips, tmp_path):
    import imageio_ffmpeg

    path = viz.save(viz.explorer(model, clips[0], speed=4), tmp_path / "view.mp4")
    _, seconds = imageio_ffmpeg.count_frames_and_secs(path)
    assert seconds == pytest.approx(clips[0].frames / clips[0].fps / 4, abs=0.1)


def test_a_page_is_repeatable_and_holds_one_clip(model, clips, tmp_path):
    first, second = ragcn.explain(model, clips[:2])
    assert viz.save(first, tmp_path / "a.html").read_bytes() == viz.save(first, tmp_path / "b.html").read_bytes()
    with pytest.raises(RagcnError, match="one clip"):
        viz.save([first, second], tmp_path / "c.html")


def test_saving_to_a_folder_writes_inside_it_and_the_note_goes_with_the_view(explorer, tmp_path):
    explorer.saving.name.value, explorer.saving.kind.value = f"{tmp_path}/new/", ".html"
    explorer.saving.save.click()
    assert [path.suffix for path in (tmp_path / "new").iterdir()] == [".html"]
    assert "Saved" in explorer.saving.message.value
    explorer.clip = 1
    assert "Saved" not in explorer.saving.message.value


@pytest.mark.parametrize(("typed", "message"), [("x.jpg", "cannot be saved as .jpg"), ("file/x.png", "file/x.png")])
def test_a_failed_save_names_the_file_that_was_asked_for(explorer, tmp_path, typed, message):
    (tmp_path / "file").touch()
    explorer.saving.name.value = str(tmp_path / typed)
    explorer.saving.save.click()
    assert 'role="alert"' in explorer.saving.message.value and message in explorer.saving.message.value
    assert "partial" not in explorer.saving.message.value
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_the_menu_saves_a_png_and_a_number_is_no_extension(explorer, tmp_path):
    explorer.update(enlarged=True)
    explorer.saving.name.value, explorer.saving.kind.label = str(tmp_path / "delta_0.5"), "figure (PNG)"
    explorer.saving.save.click()
    assert (tmp_path / "delta_0.5.png").read_bytes().startswith(b"\x89PNG")
