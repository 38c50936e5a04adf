"""Replications on different threads can share only what is passed to them."""

import subprocess

from conftest import BUILD

# The compiler's own: exception tables and <iostream>'s initialiser.
HARMLESS = ("DW.ref.", "std::__ioinit")


def writable_globals(library):
    listing = subprocess.check_output(
        ["nm", "--demangle", "--defined-only", "--format=sysv", library], text=True
    )
    rows = [line.rsplit("|", 6) for line in listing.splitlines() if line.count("|") >= 6]
    assert rows
    return sorted(
        name.strip()
        for name, *_, section in rows
        if section.startswith((".data", ".bss", ".tdata", ".tbss", "*COM*"))
        and not section.startswith(".data.rel.ro")
        and not name.startswith(HARMLESS)
    )


def test_the_kernel_has_no_writable_globals():
    assert writable_globals(BUILD / "kernel" / "libqfarm_kernel.a") == []


def test_each_kind_of_writable_global_would_be_found(tmp_path):
    source = """
        int zero, one = 1;
        thread_local int own;
        extern const int fixed = 2;
        int count() { static int calls; return ++calls; }
    """
    compiled = tmp_path / "globals.o"
    subprocess.run(["c++", "-xc++", "-c", "-", "-o", compiled], input=source, text=True, check=True)
    assert writable_globals(compiled) == ["count()::calls", "one", "own", "zero"]
