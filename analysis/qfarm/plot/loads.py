"""How busy each element is."""

import numpy as np
import xarray as xr
from matplotlib import ticker
from matplotlib.figure import Figure

from ..elements import by_element
from ..errors import NotAvailable
from ..results import along_points
from ..wording import percent_range
from . import style

_MOST_ELEMENTS = 20
_MOST_MARKED = 60


def utilization(results: xr.Dataset) -> Figure:
    """Each element's utilisation, from the least to the greatest over the points."""
    table = by_element(along_points(results), "utilization")
    # A device with unlimited channels has 0 by definition.
    table = table.loc[:, table.max() > 0].dropna(how="all")
    if table.empty:
        raise NotAvailable("the file has no utilisation above zero")
    order = table.max().sort_values(ascending=False, kind="stable").index
    shown = table[order[:_MOST_ELEMENTS]]
    figure, (axes,) = style.panels(height=style.rows_height(shown.shape[1]))
    places = style.rows_on(axes, list(shown.columns))
    least, greatest = shown.min().to_numpy(), shown.max().to_numpy()
    blue = style.COLOURS[0]
    if len(shown) == 1:
        axes.barh(places, greatest, height=0.6, color=blue)
        notes = []
    else:
        axes.barh(places, greatest - least, left=least, height=0.6, color=blue, alpha=0.2)
        is_few = len(shown) <= _MOST_MARKED
        marks = shown.to_numpy() if is_few else shown.quantile([0.25, 0.5, 0.75]).to_numpy()
        axes.plot(marks.ravel(), np.tile(places, len(marks)), "|", color=blue, ms=10, mew=1.3)
        strokes = "each stroke is a point" if is_few else "the strokes are their quartiles"
        notes = [f"A bar spans the estimates at all points, and {strokes}."]
    axes.set_xlim(0, 1.005 * max(greatest.max(), 1))
    axes.xaxis.set_major_formatter(ticker.PercentFormatter(1))
    style.figures_on(axes, [percent_range(*ends) for ends in zip(least, greatest, strict=True)])
    if len(order) > _MOST_ELEMENTS:
        notes.append(f"These are the busiest {_MOST_ELEMENTS} of {len(order):,} elements.")
    style.caption(figure, "Utilisation by element", notes)
    return figure
