"""However a study is spread out or cut up, its intervals and verdicts are the very same.

So the coverage that test_coverage.py measures holds for all these ways of running.
"""

import subprocess

import h5py
import numpy as np
import pytest
from conftest import HAS_MPI, QFARM
from farming import mpirun
from test_warnings import MODELS, RESPONSE

EVERY_METHOD = f"""
factors.arrival_rate = [0.5, 0.6, 0.65, 0.7, 0.75]
derived.in_shop = "arrival_rate * {RESPONSE}"
[run]
duration = 2000
quantiles = [0.5, 0.99]
antithetic = true
"""
PLANS = {
    "whole points": 'warmup = "auto"\n'
    f'precision = {{ metrics = ["in_shop", "{RESPONSE}.p99"], relative = 0.05 }}',
    "split pairs": "warmup = 100\nreplications = 100",
}


def on_threads(qfarm, _):
    qfarm("run", "study.toml", "--threads", 4)


def on_ranks(_, folder):
    command = [*mpirun(3), QFARM, "run", "study.toml", "--threads=1"]
    subprocess.run(command, cwd=folder, check=True, timeout=300)


def in_instalments(qfarm, folder):
    qfarm("run", "study.toml", "--max-time", 0.001, "--threads", 1, code=75)
    command = [QFARM, "run", "study.toml", "--max-time", "0.1"]
    for _ in range(3):
        assert subprocess.run(command, cwd=folder, check=False).returncode in (0, 75)
    qfarm("run", "study.toml")


def in_shards(qfarm, _):
    for shard in range(3):
        qfarm("run", "study.toml", "-o", f"{shard}.h5", "--shard", f"{shard}/3")
    qfarm("merge", "-o", "study.h5", "2.h5", "0.h5", "1.h5")


@pytest.mark.parametrize("plan", PLANS)
@pytest.mark.parametrize("model", MODELS)
def test_every_way_of_running_gives_the_same_answers(qfarm, tmp_path, model, plan):
    def answers(name):
        kept = {"estimate", "ci_low", "ci_high", "n_replications", "warmup", "converged"}
        with h5py.File(tmp_path / name) as file:
            found = {name: file[name][:] for name in kept.intersection(file)}
        question = ("--maximize", "in_shop", "--subject-to", f"{RESPONSE}.p99 < 14", "--baseline=1")
        return found | {"compare": qfarm("compare", name, *question, "--format=csv").stdout}

    (tmp_path / "study.toml").write_text(MODELS[model] + EVERY_METHOD + PLANS[plan])
    qfarm("run", "study.toml", "-o", "plain.h5", "--threads", 1)
    expected = answers("plain.h5")
    # The p99 is 13.2 at this load, and 15.4 at the next.
    assert expected["compare"].splitlines()[1].startswith("2,0.65,")
    for way in [on_threads, in_instalments, in_shards] + [on_ranks] * HAS_MPI:
        way(qfarm, tmp_path)
        np.testing.assert_equal(answers("study.h5"), expected, err_msg=way.__name__)
        (tmp_path / "study.h5").unlink()
