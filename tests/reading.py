"""Reads the command's CSV output, and the examples of the manual."""

import csv
import io
import re

from conftest import ROOT


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def code_blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    blocks = re.findall(rf"^```{language}\n(.*?)^```$", text, re.M | re.S)
    assert blocks, f"{page} has no {language}"
    return blocks
