"""A Dask cluster as the executor of a task."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from ...support.messages import GwrError, Message
from ...support.task import ExecutorError, Progress, Task

CONNECT_SECONDS = 5
PATIENCE_SECONDS = 30.0
"""How long to wait for a cluster that has no workers."""


@contextmanager
def cluster_task(address: str, progress: Progress | None = None) -> Iterator[Task]:
    """A task whose local models are fitted on the cluster, which reruns the jobs of a lost worker."""
    try:
        import distributed
    except ImportError:
        raise GwrError(
            Message("A cluster needs the Python package distributed. Install it as you did scikit-learn.")
        ) from None
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GwrError(
            Message(
                "No Dask scheduler answers at {address} ({error}). Start one, or clear the address to work on this "
                "computer.",
                address=address,
                error=error,
            )
        ) from None
    seen = checked = time.monotonic()

    def watch(done: float) -> bool | None:
        nonlocal seen, checked
        if (now := time.monotonic()) > checked + 1:
            checked = now
            seen = now if client.status == "running" and client.nthreads() else seen
            if now - seen > PATIENCE_SECONDS:
                raise GwrError(Message("The cluster at {address} has no workers. Start some.", address=address))
        return progress(done) if progress else None

    with client:
        _check_packages(client, address)
        try:
            yield Task(watch, executor=client.get_executor(pure=False), slots=sum(client.nthreads().values()))
        except ExecutorError as error:
            raise GwrError(_failed(address, error)) from error


def _failed(address: str, error: Exception) -> Message:
    return Message(
        "The cluster at {address} failed ({error}). Its scheduler and workers need scikit-learn and the "
        "package gwr_toolbox, in the same versions as here.",
        address=address,
        error=error,
    )


def _check_packages(client: Any, address: str) -> None:
    """A worker that cannot import a job dies of it, and the cluster would then only seem to have none."""
    ours = __name__.partition(".")[0]
    for run, package in ((client.run_on_scheduler, ours), (client.run, ours), (client.run, "sklearn")):
        try:
            found = run(find_spec, package)  # the standard library's, so that asking needs no package
        except OSError as error:
            raise GwrError(_failed(address, error)) from error
        if found is None or (isinstance(found, dict) and None in found.values()):
            raise GwrError(
                Message(
                    "A computer of the cluster at {address} lacks the Python package {package}. Install GWR Toolbox "
                    'on the scheduler and on every worker, with pip install ".[cluster]" in its folder.',
                    address=address,
                    package=package,
                )
            )
