"""How long jobs report their progress."""

from collections.abc import Callable

# Called with a stage's name, the steps done and the steps in all.
Progress = Callable[[str, int, int], None]


def silent(stage: str, done: int, total: int) -> None:
    """Reports nothing."""
