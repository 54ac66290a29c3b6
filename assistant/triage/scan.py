"""Skims a log's bytes for the words that may begin a failure, and decodes only the lines near them."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

# A longer line keeps its start and its end, where a progress bar leaves what follows it.
MAX_LINE_BYTES = 1 << 20
# The library uses SIMD for leftmost matches of a few dozen patterns: two such passes beat one plain one.
_PATTERNS_PER_PASS = 48


class LineReader(Protocol):
    def read(self, number: int, line: str, is_hit: bool) -> bool:
        """Takes a line, and says whether it wants the next one even if that holds no trigger."""
        ...


class Scanner:
    def __init__(self, triggers: Iterable[str]) -> None:
        patterns = [trigger.encode() for trigger in triggers]
        self._automata = [
            BytesAhoCorasick(
                patterns[at : at + _PATTERNS_PER_PASS], MatchKind.LeftmostFirst, Implementation.DFA
            )
            for at in range(0, len(patterns), _PATTERNS_PER_PASS)
        ]

    def scan(self, blocks: Iterable[bytes], reader: LineReader) -> None:
        number, wants_next = 1, False
        for chunk in _whole_lines(blocks):
            hits = sorted(
                start for each in self._automata for _, start, _ in each.find_matches_as_indexes(chunk)
            )
            hits.append(len(chunk))
            at = hit_index = 0
            while at < len(chunk):
                hit = hits[hit_index]
                if not wants_next:
                    start = max(at, chunk.rfind(b"\n", at, hit) + 1)
                    number += chunk.count(b"\n", at, start)
                    if hit == len(chunk):
                        break
                    at = start
                end = chunk.index(b"\n", at)
                wants_next = reader.read(number, chunk[at:end].decode(errors="replace"), hit <= end)
                while hits[hit_index] <= end:
                    hit_index += 1
                at, number = end + 1, number + 1


def _whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Chunks that end in a line feed."""
    rest = b""
    try:
        for block in blocks:
            cut = block.rfind(b"\n") + 1
            if cut:
                yield b"".join((rest, memoryview(block)[:cut]))
                rest = block[cut:]
            else:
                rest += block
            if len(rest) > 2 * MAX_LINE_BYTES:
                rest = rest[: MAX_LINE_BYTES // 2] + b"\r" + rest[-MAX_LINE_BYTES // 2 :]
    except Exception:
        yield rest + b"\n"  # A file that breaks off still has its last line read.
        raise
    if rest:
        yield rest + b"\n"
