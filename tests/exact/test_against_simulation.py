"""`qfarm solve` against `qfarm run`, on seeded random networks that theory covers."""

import random

import h5py
import numpy as np
import pytest
from studies import delay, device, exponential, group, load_table, means, source, write

REPLICATIONS = 30
RUN = f"[run]\nwarmup = 500\nduration = 20_000\nreplications = {REPLICATIONS}\n"


def table(entries):
    return "{ " + ", ".join(f"{key} = {value}" for key, value in entries.items()) + " }"


def any_law(dice):
    mean = round(dice.uniform(0.3, 1.5), 2)
    return dice.choice(
        [
            exponential(mean),
            f"'uniform(0, {2 * mean})'",
            f"'erlang(3, mean = {mean})'",
            f"'lognormal(mean = {mean}, cv = 1.2)'",
            f"'hyperexponential(mean = {mean}, cv = 1.5)'",
        ]
    )


def random_station(dice, name, types, to):
    kind = dice.choice(["fifo", "fifo", "lifo", "random", "ps", "ps", "delay"])
    service = table({each: any_law(dice) for each in types})
    if kind == "delay":
        return delay(name, service, to)
    if kind != "ps":
        service = exponential(round(dice.uniform(0.3, 1.5), 2))
    keys = f"discipline = '{kind}'\nchannels = {dice.choice([1, 1, 2, 3])}\n"
    if dice.random() < 0.8:
        return device(name, service, to, keys)
    inner = device("inner", service, "exit", keys).replace("[", f"[node.{name}.")
    arrange = dice.choice(["series", "parallel"])
    return f"[node.{name}]\nentry = 'inner'\nto = '{to}'\ncount = 2\narrange = '{arrange}'\n{inner}"


def random_network(dice, flows, groups):
    """Each type has routes of its own, and the first open one may turn into the second."""
    stations = [f"s{i}" for i in range(dice.randint(2, 5))]
    ends = {f"open{i}": ["done", "other"] for i in range(flows)}
    ends |= {f"closed{i}": [f"closed{i}"] for i in range(groups)}
    text = "[sink.done]\n[sink.other]\n" if flows else ""
    if flows > 1:
        ends["open0"].append("change")
        text += "[modify.change]\ntype = 'open1'\nto = 'pause'\n" + delay("pause", 0.5, "s0")
    for name in ends:
        if name.startswith("open"):
            text += source(name, f"{dice.uniform(0.3, 1):.2f} * pace", "s0")
        else:
            text += group(name, dice.randint(1, 5), f"{name}_think")
            text += delay(f"{name}_think", any_law(dice), "s0")
    for index, station in enumerate(stations):
        text += random_station(dice, station, ends, f"{station}_type")
        text += f"[by_type.{station}_type]\n"
        text += f"to = {table({name: repr(f'{station}_{name}') for name in ends})}\n"
        for name, own_ends in ends.items():
            others = [each for each in stations if each != station]
            targets = [*stations[index + 1 : index + 2], dice.choice(others), *own_ends]
            weights = {target: dice.randint(1, 3) for target in targets}
            chances = {key: f"'{w} / {sum(weights.values())}'" for key, w in weights.items()}
            text += f"[by_chance.{station}_{name}]\nto = {table(chances)}\n"
    return text


def random_priority_station(dice):
    """Behind a queue with feedback, whose output is a Poisson flow again."""
    channels, discipline = dice.choice([(1, "rp"), (1, "ap"), (1, "arp"), (3, "rp"), (2, "ap")])
    text = device("front", exponential(0.1), "again")
    text += "[by_chance.again]\nto = { front = 0.3, cpu = 0.7 }\n"
    for name in "abcd":
        keys = f"abs_priority = {dice.randint(0, 2)}\nrel_priority = {dice.randint(0, 3)}"
        text += source(name, f"{dice.uniform(0.3, 1):.2f} * pace", "front", keys)
    service = table({name: any_law(dice) for name in "abcd"}) if channels == 1 else exponential(1)
    text += device("cpu", service, "post", f"channels = {channels}\ndiscipline = '{discipline}'")
    return text + delay("post", 1, "done")


def scores(qfarm, folder, network, seed):
    """For each exact mean, how many standard errors the simulated one is from it."""
    study = write(folder, network + RUN + "[parameters]\npace = 1\n")
    figures = [cells[0].split()[-1] for cells in load_table(qfarm("check", study)).values()]
    highest = max((float(each) for each in figures if each != "unknown"), default=0.65)
    pace = ["--set", f"pace={0.65 / highest}"]
    exact = means(qfarm("solve", study, *pace, "--format=csv"))
    qfarm("run", study, *pace, "--seed", seed, "--threads=1", "-o", f"{seed}.h5")
    with h5py.File(folder / f"{seed}.h5") as results:
        simulated = dict(zip(results["metric"].asstr(), results["observation"][0].T, strict=True))
    assert all("max_queue_length" in name for name in simulated.keys() - exact.keys())

    found, spreads = [], []
    for name, value in exact.items():
        mean, error = simulated[name].mean(), simulated[name].std(ddof=1) / REPLICATIONS**0.5
        if np.isnan(value):
            assert np.isnan(simulated[name]).all(), (seed, name)
            continue
        # The least tolerance is for waits so rare that few replications see one.
        assert mean == pytest.approx(value, abs=6 * error + 1e-4), (seed, name)
        if error > 1e-4:
            found.append((mean - value) / error)
            spreads.append(error / value)
    assert np.median(spreads) < 0.01, f"seed {seed} is too noisy to tell"
    return found


FAMILIES = {
    "open": lambda dice: random_network(dice, dice.randint(1, 3), 0),
    "closed": lambda dice: random_network(dice, 0, dice.randint(1, 3)),
    "mixed": lambda dice: random_network(dice, dice.randint(1, 2), dice.randint(1, 2)),
    "priorities": random_priority_station,
}


@pytest.mark.parametrize("family", FAMILIES)
def test_simulation_agrees_within_its_errors(qfarm, tmp_path, family):
    found = []
    for seed in range(10):
        found += scores(qfarm, tmp_path, FAMILIES[family](random.Random(f"{family}{seed}")), seed)
    # A small bias in many metrics would pass each of the tests above.
    assert np.mean(np.abs(found) < 2.045) > 0.88
