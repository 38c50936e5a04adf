"""A metric in colour, over two factors."""

import numpy as np
import xarray as xr
from matplotlib import colormaps, colors
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from ..design import Factor
from ..errors import NotAvailable
from ..response import Response
from ..wording import padded
from . import style
from .section import by_influence, fill_roles, hold_others

_BLANK = "#e4e7eb"


def heatmap(results: xr.Dataset, metric: str, x: str | None = None, y: str | None = None) -> Figure:
    """The metric over two factors: cells for a grid, dots for scattered points."""
    data = Response(results, metric).require_estimates()
    if data.design.is_grid:
        ranked = by_influence(data)
        ranked[:2] = sorted(ranked[:2], key=lambda factor: -len(factor.levels))
    else:
        ranked = data.design.varied
    across, up = fill_roles(data, [x, y], ranked)
    if across is None or up is None:
        raise NotAvailable("a heat map needs two factors that vary")
    rows, held = np.ones(len(data.known), dtype=bool), "The other factors vary too."
    if data.design.is_grid:
        rows, held = hold_others(data, [across, up])
    elif len(data.design.varied) == 2:
        held = ""
    values = data.estimate[rows & data.steady]
    if len(values) == 0:
        raise NotAvailable(f"{data.metric} has no steady point to draw")

    log = style.spans_decades(values)
    scale = (colors.LogNorm if log else colors.Normalize)(values.min(), values.max())
    shades = ScalarMappable(scale, colormaps["viridis"].with_extremes(bad=_BLANK))
    height = min(1 + 0.42 * len(up.levels), 4) if data.design.is_grid else 4
    figure, (axes,) = style.panels(height=height)
    if data.design.is_grid:
        _draw_cells(axes, data, across, up, rows, shades)
    else:
        _draw_dots(axes, data, across, up, shades)
    bar = figure.colorbar(shades, ax=axes, pad=0.02, aspect=6 * height)
    bar.outline.set_visible(False)
    bar.ax.tick_params(labelsize=9, labelcolor=style.INK)
    style.scale_for(bar.ax.yaxis, values)
    grey = "Grey: no estimate, or no steady state." * (len(values) < int(rows.sum()))
    style.caption(figure, f"{data.metric} over {across.name} and {up.name}", [held, grey])
    return figure


def _draw_cells(
    axes: Axes, data: Response, across: Factor, up: Factor, rows: np.ndarray, shades: ScalarMappable
) -> None:
    cells = np.full((len(up.levels), len(across.levels)), np.nan)
    shown = rows & data.steady
    cells[up.codes[shown], across.codes[shown]] = data.estimate[shown]
    look = {"origin": "lower", "aspect": "auto", "interpolation": "nearest"}
    axes.imshow(cells, cmap=shades.cmap, norm=shades.norm, **look)
    axes.grid(visible=False)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    for axis, factor in ((axes.xaxis, across), (axes.yaxis, up)):
        style.levels_on(axis, factor, 12)
        style.label(axis, factor.name, 28)
    if max(cells.shape) > 12:
        return
    for row in np.flatnonzero(rows):
        if data.steady[row]:
            words, is_dark = padded(data.estimate[row]), shades.norm(data.estimate[row]) < 0.55
        else:
            words = "growing" if data.growing[row] else "failed" if data.failed[row] else "–"
            is_dark = False
        colour = "white" if is_dark else "black"
        place = across.codes[row], up.codes[row]
        axes.text(*place, words, ha="center", va="center", size=8.5, color=colour, in_layout=False)


def _draw_dots(
    axes: Axes, data: Response, across: Factor, up: Factor, shades: ScalarMappable
) -> None:
    x, y = style.spread_on(axes.xaxis, across), style.spread_on(axes.yaxis, up)
    size = float(np.clip(30_000 / len(x), 5, 60))
    look = {"s": size, "linewidths": 0, "rasterized": len(x) > style.MOST_VECTOR_MARKS}
    axes.scatter(x[~data.steady], y[~data.steady], color="#c5ccd3", **look)
    shade = shades.to_rgba(data.estimate[data.steady])
    axes.scatter(x[data.steady], y[data.steady], c=shade, **look)
