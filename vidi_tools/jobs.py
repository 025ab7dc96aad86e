"""Run work on threads or a cluster while one writer, the caller, stores what it gives."""

import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any


class Progress:
    """Where a long job reports. This one is silent; subclass it to show something."""

    def say(self, message: str) -> None:
        """A line for the user. It may come from any thread."""

    def start(self, title: str, total: int, unit: str) -> None:
        """A phase of `total` steps begins."""

    def advance(self, steps: int = 1) -> None:
        """Steps of the phase have ended."""


def available_cores() -> int:
    """The cores that this process may use, which on a cluster are not all of the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Engine:
    """Where heavy work runs. This one runs it on the thread that calls it."""

    is_local = True

    @property
    def workers(self) -> int:
        """How many threads keep it busy."""
        return available_cores()

    def offload[**Arguments, Event](
        self, work: Callable[Arguments, Event]
    ) -> Callable[Arguments, Event]:
        """The same function, run by the engine. It may be pickled, and run again after a kill."""
        return work


_ENGINE = ContextVar[Engine | None]("engine", default=None)


def current_engine() -> Engine:
    """The one that is in use."""
    return _ENGINE.get() or Engine()


@contextmanager
def using(engine: Engine) -> Iterator[None]:
    """Give an engine the heavy work of the block."""
    token = _ENGINE.set(engine)
    try:
        yield
    finally:
        _ENGINE.reset(token)


class Lazy[Item]:
    """Something costly, such as a network: made on first use in each process, and never pickled."""

    def __init__(self, make: Callable[[], Item]) -> None:
        self._make, self._made, self._making = make, list[Item](), threading.Lock()

    def __call__(self) -> Item:
        with self._making:
            self._made = self._made or [self._make()]
        return self._made[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return Lazy, (self._make,)


def map_on_engine[Item, Event](
    work: Callable[[Item], Event],
    items: Sequence[Item],
    progress: Progress,
    title: str,
    unit: str = "clip",
) -> list[Event]:
    """The results in order, from the engine in use."""
    if not items:
        return []
    engine, results = current_engine(), dict[int, Event]()
    run = engine.offload(work)
    progress.start(title, len(items), unit)
    for batch in stream_events(lambda n: [(n, run(items[n]))], range(len(items)), engine.workers):
        results.update(batch)
        progress.advance(len(batch))
    return [results[number] for number in range(len(items))]


def map_on_processes[Item, Event](
    work: Callable[[Item], Event], items: Sequence[Item]
) -> Iterator[Event]:
    """The results in order, for work that holds the interpreter's lock. One item starts none."""
    import joblib

    pool = joblib.Parallel(max(min(available_cores(), len(items)), 1), return_as="generator")
    yield from pool(map(joblib.delayed(work), items))


def stream_events[Item, Event](
    work: Callable[[Item], Iterable[Event]], items: Sequence[Item], workers: int
) -> Iterator[list[Event]]:
    """Run `work` on each item, and yield its events in batches: all that came since the last.

    When one item raises, no new one starts; those under way end, and then the error is raised.
    """
    events: queue.SimpleQueue[list[Event] | None] = queue.SimpleQueue()
    pending, errors, stop = iter(items), list[BaseException](), threading.Event()

    def run() -> None:
        try:
            for item in pending:
                if stop.is_set():
                    break
                for event in work(item):
                    events.put([event])
        except BaseException as error:
            errors.append(error)
            stop.set()
        finally:
            events.put(None)

    running = min(workers, len(items))
    pool = ThreadPoolExecutor(max(running, 1))
    try:
        for _ in range(running):
            pool.submit(run)
        while running:
            arrived = [events.get(), *(events.get() for _ in range(events.qsize()))]
            running -= arrived.count(None)
            if batch := [event for entry in arrived if entry for event in entry]:
                yield batch
    finally:
        stop.set()
        pool.shutdown(wait=False)
    if errors:
        raise errors[0]
