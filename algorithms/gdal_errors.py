"""GDAL's failures as exceptions, for this thread alone.

`gdal.UseExceptions()` would change how every other plugin's calls behave.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from osgeo import gdal, ogr, osr


class GdalError(OSError):
    """Its text is GDAL's first complaint, which is the cause of any that follow."""


@contextmanager
def gdal_errors() -> Iterator[None]:
    """Raises at the end of the block, so it also hears a file that fails as it is closed."""
    failures: list[str] = []

    def note(level: int, _number: int, text: str) -> None:
        if level >= gdal.CE_Failure:
            failures.append(text)

    with ExitStack() as stack:
        for module in (gdal, ogr, osr) if hasattr(gdal, "ExceptionMgr") else ():  # from GDAL 3.7
            stack.enter_context(module.ExceptionMgr(useExceptions=False))
        gdal.PushErrorHandler(note)
        stack.callback(gdal.PopErrorHandler)
        try:
            yield
        except RuntimeError as error:  # an older GDAL, on which someone else switched exceptions on
            failures.append(str(error))
        except (AttributeError, TypeError, ValueError, GdalError):  # what a failed call returned was used
            if not failures:
                raise
    if failures:
        raise GdalError(failures[0])


def rows_of(dataset: gdal.Dataset, query: str) -> list[Any]:
    result = dataset.ExecuteSQL(query)
    try:
        return [[row.GetField(index) for index in range(row.GetFieldCount())] for row in result]
    finally:
        dataset.ReleaseResultSet(result)
