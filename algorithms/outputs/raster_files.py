"""The files that a raster replaces, and the rasters that an earlier model left in a folder."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from osgeo import gdal

from ...core.support.messages import GwrError, Message, refuse
from ...core.workflows.columns import term_field
from ..gdal_errors import GdalError, gdal_errors
from .delivery.files import try_replacing
from .destinations import Destination
from .names import file_stems
from .preflight import unwritable
from .sidecars import own_sidecars

AUDIT_TAG, NAME_TAG = "GWR_AUDIT", "GWR_COEFFICIENT_FILE"


def coefficient_files(folder: Path, names: list[str]) -> list[Path]:
    """Those of the coefficients, then those of their standard errors. `names` are the terms'."""
    stems = ["", *file_stems(["INTERCEPT", *names[1:]])[1:]]
    return [folder / f"{term_field(kind, stems, j)}.tif" for kind in ("C", "SE") for j in range(len(names))]


def derived_files(path: Path) -> list[Path]:
    """Pyramids, statistics and a mask, which would go on showing the raster that was there."""
    found = [Path(f"{path}{suffix}") for suffix in (".ovr", ".aux.xml", ".msk", ".ovr.aux.xml", ".msk.ovr")]
    if (erdas := path.with_suffix(".aux")).exists():  # another raster's, unless GDAL says otherwise
        with suppress(GdalError), gdal_errors():
            found += [erdas] if erdas in map(Path, gdal.Open(str(path)).GetFileList()) else []
    return [each for each in found if each.exists()]


def earlier_coefficients(folder: Path) -> list[Path]:
    """A copy or a clip of one keeps its tags, so a raster counts only under the name that it was given."""
    candidates = [path for pattern in ("INTERCEPT.tif", "C_*.tif", "SE_*.tif") for path in folder.glob(pattern)]
    return [path for path in candidates if path.name in _given_names(_tags(path))]


def with_their_files(rasters: list[Path]) -> list[Path]:
    return [each for path in rasters for each in (path, *derived_files(path), *own_sidecars(path))]


def check_folder(to: Destination, names: list[str]) -> None:
    paths = coefficient_files(to.path, names)
    refuse(_foreign(to, paths))
    try:
        try_replacing(with_their_files([*paths, *earlier_coefficients(to.path)]))
    except OSError as error:
        raise GwrError(unwritable(to, error)) from None


def _foreign(to: Destination, paths: list[Path]) -> Iterator[Message]:
    if lost := [path.name for path in paths if path.exists() and AUDIT_TAG not in _tags(path)]:
        yield Message(
            "Writing {output} to {path} would destroy {lost}. Choose another name.",
            output=to.label,
            path=to.path,
            lost=lost,
        )


def _given_names(tags: dict[str, str]) -> list[str]:
    if NAME_TAG in tags or AUDIT_TAG not in tags:
        return [tags.get(NAME_TAG, "")]
    # Version 1.0 did not tag the name, but its record has the fields.
    with suppress(ValueError, KeyError):
        return [path.name for path in coefficient_files(Path(), ["", *json.loads(tags[AUDIT_TAG])["explanatory"]])]
    return []


def _tags(path: Path) -> dict[str, str]:
    with suppress(GdalError), gdal_errors():
        return gdal.Open(str(path)).GetMetadata()
    return {}
