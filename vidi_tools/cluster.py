"""The engine that runs heavy work on a Ray cluster, and the choice between engines.

Each item becomes one Ray task. Ray chooses its node, and runs it again if its worker dies.
`vidi_tools.jobs` explains what an engine is.
"""

import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from vidi_tools import extras, jobs
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.records.cells import one_line

_CONNECT_TIMEOUT_SECONDS = 10
# More than one, so that the next item is already waiting when a core finishes one.
_TASKS_IN_FLIGHT_PER_CORE = 2
# Ray's own messages can be pages long, so ours quote only this many characters of them.
_MAX_JOIN_ERROR_LENGTH = 300
_MAX_TASK_ERROR_LENGTH = 200


@contextmanager
def engine(name: str) -> Iterator[None]:
    """Choose where the heavy work inside the `with` block runs.

    `name` is "local" for this machine's cores, or "ray" for the Ray cluster at `RAY_ADDRESS`.
    """
    if name not in ("local", "ray"):
        raise UsageError(f"there is no engine {name!r}. Use local or ray.")
    chosen = _RayEngine() if name == "ray" else jobs.Engine()
    with jobs.use_engine(chosen):
        yield


class _Outcome(NamedTuple):
    """What a Ray task sends back: the work's result, or else the error that it raised."""

    result: Any = None
    error: Exception | None = None


class _RayEngine(jobs.Engine):
    """An engine that joins a running Ray cluster. It never starts one."""

    is_local = False

    def __init__(self) -> None:
        extras.require("ray", "--engine ray")
        import ray

        _join_cluster()
        self._ray: Any = ray
        self._task = self._ray.remote(_run_on_worker)

    @property
    def workers(self) -> int:
        cores = int(self._ray.cluster_resources().get("CPU", 0))
        return _TASKS_IN_FLIGHT_PER_CORE * max(cores, 1)

    def offload[**Arguments, Result](
        self, work: Callable[Arguments, Result]
    ) -> Callable[Arguments, Result]:
        # Ray would fetch and unpickle a bare reference for every task. Inside a list it stays a
        # reference, so each worker can unpickle the function once.
        boxed_reference = [self._ray.put(work)]

        def run_remotely(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Any:
            try:
                future = self._task.remote(boxed_reference, args, kwargs)
                outcome: _Outcome = self._ray.get(future)
            except self._ray.exceptions.RayError as failure:
                last_line = str(failure).strip().splitlines()[-1]
                raise VidiError(
                    f"the Ray cluster failed: {last_line[:_MAX_TASK_ERROR_LENGTH]}\n"
                    "Progress is saved. Each node needs this vidi, and the corpus at the same path."
                ) from None
            if outcome.error:
                raise outcome.error
            return outcome.result

        return run_remotely


def _join_cluster() -> None:
    """Connect this process to the cluster at `RAY_ADDRESS`, or else to the one on this machine."""
    import ray

    if ray.is_initialized():
        return
    address = os.environ.get("RAY_ADDRESS", "auto")
    try:
        _check_reachable(address)
        ray.init(address, logging_level="ERROR", log_to_driver=False)
    except (OSError, ValueError, ray.exceptions.RayError) as error:
        reason = one_line(str(error))[:_MAX_JOIN_ERROR_LENGTH]
        raise UsageError(
            f"cannot join a Ray cluster: {reason}\n"
            "Start one with `ray start`, and set RAY_ADDRESS to its head."
        ) from None


def _check_reachable(address: str) -> None:
    """Raise `OSError` if nothing listens at a head node's address, unless it names no port.

    Ray itself would go on trying a dead address for many minutes.
    """
    head = urlsplit("//" + address.removeprefix("ray://"))
    if head.port:
        connection = socket.create_connection((head.hostname, head.port), _CONNECT_TIMEOUT_SECONDS)
        connection.close()


def _run_on_worker(
    boxed_reference: list[Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> _Outcome:
    """Call the stored function for one item. This is the body of each Ray task.

    Errors that are meant for the user are returned, since Ray would wrap a raised one in its own
    traceback.
    """
    [reference] = boxed_reference
    try:
        work = _load_work(reference)
        return _Outcome(result=work(*args, **kwargs))
    except (VidiError, OSError) as error:
        return _Outcome(error=error)


@lru_cache(maxsize=2)
def _load_work(reference: Any) -> Any:
    """Return the function that a reference names in Ray's object store.

    The cache keeps the function between items, and with it any network that it has loaded.
    """
    import ray

    return ray.get(reference)
