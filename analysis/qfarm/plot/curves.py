"""Response curves."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..design import Factor
from ..errors import NotAvailable
from ..exact import at_points
from ..response import Response
from . import style
from .marks import MetricAxis
from .section import by_influence, fill_roles, hold_others

_MOST_PANELS = 6
_MOST_MARKED = 30


def response(
    results: xr.Dataset,
    metric: str,
    x: str | None = None,
    color: str | None = None,
    panel: str | None = None,
    theory: pd.DataFrame | None = None,
) -> Figure:
    """The metric against the factor `x`, with its intervals.

    There is a curve for each level of `color` and a panel for each of `panel`; factors not named
    are chosen. `theory` is a table from `qfarm.solve`.
    """
    data = Response(results, metric).require_estimates()
    if not data.design.is_grid:
        raise NotAvailable("curves need a grid; qfarm.plot.scatter suits these points")
    ranked = by_influence(data)
    across = sorted(ranked, key=lambda each: (not each.is_quantity, -min(len(each.levels), 6)))
    spare = [each for each in across if each.name not in (color, panel)]
    x = x or next((each.name for each in spare), None)
    along, by_colour, by_panel = fill_roles(data, [x, color, panel], ranked)
    if along is None:
        raise NotAvailable("no factor is left to go along the horizontal axis")
    rows, held = hold_others(data, [along, by_colour, by_panel])
    curves = _Groups.of(by_colour, rows, len(style.COLOURS))
    frames = _Groups.of(by_panel, rows, _MOST_PANELS)
    rows = np.any(curves.members, axis=0) & np.any(frames.members, axis=0)
    vertical = MetricAxis(data, rows)
    exact = np.where(vertical.on_scale, at_points(theory, data.metric, data.design.points), np.nan)

    count = len(frames.members)
    figure, axes = style.panels(count, 3.4 if count < 4 else 2.5, share_x=True, share_y=True)
    for each, in_frame, name in zip(axes, frames.members, frames.names, strict=True):
        vertical.set_up(each)
        places = style.factor_on(each.xaxis, along)
        if by_panel is not None:
            each.set_title(style.text(f"{by_panel.name} = {name}", 32), size=9.5, color=style.INK)
        for index, in_curve in enumerate(curves.members):
            # Side by side, so that intervals at one named level do not hide each other.
            shift = 0 if along.is_quantity else 0.1 * (index - (len(curves.members) - 1) / 2)
            own, colour = in_frame & in_curve, style.COLOURS[index]
            _draw_curve(each, vertical, along, places + shift, own, colour, exact)
            vertical.draw_doubtful(each, places + shift, own, colour)

    vertical.limit_room_for(axes[0], exact)

    keys = [
        (style.mark(colour, line="-" * along.is_quantity), name)
        for colour, name in zip(style.COLOURS, curves.names, strict=False)
        if by_colour is not None
    ]
    if not np.isnan(exact).all():
        is_dense = _is_dense(along, vertical)
        key = style.mark(style.INK, "", "--") if is_dense else style.mark(style.INK, "D", "", True)
        keys.append((key, "exact"))
    corner = next(each for each in axes if each.get_subplotspec().is_last_col())
    style.legend(corner, keys + vertical.keys(), by_colour.name if by_colour else None)
    intervals = f"{'Bands' if along.is_quantity else 'Bars'} are {data.level} confidence intervals."
    notes = [intervals * data.has_intervals, held, curves.note, frames.note]
    style.caption(figure, f"{data.metric} against {along.name}", notes)
    return figure


@dataclass(frozen=True)
class _Groups:
    members: list[np.ndarray]
    names: list[str]
    note: str = ""

    @staticmethod
    def of(factor: Factor | None, rows: np.ndarray, most: int) -> "_Groups":
        if factor is None:
            return _Groups([rows], [""])
        present = np.unique(factor.codes[rows])
        shown = present[style.evenly(len(present), most)]
        note = f"It shows {len(shown)} of the {len(present)} levels of {factor.name}."
        return _Groups(
            [rows & (factor.codes == code) for code in shown],
            [factor.text(factor.levels[code], 4) for code in shown],
            note * (len(shown) < len(present)),
        )


def _is_dense(along: Factor, vertical: MetricAxis) -> bool:
    return along.is_quantity and len(set(along.codes[vertical.on_scale])) > _MOST_MARKED


def _draw_curve(
    axes: Axes,
    vertical: MetricAxis,
    along: Factor,
    places: np.ndarray,
    own: np.ndarray,
    colour: str,
    exact: np.ndarray,
) -> None:
    data = vertical.response
    rows = np.flatnonzero(own)[np.argsort(places[own])]
    at = places[rows]
    # NaN breaks the curve, which must not bridge a point that has no estimate.
    value, low, high = (
        np.where(vertical.on_scale & np.isfinite(each), each, np.nan)[rows]
        for each in (data.estimate, data.low, data.high)
    )
    is_dense = _is_dense(along, vertical)
    many = len(rows) > 4 * style.MOST_VECTOR_MARKS
    if along.is_quantity:
        axes.fill_between(at, low, high, color=colour, alpha=0.2, linewidth=0, rasterized=many)
    if not is_dense:
        style.bars_on(axes.vlines, at, low, high, [colour] * len(at), linewidth=1)
    line = "-" if along.is_quantity else ""
    # A point with no neighbours, as in a shard, has no line to show it.
    gaps = np.pad(np.isnan(value), 1, constant_values=True)
    marks = {"marker": "o", "ms": 4, "markevery": (gaps[:-2] & gaps[2:]) if is_dense else None}
    axes.plot(at, value, color=colour, ls=line, lw=1.5, rasterized=many, **marks)
    if np.isnan(exact[rows]).all():
        return
    look = {"ls": "--", "lw": 0.9} if is_dense else {"ls": "", "marker": "D", "ms": 7, "mew": 0.8}
    axes.plot(at, exact[rows], color=style.INK, mfc="none", gid="exact", rasterized=many, **look)
