"""A plugin and studies written against 1.0. If this fails, mend qfarm: these files never change."""

import math
import shutil
from pathlib import Path

import pytest
from drawing import Drawing
from outsider import assert_covers, build_project, call, install
from reading import rows_of


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    prefix = install(tmp_path_factory.mktemp("prefix"))
    folder = shutil.copytree(Path(__file__).parent, tmp_path_factory.mktemp("frozen") / "plugin")
    build_project(folder, prefix)
    return lambda *arguments: call(prefix / "bin/qfarm", *arguments, cwd=folder).stdout


@pytest.fixture
def run(installed):
    def rows(study, *arguments):
        installed("run", f"{study}.toml", "--force", *arguments)
        return rows_of(installed("show", f"{study}.h5", "--format", "csv"))

    return rows


def at(rows, point):
    return {row["metric"]: float(row["estimate"]) for row in rows if row["point"] == str(point)}


def test_disciplines(run):
    rows = run("disciplines")
    # When the requests end, in order of arrival, under fifo, favourite and hrrn.
    for point, ends in enumerate([(6, 10, 11, 13), (12, 5, 13, 7), (6, 11, 7, 13)]):
        assert at(rows, point) == {
            "done.response_time:a": (ends[0] + ends[2] - 2) / 2,
            "done.response_time:b": (ends[1] - 1 + ends[3] - 5) / 2,
        }


def test_element(run):
    assert at(run("element"), 0) == {
        "north.completed": 3,
        "north.response_time": 3,
        "south.completed": 2,
        "south.response_time": 0.5,
        "table.dealt": 5,
    }


def test_model(run):
    rows = run("model")
    # The first leaves at 6. Then the second stays until 9, and the third gives up at 7.5.
    assert at(rows, 0) == {"patient.response_time": 7, "gone": 1, "stay": 4.5, "ward.taken": 0.9}
    # Or the third stays until 7, and the second gives up at 6.5.
    assert at(rows, 1) == {"patient.response_time": 5.5, "gone": 1, "stay": 3.5, "ward.taken": 0.7}


def test_model_with_a_list_and_a_discipline_from_the_command_line(run):
    settings = ["needs=[1, 1, 0.5]", "order=lifo", "shortest_first=false"]
    rows = run("model", *(word for setting in settings for word in ("--set", setting)))
    assert at(rows, 0)["patient.response_time"] == pytest.approx((3 + 3.5 + 1.5) / 3)


def test_graphs_of_the_model(installed):
    activities = Drawing(installed("graph", "model.toml", "--activities"))
    assert activities.passage("hall.waiting", "hall.give_up") == "timeout"
    # No one gives up, so only its declaration shows this way.
    flow = Drawing(installed("graph", "model.toml", "--set", "patience=99"))
    assert "hall > (point)" in flow.ways()


def test_law(run):
    (row,) = run("random")
    # Pollaczek and Khinchine, for a mean of sqrt(pi / 2) and a second moment of 2.
    assert_covers(row, 1 / math.sqrt(math.pi / 2))
