"""Which element holds the system back."""

from typing import Any

import pandas as pd
import xarray as xr
from markupsafe import Markup

from ..elements import by_element, family
from ..results import study_tables
from ..wording import counted, number, percent_range
from .prose import Prose, joined, name

_MOST_NAMED = 3
_BUSY = 0.7
_SATURATED = 0.99


def bottleneck(results: xr.Dataset) -> list[Prose]:
    """A sentence on the busiest element, and one on the longest queue."""
    sentences = [each for each in (_busiest(results), _longest_queue(results)) if each]
    if sentences and "metrics" in study_tables(results).get("run", {}):
        sentences.append("This is among the metrics that the study kept.")
    return sentences


def _busiest(results: xr.Dataset) -> Prose:
    used = by_element(results, "utilization")
    # Repairs count as channel-time, so a device that is often down is full well below 100%.
    up = by_element(results, "availability").reindex(columns=used.columns)
    loads = used / up.where(up > 0, 1)
    leaders = _leaders(loads)
    if not leaders:
        return ""
    parts = []
    for element, values, where in leaders:
        has_failures = any(family(each) == family(element) for each in up.dropna(axis=1, how="all"))
        busy = percent_range(values.min(), values.max()) + " of its uptime" * has_failures
        parts.append(Markup("{}{} (utilisation {})").format(name(element), where, busy))
    words = Markup("The busiest element is {}.").format(joined(parts))
    if max(values.max() for _, values, _ in leaders) < _BUSY:
        words += " None is near saturation."
    full = int((loads.max(axis=1) >= _SATURATED).sum())
    if full > 0:
        words += f" It is saturated at {counted(full, 'point')}."
    return words


def _longest_queue(results: xr.Dataset) -> Prose:
    parts = []
    lengths = by_element(results, "queue_length")
    # The copies at a join wait for their siblings, which are held up somewhere else.
    joins = set(_joins(study_tables(results)))
    queues = [element for element in lengths if family(element) not in joins]
    for element, values, where in _leaders(lengths[queues]):
        mean = f"{'up to ' * (len(values) > 1)}{number(values.max())}"
        parts.append(Markup("{}{} (mean length {})").format(name(element), where, mean))
    return Markup("The longest queue is that of {}.").format(joined(parts)) if parts else ""


def _joins(tables: dict[str, Any]) -> list[str]:
    nodes = tables.get("node", {})
    inner = [f"{node}.{join}" for node in nodes for join in _joins(nodes[node])]
    return [*tables.get("join", {}), *inner]


def _leaders(table: pd.DataFrame) -> list[tuple[str, pd.Series, str]]:
    """The elements that most often have a point's greatest value, with those values.

    Noise decides which of several like versions leads, so they go by their common name.
    """
    total = len(table)
    table = table[table.max(axis=1) > 0]
    if table.empty:
        return []
    leader, greatest = table.idxmax(axis=1), table.max(axis=1)
    families = leader.map(family)
    leaders = []
    for each, count in families.value_counts().head(_MOST_NAMED).items():
        where = (
            f" at {counted(count, 'point')}" if count < total else " at every point" * (total > 1)
        )
        versions = leader[families == each].unique()
        element = versions[0] if len(versions) == 1 and (count > 3 or total == 1) else each
        leaders.append((str(element), greatest[families == each], where))
    return leaders
