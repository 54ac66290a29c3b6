"""What a traceback holds, whatever style it was printed in."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Frame:
    """One frame. `path` has forward slashes; `source` is the echoed line, if one was printed."""

    path: str
    line: int
    function: str = ""
    source: str = ""


@dataclass(frozen=True, slots=True)
class Raised:
    """One exception, with its frames from the outermost in. `error_class` is spelt as printed."""

    error_class: str
    message: str
    frames: tuple[Frame, ...] = ()


# Exceptions joined by "direct cause" or "during handling", in the order printed: the first raised comes first.
Chain = tuple[Raised, ...]


@dataclass(frozen=True, slots=True)
class Paste:
    """Pasted text, sorted into its parts.

    `loose` is every line that is no frame, no echoed source and no part of an exception's message: log
    lines, and the user's own words. `frames` holds every frame, also those whose exception was cut off.
    """

    chains: tuple[Chain, ...]
    loose: str
    frames: tuple[Frame, ...]
