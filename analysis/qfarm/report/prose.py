"""Pieces of sentences. `Markup.format` escapes what it is given, so users' text stays text."""

from collections.abc import Sequence

from markupsafe import Markup

Prose = Markup | str


def name(text: str) -> Markup:
    return Markup('<b class="name">{}</b>').format(text)


def joined(parts: Sequence[Prose]) -> Markup:
    return Markup(" and ").join(filter(None, [Markup(", ").join(parts[:-1]), *parts[-1:]]))
