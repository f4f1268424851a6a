"""Files that take the place of others."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from osgeo import gdal

from ....core.support.task import Task
from ...gdal_errors import gdal_errors

CHUNK_BYTES = 2**24


@dataclass
class Parcel:
    """A folder of staged files, of which one becomes `path` and the others its neighbors."""

    REVERSIBLE: ClassVar[bool] = True
    label: str
    folder: Path
    path: Path
    stale: list[Path] = field(default_factory=list)
    """Files of an earlier result, which go unless they are replaced."""
    _copied: dict[Path, tuple[int, int]] = field(default_factory=dict)

    @property
    def file(self) -> Path:
        return self.folder / self.path.name

    def start_from(self, existing: Iterable[Path]) -> None:
        """To add to a dataset, work on a copy. Only the files that then differ are put back."""
        for original in files_in(existing):
            copy = self.folder / original.relative_to(self.path.parent)
            if not copy.exists():
                copy.parent.mkdir(exist_ok=True)
                shutil.copyfile(original, copy)
                os.utime(copy, (0, 0))  # so that any write shows, however coarse the clock
                self._copied[copy] = _stamp(copy)

    @contextmanager
    def prepared(self, task: Task) -> Iterator[Callable[[], None]]:
        def target(staged: Path) -> Path:
            return (self.path.parent / staged.relative_to(self.folder)).resolve()  # through a link, not over it

        fresh = {target(each): each for each in files_in([self.folder]) if self._copied.get(each) != _stamp(each)}
        gone = [*self.stale, *(target(each) for each in self._copied if not each.exists())]
        parts: dict[Path, Path | None] = {each: None for each in gone if each.resolve() not in fresh}
        backups: list[Path] = []
        with ExitStack() as undo:
            for index, (path, staged) in enumerate(fresh.items()):
                _make_folders(path.parent, undo)
                parts[path] = part = _hidden(path)
                undo.callback(_quietly, part.unlink)
                _copy(staged, part, task.step(index, len(fresh)))
                with suppress(OSError):  # the file may be new, and some shares have no permissions to keep
                    shutil.copymode(path, part)
            yield lambda: _swap(parts, undo, backups)
            undo.pop_all()
        for backup in backups:
            _quietly(backup.unlink)


@dataclass
class VirtualParcel:
    """The same in one of GDAL's virtual file systems, which can only take one whole file after another."""

    REVERSIBLE: ClassVar[bool] = False
    label: str
    folder: Path
    uri: str

    @contextmanager
    def prepared(self, task: Task) -> Iterator[Callable[[], None]]:
        yield self._send

    def _send(self) -> None:
        for staged in files_in([self.folder]):
            with gdal_errors(), staged.open("rb") as source:
                name = f"{self.uri.rpartition('/')[0]}/{staged.relative_to(self.folder).as_posix()}"
                target = gdal.VSIFOpenExL(name, "wb", True)
                whole = all(
                    gdal.VSIFWriteL(chunk, 1, len(chunk), target) == len(chunk)
                    for chunk in iter(lambda: source.read(CHUNK_BYTES), b"")
                )
                if gdal.VSIFCloseL(target) or not whole:
                    raise OSError(name)


def files_in(paths: Iterable[Path]) -> list[Path]:
    """Those that exist, with folders opened up."""
    return [each for path in paths for each in (sorted(path.rglob("*")) if path.is_dir() else [path]) if each.is_file()]


def try_replacing(paths: Iterable[Path]) -> None:
    """Raises now what replacing these files would raise later."""
    for path in files_in(paths):
        path.open("r+b").close()
        path.replace(path)  # Windows refuses while any program has it open


def try_adding(folder: Path) -> None:
    # Not `tempfile`: on Windows it takes a refusal for a name in use, and tries two billion more.
    probe = _hidden(folder / "probe")
    probe.touch(exist_ok=False)
    probe.unlink()


def _stamp(path: Path) -> tuple[int, int]:
    return path.stat().st_size, path.stat().st_mtime_ns


def _hidden(beside: Path) -> Path:
    return beside.with_name(f".gwr-{uuid.uuid4().hex[:12]}.part")


def _quietly(tidy: Callable[[], None]) -> None:
    with suppress(OSError):
        tidy()


def _make_folders(folder: Path, undo: ExitStack) -> None:
    for each in reversed([folder, *folder.parents]):
        if not each.exists():
            each.mkdir()
            undo.callback(_quietly, each.rmdir)


def _copy(staged: Path, part: Path, task: Task) -> None:
    """Here a full disk always shows, which it does not when some of GDAL's drivers write."""
    with staged.open("rb") as source, part.open("xb") as target:
        while chunk := source.read(CHUNK_BYTES):
            task.report(target.tell() / staged.stat().st_size)
            target.write(chunk)
        target.flush()
        os.fsync(target.fileno())


def _swap(parts: dict[Path, Path | None], undo: ExitStack, backups: list[Path]) -> None:
    for path, part in parts.items():
        if path.is_file():
            backups.append(backup := _hidden(path))
            try:
                os.link(path, backup)  # so that the name is never without a file, even if we are killed
            except OSError:
                path.replace(backup)
            undo.callback(_restore, backup, path)
        elif part:
            undo.callback(path.unlink, missing_ok=True)
        if part:
            part.replace(path)
        else:
            path.unlink(missing_ok=True)


def _restore(backup: Path, path: Path) -> None:
    if path.exists() and path.samefile(backup):  # it was never replaced
        _quietly(backup.unlink)
    else:
        backup.replace(path)
