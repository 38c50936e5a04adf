"""Writes small studies and reads what the command says of them."""

import re

from reading import rows_of


def source(name="jobs", rate=0.5, to="cpu", keys=""):
    return f"[source.{name}]\ninterval = 'exponential(rate = {rate})'\nto = '{to}'\n{keys}\n"


def group(name, size, to, keys=""):
    return f"[source.{name}]\nkind = 'group'\nsize = {size}\nto = '{to}'\n{keys}\n"


def exponential(mean):
    return f"'exponential(mean = {mean})'"


def device(name="cpu", service="'exponential(mean = 1)'", to="done", keys=""):
    return f"[device.{name}]\nservice = {service}\nto = '{to}'\n{keys}\n"


def delay(name, service, to):
    return device(name, service, to, "channels = inf")


def write(folder, text):
    """Adds the sink `done` and an end where the text has none. Returns the file's name."""
    if "done" in text and "sink.done" not in text:
        text += "\n[sink.done]\n"
    if "[run]" not in text:
        text += "\n[run]\nduration = 1000\n"
    (folder / "s.toml").write_text(text, encoding="utf-8")
    return "s.toml"


def means(done):
    """By metric, from the CSV output for a study of one point."""
    return {row["metric"]: float(row["estimate"] or "nan") for row in rows_of(done.stdout)}


def load_table(done):
    """By device, the other cells of its row in the output of `qfarm check`."""
    lines = done.stdout.partition("that it can do:\n")[2].splitlines()[1:]
    return {row[0]: row[1:] for row in (re.split(r"  +", line) for line in lines)}
