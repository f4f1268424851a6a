"""Progress, cancellation and parallel work."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from typing import TypeVar

from .messages import Canceled, GwrError, Message

Job = TypeVar("Job")
Result = TypeVar("Result")

Progress = Callable[[float], bool | None]
"""Takes the fraction done and returns True to cancel. Worker threads call it too."""

# Between NumPy calls the threads share one interpreter, so more than these only queue for it.
MAX_THREADS = 8


class ExecutorError(RuntimeError):
    """A job failed on an executor, as opposed to on this computer."""


class Task:
    """A stretch of a run: it reports its progress, and maps work over threads or an executor."""

    def __init__(
        self,
        progress: Progress | None = None,
        *,
        threads: int | None = None,
        executor: Executor | None = None,
        slots: int = 0,
        tell: Callable[[Message], None] | None = None,
    ) -> None:
        self.threads = threads or min(os.cpu_count() or 1, MAX_THREADS)
        self.executor, self.slots = executor, slots  # slots: the jobs that it runs at once
        self._progress, self._tell = progress, tell
        self._done = 0.0

    def part(self, start: float, end: float) -> "Task":
        """The task that covers this one's progress from `start` to `end`."""
        return Task(
            lambda done: self._canceled(start + done * (end - start)),
            threads=self.threads,
            executor=self.executor,
            slots=self.slots,
            tell=self._tell,
        )

    def doing(self, what: Message) -> "Task":
        """Says so, and gives the same stretch in silence, since a fit within it would only repeat itself."""
        if self._tell:
            self._tell(what)
        return Task(self._canceled, threads=self.threads, executor=self.executor, slots=self.slots)

    def step(self, index: int, count: int) -> "Task":
        return self.part(index / count, (index + 1) / count)

    def round(self, index: int) -> "Task":
        """One of an unknown number of rounds: each covers a third of what is left."""
        return self.part(1 - (2 / 3) ** index, 1 - (2 / 3) ** (index + 1))

    def report(self, done: float = 0.0) -> None:
        """Raise `Canceled` if asked to. Progress never moves back, so a bare call only checks."""
        if self._canceled(done):
            raise Canceled

    def _canceled(self, done: float) -> bool:
        self._done = max(self._done, done)
        return bool(self._progress and self._progress(self._done))

    def local(self) -> "Task":
        """A task for a quick side job: it can be canceled, but does not move the progress."""
        return self.part(0, 0)

    def map(self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """Results in the order of the jobs, so that nothing depends on the number of threads."""
        with ThreadPoolExecutor(self.threads) as pool:
            yield from self._run(pool, 4 * self.threads, work, jobs)

    def distribute(self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """Like `map`, but on the executor if there is one. The work and jobs must be self-contained."""
        if self.executor is None:
            return self.map(work, jobs)
        return self._remotely(self.executor, work, jobs)

    def _remotely(self, executor: Executor, work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        try:
            yield from self._run(executor, 4 * max(self.slots, self.threads), work, jobs)
        except (Canceled, GwrError):
            raise
        except Exception as error:
            raise ExecutorError(f"{type(error).__name__}: {error}") from error

    def _run(
        self, executor: Executor, ahead: int, work: Callable[[Job], Result], jobs: Iterable[Job]
    ) -> Iterator[Result]:
        """Only `ahead` jobs are under way at a time, which bounds memory."""
        pending: deque[Future[Result]] = deque()

        def oldest() -> Result:
            self.report()
            while not wait([pending[0]], timeout=0.1).done:
                self.report()
            return pending.popleft().result()

        try:
            for job in jobs:
                pending.append(executor.submit(work, job))
                if len(pending) > ahead:
                    yield oldest()
            while pending:
                yield oldest()
        finally:
            for future in pending:
                future.cancel()
