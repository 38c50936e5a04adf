"""An activity ends with exactly one synchronisation, or else the model does not compile."""

import re
import subprocess

import pytest
from outsider import call, model_compiler

MODEL = """
using namespace qfarm::modelling;

struct Other {
  Next<Other> start(Visit&) { return leave(); }
};

struct Clock {
  NextTick<Clock> start([[maybe_unused]] Context& c) { %(generator)s }
};

struct Desk {
  DeviceRef next;
  Next<Desk> start([[maybe_unused]] Visit& v) { %(device)s }
  Next<Desk> done(Visit&) { return leave(); }
  void helper(Visit&) {}
  %(last)s
};

void build(Scheme& model) { %(build)s }
"""

RIGHT = {
    "generator": "return after<&Clock::start>(1);",
    "device": "return after<&Desk::done>(1);",
    "last": "void leaving(Visit&) {}",
    "build": 'model.generator("clock", Clock{}); model.server("desk", Desk{});',
}

# The part that is replaced, by what, and the words that GCC or Clang refuses it with.
WRONG = {
    "none": ("device", "v.now();", "return-type"),
    "none on one branch": ("device", "if (v.now() > 1) return leave();", "return-type"),
    "a bare return": ("device", "return;", "return"),
    "an empty one": ("device", "return {};", "Next<Desk>"),
    "return forgotten": ("device", "after<&Desk::done>(1); return leave();", "unused-result"),
    "two": ("device", "finish(); return after<&Desk::done>(1);", "unused-result"),
    "two in one expression": ("device", "return move_to(next), leave();", "unused-result"),
    "through the context": ("device", "v.finish(); return leave();", "member named .finish"),
    "another's activity": ("device", "return after<&Other::start>(1);", "Next<Other>"),
    "no activity": ("device", "return after<&Desk::helper>(1);", "void"),
    "a limit on a delay": (
        "device",
        "return after<&Desk::done>(1).within<&Desk::done>(2);",
        "member named .within",
    ),
    "a generator finishes": ("generator", "return finish();", "NextTick<Clock>"),
    "a generator leaves": ("generator", "return leave();", "NextTick<Clock>"),
    "a generator goes down": ("generator", "return go_down<&Clock::start>(c.node());", "go_down"),
    "a last activity synchronises": (
        "last",
        "Next<Desk> leaving(Visit&) { return finish(); }",
        "a last activity is void",
    ),
    "a generator as a device": ("build", 'model.server("a", Clock{});', "device's first activity"),
    "a device as a generator": (
        "build",
        'model.generator("a", Desk{});',
        "generator's first activity",
    ),
}


@pytest.fixture(scope="module")
def compile_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("misuse")
    (folder / "all.hpp").write_text('#include "qfarm/kernel/modelling.hpp"\n')
    call(*model_compiler(), "-x", "c++-header", "all.hpp", "-o", "all.hpp.gch", cwd=folder)

    def run(parts):
        command = [*model_compiler(), "-include", "all.hpp", "-x", "c++", "-S", "-o", "-", "-"]
        return subprocess.run(
            command, input=MODEL % parts, cwd=folder, capture_output=True, text=True, check=False
        )

    return run


def test_the_model_itself_compiles(compile_model):
    done = compile_model(RIGHT)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("mistake", WRONG)
def test_one_mistake_in_it_does_not(compile_model, mistake):
    part, code, words = WRONG[mistake]
    done = compile_model(RIGHT | {part: code})
    assert done.returncode == 1
    errors = [line for line in done.stderr.splitlines() if "error" in line]
    assert any(re.search(words, line) for line in errors), done.stderr
