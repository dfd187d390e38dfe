"""Progress through the clips of one call, shown only once it has taken a second."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Timer

from tqdm.auto import tqdm

Report = Callable[[float, int], object]  # takes the clips that are done, with a fraction, and the number of clips

_DELAY_SECONDS = 1.0
_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
_GUESSED_PASSES = 200


class Progress:
    """Methods count their passes through the model, so that the bar also moves within one slow clip."""

    def __init__(self, total: int = 1, report: Report | None = None) -> None:
        self._total, self._report = total, report
        self._finished = self._clips = self._expected = self._passes = 0

    @contextmanager
    def working_on(self, clips: int) -> Iterator[None]:
        self._clips, self._expected, self._passes = clips, 0, 0
        yield
        self._finished += clips
        self._tell(self._finished)

    def expect(self, passes: int) -> None:
        """Say how many passes the present clips will take. Without this, the bar slows down as it goes."""
        self._expected = passes

    def advance(self, passes: int) -> None:
        self._passes += passes
        share = self._passes / (self._expected or self._passes + _GUESSED_PASSES)
        self._tell(self._finished + self._clips * min(share, 0.99))

    def _tell(self, done: float) -> None:
        if self._report is not None:
            self._report(done, self._total)


@contextmanager
def showing(progress: bool | Report, total: int, title: str) -> Iterator[Progress]:
    if callable(progress) or not progress:
        yield Progress(total, progress or None)
        return
    with tqdm(desc=title, total=total, delay=_DELAY_SECONDS, leave=False, miniters=0, bar_format=_FORMAT) as bar:
        # A bar appears only when it is updated, and one pass through a large network can take longer than the delay.
        reveal = Timer(1.1 * _DELAY_SECONDS, bar.update, [0])
        reveal.start()
        try:
            yield Progress(total, lambda done, _: bar.update(done - bar.n))
        finally:
            reveal.cancel()
            reveal.join()
