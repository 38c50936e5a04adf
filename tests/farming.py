"""What the tests of running, stopping and merging share."""

import contextlib
import json
import signal
import subprocess
import time

import h5py
import numpy as np
from conftest import BUILD, QFARM

FRAGILE_PLUGIN = BUILD / "tests" / "libfragile_plugin.so"


def sweep(run="", duration=200, replications=6, loads=(0.3, 0.6, 0.9), service=None):
    """Six points, which differ in their metrics too, since the number of disks is a factor."""
    return f"""
title = "A sweep"
[parameters]
load = 0.5
disks = 1
[source.jobs]
interval = "exponential(rate = load)"
to = "disk"
[device.disk]
count = "disks"
service = "{service or "exponential(mean = 1)"}"
to = "done"
[sink.done]
[factors]
load = {list(loads)}
disks = [1, 2]
[run]
duration = {duration}
replications = {replications}
{run}
"""


PRECISION = (
    '[run.precision]\nmetrics = ["done.response_time"]\nrelative = 0.1\nmax_replications = 60'
)

# Each takes its own way through the scheduler, the journal and the file.
PLANS = {
    "plain": "",
    "quantiles": "quantiles = [0.5, 0.9]\nantithetic = true",
    "warmup": 'warmup = "auto"',
    "precision": f'warmup = "auto"\nquantiles = [0.9]\n{PRECISION}',
    "no observations": "keep_observations = false",
}


def mpirun(ranks):
    return ["mpirun", "-np", str(ranks), "--bind-to", "none"]


def numbers(path):
    """Every dataset that does not depend on timing or on a path, bit for bit."""
    with h5py.File(path) as results:
        assert results.attrs["complete"] == 1
        return {
            name: (data.shape, list(data[:]) if data.dtype.kind == "O" else data[:].tobytes())
            for name, data in results.items()
            if name not in ("seconds", "qf_failure_replay")
        }


def assert_same(path, other):
    ours, theirs = numbers(path), numbers(other)
    assert list(ours) == list(theirs)
    assert [name for name in ours if ours[name] != theirs[name]] == []


def dataset(path, name):
    with h5py.File(path) as results:
        return results[name][:]


def attribute(path, name):
    with h5py.File(path) as results:
        return results.attrs[name]


def finished(path):
    return int(np.count_nonzero(dataset(path, "status")))


def journals(output):
    return sorted(output.with_name(output.name + ".work").glob("*.journal"))


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return outcome


def status(output):
    """The rows of `qfarm status`; none until a run has begun."""
    command = [QFARM, "status", output, "--format", "json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return json.loads(done.stdout) if done.returncode == 0 else []


def wait_for_progress(output, beyond=0):
    """Until a run has counted its work and finished more than `beyond`. Returns how many."""

    def rows():
        return [
            row
            for row in status(output)
            if row["state"] == "running" and row["total"] > 0 and row["finished"] > beyond
        ]

    return wait_until(rows)[0]["finished"]


def children(process):
    command = ["pgrep", "--parent", str(process)]
    return [int(word) for word in subprocess.run(command, capture_output=True).stdout.split()]


@contextlib.contextmanager
def running(folder, *arguments, launcher=(), **options):
    """`qfarm run` in the background, for no longer than the block."""
    with subprocess.Popen(
        [*launcher, QFARM, "run", *map(str, arguments)],
        cwd=folder,
        text=True,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
    ) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGTERM if launcher else signal.SIGKILL)


def outcome(process):
    """The exit code and standard error."""
    said = process.communicate(timeout=240)[1]
    return process.returncode, said


def launch(folder, launcher, *arguments, code=0, **options):
    with running(folder, *arguments, launcher=launcher, **options) as process:
        returned, said = outcome(process)
    assert returned == code, said
    return said
