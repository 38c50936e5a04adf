"""`qfarm solve` against formulas and recursions that share nothing with its own method."""

import itertools
import math
from decimal import Decimal, localcontext
from functools import cache

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from studies import delay, device, exponential, group, means, source, write


@pytest.fixture
def expect(qfarm, tmp_path):
    def check(text, expected, rel=1e-10):
        solved = means(qfarm("solve", write(tmp_path, text), "--format=csv"))
        assert {name: solved[name] for name in expected} == pytest.approx(
            expected, rel=rel, abs=0, nan_ok=True
        )

    return check


def erlang_wait(channels, work):
    """In mean service times."""
    lost = 1.0
    for busy in range(1, channels + 1):
        lost = work * lost / (busy + work * lost)
    return lost / (1 - work / channels * (1 - lost)) / (channels - work)


@pytest.mark.parametrize("discipline", ["fifo", "lifo", "random", "rp", "ap", "arp", "rr"])
def test_mm1(expect, discipline):
    expect(
        source(rate=0.8) + device(keys=f"discipline = '{discipline}'\nquantum = 0.1"),
        {
            "jobs.generated": 800,
            "cpu.utilization": 0.8,
            "cpu.queue_length": 3.2,
            "cpu.population": 4,
            "cpu.throughput": 0.8,
            "cpu.waiting_time": 4,
            "cpu.residence_time": 5,
            "done.completed": 800,
            "done.throughput": 0.8,
            "done.response_time": 5,
            "system.population": 4,
            "system.time": 1000,
        },
    )


@pytest.mark.parametrize(
    ("channels", "work"), [(2, 1), (8, 7.9), (200, 100), (5000, 4950), (1_000_000, 999_000)]
)
def test_mmc(expect, channels, work):
    expect(
        source(rate=work / 2) + device(service=exponential(2), keys=f"channels = {channels}"),
        {"cpu.waiting_time": 2 * erlang_wait(channels, work), "cpu.utilization": work / channels},
    )


@pytest.mark.parametrize(
    ("law", "mean", "square"),
    [
        ("1", 1, 1),
        ("'uniform(0, 2)'", 1, 4 / 3),
        ("'erlang(4, mean = 1)'", 1, 1.25),
        ("'gamma(mean = 1, cv = 2)'", 1, 5),
        ("'lognormal(mean = 0.5, cv = 3)'", 0.5, 2.5),
        ("'hyperexponential(mean = 1, cv = 2)'", 1, 5),
        ("'weibull(0.5, 0.5)'", 1, 6),
        ("'pareto(3, 1)'", 1.5, 3),
        ("'triangular(0, 1, 2)'", 1, 7 / 6),
        ("'normal(mean = 0, sd = 1)'", math.sqrt(2 / math.pi), 1),
        ("'integer(0, 2)'", 1, 5 / 3),
        ("'geometric(mean = 1.5)'", 1.5, 3),
        ("'poisson(mean = 1)'", 1, 2),
        ("{ values = [0.5, 2.5], weights = [3, 1] }", 1, 1.75),
    ],
)
def test_mg1_follows_pollaczek_and_khinchine(expect, law, mean, square):
    wait = 0.5 * square / (2 * (1 - 0.5 * mean))
    expect(
        source() + device(service=law),
        {"cpu.waiting_time": wait, "done.response_time": wait + mean},
    )


# Each class brings a load of 0.2, and together they leave an arrival 0.1 + 0.4 + 0.4 of service.
@pytest.mark.parametrize(
    ("discipline", "waits"),
    [
        ("fifo", [0.9 / 0.4] * 3),
        ("rp", [0.9 / (0.6 * 0.4), 0.9 / 0.8, 0.9 / (0.8 * 0.6)]),
        ("ap", [0.1 / 0.8, 0.9 / (0.8 * 0.4) + 2 / 4, 0.9 / (0.8 * 0.4) + 4 / 4]),
        ("arp", [0.1 / 0.8, 0.9 / (0.8 * 0.6) + 2 / 4, 0.9 / (0.6 * 0.4) + 4 / 4]),
    ],
)
def test_mg1_with_priorities_follows_cobham(expect, discipline, waits):
    expect(
        source("a", 0.2, keys="abs_priority = 1")
        + source("b", 0.1, keys="rel_priority = 1")
        + source("c", 0.05, keys="rel_priority = 2")
        + device(
            service=f"{{ a = 1, b = {exponential(2)}, c = 4 }}", keys=f"discipline = '{discipline}'"
        ),
        {f"cpu.waiting_time:{name}": wait for name, wait in zip("abc", waits, strict=True)},
    )


