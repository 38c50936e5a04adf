"""One measure across the elements of a model."""

import re

import pandas as pd
import xarray as xr

from .results import by_metric, matching, metrics


def family(element: str) -> str:
    """The name that all versions of an element share: rack.disk for rack[2].disk[0]."""
    return re.sub(r"\[\d+\]", "", element)


def by_element(results: xr.Dataset, measure: str, variable: str = "estimate") -> pd.DataFrame:
    """A row for each point and a column for each element. A mean over versions yields to them."""
    names = [name for name in matching(metrics(results), f"*.{measure}") if ":" not in name]
    means = {family(name) for name in names if family(name) != name}
    names = [name for name in names if name not in means]
    if not names:
        return pd.DataFrame(index=range(results.sizes["point"]))
    elements = [name.removesuffix(f".{measure}") for name in names]
    return pd.DataFrame(by_metric(results, variable, names), columns=elements)
