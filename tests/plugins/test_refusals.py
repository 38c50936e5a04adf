"""Libraries that must not be used as plugins."""

import re

import pytest
from conftest import BUILD, ROOT
from outsider import call, model_compiler

HEADER = '#include "qfarm/kernel/model/plugin.hpp"\n#include <stdexcept>\n'
NEVER_REACHED = 'QFARM_PLUGIN(registry) { throw std::runtime_error("it was reached"); }'


@pytest.fixture
def refusal(qfarm, tmp_path):
    def run(source, *options):
        (tmp_path / "mine.cpp").write_text(source)
        compiler, *usual = model_compiler()
        command = [compiler, *options, *usual, "-shared", "-fPIC", "mine.cpp"]
        libraries = [BUILD / "kernel/libqfarm_kernel.a", "-lfmt", "-lsleef"]
        call(*command, *libraries, "-o", "libmine.so", cwd=tmp_path)
        study = 'plugins = ["libmine.so"]\nmodel = "mm1"\nrun.duration = 1'
        (tmp_path / "study.toml").write_text(study)
        message = qfarm("run", "study.toml", code=2).stderr
        assert re.search(r"study.toml:1:\d+: .*libmine.so", message)
        assert not (tmp_path / "study.h5").exists()
        return message

    return run


def test_one_for_another_version(refusal, tmp_path):
    older = tmp_path / "older/qfarm/kernel/version.hpp"
    older.parent.mkdir(parents=True)
    header = (ROOT / "kernel/version.hpp").read_text()
    version = re.search(r'"(\d+\.\d+\.\d+)"', header)[1]
    older.write_text(header.replace(version, "0.9.3"))
    message = refusal(HEADER + NEVER_REACHED, "-Iolder")
    assert f"was built for qfarm version 0.9.3, and this is {version}; build it again" in message


def test_one_for_another_revision_of_this_version(refusal):
    other_kernel = 'const char* qfarm::kernel_digest() { return "0123456789ab"; }\n'
    message = refusal(HEADER + other_kernel + NEVER_REACHED)
    assert re.search("another revision .*0123456789ab, and this is [0-9a-f]{12}", message)


def test_one_whose_containers_are_laid_out_differently(refusal):
    assert "_GLIBCXX_DEBUG" in refusal(HEADER + NEVER_REACHED, "-D_GLIBCXX_DEBUG")


def test_a_library_that_is_no_plugin(refusal):
    assert "has no QFARM_PLUGIN" in refusal("int answer() { return 42; }")


def test_one_that_takes_a_name_in_use(refusal):
    source = 'QFARM_PLUGIN(registry) { registry.add(qfarm::DisciplineKind{"FIFO", {}, {}}); }'
    assert "there already is a discipline named 'fifo'" in refusal(HEADER + source)
