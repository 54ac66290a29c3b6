"""Keeps a log's text from acting on the terminal or the CI runner that a report is printed to."""

import re

# Control characters, those that reorder text, and the surrogates that stand for a file name's invalid bytes.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# GitHub's runner obeys `::` at the start of a line, and the older `##[` anywhere; Azure's obeys `##vso[`.
_LEADING_COMMAND = re.compile(r"^([^\S\n]*):(?=:)", re.MULTILINE)
_INLINE_COMMAND = re.compile(r"##(?=(?:vso)?\[)")


def inert(text: str) -> str:
    text = _UNPRINTABLE.sub("", text)
    return _INLINE_COMMAND.sub("## ", _LEADING_COMMAND.sub(r"\1: ", text))


def one_line(text: str, width: int) -> str:
    text = inert(" ".join(text[: 4 * width].split()))
    return text if len(text) <= width else text[: width - 1] + "…"
