"""Every file and table that a layer's data really comes from."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from osgeo import gdal
from qgis.core import Qgis, QgsMapLayer, QgsProject, QgsVectorLayer, QgsVirtualLayerDefinition
from qgis.PyQt.QtCore import QUrl

from ..gdal_errors import GdalError, gdal_errors
from ..stores import Store


def origins(layer: QgsMapLayer, seen: tuple[str, ...] = ()) -> Iterator[Store]:
    yield from _behind(layer.providerType(), layer.source(), Store.of_layer(layer))
    if isinstance(layer, QgsVectorLayer):
        # A virtual layer finds the layers of its query in the open project, whichever one it belongs to.
        named = [QgsProject.instance().mapLayer(each.layerId()) for each in layer.dataProvider().dependencies()]
        for other in filter(None, [*named, *(join.joinLayer() for join in layer.vectorJoins()), *_mentioned(layer)]):
            if other.id() not in (*seen, layer.id()):
                yield from origins(other, (*seen, layer.id()))


def _mentioned(layer: QgsVectorLayer) -> list[QgsMapLayer]:
    """The layers that its virtual fields read."""
    virtual = [i for i in range(len(layer.fields())) if layer.fields().fieldOrigin(i) == Qgis.FieldOrigin.Expression]
    texts = " ".join(layer.expressionField(index) for index in virtual)
    others = QgsProject.instance().mapLayers().values() if texts else ()
    return [other for other in others if f"'{other.name()}'" in texts or other.id() in texts]


def _behind(provider: str, source: str, store: Store | None) -> Iterator[Store]:
    if provider == "virtual":
        for embedded in QgsVirtualLayerDefinition.fromUrl(QUrl.fromEncoded(source.encode())).sourceLayers():
            if not embedded.isReferenced():
                where = embedded.provider(), embedded.source()
                yield from _behind(*where, Store.of(*where))
    elif store:
        yield store
        if store.path and (provider == "gdal" or store.suffix == ".vrt" or store.path.is_dir()):
            yield from _listed(store, {store.path})


def _listed(store: Store, seen: set[Path]) -> Iterator[Store]:
    """The files that GDAL reads for a raster, a VRT or a folder of shapefiles."""
    names: list[str] = []
    with suppress(GdalError), gdal_errors():  # the tool says in its own words if it cannot be read
        names = gdal.OpenEx(str(store.path)).GetFileList() or []
    is_vrt = store.suffix == ".vrt" and store.path.is_file()
    query = html.unescape(store.path.read_text(encoding="utf-8", errors="replace")) if is_vrt else ""
    for path in {_on_disk(name) for name in names} - seen:
        seen.add(path)
        if not store.path.is_dir() or store.table in ("", path.stem):
            yield Store(path, query=query)
        if path.suffix.lower() == ".vrt":
            yield from _listed(Store(path), seen)


def _on_disk(name: str) -> Path:
    """For a file inside an archive, the archive."""
    path = Path(re.sub(r"^/vsi\w+/", "", name))
    return next((each for each in path.parents if each.is_file()), path)
