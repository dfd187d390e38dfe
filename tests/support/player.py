"""Waiting on the player's canvases, and gestures on them."""

import time
from itertools import product

import numpy as np
from playwright.sync_api import expect

PIXELS = "it.getContext('2d').getImageData(0, 0, it.width, it.height).data"  # of the canvas `it`
ALPHAS = f"{PIXELS}.filter((_, at) => at % 4 === 3)"


def until(locator, condition, argument=None):
    """Looks the element up on every try, because a new answer from the kernel replaces the canvases."""
    deadline = time.monotonic() + 120
    while not locator.evaluate(condition, argument):
        assert time.monotonic() < deadline, f"never true: {condition}"
        locator.page.wait_for_timeout(30)


def wait_until_lit(ui, cells):
    """Until the heat map has exactly this many coloured cells."""
    until(
        ui.locator(".ragcn-cells").first,
        f"(it, n) => {ALPHAS}.filter((alpha) => alpha > 128).length === n",
        cells,
    )


def wait_until_drawn(canvas):
    until(canvas, f"(it) => {ALPHAS}.filter((alpha) => alpha === 255).length > 50")


def wait_for_next_frame(ui):
    counter = ui.locator(".ragcn-footer .ragcn-counter")
    expect(counter).not_to_have_text(counter.inner_text())


def drag(locator, start, end, steps=3):
    """Between two points, each given as shares of the element's width and height."""
    box, mouse = locator.bounding_box(), locator.page.mouse
    (x, y), (to_x, to_y) = ((box["x"] + a * box["width"], box["y"] + b * box["height"]) for a, b in (start, end))
    mouse.move(x, y)
    mouse.down()
    mouse.move(to_x, to_y, steps=steps)
    mouse.up()


def find_joint(ui):
    """Hover down the middle of the first panel, and return the first joint's tooltip."""
    box, tooltip = ui.locator(".ragcn-canvas").first.bounding_box(), ui.locator(".ragcn-tooltip")
    for across, down in product((0.5, 0.6, 0.4), np.linspace(0.3, 0.9, 7)):
        ui.page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])
        ui.page.evaluate("() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        if tooltip.is_visible():
            return tooltip.inner_text().splitlines()
    raise AssertionError("no joint was found")
