"""Where the plugin's files are."""

from ..core.support.version import ROOT

RESOURCES = ROOT / "resources"
ICONS = RESOURCES / "icons"
