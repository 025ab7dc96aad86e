"""Run a function over many items in parallel, and report the progress.

The function handles one item and touches no database. Its results come back to the calling thread,
which is the only one that stores them.

An *engine* decides where the function runs: in this process (`Engine`), or on a Ray cluster
(`vidi_tools.cluster`). Either way, a pool of threads here feeds it the items.
"""

import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar


class Progress:
    """Receives the progress reports of a long job.

    This base class ignores them. Subclass it to show them.
    """

    def say(self, message: str) -> None:
        """Show one line to the user. Any thread may call this."""

    def start(self, title: str, total: int, unit: str) -> None:
        """Begin a phase of `total` steps. `unit` names one step, such as "clip"."""

    def advance(self, steps: int = 1) -> None:
        """Record that this many more steps of the current phase are done."""


def available_cores() -> int:
    """Return the number of cores that this process may use.

    Under a cluster's scheduler that is fewer than the machine has.
    """
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Engine:
    """Decides where heavy work runs. This base class runs it on the thread that calls it."""

    is_local = True

    @property
    def workers(self) -> int:
        """The number of threads that must submit work to keep the engine busy."""
        return available_cores()

    def offload[**Arguments, Result](
        self, work: Callable[Arguments, Result]
    ) -> Callable[Arguments, Result]:
        """Return a function that runs `work` on the engine and waits for its result.

        An engine may pickle `work`, and may run it again if its worker is killed.
        """
        return work


_current_engine = ContextVar[Engine | None]("engine", default=None)


def current_engine() -> Engine:
    """Return the engine of the enclosing `use_engine` block, or else the local engine."""
    return _current_engine.get() or Engine()


@contextmanager
def use_engine(engine: Engine) -> Iterator[None]:
    """Make `engine` the current engine inside the `with` block."""
    token = _current_engine.set(engine)
    try:
        yield
    finally:
        _current_engine.reset(token)


class Lazy[Value]:
    """A costly value, such as a neural network, that each process builds on first use.

    Call the instance to get the value. Pickling sends only the factory, never the value.
    """

    _value: Value

    def __init__(self, factory: Callable[[], Value]) -> None:
        self._factory = factory
        self._is_built = False
        self._lock = threading.Lock()

    def __call__(self) -> Value:
        with self._lock:
            if not self._is_built:
                self._value = self._factory()
                self._is_built = True
        return self._value

    def __reduce__(self) -> tuple[object, ...]:
        return Lazy, (self._factory,)


def map_on_engine[Item, Result](
    work: Callable[[Item], Result],
    items: Sequence[Item],
    progress: Progress,
    title: str,
    unit: str = "clip",
) -> list[Result]:
    """Run `work` on each item on the current engine, and return the results in the items' order.

    `progress` gets one phase called `title`, with one step for each item.
    """
    if not items:
        return []
    engine = current_engine()
    offloaded_work = engine.offload(work)

    def run_item(index: int) -> list[tuple[int, Result]]:
        result = offloaded_work(items[index])
        return [(index, result)]

    indices = range(len(items))
    result_of_index: dict[int, Result] = {}
    progress.start(title, len(items), unit)
    for finished in stream_events(run_item, indices, engine.workers):
        result_of_index.update(finished)
        progress.advance(len(finished))
    return [result_of_index[index] for index in indices]


def map_on_processes[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Result]:
    """Run `work` on each item in local processes, and yield the results in the items' order.

    Use this for work that holds the GIL, where threads would not help. A single item runs in this
    process.
    """
    import joblib

    processes = min(available_cores(), len(items))
    parallel = joblib.Parallel(n_jobs=max(processes, 1), return_as="generator")
    yield from parallel(joblib.delayed(work)(item) for item in items)


class _WorkerFinished:
    """The marker that a thread of `stream_events` queues after its last event."""


def stream_events[Item, Event](
    work: Callable[[Item], Iterable[Event]], items: Sequence[Item], workers: int
) -> Iterator[list[Event]]:
    """Run `work` on each item on `workers` threads, and yield the events that it produces.

    An event is any value that `work` yields. Each batch holds all the events that arrived since
    the previous batch, so a caller can store many of them in one write.

    If `work` raises, no further item starts. The items under way finish, their events are yielded,
    and then the first error is raised.
    """
    inbox: queue.SimpleQueue[Event | _WorkerFinished] = queue.SimpleQueue()
    pending_items = iter(items)  # All threads share it, so each item is taken once.
    errors: list[BaseException] = []
    should_stop = threading.Event()

    def run_worker() -> None:
        try:
            for item in pending_items:
                if should_stop.is_set():
                    break
                for event in work(item):
                    inbox.put(event)
        except BaseException as error:
            errors.append(error)
            should_stop.set()
        finally:
            inbox.put(_WorkerFinished())

    running_workers = min(workers, len(items))
    try:
        for _ in range(running_workers):
            # After Ctrl-C, nothing must wait for a thread that is in the middle of a download.
            threading.Thread(target=run_worker, daemon=True).start()
        while running_workers:
            messages = _wait_and_drain(inbox)
            events = [message for message in messages if not isinstance(message, _WorkerFinished)]
            finished_workers = len(messages) - len(events)
            running_workers -= finished_workers
            if events:
                yield events
    finally:
        should_stop.set()
    if errors:
        raise errors[0]


def _wait_and_drain[Message](inbox: queue.SimpleQueue[Message]) -> list[Message]:
    """Wait until the queue has a message, then remove and return all that it holds."""
    first = inbox.get()
    rest = [inbox.get() for _ in range(inbox.qsize())]
    return [first, *rest]
