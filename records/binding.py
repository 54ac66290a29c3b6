"""Which records a guide covers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from records.guide import Guide, NativeMessage
from records.model import Backend, record_id
from records.templates import has_text, skeleton


@dataclass(frozen=True, slots=True)
class Target:
    """What binding needs to know of a record."""

    id: str
    error_class: str
    message: str
    paths: tuple[str, ...]
    function: str


class Binder:
    def __init__(self, targets: Iterable[Target]) -> None:
        self._headlines = [(f"{t.error_class}: {skeleton(t.message)}\n", t) for t in targets]

    def bind(self, guide: Guide) -> Iterator[tuple[str, list[Target]]]:
        """Each fragment and function that the guide names, with the records that it binds."""
        for fragment in guide.messages:
            yield fragment, _within(guide.files, self.containing(fragment))
        for function in guide.functions:
            inside = (target for _, target in self._headlines if target.function == function)
            yield (
                function,
                _within(guide.files, (target for target in inside if not has_text(target.message))),
            )

    def containing(self, fragment: str) -> list[Target]:
        needle = skeleton(fragment.removesuffix("$")) + ("\n" if fragment.endswith("$") else "")
        return [target for headline, target in self._headlines if needle in headline]


def native_id(message: NativeMessage) -> str:
    return record_id("jaxlib", Backend.NONE, message.error_class, message.text)


def _within(files: tuple[str, ...], targets: Iterable[Target]) -> list[Target]:
    return [t for t in targets if not files or any(file in path for file in files for path in t.paths)]