@pytest.mark.parametrize(
    ("discipline", "first", "second"), [("rp", 2 / 9, 4 / 9), ("ap", 1 / 15, 2 / 3 - 1 / 15)]
)
def test_mm2_with_priorities(expect, discipline, first, second):
    expect(
        source("a", keys="abs_priority = 1\nrel_priority = 1")
        + source("b")
        + device(keys=f"channels = 2\ndiscipline = '{discipline}'"),
        {"cpu.waiting_time:a": first, "cpu.waiting_time:b": second, "cpu.waiting_time": 1 / 3},
    )


def test_processor_sharing_needs_only_the_means(expect):
    expect(
        source("a", 0.4)
        + source("b", 0.2)
        + device(service="{ a = 1, b = 'pareto(1.5, 1)' }", keys="channels = 2\ndiscipline = 'ps'"),
        {"done.response_time:a": 4 / 3, "done.response_time:b": 4, "cpu.queue_length": 0},
    )


def test_a_delay_takes_any_flow(expect):
    expect(
        "[source.jobs]\ninterval = 2\nbatch = 3\nto = 'cpu'\n" + delay("cpu", 4, "done"),
        {"cpu.population": 6, "cpu.utilization": 0, "done.response_time": 4},
    )


def test_each_sink_of_a_jackson_network_has_its_own_response_time(expect):
    # The cpu has a flow of 0.8 and takes 5; the disk has 0.4 and takes 2.5. Those that end at
    # `done` have been round 0.6 times on average, and the others once more through the disk.
    expect(
        source(rate=0.5)
        + device(to="next")
        + "[by_chance.next]\nto = { disk = 0.5, done = 0.5 }\n"
        + device("disk", exponential(1.25), "again")
        + "[by_chance.again]\nto = { cpu = 0.75, failed = 0.25 }\n[sink.failed]\n",
        {
            "cpu.residence_time": 5,
            "disk.residence_time": 2.5,
            "done.throughput": 0.4,
            "done.response_time": 5 + 0.6 * 7.5,
            "failed.response_time": 7.5 + 0.6 * 7.5,
        },
    )


def test_versions_and_nodes_have_their_metrics(expect):
    expect(
        source(rate=1, to="site")
        + "[node.site]\ncount = 2\nentry = 'cpu'\nto = 'done'\n"
        + device(to="exit", keys="count = 3\narrange = 'series'").replace("[", "[node.site."),
        {
            "site[1].cpu[2].population": 1,
            "site.cpu.utilization": 0.5,
            "site[0].population": 3,
            "site.residence_time": 6,
            "site.throughput": 0.5,
            "system.population": 6,
        },
    )


def test_a_device_that_nothing_reaches_has_a_mean_of_nothing(expect):
    expect(
        source(to="pick")
        + "[by_chance.pick]\nto = { cpu = 1, spare = 0 }\n"
        + device()
        + device("spare", keys="capacity = 1"),
        {"spare.utilization": 0, "spare.waiting_time": math.nan, "done.response_time": 2},
    )


@pytest.mark.parametrize(
    ("machines", "crews", "uptime"),
    [(5, 1, 4), (3, 3, 1), (1000, 64, 15), (2000, 500, 4), (20_000, 500, 39), (100_000, 1, 99_000)],
)
def test_machines_and_repair_crews(expect, machines, crews, uptime):
    weights = [Decimal(1)]
    for down in range(1, machines + 1):
        weights.append(weights[-1] * (machines - down + 1) / uptime / min(down, crews))
    total = sum(weights)
    rate = float(sum(w * min(down, crews) for down, w in enumerate(weights)) / total)
    queue = float(sum(w * max(down - crews, 0) for down, w in enumerate(weights)) / total)
    expect(
        group("machines", machines, "work")
        + delay("work", uptime, "cpu")
        + device(to="machines", keys=f"channels = {crews}"),
        {
            "machines.throughput": rate,
            "machines.response_time": machines / rate,
            "cpu.queue_length": queue,
            "system.population": machines,
        },
        rel=1e-9,
    )


def test_a_source_with_a_limit_can_fill_a_closed_loop(expect):
    expect(
        source("login", to="query", keys="limit = 2")
        + "[source.query]\nkind = 'dependent'\nto = 'think'\n"
        + delay("think", 1, "cpu")
        + device(to="query"),
        {"query.throughput": 0.8, "cpu.population": 1.2, "login.generated": 0},
    )


