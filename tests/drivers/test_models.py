"""The C++ models that come with the command, against exact solutions."""

import itertools
import math

import numpy as np
import pytest
from conftest import ROOT
from outsider import assert_covers
from reading import rows_of
from scipy import stats


@pytest.fixture
def estimates(qfarm):
    def run(study, *arguments, **parameters):
        settings = [word for name in parameters for word in ("--set", f"{name}={parameters[name]}")]
        qfarm("run", ROOT / "configs" / study, "-o", "out.h5", "--force", *settings, *arguments)
        return rows_of(qfarm("show", "out.h5", "--format", "csv").stdout)

    return run


def only(rows, metric):
    (row,) = (row for row in rows if row["metric"] == metric)
    return row


def stationary(moves):
    """Of a Markov chain, from a matrix of its rates or of its probabilities."""
    balance = (moves - np.diag(moves.sum(axis=1))).T
    balance[-1] = 1
    return np.linalg.solve(balance, np.eye(len(moves))[-1])


def test_mm1(estimates):
    rows = estimates("mm1_in_cpp.toml")
    assert len(rows) == 4 * 3
    for row in rows:
        load = float(row["arrival_rate"])
        exact = {
            "customer.response_time": 1 / (1 - load),
            "line.queue_length": load**2 / (1 - load),
            "teller.utilization": load,
        }
        assert_covers(row, exact[row["metric"]])


def time_shared_exactly(terminals, think=25, demand=0.8, quantum=0.1, swap=0.015):
    """Demand has no memory, so the number of jobs as a turn begins is a Markov chain."""
    goes_on = math.exp(-quantum / demand)
    turn = demand * (1 - goes_on) + swap
    # The lengths of a job's last turn, as the nodes of Gauss's quadrature.
    nodes, weights = np.polynomial.legendre.leggauss(12)
    work = quantum * (nodes + 1) / 2
    chance_of_work = weights * quantum / 2 * np.exp(-work / demand) / demand
    moves = np.zeros((terminals + 1, terminals + 1))
    moves[0, 1] = 1
    for jobs in range(1, terminals + 1):
        thinking = terminals - jobs
        ready = -np.expm1(-(np.append(work, quantum) + swap) / think)
        newcomers = stats.binom.pmf(np.arange(thinking + 1), thinking, ready[:, np.newaxis])
        moves[jobs, jobs:] += goes_on * newcomers[-1]
        moves[jobs, jobs - 1 : -1] += chance_of_work @ newcomers[:-1]
    idle = stationary(moves)[0]
    step = idle * think / terminals + (1 - idle) * turn
    throughput = (1 - idle) * (1 - goes_on) / step
    utilization = (1 - idle) * turn / step
    return {
        "job.throughput": throughput,
        "job.response_time": terminals / throughput - think,
        "cpu.utilization": utilization,
        "ready.queue_length": terminals - throughput * think - utilization,
    }


def test_the_time_shared_computer(estimates):
    rows = estimates("time_shared.toml", "--replications", 20)
    exact = {terminals: time_shared_exactly(terminals) for terminals in range(10, 81, 10)}
    assert len(rows) == 8 * 4
    for row in rows:
        assert_covers(row, exact[int(row["terminals"])][row["metric"]])


@pytest.mark.parametrize(
    ("machines", "buffer", "throughput"), [(2, 0, 2 / 3), (2, 4, 6 / 7), (3, 0, 22 / 39)]
)
def test_a_line_of_exponential_machines(estimates, machines, buffer, throughput):
    rows = estimates(
        "production_line.toml", machines=machines, buffer=buffer, cycle_time="exponential(mean = 1)"
    )
    assert_covers(only(rows, "part.throughput"), throughput)


def test_in_the_shipped_line_more_room_and_steadier_machines_give_more(estimates):
    rows = estimates("production_line.toml", "--replications", 2)
    outputs = [float(row["estimate"]) for row in rows if row["metric"] == "part.throughput"]
    steady, erratic = np.reshape(outputs, (2, 6))
    assert all(np.diff(steady) > 0) and all(np.diff(erratic) > 0)
    assert all(erratic < steady) and steady[-1] < 1


def test_a_centre_with_whole_jobs_and_no_faults_is_mmc(estimates):
    rows = estimates(
        "computing_centre.toml", hosts=2, cpus=2, slots=2, tasks=1, arrival_rate=3, uptime=1e9
    )
    # Erlang's C formula for 4 servers and an offered load of 3 gives 27/53.
    assert_covers(only(rows, "job.response_time"), 1 + 27 / 53)
    assert_covers(only(rows, "backlog.queue_length"), 3 * 27 / 53)


def test_a_host_that_splits_jobs_and_fails(estimates):
    rate, cpus, tasks, uptime, repair, most = 0.25, 2, 3, 20, 2, 60
    # The jobs in the centre, the tasks that the first of them has left, and whether the host is up.
    states = [(0, tasks, up) for up in (0, 1)]
    states += itertools.product(range(1, most + 1), range(1, tasks + 1), (0, 1))
    index = {state: number for number, state in enumerate(states)}
    moves = np.zeros((len(states), len(states)))
    for (jobs, left, up), number in index.items():
        moves[number, index[jobs, left, 1 - up]] = 1 / (uptime if up else repair)
        if jobs < most:
            moves[number, index[jobs + 1, left, up]] = rate
        if jobs > 0 and up:
            after = (jobs, left - 1, up) if left > 1 else (jobs - 1, tasks, up)
            moves[number, index[after]] = min(left, cpus)
    population = stationary(moves) @ [jobs for jobs, _, _ in states]

    rows = estimates(
        "computing_centre.toml",
        hosts=1,
        slots=1,
        cpus=cpus,
        tasks=tasks,
        arrival_rate=rate,
        uptime=f"exponential(mean = {uptime})",
        repair_time=f"exponential(mean = {repair})",
    )
    assert_covers(only(rows, "job.response_time"), population / rate)
    assert_covers(only(rows, "host.down"), repair / (uptime + repair))


def test_mm1_takes_under_40_lines():
    assert len((ROOT / "drivers/models/mm1.cpp").read_text().splitlines()) < 40
