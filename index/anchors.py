"""Finds the few templates worth aligning with a text, in one pass over it.

Templates' literal parts are cut into pieces of one length, and every stretch of that length in the text is
looked up in a hash table. Unlike an automaton of whole parts, the table loads in milliseconds and also
finds a message that was cut short or reworded.
"""

import heapq
import marshal
from collections import defaultdict
from typing import NamedTuple

from index.squash import squash
from records.templates import literal_parts

PIECE = 8
_CANDIDATES = 10  # Of each sort: most text found, and largest share of the template found.
_MIN_SHARE = 0.5


class Entry(NamedTuple):
    """What matching needs to know of a record. `key` is its guide's slug, or else its id."""

    id: str
    error_class: str
    message: str
    kind: str
    backend: str
    area: str
    is_current: bool
    is_shared: bool
    frequency: str
    is_wrapper: bool
    key: str


class Anchors:
    def __init__(self, entries: list[Entry], sizes: list[int], owners: dict[str, list[int]]) -> None:
        self._entries = entries
        self._sizes = sizes
        self._owners = owners

    @classmethod
    def build(cls, entries: list[Entry]) -> "Anchors":
        owners = defaultdict(list)
        sizes = []
        for number, entry in enumerate(entries):
            pieces = {piece for part in literal_parts(entry.message) for piece in _pieces(squash(part))}
            sizes.append(len(pieces))
            for piece in pieces:
                owners[piece].append(number)
        return cls(entries, sizes, dict(owners))

    @classmethod
    def load(cls, dumped: bytes) -> "Anchors":
        entries, sizes, owners = marshal.loads(dumped)
        return cls(list(map(Entry._make, entries)), sizes, owners)

    def dump(self) -> bytes:
        return marshal.dumps((list(map(tuple, self._entries)), self._sizes, self._owners), 4)

    def candidates(self, squashed: str) -> list[Entry]:
        stretches = (squashed[start : start + PIECE] for start in range(len(squashed) - PIECE + 1))
        hits: dict[int, int] = defaultdict(int)
        rarity: dict[int, float] = defaultdict(float)
        for piece in sorted(self._owners.keys() & stretches):
            owners = self._owners[piece]
            weight = len(owners) ** -0.3
            for number in owners:
                hits[number] += 1
                rarity[number] += weight
        shares = {number: count / self._sizes[number] for number, count in hits.items()}
        most = heapq.nlargest(_CANDIDATES, rarity, key=rarity.__getitem__)
        whole = [number for number, share in shares.items() if share >= _MIN_SHARE]
        fullest = heapq.nlargest(_CANDIDATES, whole, key=lambda number: (shares[number], rarity[number]))
        return [self._entries[number] for number in sorted({*most, *fullest})]


def _pieces(part: str) -> list[str]:
    last = len(part) - PIECE
    return [part[start : start + PIECE] for start in [*range(0, last, PIECE), last]] if last >= 0 else []
