"""What the indexed releases show about a JAX name that Python could not find."""

import re

from index.names import Names
from records.model import version_key
from records.replacements import replacements

_QUOTE = "['\"‘’“”`]?"
_MODULE = rf"{_QUOTE}(?P<module>jax(?:\.\w+)*)\b{_QUOTE}"
_NAME = rf"{_QUOTE}(?P<name>\w+){_QUOTE}"
_MISSING_NAME = [
    re.compile(pattern.replace(" ", r"\s+"), re.IGNORECASE)
    for pattern in (
        rf"module {_MODULE} has no attribute {_NAME}",
        rf"cannot import name {_NAME} from {_MODULE}",
        rf"No module named {_MODULE}",
        rf"(?<![\w.]){_MODULE} (?:is|was|has been) (?:deprecated|removed)",
    )
]
_MAX_NAMESAKES = 2


def missing_name(text: str) -> str | None:
    for pattern in _MISSING_NAME:
        if found := pattern.search(text):
            name = ".".join(filter(None, [found["module"], found.groupdict().get("name")]))
            return name if "." in name else None
    return None


def history_of(name: str, names: Names, releases: list[str]) -> str:
    """The replacement for a name and its releases, in a few sentences."""
    present = names.releases_with(name)
    is_current = bool(present) and present[-1] == releases[-1]
    advice = _advice(name, names) or ("" if is_current else _namesakes(name, names, releases[-1]))
    return " ".join(filter(None, [advice, _timeline(name, names, present, releases)]))


def _advice(name: str, names: Names) -> str:
    if name in replacements():
        return f"For `{name}`: {replacements()[name]}"
    if notes := [" ".join(each.message.split()) for each in names.deprecations(name)]:
        # A late note often drops the replacement that an earlier one gave.
        helpful = [
            note for note in notes if re.search(r"\b(use|instead|replace|see|refer)", note, re.IGNORECASE)
        ]
        return f"JAX's own note: {(helpful or notes)[-1].rstrip('.')}."
    parent = name.rpartition(".")[0]
    return f"For `{parent}`: {replacements()[parent]}" if parent in replacements() else ""


def _namesakes(name: str, names: Names, newest: str) -> str:
    found = names.public_namesakes(name.rpartition(".")[2], newest)[:_MAX_NAMESAKES]
    listed = " and ".join(f"`{each}`" for each in found)
    return f"JAX {newest} has the same name at {listed}; check that it does the same job." if found else ""


def _timeline(name: str, names: Names, present: list[str], releases: list[str]) -> str:
    if not present:
        return (
            f"No indexed release ({releases[0]} to {releases[-1]}) has `{name}`: "
            "it was removed before them, or is misspelt."
        )
    warned = [each.version for each in names.deprecations(name) if not each.is_removed]
    deprecated = f", deprecated by {warned[0]}" if warned else ""
    span = present[0] if len(present) == 1 else f"{present[0]} to {present[-1]}"
    later = [release for release in releases if version_key(release) > version_key(present[-1])]
    if later:
        return f"Among the indexed releases, `{name}` is in {span}{deprecated}, and removed by {later[0]}."
    timeline = f"Among the indexed releases, `{name}` is in {span}{deprecated}."
    if warned:
        return timeline
    if present[0] != releases[0]:
        return f"{timeline} Your JAX is probably older than that: upgrade it."
    return f"{timeline} So import its module by name, and look for a broken install or a file named jax.py."
