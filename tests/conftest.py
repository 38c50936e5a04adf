"""Fixtures for the tests that drive the built command."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("QFARM_BUILD", ROOT / "build"))
QFARM = BUILD / "qfarm"


@pytest.fixture
def qfarm(tmp_path):
    """Runs the command in the test's folder, and checks its exit code."""

    def run(*arguments, code=0, **options):
        done = subprocess.run(
            [QFARM, *map(str, arguments)],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
            **options,
        )
        assert done.returncode == code, done.stderr
        return done

    return run
