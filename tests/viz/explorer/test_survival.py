"""An explorer or a live chart is never silently dead: not in a slow browser, and not once its kernel has gone."""

import pytest
from nbconvert import HTMLExporter
from playwright.sync_api import expect

from tests.support.lab import CHROMIUM, chromium, jupyterlab, watched_page
from tests.support.player import wait_until_drawn

pytestmark = [pytest.mark.browser, pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium on PATH")]

CELLS = [
    """import ragcn, viz
model, clips = ragcn.load_model("demo-1s"), ragcn.load_dataset("demo").test[:3]
explorer = viz.explorer(model, clips)
display(explorer)
explorer.hide = "head"
""",
    """chart = viz.confusion_chart(ragcn.evaluate(model, clips), explorer)
display(chart)
chart.layout.xaxis.title = "changed early"
""",
]
# Every widget's module takes longer to load than the two seconds after which anywidget gives up on it.
SLOW_MODULES = """
window.Blob = class extends Blob {
  constructor(parts, options) {
    const wait = options?.type === "text/javascript" ? ["await new Promise((done) => setTimeout(done, 2500));"] : [];
    super([...wait, ...parts], options);
  }
};
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with chromium() as browser, jupyterlab(browser, tmp_path_factory.mktemp("lab")) as running:
        yield running


def expect_stills(page):
    expect(page.get_by_text("Run the cell again").filter(visible=True)).to_have_count(2)
    widths = page.locator(".ragcn-still img").evaluate_all("(all) => all.map((it) => it.naturalWidth)")
    assert len(widths) == 2 and min(widths) > 300


def test_the_whole_life_of_an_explorer_and_a_chart(lab):
    notebook = lab.open(CELLS, height=2400, init=SLOW_MODULES)
    page = notebook.page
    notebook.run_all()
    expect(page.locator(".ragcn-heading").nth(1)).to_contain_text("head hidden")
    wait_until_drawn(page.locator(".ragcn-canvas").last)
    expect(page.locator(".xtitle")).to_have_text("changed early")
    expect(page.locator(".heatmap-label").first).to_be_attached()
    expect(page.locator(".ragcn-still").filter(visible=True)).to_have_count(0)

    page.locator(".ragcn-for-next").click()
    expect(page.locator(".ragcn-title b")).to_have_text(notebook.value("clips.names[1]"))
    notebook.value(after="chart.layout.xaxis.title = 'changed late'")
    expect(page.locator(".xtitle")).to_have_text("changed late")

    notebook.reload()  # the kernel lives on, so both come back as they were
    expect(page.locator(".ragcn-title b")).to_have_text(notebook.value("clips.names[1]"))
    expect(page.locator(".xtitle")).to_have_text("changed late")

    notebook.restart()
    expect(page.get_by_role("alert").filter(has_text="Run the cell again")).to_have_count(2)
    expect(page.locator(".ragcn-for-next")).to_be_hidden()
    wait_until_drawn(page.locator(".ragcn-canvas").last)

    notebook.reload()
    expect(page.get_by_text("model not found")).to_have_count(2)
    expect(page.get_by_text("model not found").filter(visible=True)).to_have_count(0)
    expect_stills(page)

    exported, _ = watched_page(lab.browser, offline=True, java_script_enabled=False)
    exported.set_content(HTMLExporter().from_filename(notebook.path)[0])
    expect_stills(exported)
    notebook.close()


def test_a_kernel_that_crashes_is_reported(lab):
    cell = """import os, viz.interactive.plotly_charts.figures as figures
figures.LiveChart([{"type": "bar", "y": [1]}])"""
    notebook = lab.open([cell])
    notebook.run_all()
    expect(notebook.page.locator(".ragcn-started")).to_have_count(1)
    notebook.page.evaluate(
        "() => { jupyterapp.shell.currentWidget.sessionContext.session.kernel.requestExecute({ code: 'os._exit(1)' }) }"
    )
    expect(notebook.page.locator(".ragcn-notice")).to_contain_text("Run the cell again")
    notebook.page.close()
