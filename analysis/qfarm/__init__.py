"""The results of qfarm as labelled datasets, tidy data frames, plots and reports.

results = qfarm.open("mmc.h5")
qfarm.estimates(results, "cpu.*")
qfarm.plot.response(results, "done.response_time")
"""

from . import plot
from .design import unstack
from .effects import interactions, main_effects, sensitivities
from .errors import Error, NoExactAnswer, NotAvailable
from .exact import solve
from .frames import distribution, estimates, failures, observations, points
from .report.page import write_report
from .results import factors, metrics, open
from .version import __version__

__all__ = [
    "Error",
    "NoExactAnswer",
    "NotAvailable",
    "__version__",
    "distribution",
    "estimates",
    "factors",
    "failures",
    "interactions",
    "main_effects",
    "metrics",
    "observations",
    "open",
    "plot",
    "points",
    "sensitivities",
    "solve",
    "unstack",
    "write_report",
]
