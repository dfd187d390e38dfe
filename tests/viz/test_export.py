import csv
import html
import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import imageio_ffmpeg
import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from PIL import Image

import ragcn
import viz
from viz import theme

HOSTILE = "</script><b>$x_1$"


@pytest.fixture(scope="module")
def cam(demo):
    throw = demo.test.first("throw")
    clip = ragcn.Clip(throw.positions[::5][:10], throw.skeleton, name="short", simulated=True)
    return replace(ragcn.explain(ragcn.load_model("demo-3s"), clip), target=HOSTILE)


def stamp(path):
    if path.suffix == ".pdf":
        text = re.sub(r"\\(.)", r"\1", path.read_bytes().decode("latin-1"))
    else:
        text = html.unescape(path.read_bytes().decode("latin-1"))
    return json.JSONDecoder().raw_decode(text, text.index('{"format_version"'))[0]


@pytest.mark.parametrize("suffix", [".pdf", ".svg", ".png", ".gif", ".mp4", ".html"])
def test_an_explanation_saves_repeatably_with_its_provenance(cam, suffix, tmp_path):
    first = viz.save(cam, tmp_path / "new folder" / f"-a:b{suffix}")
    second = viz.save(cam, tmp_path / f"b{suffix.upper()}")
    assert first.read_bytes() == second.read_bytes()
    expected = {"model": "demo-3s", "clip": "short", "method": "cam", "delta": str(cam.delta), "simulated": "True"}
    if suffix != ".gif":
        assert (expected | {"target": HOSTILE}).items() <= stamp(first).items()
    else:
        assert expected.items() <= json.loads(Image.open(first).info["comment"]).items()


def test_another_threshold_is_recorded_beside_the_models(cam, tmp_path):
    found = stamp(viz.save(viz.activated_joints(cam, delta=0.55, frames=[2]), tmp_path / "a.png"))
    assert (found["delta"], found["model_delta"], found["frames"]) == ("0.55", str(cam.delta), "[2]")


def test_bytes_repeat_across_processes_and_after_display(tmp_path):
    code = """
import sys, viz
with viz.theme.style():
    figure = viz.theme.figure()
    axes = figure.subplots(1, 2)[0]
    axes.set(xlabel="δ", title="accuracy")
    figure.colorbar(axes.scatter([1, 2], [3, 4], c=[0, 1]))
if sys.argv[1].endswith("b"):
    figure._repr_png_()
for suffix in ("pdf", "svg", "png"):
    viz.save(figure, f"{sys.argv[1]}.{suffix}")
"""
    for name in "ab":
        subprocess.run([sys.executable, "-c", code, tmp_path / name], check=True)
    for suffix in ("pdf", "svg", "png"):
        assert (tmp_path / f"a.{suffix}").read_bytes() == (tmp_path / f"b.{suffix}").read_bytes(), suffix


