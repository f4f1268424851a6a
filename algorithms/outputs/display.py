"""Results in the project: new layers are styled, and those that show an earlier result are brought up to date."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt import sip

from ..main_thread import on_main_thread
from ..stores import Store

Dress = Callable[[Any], None]
Job = Callable[[QgsProject, QgsMapLayer | None], None]


def show(
    uri: str, hint: QgsProcessingUtils.LayerHint, store: Store, dress: Dress, context: QgsProcessingContext
) -> None:
    """Processing ignores saved styles when it loads a result, so it is opened and styled here."""
    held = context.temporaryLayerStore()
    _renew(held.mapLayers().values(), store, dress)
    renewed = _showing(held.mapLayers().values(), store)
    layer = QgsProcessingUtils.mapLayerFromString(uri, context, typeHint=hint)
    if layer is not None and held.mapLayer(layer.id()) and layer not in renewed:
        layer.reload()  # QGIS may have answered from a handle that it opened on the earlier file
        dress(layer)
        if context.willLoadLayerOnCompletion(uri) and QgsProcessingUtils.decodeProviderKeyAndUri(uri)[0]:
            # From such an address Processing would open the table again, unstyled.
            loads = context.layersToLoadOnCompletion()
            context.setLayersToLoadOnCompletion({layer.id() if key == uri else key: loads[key] for key in loads})
    in_project(context, lambda project: _renew(project.mapLayers().values(), store, dress))


def drop(paths: list[Path], context: QgsProcessingContext) -> None:
    """The layers of files that are gone."""

    def remove(project: QgsProject) -> None:
        layers = project.mapLayers().values()
        project.removeMapLayers([layer.id() for path in paths for layer in _showing(layers, Store(path))])
        for path in paths:
            _forget_statistics(path)

    in_project(context, remove)


def after_loading(jobs: list[Job], mapped: str, loaded: list[str], context: QgsProcessingContext) -> None:
    """Once Processing has added the results to the project, or at once if it is to add none."""
    if not jobs:
        return
    # `show` may have put the layer itself in the place of its address.
    held = {layer.source(): layer.id() for layer in context.temporaryLayerStore().mapLayers().values()}
    for uri in sorted(loaded, key=lambda each: each != mapped):
        key = (
            uri
            if context.willLoadLayerOnCompletion(uri)
            else held.get(QgsProcessingUtils.decodeProviderKeyAndUri(uri)[2], "")
        )
        if context.willLoadLayerOnCompletion(key):
            context.layerToLoadOnCompletionDetails(key).setPostProcessor(_Loaded(jobs, uri == mapped))
            return
    in_project(context, lambda project: _run(jobs, project, None))


class _Loaded(QgsProcessingLayerPostProcessorInterface):
    _pending: ClassVar[list["_Loaded"]] = []
    """QGIS owns them, but does not keep their Python half alive."""

    def __init__(self, jobs: list[Job], is_mapped: bool) -> None:
        super().__init__()
        self.jobs, self.is_mapped = jobs, is_mapped
        self._pending[:] = [*(each for each in self._pending if each.jobs and not sip.isdeleted(each)), self]

    def postProcessLayer(self, layer: QgsMapLayer | None, context: QgsProcessingContext, feedback: Any) -> None:
        jobs, self.jobs = self.jobs, []
        in_project(context, lambda project: _run(jobs, project, layer if self.is_mapped else None))


def _run(jobs: list[Job], project: QgsProject, layer: QgsMapLayer | None) -> None:
    for job in jobs:
        job(project, layer)


def tidy_group(name: str, shown: int, project: QgsProject, result: QgsMapLayer | None) -> None:
    """Collapsed, with one layer visible at a time, and just below the result, which opaque rasters would hide."""
    root = project.layerTreeRoot()
    if not (group := root.findGroup(name)):
        return
    for node in (group, *group.children()):
        node.setExpanded(False)
    group.setIsMutuallyExclusive(True, shown)
    if result and (node := root.findLayer(result)):
        parent = group.parent()
        parent.insertChildNode(parent.children().index(group), node.clone())
        node.parent().removeChildNode(node)


def in_project(context: QgsProcessingContext, work: Callable[[QgsProject], None]) -> None:
    if (project := context.project()) is not None:
        on_main_thread(partial(_if_open, project, work))


def _if_open(project: QgsProject, work: Callable[[QgsProject], None]) -> None:
    if not sip.isdeleted(project):
        work(project)


def _showing(layers: Iterable[QgsMapLayer], store: Store) -> list[QgsMapLayer]:
    stores = ((layer, Store.of_layer(layer)) for layer in layers if isinstance(layer, QgsVectorLayer | QgsRasterLayer))
    return [
        layer
        for layer, own in stores
        if own and not own.query and store.overlaps(own) and (own.table or not store.table)
    ]


def _renew(layers: Iterable[QgsMapLayer], store: Store, dress: Dress) -> None:
    for layer in _showing(layers, store):
        source = layer.source()
        if isinstance(layer, QgsRasterLayer):
            layer.setDataSource("", layer.name(), "gdal")
            _forget_statistics(store.path)
        layer.setDataSource(source, layer.name(), layer.providerType())
        layer.reload()
        if layer.isValid():
            dress(layer)
        layer.triggerRepaint()


def _forget_statistics(path: Path | None) -> None:
    """GDAL saves those of the earlier raster as it closes it."""
    Path(f"{path}.aux.xml").unlink(missing_ok=True)
