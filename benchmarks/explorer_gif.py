"""Record docs/explorer.gif: the explorer in JupyterLab on a UTD-MHAD throw, driven with the mouse."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import imageio_ffmpeg
import numpy as np
from playwright.sync_api import Locator, expect

from tests.support.lab import Notebook, chromium, jupyterlab

GIF = Path(__file__).parents[1] / "docs" / "explorer.gif"
FPS = 12
CELL = """import ragcn, viz
test = ragcn.load_dataset("utd-mhad").test
viz.explorer(ragcn.load_model("utd-mhad-3s"), test, label="throw", clip="a5_s6_t1", frame=0)"""
# Heights at which every layout of the story fills the same box.
_COMPACT = """body .ragcn-canvas { height: 330px; }
body .ragcn-stacked .ragcn-canvas { height: 205px; }
body .ragcn-enlarged .ragcn-canvas { height: 515px; }"""
# Screenshots leave the pointer out.
_POINTER = """() => {
  const dot = document.body.appendChild(document.createElement("div"));
  dot.style = "position: fixed; z-index: 9999; width: 16px; height: 16px; margin: -10px; border-radius: 50%;" +
    "border: 2px solid #222; background: #fc07; pointer-events: none";
  addEventListener("pointermove", (at) => Object.assign(dot.style, { left: `${at.x}px`, top: `${at.y}px` }), true);
}"""


def _middle(locator: Locator) -> np.ndarray:
    box = locator.bounding_box()
    assert box is not None
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def story(notebook: Notebook, ui: Locator) -> Iterator[None]:
    """Yields whenever a picture is to be taken. The clip is stepped, so the GIF plays evenly on any machine."""
    mouse, scrubber = notebook.page.mouse, ui.get_by_label("Frame")
    frames = int(scrubber.get_attribute("max") or 0) + 1
    seek = "(it, frame) => { it.value = frame; it.dispatchEvent(new Event('input')); }"

    def play(first: float, last: float, count: int, path: np.ndarray | None = None) -> Iterator[None]:
        for step, share in enumerate(np.linspace(first, last, count)):
            scrubber.evaluate(seek, int(share * (frames - 1)))
            if path is not None:
                mouse.move(*path[step])
            yield

    def drag(locator: Locator, pixels: float, first: float, last: float, count: int) -> Iterator[None]:
        start = _middle(locator)
        mouse.move(*start)
        mouse.down()
        yield from play(first, last, count, start + np.outer(np.sin(np.linspace(0, np.pi, count)), [pixels, 0]))
        mouse.up()

    yield from play(0, 1, 26)
    yield from drag(ui.locator(".ragcn-canvas").nth(1), 150, 0, 0.45, 24)
    ui.get_by_role("button", name="Activated").click()
    yield from play(0.45, 0.45, 6)
    yield from drag(ui.locator(".ragcn-for-threshold .noUi-handle"), 110, 0.45, 0.45, 22)
    ui.get_by_role("button", name="Heat").click()
    yield from play(0.45, 0.45, 4)
    fused = ui.get_by_role("button", name="Fused")
    fused.click()
    expect(ui.locator(".ragcn-canvas")).to_have_count(1)
    yield from play(0.1, 0.7, 18)
    fused.click()
    expect(ui.locator(".ragcn-canvas")).to_have_count(4)
    arm = ui.get_by_role("button", name="right arm", exact=True)
    arm.hover()
    yield from play(0.45, 0.45, 6)
    arm.click()
    expect(ui.locator(".ragcn-row")).to_have_count(2)
    mouse.move(*_middle(ui.locator(".ragcn-verdict").nth(1)) + np.array([200, 0]))
    yield from play(0, 0.45, 14)
    yield from play(0.45, 0.45, 22)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser, jupyterlab(browser, Path(folder)) as lab:
        notebook = lab.open([CELL], width=1040, height=1300)
        notebook.page.add_style_tag(content=_COMPACT)
        notebook.run_all()
        ui = notebook.page.locator(".ragcn-explorer")
        expect(ui.locator(".ragcn-canvas")).to_have_count(4)
        notebook.page.evaluate(_POINTER)
        box = ui.bounding_box()
        for number, _ in enumerate(story(notebook, ui)):
            notebook.page.screenshot(path=f"{folder}/{number}.png", clip=box)
        palette = "split[a][b];[a]palettegen=128[p];[b][p]paletteuse=dither=none"
        source = ["-framerate", str(FPS), "-i", f"{folder}/%d.png"]
        subprocess.run([imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-y", *source, "-vf", palette, GIF], check=True)
    print(f"{GIF}: {GIF.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