def test_many_channels_keep_their_digits(expect):
    """Mean value analysis loses every digit of a double here, so it is given 400."""
    stations, population = [(64, 60), (32, 31), (100, 90), (1, 1)], 300
    with localcontext() as context:
        context.prec = 400
        chances = [[Decimal(1)] for _ in stations]
        for n in range(1, population + 1):
            terms = [
                [chance * mean / min(j, channels) for j, chance in enumerate(before, 1)]
                for (channels, mean), before in zip(stations, chances, strict=True)
            ]
            times = [sum(j * term for j, term in enumerate(own, 1)) for own in terms]
            rate = n / sum(times)
            chances = [[1 - rate * sum(own)] + [rate * term for term in own] for own in terms]
    names = [f"s{i}" for i in range(len(stations))]
    text = group("jobs", population, "s0")
    for name, to, (channels, mean) in zip(names, [*names[1:], "jobs"], stations, strict=True):
        text += device(name, exponential(mean), to, f"channels = {channels}")
    expected = {
        f"{name}.residence_time": float(time) for name, time in zip(names, times, strict=True)
    }
    expect(text, expected | {"jobs.throughput": float(rate)})


def test_a_million_requests_spread_over_equal_devices(expect):
    expect(
        group("jobs", 10**6, "cpu") + device(to="jobs", keys="count = 20\narrange = 'series'"),
        {"jobs.throughput": 10**6 / (10**6 + 19), "cpu[7].population": 50_000},
        rel=1e-9,
    )


def test_three_groups_follow_mean_value_analysis(expect):
    sizes, think = (4, 7, 3), np.array([2.0, 5, 0])
    demands = np.array([[1, 0.3, 2], [0.2, 0.9, 0.5]])

    @cache
    def analyse(counts):
        times = np.zeros_like(demands)
        rates = np.zeros(3)
        for k in np.flatnonzero(counts):
            fewer, _ = analyse(tuple(n - (i == k) for i, n in enumerate(counts)))
            times[:, k] = demands[:, k] * (1 + fewer.sum(axis=1))
            rates[k] = counts[k] / (think[k] + times[:, k].sum())
        return times * rates, rates

    def laws(values):
        return (
            "{ "
            + ", ".join(f"{k} = 'uniform(0, {2 * v})'" for k, v in zip("abc", values, strict=True))
            + " }"
        )

    present, rates = analyse(sizes)
    expect(
        "".join(group(name, size, "think") for name, size in zip("abc", sizes, strict=True))
        + delay("think", "{ a = 2, b = 5, c = 0 }", "cpu")
        + device("cpu", laws(demands[0]), "disk", "discipline = 'ps'")
        + device("disk", laws(demands[1]), "back", "discipline = 'ps'")
        + "[by_type.back]\nto = { a = 'a', b = 'b', c = 'c' }\n",
        {f"{name}.throughput": rate for name, rate in zip("abc", rates, strict=True)}
        | {f"disk.population:{name}": count for name, count in zip("abc", present[1], strict=True)},
    )


def test_open_and_closed_flows_together_follow_their_markov_chain(expect):
    channels, size, think, arrivals = 3, 5, 2, 1.5
    states = list(itertools.product(range(size + 1), range(120)))
    moves = scipy.sparse.lil_matrix((len(states), len(states)))
    number = {state: i for i, state in enumerate(states)}
    for (held, passing), i in number.items():
        speed = min(1, channels / max(held + passing, 1))
        for target, rate in [
            ((held + 1, passing), (size - held) / think),
            ((held, passing + 1), arrivals),
            ((held - 1, passing), held * speed / 1.5),
            ((held, passing - 1), passing * speed),
        ]:
            if target in number:
                moves[number[target], i] += rate
                moves[i, i] -= rate
    moves[0, :] = 1
    chances = scipy.sparse.linalg.spsolve(moves.tocsr(), np.eye(1, len(states))[0])
    held, passing = chances @ np.array(states)
    expect(
        group("users", size, "think")
        + delay("think", think, "cpu")
        + source(rate=arrivals)
        + device(
            service=f"{{ users = {exponential(1.5)}, jobs = 1 }}",
            to="back",
            keys=f"channels = {channels}\ndiscipline = 'ps'",
        )
        + "[by_type.back]\nto = { users = 'users', jobs = 'done' }\n",
        {"cpu.population:users": held, "done.response_time": passing / arrivals},
        rel=1e-9,
    )
