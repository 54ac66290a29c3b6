"""Ranks guides and records for a question, by meaning and keywords together."""

from dataclasses import dataclass

from index.keywords import search_keywords
from index.store import Store
from index.tokens import words

PASSAGES = 300
_KEYWORD_HITS = 150
_PRIOR = {"frequent": 0.14, "common": 0.10, "occasional": 0.05, "rare": 0.0}
_KEYWORD_WEIGHT = 0.25
_NEAR_ENOUGH = 0.45


@dataclass(frozen=True, slots=True)
class Ranked:
    key: str
    score: float


class QuestionRanker:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._prior = {
            slug: _PRIOR[frequency] for slug, frequency in store.rows("SELECT slug, frequency FROM guides")
        }

    def rank(
        self, text: str, cosines: dict[str, list[float]] | None, backend: str | None, shows_jax: bool
    ) -> list[Ranked]:
        keywords = search_keywords(self._store, words(text), _KEYWORD_HITS)
        best = max(keywords.values(), default=1.0)
        dense = {key: found[0] for key, found in (cosines or {}).items()}
        if cosines is not None and max(dense.values(), default=0.0) < _NEAR_ENOUGH:
            return []
        floor = min(dense.values(), default=0.0)
        scores = {
            key: dense.get(key, floor)
            + _KEYWORD_WEIGHT * keywords.get(key, 0.0) / best
            + self._prior.get(key, -0.05)
            for key in {*dense, *keywords}
        }
        return [
            Ranked(key, min(1.0, scores[key] / 1.4))
            for key in sorted(scores, key=lambda key: (-scores[key], key))
        ]
