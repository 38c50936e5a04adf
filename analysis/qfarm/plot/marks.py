"""A metric on the vertical axis, with the points that cannot be drawn at their value."""

import numpy as np
from matplotlib.axes import Axes

from ..response import Response
from . import style


class MetricAxis:
    """Its range is that of the steady points, and of the growing ones that lie near them."""

    def __init__(self, response: Response, rows: np.ndarray, has_intervals: bool = True) -> None:
        self.has_intervals = has_intervals
        self.response = response
        self.rows = rows
        steady = response.estimate[rows & response.steady]
        ceiling = steady.max() + 2 * np.abs(steady).max() if len(steady) else np.inf
        self.off_scale = rows & response.growing & (response.estimate > ceiling)
        self.on_scale = rows & response.known & ~self.off_scale

    def set_up(self, axes: Axes) -> None:
        values = self.response.estimate[self.on_scale]
        if self.has_intervals and (self.response.low[self.on_scale] < 0).any():
            style.numbers_on(axes.yaxis)  # A logarithmic scale could not show that interval.
            self._ignore_wild_intervals(axes, values)
        elif style.scale_for(axes.yaxis, values):
            axes.set_ylim(values.min() / 1.5, values.max() * 1.5)
        elif self.has_intervals and len(values) > 1:
            self._ignore_wild_intervals(axes, values)
        if axes.get_subplotspec().is_first_col():
            style.label(axes.yaxis, self.response.metric)

    def _ignore_wild_intervals(self, axes: Axes, values: np.ndarray) -> None:
        """One from two replications can be so wide as to flatten every curve."""
        halves = (self.response.high - self.response.low)[self.on_scale] / 2
        halves = halves[np.isfinite(halves)]
        room = max(np.ptp(values) / 2, 2 * np.median(halves)) if len(halves) else 0
        if room > 0 and halves.max() > 2 * room:
            axes.set_ylim(values.min() - room, values.max() + room)

    def limit_room_for(self, axes: Axes, exact: np.ndarray) -> None:
        """Near saturation theory rises without end, and would flatten the simulated curve."""
        values = self.response.estimate[self.on_scale]
        ceiling = 2 * values.max(initial=0)
        if axes.get_yscale() == "linear" and ceiling > 0 and (exact > ceiling).any():
            axes.set_ylim(min(values.min(), 0), ceiling)

    def draw_doubtful(self, axes: Axes, places: np.ndarray, rows: np.ndarray, colour: str) -> None:
        def draw(which: np.ndarray, heights: np.ndarray, marker: str, **options: object) -> None:
            if which.any():
                many = which.sum() > style.MOST_VECTOR_MARKS
                size = 3 if rows.sum() > style.MOST_VECTOR_MARKS else 5.5
                look = {
                    "ls": "",
                    "ms": size,
                    "mew": size / 5,
                    "mfc": "white",
                    "rasterized": many,
                    "zorder": 3,
                }
                axes.plot(places[which], heights[which], marker=marker, **look, **options)

        edge = {"transform": axes.get_xaxis_transform(), "clip_on": False}
        growing = rows & self.on_scale & self.response.growing
        draw(growing, self.response.estimate, "o", color=colour)
        draw(rows & self.off_scale, np.ones(len(rows)), "^", color=colour, **edge)
        draw(rows & self.response.failed, np.zeros(len(rows)), "x", color=style.ALARM, **edge)

    def keys(self, growing: str = style.MUTED) -> list[style.Key]:
        kinds = [
            (self.on_scale & self.response.growing, growing, "o", "growing"),
            (self.off_scale, growing, "^", "growing, off scale"),
            (self.rows & self.response.failed, style.ALARM, "x", "failed"),
        ]
        return [
            (style.mark(colour, marker, hollow=True), words)
            for which, colour, marker, words in kinds
            if which.any()
        ]
