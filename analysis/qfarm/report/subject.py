"""What a report has to say about one metric."""

from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr
from markupsafe import Markup

from .. import effects
from ..errors import NotAvailable
from ..response import Response
from ..wording import percent, with_interval
from .prose import Prose, joined, name

_MOST_NAMED = 3
_LEAST_SHARE = 0.01


class Subject:
    def __init__(self, results: xr.Dataset, metric: str) -> None:
        self.response = Response(results, metric)
        self.metric = self.response.metric

    @cached_property
    def _weights(self) -> pd.DataFrame | NotAvailable:
        """A row for each factor, the weightiest first, or the reason why there is none."""
        is_factorial = self.response.design.is_factorial
        weigh = effects.main_effects if is_factorial else effects.sensitivities
        try:
            return weigh(self.response.results, self.metric).drop_duplicates("factor")
        except NotAvailable as error:
            return error

    @property
    def leading_factors(self) -> list[str]:
        if isinstance(self._weights, NotAvailable):
            return [factor.name for factor in self.response.design.varied]
        return list(self._weights["factor"])

    def figure_at(self, row: int) -> str:
        data = self.response
        return with_interval(data.estimate[row], data.low[row], data.high[row])

    def extremes(self) -> list[tuple[str, str, str]]:
        """The lowest and the highest steady estimate: a word, the figure and the point."""
        data = self.response
        rows = np.flatnonzero(data.steady)
        if len(rows) == 0:
            return []
        ends = {"lowest": rows[data.estimate[rows].argmin()]}
        ends["highest"] = rows[data.estimate[rows].argmax()]
        if ends["lowest"] == ends["highest"]:
            ends = {"estimate": rows[0]}
        is_alone = len(rows) > 1 and len(ends) == 1 or len(data.known) == 1
        return [
            (word, self.figure_at(row), "" if is_alone else data.design.describe(row))
            for word, row in ends.items()
        ]

    def verdict(self) -> Prose:
        """The factors that matter most."""
        data, weights = self.response, self._weights
        if not data.known.any():
            return "There is no estimate at any point."
        if not data.steady.any():
            return "No point has a steady state, so the estimates depend on the length of the run."
        if len(data.known) == 1:
            return ""
        if isinstance(weights, NotAvailable):
            return f"The factors cannot be ranked: {weights}."
        if not weights["share"].any():
            return "No factor moves it."
        can_test = np.isfinite(data.standard_errors(np.ones((1, data.steady.sum())))).all()
        clear = weights[weights["significant"] | (not can_test)]
        if clear.empty:
            return "No factor moves it by more than the noise."
        untested = " Without intervals, this may be noise." * (not can_test)
        if len(data.design.varied) == 1:
            return Markup("It changes with {}.{}").format(name(clear["factor"].iloc[0]), untested)
        rows = clear.head(_MOST_NAMED).itertuples()
        first, *others = (row for at, row in enumerate(rows) if not at or row.share >= _LEAST_SHARE)
        words = Markup("{} matters most, with {} of the variance between points").format(
            name(first.factor), percent(first.share)
        )
        if others:
            shares = [Markup("{} ({})").format(name(r.factor), percent(r.share)) for r in others]
            words += Markup("; then {}").format(joined(shares))
        rest = 1 - weights["share"].sum()
        if rest > 0.1 and data.steady.all() and len(data.known) >= data.design.cells:
            words += f". Interactions and noise make up {percent(rest)}"
        return words + "." + untested
