"""Holds the model and the vectors, which take long to load and are not always needed."""

import sqlite3
import threading
from typing import TYPE_CHECKING

from index.home import model_name
from index.passages import passages
from index.progress import Progress
from index.store import Store
from records.errors import JaxerrError

if TYPE_CHECKING:
    from index.encoder import Encoder
    from index.vectors import VectorIndex

_STILL_BUILDING = "Search by meaning is still being prepared, so this answer comes from keywords alone."


class SemanticSearch:
    def __init__(self, store: Store, progress: Progress) -> None:
        self._store = store
        self._progress = progress
        self._lock = threading.Lock()
        self._loaded: tuple[Encoder, VectorIndex] | None = None
        self.notice = ""  # Why `search` gives nothing.

    @property
    def is_ready(self) -> bool:
        return self._loaded is not None

    def load(self) -> None:
        from index.encoder import Encoder
        from index.vectors import build_vectors

        with self._lock:
            if self._loaded is None:
                encoder = Encoder(model_name())
                vectors = build_vectors(
                    self._store.home.vectors, encoder, passages(self._store), self._progress
                )
                self._loaded = (encoder, vectors)

    def load_in_background(self) -> None:
        self.notice = _STILL_BUILDING
        threading.Thread(target=self._try_to_load, name="vectors", daemon=True).start()

    def search(self, text: str, limit: int) -> dict[str, list[float]] | None:
        """Cosines by key. Waits for the model unless that is loading in the background, or failed to load."""
        if self._loaded is None and not self.notice:
            self._try_to_load()
        if self._loaded is None:
            return None
        encoder, vectors = self._loaded
        return vectors.search(encoder.query(text), limit)

    def _try_to_load(self) -> None:
        try:
            self.load()
        except (JaxerrError, sqlite3.Error) as error:
            self.notice = f"{error} This answer comes from keywords alone."
