"""GWR Toolbox: geographically weighted regression for QGIS Processing."""

from typing import Any


def classFactory(iface: Any) -> Any:
    """QGIS's entry point. It imports QGIS only here, so that `core` works without it."""
    from .gwr_plugin.plugin import Plugin

    return Plugin(iface)
