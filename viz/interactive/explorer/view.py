"""What the explorer has on the screen, and the figures, movies and pages that show the same."""

import io
from dataclasses import dataclass, replace
from typing import Any

from PIL import Image

from ragcn.core.clip import Clip
from viz.drawing.picture import Picture
from viz.export import PAGE, VIDEO
from viz.interactive.explorer.answers import Answer
from viz.interactive.explorer.what_if import WhatIf
from viz.interactive.player.look import Look
from viz.interactive.player.page import page
from viz.plots.grid import picture_grid
from viz.video import Movie

_STILL_DPI = 150


def picture_of(answer: Answer, clip: Clip, what_if: WhatIf) -> Picture:
    """Describe an answer's panels.

    Args:
        answer: The explanations.
        clip: The clip as it was recorded.
        what_if: The change that the other rows show.

    Returns:
        The picture that the screen and every export are drawn from.
    """
    picture, edited = Picture.of_runs(answer.rows, whole=clip), what_if.edited(clip)
    runs = [run if run.explanation.clip is clip else replace(run, unhidden=edited) for run in picture.runs]
    return replace(picture, runs=runs)


@dataclass(frozen=True)
class View:
    """A picture, and the player's settings for it."""

    picture: Picture
    look: Look

    def exported(self, suffix: str, code: str) -> Any:
        """Make what is saved under an extension.

        Args:
            suffix: The extension, in lower case.
            code: The Python that opens this view, which a page shows.

        Returns:
            A print figure, a movie, or the text of a page.
        """
        if suffix in PAGE:
            return page(self.picture, self.look, code)
        seen = self._as_seen()
        if suffix in VIDEO:
            return Movie(seen, self.look.view, self.look.speed)
        return picture_grid(seen, frames=seen.telling_frames(including=self.look.frame), view=self.look.view)

    def still(self) -> bytes:
        """Draw the current frame.

        Returns:
            A PNG file's contents.
        """
        (pixels,) = Movie(self._as_seen(), self.look.view).images([self.look.frame], _STILL_DPI)
        png = io.BytesIO()
        Image.fromarray(pixels).convert("RGB").save(png, "PNG")
        return png.getvalue()

    def _as_seen(self) -> Picture:
        look = self.look
        seen = replace(self.picture, mode=look.mode, threshold=look.threshold, trails=look.trails)
        return seen.only(look.panel) if look.enlarged else seen
