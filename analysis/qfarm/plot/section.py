"""A section through a grid: some factors move, and the others stand still."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..design import Factor
from ..errors import Error
from ..response import Response
from ..wording import listed


def by_influence(response: Response) -> list[Factor]:
    """The factors that vary, first that whose levels' means lie furthest apart."""
    values = pd.Series(response.estimate[response.steady])

    def influence(factor: Factor) -> float:
        means = values.groupby(factor.codes[response.steady]).transform("mean")
        return float(np.nan_to_num(means.var()))

    return sorted(response.design.varied, key=influence, reverse=True)


def fill_roles(
    response: Response, named: Sequence[str | None], candidates: Sequence[Factor]
) -> list[Factor | None]:
    """The named factors, with the first candidates in place of those not named."""
    given = [name for name in named if name is not None]
    if len(set(given)) < len(given):
        raise Error(f"give different factors, not {listed(given)}")
    spare = (factor for factor in candidates if factor.name not in given)
    return [next(spare, None) if name is None else response.design[name] for name in named]


def hold_others(response: Response, moving: Sequence[Factor | None]) -> tuple[np.ndarray, str]:
    """Which points the section has, and a sentence that says so.

    Averaging over the other factors would give estimates that the file does not have. Each is
    held where most points have an estimate; of equals, at its declared value, or else mid-range.
    """
    rows = np.ones(len(response.known), dtype=bool)
    held = []
    for factor in response.design.varied:
        if factor in moving:
            continue
        size = len(factor.levels)
        declared = response.design.parameters.get(factor.name)
        known = np.bincount(factor.codes[rows & response.known], minlength=size)
        is_declared = [level == declared for level in factor.levels.tolist()]
        chosen = np.lexsort((-np.abs(np.arange(size) - (size - 1) / 2), is_declared, known))[-1]
        rows &= factor.codes == chosen
        held.append(f"{factor.name} = {factor.text(factor.levels[chosen])}")
    return rows, f"At {listed(held)}." if held else ""
