"""Decides which known error a paste holds, and whether that is certain. Loads no model."""

import re
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, field

from assistant.provenance import Provenance
from assistant.tracebacks.frames import is_stack_carrier
from assistant.tracebacks.model import Chain, Frame, Paste, Raised
from assistant.versions import package_path
from index.matcher import Fit, fit_templates
from index.squash import original_slices
from index.store import Store
from records.model import Kind
from records.templates import has_text

# Characters of agreeing text that make a match certain, and how other evidence moves that bar.
_SURE_LENGTH = 32
_SURE_NATIVE_LENGTH = 22
_JAX_DISCOUNT = 14
_HEADLINE_DISCOUNT = 6
_CUT_SURCHARGE = 6
_OTHER_CLASS_SURCHARGE = 10
_SURE_DESPITE_OTHER_LIBRARY = 70
# A message from between two indexed releases agrees only in part.
_REWORDED_LENGTH, _REWORDED_SHARE = 56, 0.6
_PLAUSIBLE_LENGTH = 10
_FRAME_BONUS = 20.0
_MAX_CHAINS = 200
_MAX_MESSAGE = 20_000
_SELF_DESCRIBING = re.compile(
    r"Tracer\w+Error|UnexpectedTracerError|ConcretizationTypeError|NonConcreteBooleanIndexError|KeyReuseError"
)
_NOTICES = (Kind.WARNING, Kind.LOG)


@dataclass(frozen=True, slots=True)
class Candidate:
    """`depth` is the exception's place in its chain; a later one rewords an earlier one."""

    record_id: str
    key: str
    score: float
    is_sure: bool
    confidence: float
    is_wrapper: bool = False
    is_failure: bool = True
    depth: int = 0
    chain: Chain = ()
    fit: Fit | None = field(default=None, repr=False)

    @property
    def is_whole(self) -> bool:
        return self.fit is not None and self.fit.alignment.is_complete

    @property
    def rank(self) -> tuple[object, ...]:
        if not self.is_sure:
            return (False, self.score)
        return (True, not self.is_wrapper, self.is_failure, self.depth, self.score)


