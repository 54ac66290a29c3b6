"""Our own table of replacements, for removed names on which JAX's deprecation tables are silent."""

import tomllib
from functools import cache
from pathlib import Path

import msgspec


class Replacement(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    names: tuple[str, ...]
    advice: str


@cache
def replacements() -> dict[str, str]:
    """Advice by dotted name."""
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    entries = msgspec.convert(table["replacement"], list[Replacement])
    return {name: entry.advice for entry in entries for name in entry.names}
