"""What the bot remembers: in memory only, for a limited time, and up to a limited size."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, NamedTuple, TypeVar

Value = TypeVar("Value")


class _Entry(NamedTuple, Generic[Value]):
    value: Value
    size: int
    expires: float


class Memory(Generic[Value]):
    """Forgets the oldest values once their sizes add up to more than `capacity`. Safe between threads."""

    def __init__(self, capacity: int, seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._room = capacity
        self._seconds = seconds
        self._clock = clock
        self._entries: OrderedDict[Hashable, _Entry[Value]] = OrderedDict()
        self._lock = threading.RLock()

    def get(self, key: Hashable) -> Value | None:
        with self._lock:
            self.sweep()
            entry = self._entries.get(key)
        return entry.value if entry else None

    def put(self, key: Hashable, value: Value, size: int = 1) -> None:
        with self._lock:
            self._forget(key)
            self._entries[key] = _Entry(value, size, self._clock() + self._seconds)
            self._room -= size
            self.sweep()

    def sweep(self) -> None:
        with self._lock:
            while self._entries:
                key, oldest = next(iter(self._entries.items()))
                if self._room >= 0 and oldest.expires > self._clock():
                    break
                self._forget(key)

    def _forget(self, key: Hashable) -> None:
        if entry := self._entries.pop(key, None):
            self._room += entry.size
