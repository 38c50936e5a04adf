"""The examples of docs/analysis.md, and the R script."""

import os
import re
import subprocess
import sys

import h5py
import pytest
from conftest import PATH_WITH_BUILD, ROOT
from runs import results_of

PAGE = (ROOT / "docs/analysis.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)
INTERPRETERS = {
    "sh": ["sh", "-ec"],
    "python": [sys.executable, "-B", "-c"],
    "r": ["Rscript", "-e"],
    "octave": ["octave-cli", "--norc", "--no-history", "--eval"],
}
R_SCRIPT = ROOT / "analysis/r/response.R"


def run(command, folder, code=0):
    settings = {
        "PATH": PATH_WITH_BUILD,
        "PYTHONPATH": str(ROOT / "analysis"),
        "MPLBACKEND": "agg",
        "LC_ALL": "C.UTF-8",
    }
    done = subprocess.run(
        command, cwd=folder, env=os.environ | settings, capture_output=True, text=True, check=False
    )
    assert done.returncode == code, done.stderr
    return done


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where the page's shell examples have run."""
    path = tmp_path_factory.mktemp("manual")
    for name in ("configs", "analysis"):
        (path / name).symlink_to(ROOT / name)
    for language, code in BLOCKS:
        if language == "sh":
            run([*INTERPRETERS["sh"], code], path)
    assert "Findings" in (path / "mmc.html").read_text(encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("language", "code"),
    [pytest.param(*block, id=block[0]) for block in BLOCKS if block[0] != "sh"],
)
def test_each_example_prints_the_same_estimate(folder, language, code):
    with h5py.File(folder / "mmc.h5") as file:
        expected = file["estimate"][1, list(file["metric"].asstr()).index("cpu.utilization")]
    assert expected == pytest.approx(0.5, abs=0.01)
    printed = run([*INTERPRETERS[language], code], folder).stdout
    (figure,) = re.findall(r"^0\.\d+(?= *$)", printed, re.MULTILINE)
    assert float(figure) == pytest.approx(expected, abs=0.51 * 10 ** (2 - len(figure)))


@pytest.mark.parametrize(
    ("study", "code", "rows", "words"),
    [("names", 0, 24, "from $5 to $6"), ("troubled", 3, 9, "NaN"), ("cube", 0, 300, "idle")],
)
def test_the_r_script_prints_and_plots(tmp_path, study, code, rows, words):
    file = results_of(study, code=code)
    printed = run(["Rscript", R_SCRIPT, file, "done.response_time", "p.pdf"], tmp_path).stdout
    assert printed.count("done.response_time") == rows and words in printed
    assert (tmp_path / "p.pdf").read_bytes().startswith(b"%PDF")


def test_the_r_script_names_a_metric_that_is_not_there(tmp_path):
    done = run(["Rscript", R_SCRIPT, results_of("cube", code=0), "nothing", "p.pdf"], tmp_path, 1)
    assert "no estimate of nothing" in done.stderr
