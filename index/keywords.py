"""Keyword search with SQLite's FTS5."""

from collections.abc import Iterable

from index.store import Store

_MAX_TERMS = 48
_WEIGHTS = "0, 0, 4.0, 3.0, 1.0, 2.0"  # The two ids; title and tags; questions; prose; messages.
_SEARCH = f"""
WITH hits AS MATERIALIZED (
    SELECT guide, record_id, -bm25(search, {_WEIGHTS}) AS score FROM search WHERE search MATCH ?
    ORDER BY score DESC LIMIT ?
)
SELECT coalesce(slug, hits.record_id) AS key, max(score) AS best FROM hits
LEFT JOIN records ON id = hits.record_id LEFT JOIN guides ON number = coalesce(hits.guide, records.guide)
GROUP BY key ORDER BY best DESC, key"""


def search_keywords(store: Store, terms: Iterable[str], limit: int) -> dict[str, float]:
    """BM25 scores of the best entries that hold any of the terms, by slug or record id, best first."""
    query = fts_query(terms, "OR")
    return {row["key"]: row["best"] for row in store.rows(_SEARCH, [query, limit])} if query else {}


def fts_query(terms: Iterable[str], operator: str) -> str:
    """Terms come from `words`, so they hold no quote; quoting keeps them from being read as syntax."""
    return f" {operator} ".join(f'"{term}"' for term in list(dict.fromkeys(terms))[:_MAX_TERMS])
