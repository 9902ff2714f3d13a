"""Places to hold results and confirmations."""

import inspect
import os
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from shaper.pipeline.holding import Store
from shaper.pipeline.waiting import never_blocks

LOCK = threading.Lock()

# A child has only the thread that forked. Were another inside an update, the child would wait for it for ever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK.release)


_ENTRY_OVERHEAD = 300


class MemoryStore:
    """Holds up to `max_bytes` for `max_age` seconds, dropping the oldest first. Safe across threads and forks."""

    def __init__(self, max_bytes: int = 128 * 1024 * 1024, max_age: float = 1800) -> None:
        self._max_bytes, self._max_age = max_bytes, max_age
        self._entries: OrderedDict[str, tuple[float, bytes]] = OrderedDict()
        self._bytes = 0

    @never_blocks
    def put(self, key: str, value: bytes, /) -> bool:
        if len(value) + _ENTRY_OVERHEAD > self._max_bytes:
            return False
        value = bytes(memoryview(value))  # a copy, since what msgspec encodes keeps up to half as much again in reserve
        with LOCK:
            self._remove(key)
            self._entries[key] = time.monotonic() + self._max_age, value
            self._bytes += len(value) + _ENTRY_OVERHEAD
            self._evict()
        return True

    @never_blocks
    def get(self, key: str, /) -> bytes | None:
        with LOCK:
            self._evict()
            return self._entries[key][1] if key in self._entries else None

    @never_blocks
    def take(self, key: str, /) -> bytes | None:
        with LOCK:
            self._evict()
            return self._remove(key)

    def _remove(self, key: str) -> bytes | None:
        if key not in self._entries:
            return None
        _, value = self._entries.pop(key)
        self._bytes -= len(value) + _ENTRY_OVERHEAD
        return value

    def _evict(self) -> None:
        while self._entries:
            key, (expiry, _) = next(iter(self._entries.items()))
            if self._bytes <= self._max_bytes and expiry > time.monotonic():
                return
            self._remove(key)


class RedisStore:
    """Holds JSON in Redis 6.2 or later for `max_age` seconds, for several workers. Needs the `redis` extra.

    `redis` is a URL or a client of your own. One from `redis.asyncio` serves async tools only.
    """

    def __init__(self, redis: Any, max_age: float = 1800, prefix: str = "shaper:") -> None:
        self._client = _connect(redis) if isinstance(redis, str) else redis
        self._milliseconds, self._prefix = max(int(max_age * 1000), 1), prefix
        self.is_async = hasattr(self._client, "__aenter__")

    def put(self, key: str, value: bytes, /) -> Any:
        return self._ask(lambda: self._client.set(self._prefix + key, value, px=self._milliseconds), bool)

    def get(self, key: str, /) -> Any:
        return self._ask(lambda: self._client.get(self._prefix + key), _as_bytes)

    def take(self, key: str, /) -> Any:
        return self._ask(lambda: self._client.getdel(self._prefix + key), _as_bytes)

    def _ask(self, command: Callable[[], Any], convert: Callable[[Any], object]) -> object:
        async def later() -> object:
            return convert(await command())

        return later() if self.is_async else convert(command())


def is_async_store(store: Store) -> bool:
    return store.is_async if isinstance(store, RedisStore) else inspect.iscoroutinefunction(store.get)


def _as_bytes(value: bytes | str | None) -> bytes | None:
    return value.encode() if isinstance(value, str) else value


def _connect(url: str) -> Any:
    try:
        from redis import Redis
        from redis.backoff import NoBackoff
        from redis.retry import Retry
    except ImportError:
        raise ImportError("RedisStore needs the redis extra: pip install redis") from None
    # A store that is down must cost a call little, since the text goes out without it.
    return Redis.from_url(url, socket_timeout=1, socket_connect_timeout=1, retry=Retry(NoBackoff(), 1))
