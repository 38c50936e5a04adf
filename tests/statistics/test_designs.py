"""Designs, from `qfarm check` to the results file."""

import itertools

import h5py
import numpy as np
import pytest
from conftest import ROOT

# A pure delay, whose response time is exactly the expression.
DELAY = """
source.jobs = { interval = 1, limit = 1, to = "wait" }
device.wait = { channels = "inf", service = "%s", to = "done" }
sink.done = {}
run = { replications = 2, metrics = ["done.response_time"] }
"""
NAMES = [f"x{i}" for i in range(15)]


def levels_and_response(path, names):
    with h5py.File(path) as file:
        metric = list(file["metric"].asstr()).index("done.response_time")
        return np.array([file[name][:] for name in names]).T, file["estimate"][:, metric]


@pytest.mark.parametrize(("resolution", "points"), [(3, 16), (4, 32), (5, 256)])
def test_a_fraction_of_15_factors_finds_their_effects_and_names_its_aliases(
    qfarm, tmp_path, resolution, points
):
    (tmp_path / "study.toml").write_text(
        DELAY % " + ".join(["200", *(f"{i} * {name}" for i, name in enumerate(NAMES))])
        + f'design = {{ kind = "fractional", resolution = {resolution} }}\n'
        + "".join(f"parameters.{name} = 0\nfactors.{name} = [-1, 1]\n" for name in NAMES)
    )
    plan = qfarm("check", "study.toml").stdout
    qfarm("run", "study.toml")
    levels, response = levels_and_response(tmp_path / "study.h5", NAMES)
    assert f"{points} points" in plan
    np.testing.assert_allclose(response @ levels / points, range(15), atol=1e-9)

    # Effects are aliased when their columns of signs are the same, or opposite.
    groups = {}
    for size in (1, 2):
        for effect in itertools.combinations(range(15), size):
            signs = levels[:, effect].prod(axis=1)
            name = "*".join(NAMES[i] for i in effect)
            groups.setdefault(tuple(signs * signs[0]), set()).add(name)
    aliased = {frozenset(group) for group in groups.values() if len(group) > 1}
    lines = plan.partition("Aliased effects")[2].splitlines()[1:]
    printed = {frozenset(line.strip().split(" = ")) for line in lines if line.startswith("  ")}
    assert printed == aliased
    assert ("No main effect or two-factor interaction" in plan) == (resolution == 5)


@pytest.mark.parametrize("kind", ["latin_hypercube", "sobol"])
def test_a_space_filling_design_has_a_point_in_every_stratum(qfarm, tmp_path, kind):
    (tmp_path / "study.toml").write_text(
        DELAY % "a * b"
        + f'parameters = {{ a = 1, b = 1 }}\ndesign = {{ kind = "{kind}", points = 32 }}\n'
        + "factors = { a = { from = 1, to = 33 }, b = { from = 1, to = 4294967296, log = true } }"
    )
    qfarm("run", "study.toml")
    levels, response = levels_and_response(tmp_path / "study.h5", "ab")
    assert sorted(np.floor(levels[:, 0] - 1)) == list(range(32))
    assert sorted(np.floor(np.log2(levels[:, 1]))) == list(range(32))
    np.testing.assert_allclose(response, levels.prod(axis=1))


def test_a_list_from_a_spreadsheet_is_filtered_by_where(qfarm, tmp_path):
    (tmp_path / "points.csv").write_bytes(b"\xef\xbb\xbfa,b\r\n1,2\r\n5,3\r\n0.5,4\r\n")
    (tmp_path / "study.toml").write_text(
        DELAY % "a * b"
        + 'parameters = { a = 1, b = 1 }\n[design]\nkind = "list"\nfile = "points.csv"\n'
        + 'where = "a < b"'
    )
    assert "2 points" in qfarm("check", "study.toml").stdout
    qfarm("run", "study.toml")
    levels, response = levels_and_response(tmp_path / "study.h5", "ab")
    assert levels.tolist() == [[1, 2], [0.5, 4]]
    assert response.tolist() == [2, 2]


def test_the_screening_study_tells_large_effects_from_small(qfarm, tmp_path):
    assert qfarm("run", ROOT / "configs" / "screening.toml", "--quiet").stderr == ""
    names = ["app_time", "cache_hits", "cache_time"]
    levels, response = levels_and_response(tmp_path / "screening.h5", names)
    app_time, cache_hits, cache_time = response @ np.sign(levels - levels.mean(axis=0)) / 16
    assert len(response) == 32
    # Without any queueing these would be 4, -3 and 0.3 milliseconds.
    assert app_time > 4
    assert cache_hits < -3
    assert abs(cache_time) < app_time / 3
