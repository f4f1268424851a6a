"""A run's outputs, staged out of the way until all of them are complete."""

import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import ClassVar, Protocol, TypeVar

from ....core.support.messages import GwrError, Message
from ....core.support.task import Task
from ...inputs.spool import no_room_to_work
from .files import Parcel

Step = Callable[[], None]


class Change(Protocol):
    """A staged output."""

    REVERSIBLE: ClassVar[bool]
    label: str

    def prepared(self, task: Task) -> AbstractContextManager[Step]:
        """Does what is slow or may fail, unseen, and gives the quick step that makes the change.

        An exception in the block takes the preparation back, and the step too if it is reversible.
        """


C = TypeVar("C", bound=Change)


class Delivery:
    """Outputs are staged in the temporary folder, so that even a killed run leaves nothing among the user's files."""

    def __init__(self, temporary: str) -> None:
        self._scratch = Path(temporary) / f"gwr-{uuid.uuid4().hex}"
        self._changes: dict[object, Change] = {}
        self.cleanups = ExitStack()
        self.cleanups.callback(shutil.rmtree, self._scratch, ignore_errors=True)

    def folder(self) -> Path:
        folder = self._scratch / uuid.uuid4().hex[:8]
        with self.staging():
            folder.mkdir(parents=True)
        return folder

    def change(self, key: object, make: Callable[[], C]) -> C:
        """Outputs with one key, such as two layers of a GeoPackage, share a change."""
        if key not in self._changes:
            self._changes[key] = make()
        return self._changes[key]  # type: ignore[return-value]

    def parcel(self, label: str, path: Path, stale: Iterable[Path] = ()) -> Parcel:
        """What is put in the parcel's folder goes beside `path`, and the `stale` files go away."""
        parcel = self.change(path.resolve(), lambda: Parcel(label, self.folder(), path))
        parcel.stale += stale
        return parcel

    @contextmanager
    def staging(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise GwrError(no_room_to_work(self._scratch.parent, error.strerror or error)) from None

    def commit(self, task: Task) -> None:
        changes = sorted(self._changes.values(), key=lambda change: not change.REVERSIBLE)
        with ExitStack() as stack:
            steps = []
            for index, change in enumerate(changes):
                with delivering(change.label):
                    steps.append(stack.enter_context(change.prepared(task.step(index, len(changes)))))
            task.report(1.0)  # the last moment to cancel
            for change, step in zip(changes, steps, strict=True):
                with delivering(change.label):
                    step()


@contextmanager
def delivering(label: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GwrError(unwritten(label, error.strerror or error)) from None


def unwritten(label: str, reason: object) -> Message:
    return Message(
        "{output} could not be written ({reason}), so what was there is unchanged. Check that the disk is not full "
        "and that no other program is using it, or choose another place.",
        output=label,
        reason=reason,
    )
