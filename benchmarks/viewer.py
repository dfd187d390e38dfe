"""The explorer beside plotly's frames and FigureWidget in JupyterLab, on 4 panels, 2 bodies and 300 frames."""

import statistics
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import ipywidgets as widgets
import numpy as np
import plotly.graph_objects as go
from playwright.sync_api import Locator

import ragcn
from tests.support.lab import Notebook, chromium, jupyterlab
from viz import theme
from viz.drawing.scene import scene

FRAMES, FPS, SECONDS, REPEATS = 300, 60, 3, 7

# Each viewer reports its repaints to `painted`, which notes the time once that animation frame has been drawn.
_CLOCK = """
window.paints = [];
window.painted = () => setTimeout(() => paints.push(performance.now()));
for (const kind of ["keydown", "mousedown"]) {
  addEventListener(kind, (event) => { window.pressed = event.timeStamp; }, true);
}
"""
_WATCH_PLAYER = """(it) => {
  window.watcher?.disconnect();
  (window.watcher = new MutationObserver(painted)).observe(it, { childList: true });
}"""
_WATCH_PLOTLY = """(it) => {
  let asked = 0;  // several events before one animation frame are one picture
  for (const name of ["animatingframe", "restyle", "update"]) {
    it.on(`plotly_${name}`, () => { asked ||= requestAnimationFrame(() => { asked = 0; painted(); }); });
  }
}"""


@cache
def subject() -> tuple[ragcn.RAGCN, ragcn.Clip]:
    short = ragcn.load_dataset("demo").test.first("handshake")
    positions = np.resize(short.positions, (FRAMES, *short.positions.shape[1:]))
    return ragcn.load_model("demo-3s"), ragcn.Clip(positions, short.skeleton, fps=FPS, simulated=True)


