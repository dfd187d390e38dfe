"""The explorer in real JupyterLab, and its standalone page. One server, browser and kernel serve every test."""

import io
import os
import re
import signal
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import ragcn
import viz
from tests.support.lab import CHROMIUM, chromium, jupyterlab, watched_page
from tests.support.player import (
    ALPHAS,
    PIXELS,
    drag,
    find_joint,
    until,
    wait_for_next_frame,
    wait_until_drawn,
    wait_until_lit,
)
from viz.drawing.scene import scene

pytestmark = [pytest.mark.browser, pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium on PATH")]

ODD = "</script><b>$x_1$"
SETUP = f"""
import os, ragcn, viz
model = ragcn.load_model("demo-3s")
model.classes = ({ODD!r}, *model.classes[1:])  # in place of throw
test = ragcn.load_dataset("demo").test
clips = [test.first("wave"), test.first("handshake")]
clips.append(ragcn.Clip(clips[0].positions, "ntu25", {ODD!r}, name={ODD!r}))
"""
CELLS = [
    SETUP,
    "explorer = viz.explorer(model, clips); opening = explorer.state; explorer",
    "viz.explorer(model, clips[0], playing=True)",
    "for _ in range(8): display(viz.explorer(model, clips[0]).player)",
    "evaluation = ragcn.evaluate(model, clips); viz.confusion_chart(evaluation, explorer)",
    "viz.confusion_chart(ragcn.evaluate(model, clips))",
]
# The player's animation frames that are asked for and neither run nor cancelled, and any timers that it sets.
TIMERS = """
window.playerTimers = new Set();
for (const [start, stop] of [["requestAnimationFrame", "cancelAnimationFrame"], ["setInterval", "clearInterval"]]) {
  const [begin, end] = [window[start], window[stop]];
  window[start] = (callback, ...more) => {
    if (!new Error().stack.includes("blob:")) return begin(callback, ...more);
    const id = begin((now) => {
      if (start !== "setInterval") playerTimers.delete(start + id);
      callback(now);
    }, ...more);
    playerTimers.add(start + id);
    return id;
  };
  window[stop] = (id) => { playerTimers.delete(start + id); end(id); };
}
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    with jupyterlab(browser, tmp_path_factory.mktemp("lab")) as running:
        yield running


@pytest.fixture(scope="module")
def opened(lab):
    notebook = lab.open(CELLS, height=1400, init=TIMERS)
    notebook.run(0)
    notebook.run(1)
    return notebook


@pytest.fixture
def notebook(opened):
    """With `explorer` as it opened. Every test also checks that the console has no errors."""
    opened.value(after="explorer.update(**opening)")
    player = opened.cell(1).locator(".ragcn-player")
    player.scroll_into_view_if_needed()
    expect(player.locator(".ragcn-panel")).to_have_count(4)
    expect(player.locator(".ragcn-title b")).to_have_text(opened.value("opening['clip']"))
    expect(player.locator(".ragcn-counter")).to_contain_text(f"frame {opened.value('explorer.frame')} ")
    yield opened
    errors, opened.errors[:] = list(opened.errors), []
    assert errors == []


@pytest.fixture
def ui(notebook):
    return notebook.cell(1).locator(".ragcn-explorer")


@contextmanager
def frozen_kernel(notebook):
    """Stricter than a busy kernel, which still answers widgets on another thread."""
    pid = notebook.value("os.getpid()")
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def test_play_and_threshold_need_no_kernel_and_light_the_joints_of_eq_4(notebook, ui):
    lit = notebook.value("[int(explorer.explanations[0].activated(delta)[0].sum()) for delta in (0.2, 0.35)]")
    notebook.value(after="explorer.update(threshold=0.2, mode='activated', panel=1)")
    assert lit[0] > lit[1] > 0
    wait_until_lit(ui, lit[0])
    with frozen_kernel(notebook):
        for _ in range(15):
            ui.locator(".ragcn-for-threshold .noUi-handle").press("ArrowRight")
        wait_until_lit(ui, lit[1])
        ui.get_by_label("Play").click()
        wait_for_next_frame(ui)
        wait_for_next_frame(ui)
        ui.get_by_label("Pause").click()
        expect(ui.get_by_label("Play")).to_be_visible()
    frame = int(ui.get_by_label("Frame").input_value())
    notebook.wait_for(f"(round(explorer.threshold, 2), explorer.playing, explorer.frame) == (0.35, False, {frame})")


def test_rotate_and_zoom_during_play(notebook, ui):
    notebook.value(after="explorer.update(playing=True, view='front')")
    expect(ui.get_by_role("button", name="Front")).to_have_attribute("aria-pressed", "true")
    drag(ui.locator(".ragcn-canvas").nth(1), (0.7, 0.3), (0.3, 0.4))
    notebook.page.mouse.wheel(0, -100)
    notebook.wait_for("explorer.view[0] > 20 and explorer.view[1] > 5 and explorer.zoom > 1 and explorer.playing")
    wait_for_next_frame(ui)
    notebook.value(after="explorer.update(playing=False, frame=explorer.frame)")
    expect(ui.get_by_label("Play")).to_be_visible()
    expect(ui.get_by_label("Frame")).to_have_value(str(notebook.value("explorer.frame")))


def test_the_heat_map_seeks_and_the_keys_stay_in_the_player(notebook, ui):
    middle = notebook.value("clips[0].frames") // 2
    drag(ui.locator(".ragcn-map"), (0.1, 0.5), ((middle + 0.5) / notebook.value("clips[0].frames"), 0.5))
    for key in ("ArrowRight", "a", "2", "ArrowUp"):
        notebook.page.keyboard.press(key)
    notebook.wait_for(
        f"(explorer.frame, explorer.mode, explorer.view, explorer.speed) == ({middle + 1}, 'activated', (90, 0), 2)"
    )
    expect(notebook.page.locator(".jp-Cell")).to_have_count(len(CELLS))  # to JupyterLab, "a" adds a cell


def test_hover_names_a_joint_and_a_click_hides_it(notebook, ui):
    joint, score = find_joint(ui)[:2]
    expected = notebook.value(f"float(explorer.explanations[0].score.loc[explorer.frame, 0, {joint!r}])")
    assert float(score.split()[1]) == pytest.approx(expected, rel=0.01)
    notebook.page.mouse.down()
    notebook.page.mouse.up()
    expect(ui.locator(".ragcn-heading").nth(1)).to_contain_text(f"{joint} hidden")
    share = notebook.value("float(explorer.explanations[1].probabilities.loc['fused'].max())")
    expect(ui.locator(".ragcn-verdict").nth(1)).to_contain_text(f"{share:.0%}")
    ui.locator(".ragcn-for-chip", has_text=joint).click()
    expect(ui.locator(".ragcn-row")).to_have_count(1)
    ui.get_by_role("button", name="left leg", exact=True).click()
    expect(ui.locator(".ragcn-heading").nth(1)).to_contain_text("left leg hidden")


def test_fast_dragging_shows_the_latest_value_and_no_backlog(notebook, ui):
    ui.locator(".ragcn-for-degrade select").select_option(index=3)
    expect(ui.locator(".ragcn-heading").nth(1)).to_contain_text("random occlusion at 0.4")
    notebook.value(after="runs = []; explorer.player.observe(lambda _: runs.append(explorer.severity), 'payload')")
    with frozen_kernel(notebook):
        drag(ui.locator(".ragcn-for-severity .noUi-base"), (0.4, 0.5), (0.9, 0.5), steps=20)
        latest = float(ui.locator(".ragcn-for-severity .widget-readout").inner_text())
    assert latest > 0.8
    expect(ui.locator(".ragcn-heading").nth(1)).to_contain_text(f"random occlusion at {latest:g}")
    assert len(notebook.value("runs")) <= 2


def test_a_probability_bar_asks_why_and_a_second_click_undoes_it(notebook, ui):
    bar = ui.locator(".ragcn-bar").nth(1)
    name = bar.locator("span").first.inner_text()
    bar.click(modifiers=["Shift"])
    expect(ui.locator(".ragcn-heading")).to_contain_text(f"rather than {name}?")
    bar.click(modifiers=["Shift"])
    expect(ui.locator(".ragcn-heading")).not_to_contain_text("rather than")
    notebook.page.keyboard.press("Space")  # the focus survived
    expect(ui.get_by_label("Pause")).to_be_visible()
    notebook.wait_for("explorer.playing")


def test_rerun_changes_what_later_streams_see(notebook, ui):
    notebook.value(after="explorer.update(threshold=0.1, mode='seen', panel=2)")
    before = notebook.value("int(explorer.explanations[0].seen[1].sum())")
    wait_until_lit(ui, before)
    ui.get_by_role("button", name="Re-run").click()
    expect(ui.locator(".ragcn-heading")).to_contain_text("at δ = 0.1")
    after = notebook.value("int(explorer.explanations[0].seen[1].sum())")
    assert after < before
    wait_until_lit(ui, after)
    ui.locator(".ragcn-for-chip", has_text="δ = 0.1").click()
    wait_until_lit(ui, before)
    usual = notebook.value("model.config.delta")
    expect(ui.locator(".ragcn-for-threshold .widget-readout")).to_have_text(f"{usual:.2f}")


def test_keys_in_the_controls_never_reach_jupyterlab_but_saving_does(notebook, ui):
    keyboard = notebook.page.keyboard
    for control in (".ragcn-for-target select", ".ragcn-for-next", ".ragcn-for-threshold .noUi-handle"):
        ui.locator(control).focus()
        keyboard.type("ddbx")
    ui.get_by_role("button", name="Re-run").click()
    ui.locator(".ragcn-for-chip", has_text="δ =").click()  # it vanishes under the pointer
    expect(ui.locator(".ragcn-for-chip", has_text="δ =")).to_have_count(0)
    keyboard.type("dda")
    notebook.wait_for("explorer.mode == 'activated'")
    expect(notebook.page.locator(".jp-Cell")).to_have_count(len(CELLS))
    keyboard.press("Control+s")
    notebook.wait_for(f"'ragcn-still' in open({notebook.path.name!r}, encoding='utf-8').read()")


def test_hiding_a_part_leaves_other_hidden_joints_hidden(notebook, ui):
    ui.locator(".ragcn-for-hide select").select_option(label="two hands")
    expect(ui.locator(".ragcn-row")).to_have_count(2)
    arm, chips = ui.get_by_role("button", name="right arm", exact=True), ui.locator(".ragcn-for-chip")
    arm.click()
    expect(chips).to_have_text(["two hands hidden", "right arm hidden"])
    arm.click()
    expect(chips.first).to_contain_text("left")
    expect(chips.filter(has_text="right")).to_have_count(0)


def test_rather_than_follows_each_clips_label(notebook, ui):
    ui.locator(".ragcn-for-against select").select_option(label="its true label")
    expect(ui.locator(".ragcn-heading")).to_contain_text("rather than wave?")
    ui.locator(".ragcn-for-next").click()
    expect(ui.locator(".ragcn-heading")).to_contain_text("rather than handshake?")
    expect(ui.locator(".ragcn-legend")).to_contain_text("for handshake")


def test_an_edit_at_another_speed_shows_the_same_moment(notebook, ui):
    ui.locator(".ragcn-for-edit select").select_option(label="change the speed")
    expect(ui.locator(".ragcn-heading").nth(1)).to_contain_text("at 2× speed")
    last = notebook.value("explorer.explanations[1].clip.frames") - 1
    box = ui.locator(".ragcn-map").nth(1).bounding_box()
    notebook.page.mouse.click(box["x"] + box["width"] - 1, box["y"] + 3)
    expect(ui.locator(".ragcn-tooltip")).to_contain_text(f"in frame {last}")
    wait_until_drawn(ui.locator(".ragcn-canvas").last)


@pytest.mark.parametrize("mode", ["heat", "activated"])
def test_a_saved_video_lights_the_cells_that_the_screen_does(notebook, ui, mode):
    notebook.value(after=f"explorer.update(mode={mode!r}, threshold=0.8)")
    paints = "[row.paint for row in explorer.exported('.mp4')._picture.rows()]"
    lit = notebook.value(f"[int((each.marks if each.heat is None else each.heat != 0).sum()) for each in {paints}]")
    assert len(lit) == 4 and lit[0] > 0
    for panel, cells in enumerate(lit):
        ui.get_by_label("Panel in the heat map").select_option(str(panel))
        wait_until_lit(ui, cells)


def test_the_python_on_show_follows_the_slider_and_runs(notebook, ui):
    ui.get_by_role("button", name="Show Python").click()
    ui.locator(".ragcn-for-threshold .noUi-handle").press("End")
    expect(ui.locator("pre")).to_contain_text("threshold=1.0,")
    code = ui.locator("pre").inner_text()
    ui.get_by_role("button", name="Hide Python").click()
    assert "unnamed" not in code
    run = f"again = dict(globals()); exec({code!r}, again)"
    assert notebook.value("again['explorer'].state == explorer.state", after=run)


def test_a_click_enlarges_a_panel_and_trails_can_be_switched_off(notebook, ui):
    def ink():
        return ui.locator(".ragcn-canvas").first.evaluate(f"(it) => {ALPHAS}.reduce((sum, alpha) => sum + alpha, 0)")

    notebook.value(after="explorer.update(frame=clips[0].frames // 2, threshold=1)")
    small = ink()
    ui.locator(".ragcn-canvas").nth(2).click(position={"x": 4, "y": 4})
    expect(ui.locator(".ragcn-panel-title")).to_have_text(["Stream 2"])
    notebook.wait_for("(explorer.enlarged, explorer.panel) == (True, 2)")
    with_trails = ink()
    assert with_trails > 1.3 * small
    notebook.page.keyboard.press("t")
    expect(ui.get_by_role("button", name="Trails")).to_have_attribute("aria-pressed", "false")
    assert ink() < with_trails
    notebook.page.keyboard.press("Escape")
    expect(ui.locator(".ragcn-panel")).to_have_count(4)


def test_a_what_ifs_controls_and_result_fit_1280_by_640(notebook, ui):
    notebook.value(after="explorer.update(hide='right arm', degrade='random')")
    size = notebook.page.viewport_size
    notebook.page.set_viewport_size({"width": 1280, "height": 640})
    try:
        controls = ui.locator(".ragcn-for-line", has_text="What if")
        controls.evaluate("(it) => it.scrollIntoView({ block: 'start' })")
        expect(ui.locator(".ragcn-row")).to_have_count(2)
        for part in (controls, ui.locator(".ragcn-stage"), ui.get_by_label("Play")):
            expect(part).to_be_in_viewport(ratio=0.98)
    finally:
        notebook.page.set_viewport_size(size)


def test_export_plays_offline_and_odd_names_show_as_typed(lab, notebook, ui):
    ui.locator(".ragcn-for-clip select").select_option(index=2)
    ui.locator(".ragcn-for-target select").select_option(index=1)
    expect(ui.locator(".ragcn-heading")).to_contain_text(f"why {ODD}?")
    assert ui.locator(".ragcn-for-target option").nth(1).text_content() == ODD
    ui.get_by_role("button", name="Activated").click()
    notebook.wait_for("explorer.mode == 'activated'")
    ui.locator(".ragcn-for-file input").fill("view.html")
    ui.get_by_role("button", name="Save").click()
    expect(ui.get_by_role("status")).to_contain_text(f"target={ODD!r}")

    page, errors = watched_page(lab.browser, offline=True)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((lab.folder / "view.html").as_uri())
    expect(page.locator(".ragcn-title b")).to_have_text(ODD)
    expect(page).to_have_title(ODD)
    page.get_by_label("Panel in the heat map").select_option("1")
    page.get_by_label("Threshold").fill("0.6")
    wait_until_lit(page, notebook.value("int(explorer.explanations[0].activated(0.6)[0].sum())"))
    page.get_by_label("Play").click()
    wait_for_next_frame(page)
    assert (errors, len(requests)) == ([], 1)
    page.close()


def test_an_error_in_a_callback_shows_in_the_widget(notebook, ui):
    notebook.value(after="explain, ragcn.explain = ragcn.explain, lambda *_, **__: 1 / 0")
    try:
        ui.locator(".ragcn-for-against select").select_option(index=5)
        expect(ui.get_by_role("alert")).to_have_text("ZeroDivisionError: division by zero")
        expect(ui.locator(".ragcn-for-against select")).to_have_value("—")
    finally:
        notebook.value(after="ragcn.explain = explain")


def test_it_and_a_chart_follow_the_theme_and_it_fits_700_pixels(notebook, ui):
    notebook.value(
        after="explorer.update(clip=1, hide='two legs', degrade='block', delta=0.5, threshold=0, mode='activated')"
    )
    expect(ui.locator(".ragcn-row")).to_have_count(2)
    ui.evaluate("(it) => { it.style.width = '700px'; }")
    edges = ui.locator("select, button, canvas, input").evaluate_all(
        "(all) => all.map((it) => it.getBoundingClientRect().right)"
    )
    assert max(edges) <= ui.bounding_box()["x"] + 700
    # The fused panel's activated joints take the colour of the text.
    has_white = f"(it, wanted) => new Uint32Array({PIXELS}.buffer).includes(0xffffffff) === wanted"
    notebook.run(5)
    chart = notebook.cell(5).locator(".js-plotly-plot")
    for theme in ("Dark", "Light"):
        notebook.theme(theme)
        expect(chart.locator(".gtitle")).to_be_visible()
        brightness = np.median(Image.open(io.BytesIO(chart.screenshot())).convert("L"))
        assert (brightness < 128) == (theme == "Dark")
        ui.scroll_into_view_if_needed()
        until(ui.locator(".ragcn-canvas").first, has_white, theme == "Dark")
    notebook.command("notebook:clear-cell-output")
    ui.evaluate("(it) => { it.style.width = ''; }")


def test_methods_from_the_menu_stay_drawn_when_the_page_is_hidden_for_one_frame(notebook, ui):
    ui.locator(".ragcn-for-methods select").select_option(label="Saliency")
    expect(ui.locator(".ragcn-panel-title")).to_have_text(["CAM", "Saliency"])
    wait_until_drawn(ui.locator(".ragcn-canvas").last)
    ui.evaluate("""async (it) => {
      it.style.display = "none";
      document.body.dataset.jpThemeName += "";
      await null;  // lets the player ask for its frame first
      await new Promise(requestAnimationFrame);
      it.style.display = "";
    }""")
    wait_until_drawn(ui.locator(".ragcn-canvas").last)


def test_reruns_leave_one_timer_and_clearing_leaves_none(notebook):
    for _ in range(4):
        notebook.run(2)
        notebook.cell(2).locator(".ragcn-player").scroll_into_view_if_needed()
        wait_for_next_frame(notebook.cell(2))
    wait_until_drawn(notebook.cell(2).locator(".ragcn-canvas").first)
    notebook.page.wait_for_function("playerTimers.size === 1")
    notebook.command("notebook:clear-cell-output")
    notebook.page.wait_for_function("playerTimers.size === 0")


def test_many_players_all_draw_and_then_rest(notebook):
    notebook.run(3)
    players = notebook.cell(3).locator(".ragcn-player")
    expect(players).to_have_count(8)
    for player in players.all():
        player.scroll_into_view_if_needed()
        wait_until_drawn(player.locator(".ragcn-canvas").last)
    notebook.page.wait_for_function("playerTimers.size === 0")
    notebook.command("notebook:clear-cell-output")


def test_a_confusion_cell_opens_its_clips(notebook, ui):
    notebook.run(4)
    chart = notebook.cell(4).locator(".js-plotly-plot")
    expect(chart.locator(".ytick").first).to_have_text(ODD)
    expect(chart.locator(".modebar-btn").first).to_be_attached()
    expect(chart.locator(".modebar-btn").and_(chart.get_by_label(re.compile("share|cloud", re.I)))).to_have_count(0)
    count = chart.locator(".heatmap-label text").filter(has_text="1").first  # in the top row, which is ODD's
    count.scroll_into_view_if_needed()
    count.hover(force=True)
    expect(chart.locator(".hovertext")).to_contain_text(f"{ODD} taken for")
    count.click(force=True)
    notebook.wait_for(f"(explorer.clip, explorer.predicted) == ({ODD!r}, evaluation.clips.predicted[2])")
    notebook.command("notebook:clear-cell-output")


@pytest.mark.parametrize("coords", [2, 3])
def test_a_page_draws_any_layout_with_missing_joints_where_scene_projects_them(browser, tmp_path, coords):
    skeleton = ragcn.Skeleton(joints=["hip", "knee", ODD], bones=[(0, 1), (1, 2)])
    positions = np.tile(np.array([[0.1, 2, 0.5], [0.6, 1.4, 0.1], [0.2, 1, -0.4]])[:, :coords], (9, 1, 1))
    positions[::2, 1] = np.nan
    clip = ragcn.Clip(positions, skeleton)
    model = ragcn.RAGCN(ragcn.Config(streams=2, width=4), skeleton, ["a", "b"], coords)
    page, errors = watched_page(browser)
    page.goto(
        viz.save(viz.explorer(model, clip, frame=1, view=(50, 25), trails=False), tmp_path / "page.html").as_uri()
    )
    canvas = page.locator(".ragcn-canvas").first
    wait_until_drawn(canvas)
    expect(page.get_by_role("button", name="Side")).to_have_count(coords - 2)
    solid = (
        np.array(canvas.evaluate(f"(it) => Array.from({ALPHAS})")).reshape(canvas.evaluate("(it) => it.height"), -1)
        == 255
    )
    rows, columns = np.nonzero(solid)
    right, up, _ = scene(clip).camera((50, 25)).project(scene(clip).points[1, 0]).T
    hip, foot = columns[rows < rows.min() + 3].mean(), columns[rows > rows.max() - 3].mean()
    slope = (right[up.argmax()] - right[up.argmin()]) / np.ptp(up)
    assert (hip - foot) / np.ptp(rows) == pytest.approx(slope, abs=0.08)
    page.get_by_label("Frame").fill("2")  # without the knee there are no bones
    until(canvas, f"(it, before) => {ALPHAS}.filter((alpha) => alpha === 255).length < before / 2", int(solid.sum()))
    assert errors == []
    page.close()
