"""What a user does outside the source tree: install the package, and build projects against it."""

import functools
import json
import shlex
import subprocess

from conftest import BUILD, cached


def call(*command, cwd=None, code=0):
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=900,
        check=False,
    )
    assert done.returncode == code, done.stdout + done.stderr
    return done


def install(prefix):
    call("cmake", "--install", BUILD, "--prefix", prefix)
    return prefix


def build_project(folder, prefix, *options):
    compiler = f"-DCMAKE_CXX_COMPILER={cached('CMAKE_CXX_COMPILER')}"
    where = f"-DCMAKE_PREFIX_PATH={prefix}"
    call("cmake", "-S", ".", "-B", "build", where, compiler, *options, cwd=folder)
    call("cmake", "--build", "build", cwd=folder)


@functools.cache
def model_compiler():
    """The compiler and the options that a model gets from qfarm::kernel."""
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    command = next(each["command"] for each in entries if "qfarm_kernel.dir" in each["command"])
    kept = [word for word in shlex.split(command) if word.startswith(("-I", "-std", "-Werror"))]
    return [cached("CMAKE_CXX_COMPILER"), *kept]


def assert_covers(row, exact):
    """Within twice the half-width of the 95% interval, which must be narrow enough to tell."""
    half_width = (float(row["ci_high"]) - float(row["ci_low"])) / 2
    assert abs(float(row["estimate"]) - exact) <= 2 * half_width + 1e-6 * exact, (row, exact)
    assert half_width < 0.05 * exact, row
