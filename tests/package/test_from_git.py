"""Installing from a git URL, which sees only what is committed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT
from reading import code_blocks


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The URL of a new repository with the files of this checkout that git does not ignore."""
    folder = tmp_path_factory.mktemp("repository")
    alone = {"PATH": os.environ["PATH"]}
    output_of("git", "init", "--bare", "--initial-branch=main", folder, env=alone)
    git = ["git", f"--git-dir={folder}", f"--work-tree={ROOT}"]
    output_of(*git, "add", "--all", env=alone)
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    output_of(*git, *author, "commit", "-m", "All", env=alone)
    return folder.as_uri()


def test_a_cmake_project_fetches_the_kernel(repository, tmp_path):
    (project,) = code_blocks("install.md", "cmake")
    (tmp_path / "CMakeLists.txt").write_text(project.replace("URL", repository))
    shutil.copy(Path(__file__).parent / "program/clockwork.cpp", tmp_path)
    build = tmp_path / "build"
    quickly = ["-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0"]
    output_of("cmake", "-S", tmp_path, "-B", build, *quickly)
    output_of("cmake", "--build", build)
    assert "machine.utilization = 0.75\n" in output_of(build / "clockwork")


def test_pip_installs_the_report(repository, qfarm, tmp_path):
    output_of(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", tmp_path)
    pip = [tmp_path / "bin/python", "-m", "pip", "install", "--no-index", "--no-build-isolation"]
    # Debian's h5py goes by another name, so pip would look for it on the network.
    output_of(*pip, "--no-deps", f"git+{repository}#subdirectory=analysis", cwd=tmp_path)
    qfarm("run", ROOT / "configs/mmc.toml", "--replications", 2)
    output_of(tmp_path / "bin/qfarm-report", "mmc.h5", "-o", "mmc.html", cwd=tmp_path)
    assert "done.response_time" in (tmp_path / "mmc.html").read_text(encoding="utf-8")
