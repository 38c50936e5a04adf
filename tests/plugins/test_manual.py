"""The C++ of the manual, built against an installed package and run."""

import os

import pytest
from conftest import ROOT
from outsider import build_project, call, install
from reading import code_blocks, rows_of


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install(tmp_path_factory.mktemp("prefix"))


def test_the_tutorial_prints_what_it_says_and_is_the_shipped_model(prefix, qfarm, tmp_path):
    page = "cpp-tutorial.md"
    for name, language in [
        ("centre.cpp", "cpp"),
        ("CMakeLists.txt", "cmake"),
        ("centre.toml", "toml"),
    ]:
        (tmp_path / name).write_text("\n".join(code_blocks(page, language)))
    places = [f"PATH={prefix}/bin:{os.environ['PATH']}", f"CMAKE_PREFIX_PATH={prefix}"]
    done = call("env", *places, "sh", "-ec", *code_blocks(page, "sh"), cwd=tmp_path)
    assert done.stdout.endswith(*code_blocks(page, "text"))

    qfarm("run", ROOT / "configs/computing_centre.toml", "--set", "slots=2")
    shipped = qfarm("show", "computing_centre.h5", "--metric", "job.response_time", "--format=csv")
    own = qfarm("show", "centre.h5", "--metric", "job.response_time", "--format=csv")
    assert rows_of(shipped.stdout)[0]["estimate"] == rows_of(own.stdout)[1]["estimate"]


def test_the_shortest_plugin_and_the_program_without_a_study(prefix, qfarm, tmp_path):
    plugin, *_, program = code_blocks("plugins.md", "cpp")
    (tmp_path / "centre.cpp").write_text(plugin)
    (tmp_path / "main.cpp").write_text(program)
    (tmp_path / "CMakeLists.txt").write_text(
        code_blocks("cpp-tutorial.md", "cmake")[0]
        + "add_executable(main main.cpp)\ntarget_link_libraries(main PRIVATE qfarm::kernel)\n"
    )
    build_project(tmp_path, prefix)
    assert "ticks = 4\n" in call(tmp_path / "build/main").stdout

    # While the first holds the processor, the old one comes after the young one and passes it.
    (tmp_path / "study.toml").write_text("""
        plugins = ["build/libcentre.so"]
        source.first = { first = 0, interval = 1, limit = 1, to = "cpu" }
        source.old = { interval = 1, limit = 1, to = "detour" }
        source.young = { interval = 2, limit = 1, to = "cpu" }
        device.detour = { service = 3, to = "cpu" }
        device.cpu = { service = 10, discipline = "oldest_first", to = "done" }
        sink.done = {}
        """)
    events = rows_of(qfarm("trace", "study.toml", "--element", "done", "--format", "csv").stdout)
    ends = [(row["time"], row["type"]) for row in events if row["event"] == "completed"]
    assert ends == [("10", "first"), ("20", "old"), ("30", "young")]


def test_the_reference_quotes_mm1_truly():
    (excerpt,) = code_blocks("scheme.md", "cpp")
    assert excerpt in (ROOT / "drivers/models/mm1.cpp").read_text()
