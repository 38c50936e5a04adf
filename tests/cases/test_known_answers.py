"""Runs the studies in the folders here. Each states its answer in comments:

# expect METRIC = VALUE [at FACTOR=LEVEL; ...]  within 5 standard errors, themselves under 1.5%
# refuse WORD...                                exit 2, with a place in the file and these words
# model-error WORD...                           exit 3, with these words
"""

import math
import re
from pathlib import Path

import h5py
import numpy as np
import pytest

STUDIES = sorted(Path(__file__).parent.glob("*/*.toml"))


def point_at(results, levels):
    matches = np.ones(len(results["point"]), bool)
    for name, level in (pair.strip().split("=", 1) for pair in levels.split(";") if pair.strip()):
        column = results[name]
        if column.dtype.kind == "O":
            matches &= column.asstr()[:] == level
        else:
            matches &= np.isclose(column[:], float(level))
    (point,) = np.flatnonzero(matches)
    return point


def check_value(values, exact, label):
    if math.isnan(exact):
        assert np.isnan(values).all(), label
        return
    error = values.std(ddof=1) / math.sqrt(len(values)) if len(values) > 1 else 0.0
    assert values.mean() == pytest.approx(exact, abs=5 * error + 1e-8 * max(1, abs(exact))), label
    assert error <= 0.015 * abs(exact) + 1e-12, f"{label} is too noisy to tell"


@pytest.mark.parametrize("study", STUDIES, ids=lambda study: f"{study.parent.name}/{study.stem}")
def test_the_study_gives_its_known_answer(qfarm, tmp_path, study):
    text = study.read_text(encoding="utf-8")
    output = tmp_path / "results.h5"
    if failure := re.search(r"^# (refuse|model-error) (.+)$", text, re.MULTILINE):
        refused = failure[1] == "refuse"
        said = qfarm("run", study, "-o", output, code=2 if refused else 3).stderr
        assert output.exists() != refused
        if refused:
            assert re.search(re.escape(study.name) + r":\d+:\d+:", said)
        message = said.replace(str(study), "").replace(study.name, "")
        for word in failure[2].split():
            assert re.search(rf"\b{re.escape(word)}\b", message)
        return

    expectations = re.findall(r"^# expect (\S+) = (\S+)(?: at (.+?))?\s*$", text, re.MULTILINE)
    assert 0 < len(expectations) == text.count("# expect")
    qfarm("run", study, "-o", output)
    with h5py.File(output) as results:
        metrics = list(results["metric"].asstr()[:])
        for metric, exact, levels in expectations:
            values = results["observation"][point_at(results, levels), :, metrics.index(metric)]
            check_value(values, float(exact), f"{metric} {levels}")