@pytest.mark.parametrize("plot", ["activated_joints", "timeline"])
def test_print_files_are_vectors_at_size_with_their_fonts(cam, plot, tmp_path):
    figure = getattr(viz, plot)(cam, columns=1)
    pdf = viz.save(figure, tmp_path / "a.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf and b"/Subtype /Image" not in pdf
    assert re.search(rb"/MediaBox \[ 0 0 252 ", pdf)
    svg = viz.save(figure, tmp_path / "a.svg").read_text(encoding="utf-8")
    assert 'width="252pt"' in svg and "<image" not in svg and "<text" not in svg and "DejaVuSans" in svg


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler")
def test_a_class_name_prints_as_typed(cam, tmp_path):
    path = viz.save(cam, tmp_path / "a.pdf")
    assert HOSTILE in subprocess.run(["pdftotext", path, "-"], capture_output=True, text=True, check=True).stdout


def test_an_mp4_holds_every_frame_as_drawn(cam, tmp_path):
    movie = viz.movie(cam, mode="heat", speed=0.5)
    meta, *frames = imageio_ffmpeg.read_frames(str(viz.save(movie, tmp_path / "a.mp4")))
    assert (len(frames), meta["fps"]) == (cam.clip.frames, 15)
    decoded = np.frombuffer(frames[5], np.uint8).reshape(*meta["size"][::-1], 3).astype(int)
    errors = [np.abs(decoded - image[..., :3]).mean() for image in movie.images(range(cam.clip.frames))]
    assert np.argmin(errors) == 5 and min(errors) < 3


def test_blitting_leaves_nothing_of_earlier_frames(cam):
    movie = viz.movie(cam)
    *_, after_others = movie.images([0, 3, 7])
    np.testing.assert_array_equal(after_others, next(movie.images([7])))


def test_a_gif_keeps_time_and_colour(cam, tmp_path):
    movie = viz.movie(cam)
    gif, total = Image.open(viz.save(movie, tmp_path / "a.gif")), 0
    for index in range(gif.n_frames):
        gif.seek(index)
        total += gif.info["duration"]
    assert total == pytest.approx(1000 * cam.clip.frames / 30, abs=10)
    last = np.asarray(gif.convert("RGB")).astype(int)
    assert (last[-1, -1] == 255).all()
    assert np.abs(last - next(movie.images([8], dpi=120))[..., :3]).mean() < 1


def test_a_movie_takes_its_options_and_plays_in_a_notebook(cam):
    options = [{}, {"delta": 0.9}, {"view": "side"}, {"mode": "seen"}, {"mode": "heat"}]
    assert len({next(viz.movie(cam, **each).images([5], dpi=40)).tobytes() for each in options}) == len(options)
    assert "4 panels" in repr(viz.movie(cam)) and "2 panels" in repr(viz.movie([cam, cam]))
    assert 'src="data:video/mp4;base64,AAAA' in viz.movie(cam)._repr_html_()


def test_a_plotly_page_stands_alone(tmp_path):
    figure = theme.record(go.Figure(go.Bar(x=[theme.literal_plotly(HOSTILE)], y=[1])), model=HOSTILE)
    path = viz.save(figure, tmp_path / "a.html")
    page = path.read_text(encoding="utf-8")
    assert not re.search(r"<script[^>]* src=", page[:2000]) and len(page) > 1_000_000
    assert '"showSendToCloud": false' in page and HOSTILE not in page
    assert stamp(path)["model"] == HOSTILE
    assert viz.save(figure, tmp_path / "b.html").read_bytes() == path.read_bytes()


def test_latex_is_booktabs_with_text_as_text(tmp_path):
    table = pd.DataFrame(
        {"δ": [0.1, 0.25], "top_1 %": [93.456, np.nan], "n": [3, -4]}, pd.Index([HOSTILE, "[a] & \\b"], name="class")
    )
    lines = viz.save(theme.record(table, model="m\nx"), tmp_path / "a.tex").read_text(encoding="utf-8").splitlines()
    assert json.loads(lines[0][2:])["model"] == "m\nx"
    assert lines[2:] == [
        r"\begin{tabular}{lrrr}",
        r"\toprule",
        r"class & $\delta$ & top\_1 \% & n \\",
        r"\midrule",
        r"\textless{}/script\textgreater{}\textless{}b\textgreater{}\$x\_1\$ & 0.100 & 93.5 & 3 \\",
        r"{[}a{]} \& \textbackslash{}b & 0.250 & -- & $-$4 \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_csv_keeps_numbers_exact_and_formulas_inert(tmp_path):
    table = pd.DataFrame({"=name": ["=1+1", "@x", 'a,"b"\r\nc', "-2"], "value": [-1 / 3, 1e-30, np.nan, 2]})
    back = pd.read_csv(viz.save(table, tmp_path / "a.csv"))
    assert back["'=name"].tolist() == ["'=1+1", "'@x", 'a,"b"\r\nc', "-2"]
    pd.testing.assert_series_equal(back["value"], table["value"], rtol=1e-15, atol=0)


def test_csv_keeps_both_indexes_and_the_provenance(tmp_path):
    table = pd.DataFrame({"model": ["a", "a"], "x": [1.0, 3.0]}).groupby("model").agg({"x": ["min", "max"]})
    with viz.save(theme.record(table, method="cam"), tmp_path / "a.csv").open() as file:
        top, names, values = csv.reader(file)
    assert (top, names[:3], values[:3]) == (["", "x", "x", "provenance"], ["model", "min", "max"], ["a", "1.0", "3.0"])
    assert json.loads(values[3])["method"] == "cam"


def test_impossible_requests_list_what_works(cam, tmp_path):
    for thing, name, message in [
        (theme.figure(), "a.mp4", ".pdf, .svg, .png"),
        (go.Figure(), "a.pdf", "Use one of: .html"),
        (pd.DataFrame(), "a.png", ".tex, .csv"),
        (viz.movie(cam), "a.pdf", ".gif, .mp4"),
        (cam, "a", "no extension"),
        (cam.clip, "a.png", "an explanation"),
    ]:
        with pytest.raises(ragcn.RagcnError, match=message):
            viz.save(thing, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_failed_save_keeps_the_old_file(cam, tmp_path, monkeypatch):
    path = tmp_path / "a.mp4"
    path.write_text("old")
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", sys.executable)  # runs, and rejects the arguments
    with pytest.raises(ragcn.RagcnError, match=r"a\.mp4 could not be written: ffmpeg failed"):
        viz.save(cam, path)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script")
def test_an_encoder_that_fails_at_the_end_is_noticed_though_the_librarys_writer_misses_it(cam, tmp_path, monkeypatch):
    encoder = tmp_path / "encoder"
    encoder.write_text("#!/bin/sh\ncat > /dev/null\necho 'No space left on device' >&2\nexit 1\n")
    encoder.chmod(0o755)
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", str(encoder))
    with pytest.raises(ragcn.RagcnError, match=r"a\.mp4 could not be written: .*No space left"):
        viz.save(cam, tmp_path / "a.mp4")

    writer = imageio_ffmpeg.write_frames(str(tmp_path / "b.mp4"), (16, 16), codec="libx264")
    writer.send(None)
    writer.send(bytes(16 * 16 * 3))
    writer.close()  # if this ever raises, the library's writer can replace our pipe


@pytest.mark.parametrize("suffix", [".pdf", ".gif", ".html"])
def test_a_failed_save_names_the_users_file(cam, suffix, tmp_path):
    (tmp_path / f"a{suffix}").mkdir()
    with pytest.raises(ragcn.RagcnError, match=f"a{suffix}") as caught:
        viz.save(cam, tmp_path / f"a{suffix}")
    assert "partial" not in str(caught.value)


def test_a_styled_table_saves_as_it_shows(tmp_path):
    table = pd.DataFrame({"accuracy": [0.9346, -0.5, np.nan], "secret": 1}, pd.Index(["a-b", "c", "d"], name="run"))
    styled = theme.record(table, model="m").style.format("{:.1%}").hide(["secret"], axis="columns")
    lines = viz.save(styled, tmp_path / "a.tex").read_text(encoding="utf-8").splitlines()
    assert json.loads(lines[0][2:])["model"] == "m" and lines[2] == r"\begin{tabular}{lr}"
    assert lines[6:9] == [r"a-b & 93.5\% \\", r"c & $-$50.0\% \\", r"d & -- \\"]
    back = pd.read_csv(viz.save(styled, tmp_path / "a.csv"))
    assert list(back) == ["run", "accuracy", "provenance"] and back["accuracy"][0] == 0.9346


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_compiles(tmp_path):
    names = [HOSTILE, "[a] & \\b", "*a ~^`|#%{}", "δ ξ Ω ± × ≤ ≈ → ↑", "e\u0301 ü ß ą «a»"]
    table = pd.DataFrame({"top_1 %": [np.inf, -1e-9, np.nan, 20.5, -3]}, pd.Index(names, name="class"))
    text = viz.save(table, tmp_path / "table.tex").read_text(encoding="utf-8")
    assert r"& $\infty$ \\" in text and r"& 0.0 \\" in text
    paper = r"\documentclass{article}\usepackage{booktabs}\usepackage[T1]{fontenc}"
    (tmp_path / "paper.tex").write_text(paper + r"\begin{document}\input{table}\end{document}")
    command = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
