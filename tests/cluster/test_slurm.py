"""`qfarm submit` and the scripts in cluster/, on a real Slurm."""

import os
import pty
import re
import shutil
import signal
import subprocess

import pytest
from conftest import PATH_WITH_BUILD, ROOT, needs_mpi
from farming import (
    FRAGILE_PLUGIN,
    PLANS,
    assert_same,
    attribute,
    launch,
    status,
    sweep,
    wait_for_progress,
    wait_until,
)
from private_slurm import private_slurm, why_unavailable
from reading import code_blocks

AWKWARD = 'it\'s "a" $(touch oops) `b` %j *'


@pytest.fixture(scope="module")
def cluster():
    if reason := why_unavailable():
        pytest.skip(reason)
    with private_slurm() as slurm:
        slurm.environment["PATH"] = PATH_WITH_BUILD
        yield slurm


@pytest.fixture
def slurm(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.toml").write_text(sweep(PLANS["quantiles"]))
    yield cluster
    cluster.cancel_all()
    print(logs(tmp_path))


@pytest.fixture
def submit(qfarm, slurm):
    """Returns the numbers of the jobs."""

    def run(*arguments):
        said = qfarm("submit", *arguments, env=slurm.environment).stdout
        return re.findall(r"Submitted batch job (\d+)", said)

    return run


@pytest.fixture
def check_against_local_run(qfarm, slurm, tmp_path):
    def check(*arguments, output="s.h5"):
        slurm.wait_for_empty_queue()
        qfarm("run", *arguments, "-o", "local.h5")
        assert_same(tmp_path / output, tmp_path / "local.h5")

    return check


def logs(folder):
    return "".join(path.read_text() for path in sorted(folder.glob("slurm-*.out")))


def test_an_array_equals_a_local_run(submit, check_against_local_run, tmp_path):
    study, output = f"{AWKWARD}.toml", f"{AWKWARD}.h5"
    shutil.move(tmp_path / "s.toml", tmp_path / study)
    assert len(submit(study, "--array", 3, "--seed", 7, "--set", "disks=2")) == 2
    check_against_local_run(study, "--seed", 7, "--set", "disks=2", output=output)
    assert logs(tmp_path).count("Ran 6 replications") == 3
    assert [row["state"] for row in status(tmp_path / output)] == ["complete"]
    assert not (tmp_path / "oops").exists()


@needs_mpi
@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_two_tasks_equal_a_local_run(submit, slurm, check_against_local_run, tmp_path, launcher):
    output = f"{AWKWARD}.h5"
    options = ["--ntasks", 2, "--cpus-per-task", 2, "--launcher", launcher, "-o", output]
    (job,) = submit("s.toml", *options)
    check_against_local_run("s.toml", output=output)
    assert f"on {2 * min(2, len(os.sched_getaffinity(0)))} threads in 2 ranks" in logs(tmp_path)
    assert "warning: 2 threads share" not in logs(tmp_path)
    assert slurm.job(job)["JobState"] == "COMPLETED"


def test_a_job_runs_the_study_and_its_files_as_they_were_submitted(qfarm, submit, slurm, tmp_path):
    (tmp_path / "studies").mkdir()
    (tmp_path / "log.csv").write_text("time\n1\n2\n3\n")
    shutil.copy(FRAGILE_PLUGIN, tmp_path / "mine.so")
    text = sweep(loads=[0.5], service="sound(1)").replace(
        'interval = "exponential(rate = load)"', 'trace = { file = "../log.csv", column = "time" }'
    )
    study = tmp_path / "studies" / "s.toml"
    study.write_text(f'plugins = ["{tmp_path}/mine.so"]\n{text}')
    qfarm("run", study, "-o", "local.h5")
    submit(study, "--setup", "until [ -e go ]; do sleep 0.1; done")
    for path in study, tmp_path / "log.csv", tmp_path / "mine.so":
        path.write_text("changed")
    (tmp_path / "go").touch()
    slurm.wait_for_empty_queue()
    assert_same(tmp_path / "s.h5", tmp_path / "local.h5")


def gated_study():
    """Its first points run at once, and the others when the file `gate` exists."""
    text = sweep(service="waits_for_gate(1e-9 + 1e300 * (load < 0.5))")
    return f'plugins = ["{FRAGILE_PLUGIN}"]\n{text}'


@pytest.mark.parametrize(
    "options",
    [
        pytest.param(["--ntasks", 2], marks=needs_mpi, id="srun"),
        pytest.param(["--ntasks", 2, "--launcher", "mpirun"], marks=needs_mpi, id="mpirun"),
        pytest.param(["--array", 2], id="array"),
    ],
)
def test_a_job_that_is_warned_requeues_and_finishes(
    submit, slurm, check_against_local_run, tmp_path, options
):
    (tmp_path / "s.toml").write_text(gated_study())
    job, *_ = submit("s.toml", *options, "--threads", 1)
    is_array = "--array" in options
    watched = tmp_path / ("s.h5.slurm/shard1of2.h5" if is_array else "s.h5")
    warned = f"{job}_1" if is_array else job
    wait_for_progress(watched)
    slurm("scancel", "--batch", "--signal=USR1", warned)
    wait_until(lambda: slurm.job(warned)["Restarts"] == "1")
    assert attribute(watched, "complete") == 0
    if is_array:
        assert slurm.job(f"{job}_0")["Restarts"] == "0"
        assert len(status(tmp_path / "s.h5")) == 2
    (tmp_path / "gate").touch()
    check_against_local_run("s.toml")
    assert "and reused" in logs(tmp_path)
    assert slurm.job(warned)["JobState"] == "COMPLETED"


def test_a_job_that_finished_nothing_is_not_requeued(submit, slurm, tmp_path):
    (tmp_path / "s.toml").write_text(sweep(duration=1e12))
    (job,) = submit("s.toml", "--threads", 1)
    wait_for_progress(tmp_path / "s.h5", beyond=-1)
    slurm("scancel", "--batch", "--signal=USR1", job)
    slurm.wait_for_empty_queue()
    assert (slurm.job(job)["Restarts"], slurm.job(job)["ExitCode"]) == ("0", "75:0")
    assert "longer --time" in logs(tmp_path)


def test_a_cancelled_job_saves_its_work_and_stays_cancelled(qfarm, submit, slurm, tmp_path):
    (tmp_path / "s.toml").write_text(gated_study())
    (job,) = submit("s.toml")
    counted = wait_for_progress(tmp_path / "s.h5")
    assert "in use" in qfarm("submit", "s.toml", env=slurm.environment, code=2).stderr
    slurm("scancel", job)
    slurm.wait_for_empty_queue()
    assert slurm.job(job)["JobState"] == "CANCELLED"
    (row,) = status(tmp_path / "s.h5")
    assert row["state"] == "stopped" and row["finished"] >= counted


@needs_mpi
def test_a_job_ends_when_one_of_its_ranks_is_killed(
    submit, slurm, check_against_local_run, tmp_path
):
    (tmp_path / "s.toml").write_text(gated_study())
    (job,) = submit("s.toml", "--ntasks", 2)
    wait_for_progress(tmp_path / "s.h5")
    rows = [line.split() for line in slurm("scontrol", "listpids", f"{job}.0").splitlines()]
    (victim,) = (int(row[0]) for row in rows if row[-1] == "1")
    os.kill(victim, signal.SIGKILL)
    slurm.wait_for_empty_queue()
    (tmp_path / "gate").touch()
    submit("s.toml")
    check_against_local_run("s.toml")


@needs_mpi
def test_srun_without_pmix_is_told_the_right_command(slurm, tmp_path):
    said = launch(tmp_path, ["srun", "-n2"], "s.toml", code=2, env=slurm.environment)
    (command,) = set(re.findall(r"^  (srun --mpi=pmix .*)", said, re.MULTILINE))
    assert not (tmp_path / "s.h5").exists()
    assert "in 2 ranks" in slurm("sh", "-c", f"{command} 2>&1")


def test_the_tasks_of_one_srun_may_each_run_a_shard(qfarm, slurm, check_against_local_run):
    slurm("srun", "-n2", "sh", "-c", "qfarm run s.toml --shard $SLURM_PROCID/2")
    qfarm("merge", "-o", "s.h5", "s.shard0of2.h5", "s.shard1of2.h5")
    check_against_local_run("s.toml")


def type_into_interactive_job(slurm, mpi, lines):
    script = f"[ $SLURM_PROCID = 0 ] || exit 0; set -e; ({lines}) > typed.log 2>&1"
    screen, terminal = pty.openpty()
    with open(screen, "rb"), open(terminal, "rb"):
        command = ["srun", f"--mpi={mpi}", "-n2", "--pty", "bash", "-c", script]
        done = subprocess.run(
            command, env=slurm.environment, stdin=terminal, stdout=terminal, timeout=120
        )
    with open("typed.log") as log:
        said = log.read()
    assert done.returncode == 0, said
    return said


@pytest.mark.parametrize("mpi", ["none", pytest.param("pmix", marks=needs_mpi)])
def test_an_interactive_job_runs_and_submits_studies(slurm, check_against_local_run, mpi):
    lines = "qfarm run s.toml -o a.h5; qfarm run s.toml -o b.h5; qfarm submit s.toml"
    said = type_into_interactive_job(slurm, mpi, lines)
    assert said.count(f"on {min(2, len(os.sched_getaffinity(0)))} thread") == 2
    check_against_local_run("s.toml")


@needs_mpi
@pytest.mark.parametrize("launcher", ["srun --overlap --mpi=pmix", "mpirun --bind-to none"])
def test_an_interactive_job_starts_ranks(slurm, launcher):
    said = type_into_interactive_job(slurm, "none", f"{launcher} -n 2 qfarm run s.toml")
    assert "in 2 ranks" in said


def test_what_slurm_refuses_is_exit_1(qfarm, slurm):
    said = qfarm("submit", "s.toml", "--partition", "none", env=slurm.environment, code=1).stderr
    assert "invalid partition" in said


@needs_mpi
def test_the_hybrid_script_equals_a_local_run(slurm, check_against_local_run, tmp_path):
    sizes = ["--nodes=1", "--ntasks-per-node=2", "--cpus-per-task=1"]
    slurm("sbatch", *sizes, ROOT / "cluster" / "hybrid.sbatch", "s.toml", "-o", AWKWARD)
    check_against_local_run("s.toml", output=AWKWARD)
    assert "on 2 threads in 2 ranks" in logs(tmp_path)


def test_the_array_scripts_equal_a_local_run(slurm, check_against_local_run, tmp_path):
    copy = shutil.copytree(ROOT / "cluster", tmp_path / "my scripts")
    shard = copy / "shard.sbatch"
    shard.write_text(shard.read_text().replace("--cpus-per-task=8", "--cpus-per-task=1"))
    slurm(copy / "submit-array", AWKWARD, 3, "s.toml", "--seed", 3)
    check_against_local_run("s.toml", "--seed", 3, output=AWKWARD)


def test_a_dry_run_writes_nothing_and_prints_a_script_that_works(qfarm, tmp_path):
    keys = '[slurm]\ntime = "1-0"\naccount = "a"\ncpus_per_task = 1\nsetup = ["echo $((6 * 7))"]'
    (tmp_path / "s.toml").write_text(sweep(keys))
    script = qfarm("submit", "s.toml", "--dry-run", "--account", "b", "--quiet").stdout
    assert [path.name for path in tmp_path.iterdir()] == ["s.toml"]
    for line in "--time=1-0", "--account=b", "--cpus-per-task=1", "--signal=B:USR1@120":
        assert f"\n#SBATCH {line}\n" in script
    assert subprocess.check_output(["bash", "-c", script], text=True) == "42\n"
    assert attribute(tmp_path / "s.h5", "complete") == 1
    assert "USR1@30\n" in qfarm("submit", "s.toml", "--dry-run", "--time", 2).stdout


@pytest.mark.parametrize(
    "options",
    [
        ["--time", "12h"],
        ["--nodes", "4-2"],
        ["--partition", "a\ntouch oops"],
        ["--account", "a --nodes=9"],
        ["--launcher", "ssh"],
        ["--array", "2", "--shard", "0/2"],
    ],
    ids=lambda options: options[0],
)
def test_a_bad_request_is_refused(qfarm, tmp_path, options):
    (tmp_path / "s.toml").write_text(sweep())
    assert options[0] in qfarm("submit", "s.toml", "--dry-run", *options, code=2).stderr


def test_without_slurm_submit_says_so(qfarm, tmp_path):
    (tmp_path / "s.toml").write_text(sweep())
    assert "no sbatch" in qfarm("submit", "s.toml", env={"PATH": str(tmp_path)}, code=1).stderr


@needs_mpi
def test_the_commands_of_the_how_to_work(slurm, tmp_path):
    (tmp_path / "mmc.toml").write_text(sweep())
    for block in code_blocks("overnight.md", "sh"):
        slurm("bash", "-ec", block)
        slurm.wait_for_empty_queue()
    assert_same(tmp_path / "array.h5", tmp_path / "mmc.h5")
