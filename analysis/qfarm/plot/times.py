"""What lies behind a mean: the distribution of a time, and the start of a run."""

from collections.abc import Sequence

import numpy as np
import xarray as xr
from matplotlib import ticker
from matplotlib.figure import Figure

from .. import frames
from ..design import Design
from ..errors import Error, NotAvailable
from ..response import Response
from ..results import along_points, metrics
from ..wording import number
from . import style

_MOST_POINTS = len(style.COLOURS)
_FEWEST_IN_TAIL = 10


def distribution(results: xr.Dataset, metric: str, points: Sequence[int] | None = None) -> Figure:
    """The share of a time's values above each value; by default at six points, low to high."""
    design = Design(results)
    if points is None:
        points = _spread(results, metric)
    table = frames.distribution(results, metric, _few(points))
    if table.empty:
        raise NotAvailable(f"these points have no values of {metric}")
    figure, (axes,) = style.panels()
    keys = []
    for colour, point in zip(style.COLOURS, points, strict=False):
        own = table[table["point"] == point]
        if own.empty:
            continue
        total = own["count"].sum()
        # Each step stands at the share that is at least this value, so the curve starts at 100%.
        share = own["exceedance"] + own["count"] / total
        solid = share * total >= min(_FEWEST_IN_TAIL, total / 100)
        axes.step([0, *own["value"][solid]], [1, *share[solid]], color=colour, linewidth=1.4)
        keys.append((style.mark(colour, "", "-"), design.short_name(design.row_of(point))))
    style.numbers_on(axes.xaxis)
    style.numbers_on(axes.yaxis, log=True, decades=np.inf)
    axes.yaxis.set_major_formatter(ticker.FuncFormatter(lambda at, _: f"{number(100 * at)}%"))
    axes.set_ylim(min(axes.get_ylim()[0], 0.09), 1.25)
    style.label(axes.xaxis, metric)
    style.label(axes.yaxis, "share that takes at least this long")
    if design.varied:
        style.legend(axes, keys)
    notes = [
        "Pooled over the replications. A curve meets 1% at the 99th percentile.",
        f"It shows {len(keys)} of the {len(design.points):,} points."
        * (len(keys) < len(design.points)),
    ]
    style.caption(figure, f"Distribution of {metric}", notes)
    return figure


def warmup(results: xr.Dataset, points: Sequence[int] | None = None) -> Figure:
    """The pilot runs and the warm-up chosen from them; by default at six points, long to short."""
    if "qf_warmup_series" not in along_points(results):
        raise NotAvailable('the file has no pilot runs; set [run] warmup = "auto" in the study')
    design = Design(results)
    rows = np.flatnonzero(results["qf_warmup_length"].values > 0)
    if points is None:
        rows = rows[np.argsort(-results["warmup"].values[rows], kind="stable")]
        rows = rows[style.evenly(len(rows), _MOST_POINTS)]
    else:
        rows = rows[np.isin(design.points[rows], _few(points))]
    if len(rows) == 0:
        raise NotAvailable("no pilot run of these points has ended")
    figure, axes = style.panels(len(rows), 2.9 if len(rows) < 3 else 2, most_columns=2)
    for each, row in zip(axes, rows, strict=True):
        own = results.isel(point=row)
        series = own["qf_warmup_series"].values[: int(own["qf_warmup_length"])]
        times = (np.arange(len(series)) + 0.5) * float(own["qf_warmup_step"])
        is_short = bool(own["qf_too_short"])
        each.plot(times, series, color=style.COLOURS[0], linewidth=1)
        each.axvspan(0, float(own["warmup"]), color=style.COLOURS[4], alpha=0.3, linewidth=0)
        each.set_xlim(left=0)
        name = f"{'too short: ' * is_short}{design.short_name(row)}"
        each.set_title(style.text(name, 68), size=9, color=style.ALARM if is_short else style.INK)
        style.numbers_on(each.xaxis)
        style.numbers_on(each.yaxis)
        style.label(each.xaxis, f"model time; warm-up {number(float(own['warmup']))}")
        style.label(each.yaxis, str(own["qf_warmup_metric"].values), 24)
    notes = [
        "The metric that settled last, averaged over the pilot runs. The shaded time is discarded.",
        f"It shows {len(rows)} of the {len(design.points):,} points."
        * (len(rows) < len(design.points)),
    ]
    style.caption(figure, "Pilot runs, and the warm-ups chosen from them", notes)
    return figure


def _few(points: Sequence[int]) -> Sequence[int]:
    if len(points) > _MOST_POINTS:
        raise Error(f"give at most {_MOST_POINTS} points, not {len(points)}")
    return points


def _spread(results: xr.Dataset, metric: str) -> list[int]:
    """Points from the least to the greatest mean, or quantile if the mean was not kept."""
    names = metrics(results)
    guide = next((each for each in names if frames.distribution_of(each) == metric), None)
    if guide is None:
        return list(results["point"].values[style.evenly(results.sizes["point"], _MOST_POINTS)])
    data = Response(results, guide)
    rows = np.flatnonzero(data.steady if data.steady.any() else data.known)
    rows = rows[np.argsort(data.estimate[rows], kind="stable")]
    return list(data.design.points[rows[style.evenly(len(rows), _MOST_POINTS)]])
