"""`qfarm check`, and what only a whole process shows of reading a study."""

import os
import subprocess

import pytest
from reading import code_blocks

QUEUE = """
[source.jobs]
interval = "exponential(rate = 0.5)"
limit = 10
to = "cpu"
[sink.done]
[device.cpu]
to = "done"
service = "a + b + c"
[parameters]
a = 0.25
b = 0.25
c = 0.25
"""


@pytest.fixture
def check(qfarm, tmp_path):
    def run(text, *arguments, **options):
        (tmp_path / "my study.toml").write_text(text, encoding="utf-8")
        return qfarm("check", "my study.toml", *arguments, **options)

    return run


def test_it_prints_the_size_of_the_plan_and_writes_nothing(check, tmp_path):
    done = check(QUEUE + "[factors]\na = [0.1, 0.2, 0.3]\nb = [0, 0.1]", "--replications", 7)
    assert "6 points x 7 replications = 42 in all" in done.stdout
    assert done.stderr == ""
    assert [file.name for file in tmp_path.iterdir()] == ["my study.toml"]


def test_it_warns_of_a_cap_under_which_no_point_can_converge(check):
    run = "[run]\nreplications = 4\n[run.precision]\nmetrics = ['done.*']\nrelative = 0.1\n"
    done = check(QUEUE + run + "max_replications = 50")
    assert "1 point x 10 to 50 replications" in done.stdout
    assert done.stderr == ""
    assert "max_replications to at least 10" in check(QUEUE + run + "max_replications = 8").stderr


def test_it_prints_the_aliases_of_a_fraction(check):
    factors = "".join(f"{name} = [0.1, 0.2]\n" for name in "abc")
    done = check(f"{QUEUE}[factors]\n{factors}[design]\nkind = 'fractional'\nresolution = 3")
    assert "  a = b*c\n  b = a*c\n  c = a*b\n" in done.stdout


def test_warnings_go_to_standard_error(check):
    done = check(QUEUE + "spare = 1\n[factors]\nspare = [1, 2]")
    assert "my study.toml:16:1: nothing uses the factor spare" in done.stderr


def test_a_study_that_cannot_be_read_is_not_a_bad_study(qfarm):
    assert "No such file" in qfarm("check", "none.toml", code=1).stderr
    assert "directory" in qfarm("check", ".", code=1).stderr


def test_a_cpp_model_declares_its_own_parameters(check):
    assert (
        "2 points"
        in check("model = 'mm1'\nrun.duration = 9\nfactors.arrival_rate = [0.1, 0.2]").stdout
    )
    misspelled = check("model = 'mm1'\nrun.duration = 9\nparameters.arival_rate = 0.1", code=2)
    assert "did you mean 'arrival_rate'?" in misspelled.stderr
    assert "did you mean 'mm1'?" in check("model = 'mm2'", code=2).stderr


def test_a_locale_with_a_decimal_comma_changes_nothing(check, tmp_path):
    made = subprocess.run(
        ["localedef", "-i", "de_DE", "-f", "ISO-8859-15", tmp_path / "de_DE"],
        capture_output=True,
        check=False,
    )
    if made.returncode != 0:
        pytest.skip("needs Debian's locales package")
    german = os.environ | {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE"}
    text = QUEUE + "[run]\nreplications = 'a * 4.5 + 0.25'"
    assert "(1.375) must be a whole number" in check(text, code=2, env=german).stderr


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("int other;", "is not a qfarm plugin"),
        (
            """const char* qfarm_plugin_version(void) { return "0.9.0"; }
            void qfarm_plugin_register(void* registry) { __builtin_trap(); }""",
            "was built for qfarm version 0.9.0",
        ),
    ],
)
def test_a_foreign_plugin_is_refused(check, tmp_path, source, cause):
    compile_it = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "mine.so"]
    subprocess.run(compile_it, input=source, text=True, check=True)
    assert cause in check("plugins = ['mine.so']" + QUEUE, code=2).stderr


def test_the_examples_of_the_reference_are_valid(check, tmp_path):
    study, *additions = code_blocks("study-reference.md", "toml")
    (tmp_path / "log.csv").write_text("time,kind\n1,query\n")
    assert "9 points" in check(study).stdout
    assert additions
    for addition in additions:
        check(study + addition)