@cache
def _arrays() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each frame's bones as one broken line, its joints, and each panel's scores."""
    cam = ragcn.explain(*subject())
    placed, maps = scene(cam), np.concatenate([cam.score.to_numpy()[None], np.asarray(cam.streams)])
    points = placed.points[..., [0, 2, 1]].astype(np.float32)
    lines = np.pad(points[:, :, placed.bones], [(0, 0)] * 3 + [(0, 1), (0, 0)], constant_values=np.nan)
    maps = maps.reshape(len(maps), FRAMES, -1)
    return lines.reshape(FRAMES, -1, 3), points.reshape(FRAMES, -1, 3), maps / maps.max(axis=(1, 2), keepdims=True)


def _traces(frame: int, threshold: float = 0.3) -> list[dict[str, Any]]:
    lines, points, maps = _arrays()
    traces = []
    for panel, scores in enumerate(maps[:, frame], start=1):
        shared = {"type": "scatter3d", "scene": f"scene{panel}"}
        marker = {"color": scores * (scores > threshold), "cmin": 0, "cmax": 1, "size": 4}
        traces.append(shared | dict(zip("xyz", lines[frame].T, strict=True), mode="lines", line={"color": theme.GREY}))
        traces.append(shared | dict(zip("xyz", points[frame].T, strict=True), mode="markers", marker=marker))
    return traces


def _layout() -> dict[str, Any]:
    axes = {f"{axis}axis": {"range": [-1, 1.2], "visible": False} for axis in "xyz"}
    scenes = {f"scene{at + 1}": axes | {"domain": {"x": [at / 4, (at + 1) / 4]}} for at in range(4)}
    return scenes | {"height": 340, "showlegend": False, "margin": dict.fromkeys("lrtb", 0)}


def with_frames() -> go.Figure:
    """Its threshold slider recolours the first frame alone, which is the least that plotly could do."""
    play = [None, {"frame": {"duration": 1000 / FPS}, "transition": {"duration": 0}, "mode": "immediate"}]
    buttons: list[dict[str, Any]] = [
        {"label": "Play", "args": play},
        {"label": "Pause", "args": [[None], {"mode": "immediate"}]},
    ]
    colours = [[trace["marker"]["color"].tolist() for trace in _traces(0, step / 10)[1::2]] for step in range(10)]
    steps = [{"method": "restyle", "args": [{"marker.color": each}, [1, 3, 5, 7]]} for each in colours]
    menus = [{"type": "buttons", "buttons": [button | {"method": "animate"} for button in buttons]}]
    frames = [{"data": _traces(frame)} for frame in range(FRAMES)]
    return go.Figure(_traces(0), _layout() | {"updatemenus": menus, "sliders": [{"steps": steps}]}, frames)


def with_figure_widget() -> widgets.VBox:
    figure = go.FigureWidget(_traces(0), _layout())
    play, threshold = widgets.Play(max=FRAMES - 1, interval=1000 // FPS, repeat=True), widgets.FloatSlider(0.1, max=1)

    def redraw(_: object) -> None:
        with figure.batch_update():
            for trace, new in zip(figure.data, _traces(play.value, threshold.value), strict=True):
                trace.x, trace.y, trace.z = new["x"], new["y"], new["z"]
                if "marker" in new:
                    trace.marker.color = new["marker"]["color"]

    for control in (play, threshold):
        control.observe(redraw, "value")
    return widgets.VBox([play, threshold, figure])


def frame_rate(notebook: Notebook, busy: bool) -> float:
    """Pictures a second while a viewer plays."""
    if busy:
        work = f"import time\nend = time.time() + {SECONDS + 1}\nwhile time.time() < end: pass"
        kernel = "jupyterapp.shell.currentWidget.sessionContext.session.kernel"
        notebook.page.evaluate(f"(code) => {{ {kernel}.requestExecute({{ code }}); }}", work)
    measure = """async (seconds) => {
      const [start, before] = [performance.now(), paints.length];
      await new Promise((done) => setTimeout(done, 1000 * seconds));
      return (1000 * (paints.length - before)) / (performance.now() - start);
    }"""
    return float(notebook.page.evaluate(measure, SECONDS))


def latency(notebook: Notebook, act: Callable[[int], object]) -> float:
    """The median of the milliseconds from a key or mouse press to the paint that answers it."""
    times = []
    for repeat in range(REPEATS):
        notebook.page.wait_for_timeout(300)
        notebook.page.evaluate("() => { paints.length = 0; }")
        act(repeat)
        time.sleep(0.5)  # asking the page at once would take processor time from the answer
        notebook.page.wait_for_function("paints.some((time) => time > pressed)", polling=100)
        times.append(notebook.page.evaluate("paints.find((time) => time > pressed) - pressed"))
    return statistics.median(times)


def _measure(notebook: Notebook, index: int) -> tuple[float, float, float]:
    notebook.run(index)
    cell = notebook.cell(index)
    player, handle = cell.locator(".ragcn-player"), cell.locator(".noUi-handle").first
    cell.locator("canvas").first.wait_for()
    cell.scroll_into_view_if_needed()
    if player.count():
        player.locator(".ragcn-legend").evaluate(_WATCH_PLAYER)
    else:
        cell.locator(".js-plotly-plot").evaluate(_WATCH_PLOTLY)
    if handle.count():
        sliding = latency(notebook, lambda _: handle.press("ArrowRight"))
        start = pause = player.locator(".ragcn-play") if player.count() else cell.locator(".widget-play button").first
    else:
        start, pause = (cell.locator(".updatemenu-button").nth(at) for at in (0, 1))
        pause.click()  # JupyterLab starts an animation by itself
        rail = cell.locator(".slider-rail-touch-rect")
        sliding = latency(notebook, lambda repeat: rail.click(position={"x": 100 + 100 * repeat, "y": 10}, force=True))
    if player.count():
        player.locator(".ragcn-counter").evaluate(_WATCH_PLAYER)
    start.click()
    rates = frame_rate(notebook, busy=False), frame_rate(notebook, busy=True)
    pause.click()
    notebook.value()
    notebook.command("notebook:clear-cell-output")
    return *rates, sliding


def _answers(notebook: Notebook, cell: Locator) -> dict[str, float]:
    cell.locator(".ragcn-stage").evaluate(_WATCH_PLAYER)
    parts = cell.locator(".ragcn-part")
    return {
        "a new clip": latency(notebook, lambda _: cell.locator(".ragcn-for-next").click()),
        "a what-if": latency(notebook, lambda repeat: parts.nth(repeat % 5).click()),
    }


def main() -> None:
    root = str(Path(__file__).parents[1])
    viewers = {
        "explorer": "viz.explorer(*subject())",
        "plotly frames": "with_frames()",
        "FigureWidget": "with_figure_widget()",
    }
    setup = f"import sys; sys.path.insert(0, {root!r})\nimport ragcn, viz\nfrom benchmarks.viewer import *"
    cells = [setup, *viewers.values(), "viz.explorer('demo-3s', ragcn.load_dataset('demo').test)"]
    with tempfile.TemporaryDirectory() as folder, chromium() as browser, jupyterlab(browser, Path(folder)) as lab:
        notebook = lab.open(cells, height=1200, init=_CLOCK)
        notebook.run(0)
        notebook.run(len(cells) - 1)
        answers = _answers(notebook, notebook.cell(len(cells) - 1))
        notebook.command("notebook:clear-cell-output")
        print(f"{f'{FPS} fps asked':<16}{'fps':>8}{'fps, kernel busy':>20}{'slider to paint':>20}")
        for index, name in enumerate(viewers, start=1):
            idle, busy, sliding = _measure(notebook, index)
            print(f"{name:<16}{idle:>8.1f}{busy:>20.1f}{sliding:>17.0f} ms")
        for name, milliseconds in answers.items():
            print(f"explorer with demo-3s, click to paint for {name}: {milliseconds:.0f} ms")


if __name__ == "__main__":
    main()
