"""Results files, written by the built qfarm once for each process of tests."""

import functools
import subprocess
import tempfile
from pathlib import Path

from conftest import QFARM

STUDIES = Path(__file__).parent / "studies"
_FOLDER = tempfile.TemporaryDirectory(prefix="qfarm-analysis-")


@functools.cache
def results_of(name, *options, edit=("", ""), code=0):
    """Runs studies/NAME.toml, with one piece of its text replaced."""
    folder = Path(tempfile.mkdtemp(dir=_FOLDER.name))
    text = (STUDIES / f"{name}.toml").read_text(encoding="utf-8")
    assert edit[0] in text
    (folder / f"{name}.toml").write_text(text.replace(*edit), encoding="utf-8")
    done = subprocess.run(
        [QFARM, "run", f"{name}.toml", "--threads=1", "--quiet", *options],
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert done.returncode == code, done.stderr
    return folder / f"{name}.h5"


def run_key(line):
    """The edit that adds a line to [run]."""
    return ("[run]\n", f"[run]\n{line}\n")


def stopped_results():
    """A run that is stopped long before its end."""
    return results_of("grid", "--replications=1000000", "--max-time=0.2", code=75)


def mmc_response_time(load, servers):
    return 1 / (1 - load**servers)  # holds for one server and for two