class Identifier:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._anchors = store.anchors()

    def candidates(self, paste: Paste, provenance: Provenance, backend: str | None = None) -> list[Candidate]:
        """Every plausible record, best first, one for each guide."""
        chains = list(dict.fromkeys(paste.chains))[:_MAX_CHAINS]
        found = [candidate for chain in chains for candidate in self._in_chain(chain, provenance)]
        found += self._in_message(Raised("", paste.loose, paste.frames), provenance)
        best: dict[str, Candidate] = {}
        for candidate in sorted(found, key=lambda each: each.rank, reverse=True):
            best.setdefault(candidate.key, candidate)
        return list(best.values())

    def _in_chain(self, chain: Chain, provenance: Provenance) -> Iterator[Candidate]:
        for place, raised in enumerate(chain, 1 - len(chain)):
            depth = -len(chain) if is_stack_carrier(raised) else place
            found = list(self._in_message(raised, provenance, chain, depth))
            yield from found
            if not any(candidate.is_sure for candidate in found):
                yield from self._without_text(raised, chain, depth)

    def _in_message(
        self, raised: Raised, provenance: Provenance, chain: Chain = (), depth: int = 0
    ) -> Iterator[Candidate]:
        message = raised.message[:_MAX_MESSAGE] if raised.error_class else raised.message
        fits = fit_templates(self._anchors, message, raised.short_class)
        raised_here = {row["record_id"] for row in self._emitted_at(raised.frames)} if fits else set()
        for fit in fits:
            entry, is_at_frame = fit.entry, fit.entry.id in raised_here
            is_sure = _is_sure(fit, provenance, is_at_frame)
            if not (is_sure or _is_plausible(fit, provenance)):
                continue
            if not is_at_frame and fit.alignment.matched < _SURE_DESPITE_OTHER_LIBRARY:
                [words] = original_slices(message, [(fit.alignment.start, fit.alignment.end)])
                if provenance.rules_out(words) or (
                    raised.error_class and provenance.rules_out(_first_line(message))
                ):
                    continue
            confidence = fit.agreement * (1.0 if is_sure else 0.6)
            is_failure = bool(raised.error_class or entry.error_class) and entry.kind not in _NOTICES
            score = fit.score + _FRAME_BONUS * is_at_frame
            yield Candidate(
                entry.id,
                entry.key,
                score,
                is_sure,
                confidence,
                bool(entry.is_wrapper),
                is_failure,
                depth,
                chain,
                fit,
            )

    def _without_text(self, raised: Raised, chain: Chain, depth: int) -> Iterator[Candidate]:
        """Errors known by their class alone, or by the frame that raised them."""
        if _SELF_DESCRIBING.fullmatch(raised.short_class):
            query = """SELECT id, coalesce(slug, id) FROM records LEFT JOIN guides ON number = guide
                       WHERE error_class = ? ORDER BY frequency IS 'frequent' DESC, is_current DESC,
                       length(releases) DESC, length(paths) DESC, id LIMIT 1"""
            for identifier, key in self._store.rows(query, [raised.short_class]):
                yield Candidate(identifier, key, _SURE_LENGTH, True, 0.9, depth=depth, chain=chain)
        source = raised.frames[-1].source if raised.frames else ""
        for row in self._emitted_at(raised.frames):
            is_same_raise = row["error_class"] == raised.short_class and (not source or "raise" in source)
            if (
                is_same_raise
                and not has_text(row["message"])
                and bool(row["message"]) == bool(raised.message)
            ):
                yield Candidate(row["record_id"], row["record_id"], 0.0, True, 0.8, depth=depth, chain=chain)

    def _emitted_at(self, frames: tuple[Frame, ...]) -> list[sqlite3.Row]:
        path = package_path(frames[-1]) if frames else ""
        return self._store.emitted_at(path, frames[-1].function.rpartition(".")[2]) if path else []


def _is_sure(fit: Fit, provenance: Provenance, is_at_frame: bool) -> bool:
    found, entry = fit.alignment, fit.entry
    if is_at_frame and fit.agreement >= _REWORDED_SHARE:
        return True
    if entry.is_shared and not provenance.shows_jax:
        return False
    is_native = entry.kind == Kind.NATIVE
    if provenance.shows_other and (is_native or found.matched < _SURE_DESPITE_OTHER_LIBRARY):
        return False
    needed = _REWORDED_LENGTH
    if fit.agreement == 1:
        needed = (_SURE_NATIVE_LENGTH if is_native else _SURE_LENGTH) + _CUT_SURCHARGE * fit.is_cut
    elif max(fit.agreement, (found.end - found.start) / fit.size * _is_dense(fit)) < _REWORDED_SHARE:
        return False
    needed -= _JAX_DISCOUNT * provenance.shows_jax
    if fit.has_same_class and fit.opens_the_message:
        needed -= _HEADLINE_DISCOUNT
    elif fit.error_class and not fit.has_same_class and not is_native:
        needed += _OTHER_CLASS_SURCHARGE
    return found.matched >= needed


def _is_dense(fit: Fit) -> bool:
    """Whether the finds are the bulk of the stretch that they span, not scraps strewn over it."""
    found = fit.alignment
    return found.matched >= _REWORDED_SHARE * min(found.end - found.start, found.matched + found.skipped)


def _is_plausible(fit: Fit, provenance: Provenance) -> bool:
    found = fit.alignment
    if provenance.shows_other or fit.agreement < _REWORDED_SHARE:
        return False
    if fit.has_same_class and fit.opens_the_message and found.is_complete:
        return found.matched >= _PLAUSIBLE_LENGTH
    if fit.entry.kind == Kind.NATIVE and found.is_complete:
        return found.matched >= _SURE_NATIVE_LENGTH - _HEADLINE_DISCOUNT
    return found.matched >= _SURE_LENGTH


def _first_line(message: str) -> str:
    return message.partition("\n")[0]
