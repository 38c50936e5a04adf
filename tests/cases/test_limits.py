"""Past each limit the answer is quick and names it, within 2 GiB of address space."""

import re
import resource

import pytest
from conftest import cached

QUEUE = """
parameters = { a = 0.25, b = 0.25 }
sink.done = {}
[source.jobs]
interval = 2
limit = 10
to = "cpu"
[device.cpu]
service = "a + b"
to = "done"
"""
TRACED = QUEUE.replace("interval = 2", "trace = { file = 'rows.csv', type_column = 'kind' }")
MILLION = 1_000_000


@pytest.fixture
def run(qfarm, tmp_path):
    # Sanitizers reserve far more address space than they use.
    if cached("QFARM_SANITIZE"):
        pytest.skip("needs a build without sanitizers")

    def capped(text, *arguments, code, mebibytes=2048):
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20, mebibytes << 20))

        (tmp_path / "study.toml").write_text(text)
        return qfarm("run", "study.toml", *arguments, code=code, preexec_fn=cap).stderr

    return capped


def nested_nodes(levels):
    paths = [".".join(["node.n"] * level) for level in range(1, levels + 1)]
    nodes = "".join(f"[{path}]\nentry = 'n'\nto = 'exit'\n" for path in paths)
    inner = f"[{paths[-1]}.device.n]\nservice = 1\nto = 'exit'\n"
    return QUEUE.replace('to = "cpu"', 'to = "n"') + nodes.replace("exit", "cpu", 1) + inner


def factors(levels):
    return f"{QUEUE}[factors]\na = {levels}\nb = {levels}\n"


def ring(length):
    links = (f"m{index} = {{ to = 'm{(index + 1) % length}' }}\n" for index in range(length))
    return f"{QUEUE}[modify]\n{''.join(links)}"


def sinks(count):
    return QUEUE.replace(
        "sink.done", "[sink]\n" + "".join(f"s{n}={{}}\n" for n in range(count)) + "done"
    )


# What the message must say, and the study.
STUDIES = {
    "file": ("16 MiB", lambda: QUEUE + "#" * (16 << 20)),
    "grid": ("10 million", lambda: factors("{ from = 0, to = 1, count = 1e7 }")),
    "step": ("10 million", lambda: factors("{ from = 0, to = 1, step = 1e-300 }")),
    "sample": (
        "10 million",
        lambda: factors("{ from = 0, to = 1 }") + "[design]\nkind = 'sobol'\npoints = 10_000_001",
    ),
    "65 levels of nodes": ("64 levels", lambda: nested_nodes(65)),
    "1000 levels of nodes": ("64 levels", lambda: nested_nodes(1000)),
    "count": ("1000000 elements", lambda: QUEUE + "count = 2_000_000"),
    "counts multiplied": (
        "1000000 elements",
        lambda: nested_nodes(64).replace("entry", "count = 2\nentry"),
    ),
    "elements written out": ("1000000 elements", lambda: sinks(MILLION)),
    "loop": ("takes no time and has no way out", lambda: ring(50_000)),
    "dotted key": ("nested too deeply", lambda: "a." * MILLION + "a = 1"),
    "header": ("nested too deeply", lambda: "[" + "a." * MILLION + "a]"),
    "lists": ("nested too deeply", lambda: "a = " + "[" * MILLION),
    "tables": ("nested too deeply", lambda: "a = " + "{ a = " * MILLION),
    "expression": (
        "limit for an expression",
        lambda: QUEUE.replace("a + b", "(" * MILLION + "a" + ")" * MILLION),
    ),
}


@pytest.mark.parametrize("limit", STUDIES)
def test_a_study_past_a_limit_is_refused(run, limit):
    words, study = STUDIES[limit]
    said = run(study(), code=2)
    assert re.match(r"study\.toml:\d+:\d+: ", said)
    assert words in said


@pytest.mark.parametrize(
    ("study", "rows", "words"),
    [
        (
            QUEUE + "[design]\nkind = 'list'\nfile = 'rows.csv'",
            lambda: "a\n" + "1\n" * (10 * MILLION + 1),
            "10 million",
        ),
        (
            TRACED,
            lambda: "time,kind\n" + "".join(f"1,t{n}\n" for n in range(10_001)),
            "10,000 types",
        ),
    ],
    ids=["points", "types"],
)
def test_a_csv_file_past_a_limit_is_refused(run, tmp_path, study, rows, words):
    (tmp_path / "rows.csv").write_text(rows())
    assert words in run(study, code=2)


@pytest.mark.parametrize(
    "study",
    [nested_nodes(64), QUEUE.replace("a + b", "-(" * 1300 + "a" + ")" * 1300)],
    ids=["nodes", "brackets"],
)
def test_nesting_up_to_the_limit_runs(run, study):
    run(study, code=0)


PILING_UP = QUEUE.replace("limit = 10", "").replace("a + b", "1e30") + "[run]\nduration = 1e9\n"


def test_ten_million_requests_are_a_model_error(run):
    said = run(PILING_UP, "--replications", 1, code=3)
    assert "more than 10000000 requests are alive, 10000000 of them at 'cpu'" in said


# Which thread runs out first, and holding how much, differs from run to run.
@pytest.mark.parametrize("attempt", range(4))
def test_replications_that_fit_in_memory_only_alone_are_run_alone(run, attempt):
    study = PILING_UP + "max_requests = 4_000_000"
    said = run(study, "--replications", 3, "--threads", 3, code=3, mebibytes=900)
    assert "3 replications failed" in said
    assert "more than 4000000 requests" in said


def test_one_that_does_not_fit_even_alone_stops_the_run(run):
    said = run(PILING_UP, "--replications", 2, "--threads", 2, code=1, mebibytes=600)
    assert "out of memory" in said
