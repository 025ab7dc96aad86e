"""The Ray engine. Ray places each item, and runs it again if its worker dies."""

import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from vidi_tools import extras, jobs
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.records.cells import one_line


@contextmanager
def engine(name: str) -> Iterator[None]:
    """Run the block's heavy work on `local` cores, or on the `ray` cluster at RAY_ADDRESS."""
    if name not in ("local", "ray"):
        raise UsageError(f"there is no engine {name!r}. Use local or ray.")
    with jobs.using(_Ray() if name == "ray" else jobs.Engine()):
        yield


class _Ray(jobs.Engine):
    """It joins a cluster, and never starts one."""

    is_local = False

    def __init__(self) -> None:
        extras.require("ray", "--engine ray")
        import ray

        try:
            address = os.environ.get("RAY_ADDRESS", "auto")
            if not ray.is_initialized():
                if (head := urlsplit(f"//{address.removeprefix('ray://')}")).port:
                    # Ray would go on trying a dead address for many minutes.
                    socket.create_connection((head.hostname, head.port), timeout=10).close()
                ray.init(address, logging_level="ERROR", log_to_driver=False)
        except (OSError, ValueError, ray.exceptions.RayError) as error:
            raise UsageError(
                f"cannot join a Ray cluster: {one_line(str(error))[:300]}\n"
                "Start one with `ray start`, and set RAY_ADDRESS to its head."
            ) from None
        self._ray: Any = ray
        self._task = self._ray.remote(_run)

    @property
    def workers(self) -> int:
        # Twice its cores, so that the next item is waiting when one ends.
        return 2 * max(int(self._ray.cluster_resources().get("CPU", 0)), 1)

    def offload[**Arguments, Event](
        self, work: Callable[Arguments, Event]
    ) -> Callable[Arguments, Event]:
        stored = [self._ray.put(work)]  # in a list, or Ray would unpack it for every item

        def remotely(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Any:
            try:
                result, error = self._ray.get(self._task.remote(stored, args, kwargs))
            except self._ray.exceptions.RayError as failure:
                raise VidiError(
                    f"the Ray cluster failed: {str(failure).strip().splitlines()[-1][:200]}\n"
                    "Progress is saved. Each node needs this vidi, and the corpus at the same path."
                ) from None
            if error:
                raise error
            return result

        return remotely


def _run(stored: list[Any], args: Any, kwargs: Any) -> tuple[Any, Exception | None]:
    """On a worker. Our own errors travel as values, since Ray would wrap them in its traceback."""
    try:
        return _work(*stored)(*args, **kwargs), None
    except (VidiError, OSError) as error:
        return None, error


@lru_cache(maxsize=2)
def _work(reference: Any) -> Any:
    """Kept between items, and with it the network that it has loaded."""
    import ray

    return ray.get(reference)
