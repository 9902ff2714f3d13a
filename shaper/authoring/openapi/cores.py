"""Sharing out the operations of a large document among the machine's cores."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context, parent_process
from typing import Any, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_LEAST_ITEMS_A_CORE = 50
_MOST_CORES = 8
_RUNS_A_CORE = 8  # neighbours share their schemas, so each process takes long runs of them

_work_on: Callable[[int], Any]  # in a worker


def map_on_cores(work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    """The outcome of each item, in order. Whatever else `work` changes may be lost."""
    cores = min(_cores_to_fork_on(), _MOST_CORES, len(items) // _LEAST_ITEMS_A_CORE)
    if cores < 2:
        return list(map(work, items))
    with ProcessPoolExecutor(cores, get_context("fork"), _take_on, (lambda index: work(items[index]),)) as pool:
        return list(pool.map(_outcome_of, range(len(items)), chunksize=len(items) // (cores * _RUNS_A_CORE)))


def _cores_to_fork_on() -> int:
    """Only a fork has the document without reading it again, and only on Linux, with no other thread, is one safe."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" and threading.active_count() == 1 else 1


def _take_on(work_on: Callable[[int], Any]) -> None:
    global _work_on
    _work_on = work_on
    threading.Thread(target=_end_with_the_parent, daemon=True).start()


def _end_with_the_parent() -> None:
    """A pool's workers would wait for ever on a parent that was killed."""
    parent = parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _outcome_of(index: int) -> Any:
    return _work_on(index)
