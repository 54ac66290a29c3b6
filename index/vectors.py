"""Search by meaning. Vectors are kept by model and text, so only new or edited texts are encoded."""

import hashlib
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from index.database import connect
from index.encoder import Encoder, Matrix
from index.passages import Passage
from index.progress import Progress

_BATCH = 64
_SORTED_TOGETHER = 1024  # Texts of like length are batched, which halves the padding.
# On macOS the FAISS and torch wheels each bring an OpenMP runtime, and loading both can crash.
_USES_FAISS = sys.platform != "darwin"


class VectorIndex:
    def __init__(self, keys: Sequence[str], matrix: Matrix, *, use_faiss: bool = _USES_FAISS) -> None:
        self._keys = keys
        self._matrix = None if use_faiss else matrix
        if use_faiss:
            import faiss

            self._faiss = faiss.IndexFlatIP(matrix.shape[1])
            self._faiss.add(matrix)

    def search(self, query: Matrix, limit: int) -> dict[str, list[float]]:
        """The cosines of the `limit` nearest passages, by key, best first."""
        limit = min(limit, len(self._keys))  # FAISS pads a longer answer with -1.
        if self._matrix is None:
            [scores], [numbers] = self._faiss.search(query, limit)
        else:
            every = self._matrix @ query[0]
            numbers = np.argsort(-every, kind="stable")[:limit]
            scores = every[numbers]
        found: dict[str, list[float]] = {}
        for number, score in zip(numbers.tolist(), scores.tolist(), strict=True):
            found.setdefault(self._keys[number], []).append(score)
        return found


def build_vectors(
    path: Path, encoder: Encoder, passages: Sequence[Passage], progress: Progress
) -> VectorIndex:
    return VectorIndex([passage.key for passage in passages], encode_once(path, encoder, passages, progress))


def encode_once(path: Path, encoder: Encoder, passages: Sequence[Passage], progress: Progress) -> Matrix:
    """Each batch is committed on its own, so a build that is killed loses one batch at most."""
    digests = [hashlib.sha256(passage.text.encode()).digest()[:16] for passage in passages]
    with closing(connect(path)) as database:
        database.execute(
            """CREATE TABLE IF NOT EXISTS vectors
               (model TEXT, digest BLOB, vector BLOB, PRIMARY KEY (model, digest))"""
        )
        known = dict(
            database.execute("SELECT digest, vector FROM vectors WHERE model = ?", [encoder.name]).fetchall()
        )
        missing = [
            (d, p.text) for d, p in dict(zip(digests, passages, strict=True)).items() if d not in known
        ]
        order = sorted(range(len(missing)), key=lambda at: (at // _SORTED_TOGETHER, len(missing[at][1])))
        for start in range(0, len(order), _BATCH):
            batch = dict(missing[at] for at in order[start : start + _BATCH])
            encoded = dict(
                zip(batch, (row.tobytes() for row in encoder.documents(list(batch.values()))), strict=True)
            )
            with database:
                database.executemany(
                    "REPLACE INTO vectors VALUES (?, ?, ?)", [(encoder.name, *p) for p in encoded.items()]
                )
            known.update(encoded)
            progress("Building vectors", start + len(batch), len(order))
    return np.frombuffer(b"".join(known[digest] for digest in digests), np.float32).reshape(len(digests), -1)
